import io
import json
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

from halocline.classify import classifier as classifier_module
from halocline.classify.classifier import Classifier
from halocline.classify.model import BUNDLED, FORMAT
from halocline.engine.fuser import Fuser
from halocline.errors import InputError
from halocline.events import Observation, Scan
from halocline.offline.recording import Verdict, seconds
from halocline.simulator import sources
from halocline.sonar.frames import each_second
from halocline.sonar.spectra import Spectra

RATE_HZ = 8000
TIME_S = np.arange(12 * RATE_HZ) / RATE_HZ


@pytest.fixture(scope="module")
def classifier():
    return Classifier("cpu")


def verdict(classifier, sound, rate_hz=RATE_HZ, blocks=1):
    result = Verdict()
    for _, masses in seconds(np.array_split(sound, blocks), rate_hz, classifier):
        result.add(masses)
    return result


def simulated(family, seed=0, rate_hz=RATE_HZ):
    rng = np.random.default_rng(seed)
    sound = sources.draw(family, rng).sound(rate_hz, 12, rng)
    return sound / abs(sound).max() / 2


def hiss(seed=0):
    return np.random.default_rng(seed).standard_normal(len(TIME_S))


def tones(*hz):
    return sum(np.sin(2 * np.pi * each * TIME_S + each) for each in hz)


@pytest.mark.parametrize("speed", [0.85, 1.2, 1.7])
def test_a_gear_mesh_with_the_shafts_sidebands_is_a_vehicle_and_no_diesel(classifier, speed):
    rng = np.random.default_rng(0)
    sound = hiss()
    for mesh, side in np.ndindex(6, 11):
        over_db = 24 - 8 * (mesh % 2 == 0) - 2.5 * abs(side - 5) + rng.normal(0, 3)
        # A tone of amplitude a stands a² · rate / 4 over unit white noise in 1 Hz.
        sound += np.sqrt(4 / RATE_HZ * 10 ** (over_db / 10)) * tones(speed * (320 * (mesh + 1) + 12 * (side - 5)))
    assert verdict(classifier, sound).label == "underwater"


@pytest.mark.parametrize("family", [name for name in sources.FAMILIES if name != "hybrid"])
def test_each_family_gets_its_label(classifier, family):
    kind = sources.draw(family, np.random.default_rng(0)).kind
    assert sum(verdict(classifier, simulated(family, seed)).label == kind for seed in range(8)) >= 7


@pytest.mark.parametrize(
    ("lofar", "demon"),
    [((0.8, 0.1, 0.1), (0.6, 0.1, 0.3)), ((0.1, 0.1, 0.8), (0.05, 0.9, 0.05)), ((0.9, 0.0, 0.1), (0.0, 0.9, 0.1))],
)
def test_a_recording_gets_the_belief_that_the_service_gives_the_same_sound(lofar, demon):
    observation = Observation(track="a", masses={"lofar": lofar, "demon": demon})
    fuser, result = Fuser(), Verdict()
    for second in range(90):
        (contact,) = fuser.fuse(Scan(time=second, platform="alpha", observations=[observation]))
        result.add({"demon": np.array([demon]), "lofar": np.array([lofar])})
    assert result.label == contact["label"]
    assert result.belief == pytest.approx(list(contact["belief"].values()), abs=1e-3)


def test_motor_tones_made_without_the_simulator_are_underwater(classifier):
    motor = tones(1500, 3000) + 0.5 * tones(1440, 1560, 2940, 3060)
    assert verdict(classifier, hiss() + 0.5 * motor).label == "underwater"


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_only_lines_off_the_mains_series_make_a_submarine(classifier, mains_hz):
    hum = hiss() + 0.5 * tones(*(mains_hz * np.arange(1, 7)))
    assert verdict(classifier, hum).label == "uncertain"
    assert verdict(classifier, hum + 0.5 * tones(137, 412, 733, 1180)).label == "underwater"


