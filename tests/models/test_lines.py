import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from halocline.classify.lines import DESCRIPTION, LineModel
from halocline.classify.model import BUNDLED
from halocline.errors import InputError
from halocline_models.export import write_onnx
from halocline_models.passive import line_network, line_scenes


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(1_000_000)
    return [
        np.array(part) for part in zip(*(each for _ in range(24) for each in line_scenes.scene(rng, [])), strict=True)
    ]


def accuracy(model, inputs, labels):
    right = [model(x).argmax(axis=1) == y[y != line_scenes.NO_LINE] for x, y in zip(inputs, labels, strict=True)]
    return np.concatenate(right).mean()


def test_the_bundled_model_knows_whose_lines_are_whose_in_new_scenes(examples):
    assert accuracy(LineModel(), *examples) > 0.85


def test_training_writes_a_model_that_the_service_runs(examples, tmp_path):
    network = line_network.fit(*examples, epochs=100, seed=0, device="cpu")
    write_onnx(network, torch.from_numpy(examples[0]), DESCRIPTION, tmp_path / "lines.onnx")
    assert accuracy(LineModel(tmp_path / "lines.onnx"), *examples) > 0.9


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="not a line model"):
        LineModel(BUNDLED / "demon.onnx")
