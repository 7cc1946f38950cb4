from unittest.mock import Mock

import numpy as np
import pytest

from halocline.classify import classifier, model
from halocline.errors import InputError
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra


def features(tracks):
    """Noise with a different tone for each track."""
    tones = np.sin(2 * np.pi * np.outer(300 + 37 * np.arange(tracks), np.arange(8000)) / 8000)
    rng, spectra = np.random.default_rng(0), Spectra(8000, 4000)
    for frames in each_second(rng.normal(np.tile(tones, 4)), 8000):
        last = spectra.push(list(map(str, range(tracks))), frames)
    return last


def test_bound_buffers_give_the_masses_of_a_plain_run_whatever_they_held_before():
    planes = features(4).network_inputs()[0]
    expected = model.Model("lofar", None, model.CPU)(planes)
    batch = model.BoundBatch(model.open_session(model.BUNDLED / "lofar.onnx", model.CPU), 4, "cpu")
    whole, last = batch(planes), batch(planes[3:])
    np.testing.assert_allclose(whole, expected, atol=1e-6)
    np.testing.assert_allclose(last, expected[3:], atol=1e-6)


@pytest.fixture
def silent_fallback(monkeypatch):
    """ONNX Runtime as it is without CUDA's libraries: asked for the GPU, it runs on the CPU and raises nothing."""
    open_session = model.open_session
    bound_batch = model.BoundBatch
    monkeypatch.setattr(classifier, "_load_cuda", lambda: None)
    monkeypatch.setattr(model, "open_session", lambda path, _: open_session(path, model.CPU))
    monkeypatch.setattr(model, "BoundBatch", lambda session, size, _: bound_batch(session, size, "cpu"))


@pytest.mark.usefixtures("silent_fallback")
def test_device_cuda_is_refused_when_the_runtime_falls_back_to_the_cpu():
    with pytest.raises(InputError, match="The device is cuda, but ONNX Runtime could not load CUDA"):
        classifier.Classifier("cuda")


@pytest.mark.usefixtures("silent_fallback")
def test_device_auto_reports_the_cpu_when_the_runtime_falls_back_to_it():
    assert classifier.Classifier("auto").provider == model.CPU


@pytest.mark.parametrize("tracks", [1, 5, 70])
def test_the_gpu_gives_the_masses_of_the_cpu(tracks):
    gpu = classifier.Classifier("auto")
    if gpu.provider != model.CUDA:
        pytest.skip("needs an NVIDIA GPU and the cuda extra")
    inputs = [features(tracks)]
    found = gpu.masses(inputs)
    for source, expected in classifier.Classifier("cpu").masses(inputs).items():
        np.testing.assert_allclose(found[source], expected, atol=1e-4)


def test_a_driver_without_cudas_libraries_prints_nothing(monkeypatch, capsys):
    monkeypatch.setattr(classifier, "ctypes", Mock())
    monkeypatch.setattr(classifier.onnxruntime, "get_available_providers", lambda: [model.CUDA, model.CPU])
    classifier.Classifier("auto")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("system", "machine", "remedy"),
    [("Linux", "x86_64", "cuda extra"), ("Linux", "aarch64", "JetPack"), ("Darwin", "arm64", "no CUDA for this")],
)
def test_the_cuda_extra_is_advised_only_where_it_holds_something(monkeypatch, system, machine, remedy):
    monkeypatch.setattr(classifier.onnxruntime, "get_available_providers", lambda: [model.CPU])
    monkeypatch.setattr(classifier.platform, "system", lambda: system)
    monkeypatch.setattr(classifier.platform, "machine", lambda: machine)
    with pytest.raises(InputError, match=remedy):
        classifier.Classifier("cuda")