@pytest.mark.parametrize("mains_hz", [49.85, 50.1, 59.8, 60.12])
@pytest.mark.parametrize(("amplitude", "harmonics"), [(0.1, 12), (0.5, 19), (30, 8)])
def test_hum_is_no_submarine_when_the_grid_is_off_its_frequency(classifier, mains_hz, amplitude, harmonics):
    hum = amplitude * tones(*(mains_hz * np.arange(1, harmonics + 1)))
    assert verdict(classifier, hiss() + hum).belief[1] < 0.1


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(np.zeros(len(TIME_S)), id="silence"),
        pytest.param(np.ones(len(TIME_S)), id="direct current"),
        pytest.param(np.full(len(TIME_S), np.nan), id="not numbers"),
        pytest.param(hiss(), id="white noise"),
        pytest.param(np.cumsum(hiss()), id="brown noise"),
        pytest.param(tones(1000), id="calibration tone"),
        pytest.param(signal.square(2 * np.pi * 440 * TIME_S), id="square wave"),
        pytest.param(signal.chirp(TIME_S, 20, 12, 3900), id="sweep"),
        pytest.param(np.sin(2 * np.pi * 220 * 2 ** (TIME_S * 3 // 1 % 13 / 12) * TIME_S), id="scales"),
        pytest.param((TIME_S * 2 % 1 == 0) * 1.0, id="metronome"),
    ],
)
def test_sound_that_no_sea_makes_is_uncertain(classifier, sound):
    assert verdict(classifier, sound).label == "uncertain"


@pytest.mark.parametrize("family", ["tug", "submarine"])
def test_gain_rate_codec_and_block_size_leave_the_label_alone(classifier, family):
    sound = simulated(family, rate_hz=48_000)[: 6 * 48_000]
    plain = verdict(classifier, sound, 48_000)
    assert verdict(classifier, sound * 1e-5, 48_000, blocks=37).belief == pytest.approx(plain.belief, abs=1e-3)
    for rate_hz in (4000, 11_025, 44_100, 96_000):
        assert verdict(classifier, soxr.resample(sound, 48_000, rate_hz), rate_hz).label == plain.label
    mp3 = io.BytesIO()
    soundfile.write(mp3, sound, 48_000, format="MP3")
    mp3.seek(0)
    assert verdict(classifier, *soundfile.read(mp3)).label == plain.label


def test_three_seconds_are_enough_and_two_are_not(classifier):
    assert verdict(classifier, simulated("tug")[: 3 * RATE_HZ]).label == "surface"
    assert verdict(classifier, simulated("tug")[: 2 * RATE_HZ]).belief.tolist() == [0, 0, 1]


def test_a_ship_with_no_beat_gives_demon_nothing_to_say(classifier):
    *_, (_, masses) = seconds([hiss()], RATE_HZ, classifier)
    assert masses["demon"][0, 2] > 0.95


def test_platforms_of_any_rate_share_a_batch(classifier):
    features = []
    for rate_hz, tracks in ((8000, 70), (16_000, 0), (16_000, 2)):
        spectra = Spectra(rate_hz, rate_hz / 2)
        for frames in each_second(simulated("ferry", rate_hz=rate_hz)[None, : 3 * rate_hz], rate_hz):
            latest = spectra.push([str(track) for track in range(tracks)], frames.of([0] * tracks))
        features.append(latest)
    together = classifier.masses(features)
    apart = [classifier.masses([each]) for each in features]
    assert together.keys() == {"lofar", "demon"}
    for source, masses in together.items():
        assert masses.shape == (72, 3)
        np.testing.assert_allclose(masses, np.concatenate([each[source] for each in apart]), atol=1e-5)
        assert classifier.masses([])[source].shape == (0, 3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (json.dumps({"format": FORMAT})[1:-1], '"format": 0', "has format 0"),
        ('"cells": 704', '"cells": 512', "has features"),
        ('"surface", "underwater"', '"underwater", "surface"', "has classes"),
        ("halocline", "something", "not a Halocline model"),
    ],
)
def test_a_model_made_for_other_settings_is_refused(tmp_path, old, new, cause):
    (tmp_path / "own.onnx").write_bytes((BUNDLED / "lofar.onnx").read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match=cause):
        Classifier("cpu", lofar=tmp_path / "own.onnx")


def test_a_swapped_missing_or_broken_model_is_named(tmp_path):
    (tmp_path / "broken.onnx").write_text("not a model")
    for path, cause in (
        (BUNDLED / "demon.onnx", "has source 'demon'"),
        (tmp_path / "missing.onnx", "does not exist"),
        (tmp_path / "broken.onnx", "not an ONNX model"),
    ):
        with pytest.raises(InputError, match=cause):
            Classifier("cpu", lofar=path)


def test_without_a_driver_cuda_fails_loudly_and_auto_takes_the_cpu(monkeypatch):
    monkeypatch.setattr(classifier_module.ctypes, "CDLL", Mock(side_effect=OSError))
    assert Classifier("auto").provider == "CPUExecutionProvider"
    with pytest.raises(InputError, match="The device is cuda, but"):
        Classifier("cuda")


def test_scuba_divers_are_not_called_surface(classifier, shared):
    labels = [verdict(classifier, *soundfile.read(path)).label for path in (shared / "data" / "divers").iterdir()]
    assert labels
    assert "surface" not in labels
