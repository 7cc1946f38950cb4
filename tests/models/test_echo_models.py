"""Echo training, at toy sizes. The backbone is a ResNet-10 with random weights, so nothing is downloaded."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import ndimage

torch = pytest.importorskip("torch")

from safetensors.torch import save_file  # noqa: E402

from halocline.classify.echo import EchoModel  # noqa: E402
from halocline.errors import InputError  # noqa: E402
from halocline.simulator.echoes import Conditions  # noqa: E402
from halocline.sonar.matched_filter import Settings  # noqa: E402
from halocline_models.betl import Labelled, Tuning  # noqa: E402
from halocline_models.echo import (  # noqa: E402
    data,
    evaluation,
    litinn,
    ping_estimation,
    recipes,
    resnet,
    tables,
    training,
)

CLEAR = Conditions(5, 20)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    torch.manual_seed(0)
    layers = {"conv1": torch.nn.Conv2d(3, 64, 7, bias=False), "bn1": torch.nn.BatchNorm2d(64)}
    for stage, before in enumerate((64, 64, 128, 256), 1):
        layers[f"layer{stage}"] = torch.nn.Sequential(resnet._Block(before, 32 << stage, 1, False))
    folder = tmp_path_factory.mktemp("backbone")
    save_file(torch.nn.ModuleDict(layers).state_dict(), folder / resnet.WEIGHTS)
    return str(folder)


@pytest.fixture(scope="module")
def recipe(backbone):
    return recipes.EchoRecipe(
        backbone, coder=litinn.AutoEncoderSize(steps=3), tuning=Tuning(epochs=1), members=1, member_epochs=40
    )


def test_the_detail_branch_loses_nothing():
    coupling, maps = litinn.Coupling(8), torch.randn(2, 8, 16, 16)
    assert not torch.allclose(coupling(maps), maps, atol=0.01)
    torch.testing.assert_close(coupling.inverse(coupling(maps)), maps)


def test_ssim_and_the_gradient_loss_agree_with_scipy():
    image, other = np.random.default_rng(0).random((2, 24, 24))
    other = 0.6 * image + 0.2 * other

    def mean(values):
        return ndimage.gaussian_filter(values, 1.5, radius=5)[5:-5, 5:-5]

    a, b = mean(image), mean(other)
    spread, shared = mean(image**2) - a**2 + mean(other**2) - b**2, mean(image * other) - a * b
    expected = np.mean((2 * a * b + 1e-4) / (a**2 + b**2 + 1e-4) * (2 * shared + 9e-4) / (spread + 9e-4))
    pair = [torch.tensor(each, dtype=torch.float32)[None, None] for each in (image, other)]
    assert float(litinn.ssim(*pair)) == pytest.approx(expected, abs=1e-4)
    laplacians = ndimage.laplace(image) - ndimage.laplace(other)
    assert float(litinn.gradient_loss(*pair)) == pytest.approx(np.mean(laplacians[1:-1, 1:-1] ** 2), rel=1e-4)


def test_an_auto_encoder_trained_on_single_images_fuses_the_highlights_of_two(backbone):
    torch.manual_seed(0)
    images = 0.2 * torch.rand(16, 16, 16) + 0.8 * (torch.rand(16, 1, 16) < 0.1)
    coder = litinn.fit(images, litinn.AutoEncoderSize(steps=80), resnet.ResNet(resnet.weights(backbone)), 0)
    pair = 0.2 * torch.rand(1, 2, 16, 16)
    pair[0, 0, :, 3] += 0.8
    pair[0, 1, :, 12] += 0.8
    with torch.no_grad():
        assert litinn.ssim(pair[:, :1], coder(pair[:, :1])) > 0.95
        columns = coder(pair).mean((0, 1, 2))
    assert min(columns[[3, 12]]) > 0.5 > 2 * columns[7]


@pytest.mark.parametrize("noise", ["white", "sea"])
def test_the_band_and_the_sweep_are_found_without_a_ping(noise):
    records = data.simulated((4, 4, 4), Conditions(-5, 10, noise), 1).records
    settings, ping = ping_estimation.estimate(records, None, Settings())
    assert settings.band_hz == pytest.approx((15_000, 35_000), abs=700)
    assert settings.width_hz / (len(ping.samples) / ping.rate_hz) == pytest.approx(200_000, rel=0.015)
    assert 0.04 < settings.window_s < 0.1


def test_a_steady_tone_is_not_taken_for_a_sweep():
    rng, time_s = np.random.default_rng(0), np.arange(24_000) / 48_000
    pulses = [np.sin(2 * np.pi * 9000 * time_s) * (abs(time_s - at_s) < 0.02) for at_s in rng.uniform(0.1, 0.4, 10)]
    records = [data.EchoRecord(pulse + rng.normal(0, 0.3, len(pulse)), 48_000, "") for pulse in pulses]
    settings, ping = ping_estimation.estimate(records, None, Settings())
    assert ping is None
    assert 8000 < settings.band_hz[0] < 9000 < settings.band_hz[1] < 10_000
    assert 0.04 < settings.window_s < 0.1


def test_a_folder_with_any_class_names_becomes_a_model_that_can_be_served(tmp_path, recipe):
    echoes = data.simulated((0, 30, 20), CLEAR, 2)
    for row, record in enumerate(echoes.records):
        path = tmp_path / "data" / ["", "Fähre 2", "rover"][echoes.truth[row]] / f"{row}.WAV"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, record.samples / 20, record.rate_hz)
    (path.parent / "._1.WAV").write_bytes(b"left by a Mac")
    training.train(data.read(tmp_path / "data"), None, Settings(), recipe, True, tmp_path, "cpu", lambda: None)

    report = json.loads((tmp_path / "report.json").read_text("utf-8"))
    assert report["classes"] == {"Fähre 2": 30, "rover": 20}
    for method in recipes.METHODS:
        confusion = np.array(report[method]["confusion"])
        right, true, called = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
        assert true.tolist() == [6, 4]  # a fifth of each class was held out
        assert report[method]["macro_f1"] == pytest.approx(np.mean(2 * right / (true + called)), abs=1e-4)
        assert report[method]["g_mean"] == pytest.approx(np.sqrt(np.prod(right / true)), abs=1e-4)
        assert report[method]["errors"] == 10 - right.sum()
    with pytest.raises(InputError, match='"rover" = "uncertain"'):
        EchoModel(tmp_path / "echo.onnx")
    with pytest.raises(InputError, match="has no class 'rovr'"):
        EchoModel(tmp_path / "echo.onnx", {"rovr": "underwater"})
    model = EchoModel(tmp_path / "echo.onnx", {"Fähre 2": "surface", "rover": "underwater"})
    fresh = data.simulated((0, 40, 40), CLEAR, 3)
    masses = np.array([model.mass(record.samples, record.rate_hz, None) for record in fresh.records])
    assert np.sum(masses[:, :2].argmax(axis=1) + 1 == fresh.truth) >= 50  # guessing does so once in 60


def test_a_folder_that_cannot_be_learnt_from_is_refused(tmp_path):
    with pytest.raises(InputError, match="two or more classes"):
        data.read(tmp_path)
    for name in "ab":
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "1.wav", np.zeros(1000), 100_000)
    with pytest.raises(InputError, match="has 1 echoes, but it takes 5"):
        data.read(tmp_path)
    with pytest.raises(InputError, match=r"1\.wav is silent"):
        data.read_record(tmp_path / "a" / "1.wav")
    with pytest.raises(InputError, match="does not hold a ResNet"):
        resnet.weights(str(tmp_path))


def test_the_evaluation_fits_nothing_on_a_test_fold_and_resumes(tmp_path, recipe, monkeypatch):
    labels = torch.arange(3).repeat(10)
    images = torch.rand(30, len(data.NAMES), 16, 16, generator=torch.Generator().manual_seed(0))
    monkeypatch.setattr(evaluation, "_echoes", lambda *_: Labelled(images, labels))
    evaluator = evaluation.EchoEvaluation(tmp_path, replace(recipe, member_epochs=1), "", Settings(), "cpu")
    run = evaluation.Run("clear")
    outcome = evaluator.outcome(run, lambda: None)
    assert len(tables.table("methods", {run: outcome}, tmp_path)) == 4
    assert (tmp_path / "clear-4.04.png").stat().st_size > 10_000

    test = data.folds(labels.numpy(), 0)[0][1]
    images[test[1:]] = torch.nan  # anything fitted on these would spoil the one that is left
    next(tmp_path.glob("*-0.pickle")).unlink()
    again = evaluator.outcome(run, lambda: None)
    for method, probabilities in outcome.probabilities.items():
        kept = np.r_[0, len(test) : 30]
        np.testing.assert_allclose(again.probabilities[method][kept], probabilities[kept], atol=1e-5)
