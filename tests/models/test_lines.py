import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

from halocline.classify.lines import LineModel
from halocline.classify.model import BUNDLED
from halocline.errors import InputError
from halocline_models import lines


@pytest.fixture(scope="module")
def examples():
    return lines.examples([], range(1_000_000, 1_000_024), jobs=1)


def accuracy(model, inputs, labels):
    right = [model(x).argmax(axis=1) == y[y != lines.NO_LINE] for x, y in zip(inputs, labels, strict=True)]
    return np.concatenate(right).mean()


def test_the_bundled_model_knows_whose_lines_are_whose_in_new_scenes(examples):
    assert accuracy(LineModel(), *examples) > 0.85


def test_training_writes_a_model_that_the_service_runs(examples, tmp_path):
    lines.train(*examples, tmp_path / "lines.onnx", epochs=60)
    assert accuracy(LineModel(tmp_path / "lines.onnx"), *examples) > 0.9


def test_another_kind_of_model_is_refused():
    with pytest.raises(InputError, match="not a line model"):
        LineModel(BUNDLED / "demon.onnx")
