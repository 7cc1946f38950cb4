import json

import numpy as np
import pytest

from halocline.classify.model import CPU, METADATA_KEY, Model, description, feature_channels
from halocline.errors import InputError
from halocline.sonar.spectra import SETTINGS


def averaging_model(path, source, channels):
    """A model of three channels, whose outputs are the mean of each."""
    helper = pytest.importorskip("onnx").helper
    float32 = 1
    graph = helper.make_graph(
        [helper.make_node("ReduceMean", ["features"], ["masses"], axes=[2], keepdims=0)],
        "mean",
        [helper.make_tensor_value_info("features", float32, ["tracks", 3, SETTINGS[source]["cells"]])],
        [helper.make_tensor_value_info("masses", float32, ["tracks", 3])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {METADATA_KEY: json.dumps(description(source, channels))})
    path.write_bytes(model.SerializeToString())
    return path


def noise(source):
    shape = (5, len(feature_channels(source)), SETTINGS[source]["cells"])
    return np.random.default_rng(0).random(shape, np.float32)


def test_a_model_gets_the_channels_that_it_names_in_its_own_order(tmp_path):
    model = Model("lofar", averaging_model(tmp_path / "own.onnx", "lofar", ["age", "peak", "shape"]), CPU)
    features = noise("lofar")
    for name, value in {"peak": 0.2, "shape": 0.3, "age": 0.5}.items():
        features[:, feature_channels("lofar").index(name)] = value
    np.testing.assert_allclose(model(features), [[0.5, 0.2, 0.3]] * 5, atol=1e-5)


@pytest.mark.parametrize("source", ["lofar", "demon"])
def test_a_model_gives_the_same_masses_after_the_features_gain_a_channel(monkeypatch, source):
    features = noise(source)
    before = Model(source, None, CPU)(features)
    channels = feature_channels(source)
    channels.insert(2, "a new feature")
    monkeypatch.setitem(SETTINGS[source], "planes", channels)
    after = Model(source, None, CPU)(np.insert(features, 2, np.nan, axis=1))
    np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize(
    ("channels", "cause"),
    [
        (["peak", "doppler", "age"], "reads the lofar feature 'doppler', which this Halocline does not compute"),
        (["peak", "age"], "names 2 features, but its input has the shape"),
    ],
)
def test_a_model_that_cannot_be_given_its_channels_is_refused(tmp_path, channels, cause):
    with pytest.raises(InputError, match=cause):
        Model("lofar", averaging_model(tmp_path / "own.onnx", "lofar", channels), CPU)
