import json
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
import typer
from matplotlib.image import imread
from typer.testing import CliRunner

from forms import forms, saved
from halocline.classify.classifier import Classifier
from halocline.cli.classify import command
from halocline.feeds.audio.audio_file import open_audio
from halocline.offline.classify_file import classify_file
from halocline.simulator import sources

RATE_HZ = 8000


def classify(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


def lines(*arguments):
    return [json.loads(line) for line in classify("--json", *arguments).stdout.splitlines()]


def simulated(family, seconds, seed=0):
    """A source 10 dB over white noise."""
    rng = np.random.default_rng(seed)
    source = sources.draw(family, rng)
    noise = rng.standard_normal(seconds * RATE_HZ) * np.sqrt(RATE_HZ / 2 * 10 ** ((source.level_db - 10) / 10))
    sound = source.sound(RATE_HZ, seconds, rng) + noise
    return source, 0.4 * sound / abs(sound).max()


def assert_alike(paths):
    beliefs = {path.name: list(line["belief"].values()) for path, line in zip(paths, lines(*paths), strict=True)}
    assert np.ptp(list(beliefs.values()), axis=0).max() <= 0.05, beliefs


@pytest.mark.parametrize("family", ["merchant", "auv", "whale"])
def test_the_form_of_a_file_does_not_change_the_belief(tmp_path, family):
    assert_alike(forms(tmp_path, simulated(family, 10)[1], RATE_HZ))


@pytest.mark.parametrize("rate_hz", [8000, 44_100])
def test_the_form_of_a_real_recording_does_not_change_the_belief(tmp_path, shared, rate_hz):
    sound, recorded_hz = soundfile.read(shared / "data/ships/GlacierBay_Freighter.mp3", 441_000, always_2d=True)
    sound = soxr.resample(sound[:, 0], recorded_hz, rate_hz)
    assert_alike(forms(tmp_path, 0.4 * sound / abs(sound).max(), rate_hz))


def test_silence_before_the_sound_changes_nothing(tmp_path):
    sound = soxr.resample(soxr.resample(simulated("ferry", 8)[1], RATE_HZ, 4000), 4000, 48_000)
    paths = {silent_s: tmp_path / f"{silent_s}.wav" for silent_s in (0, 4, 15)}
    for silent_s, path in paths.items():
        soundfile.write(path, np.pad(sound, (silent_s * 48_000, 0)), 48_000)
    assert_alike(list(paths.values()))
    assert lines(paths[15])[0]["label"] == "surface"


def test_a_ship_is_named_with_its_shaft_rate_and_drawn(tmp_path):
    ship, sound = simulated("ferry", 45)
    (line,) = lines(saved(tmp_path / "a $b^$.wav", sound), "--plot-dir", tmp_path / "plots")
    assert line["label"] == "surface"
    assert line["shaft_hz"] == pytest.approx(ship.shaft_hz, rel=0.02)
    assert line["blades"] in (ship.blades, None)
    assert imread(line["plot"]).std() > 0.1


def test_a_bad_file_costs_only_itself(tmp_path):
    sound = simulated("tug", 3)[1]
    (tmp_path / "text.wav").write_text("no sound")
    bad = [tmp_path / "missing.wav", tmp_path / "text.wav", saved(tmp_path / "short.wav", sound[:RATE_HZ])]
    result = classify(*bad, saved(tmp_path / "good.wav", sound))
    assert result.exit_code == 1
    assert [line.split()[-1] for line in result.stdout.splitlines()] == [str(tmp_path / "good.wav")]
    assert all(str(path) in line for path, line in zip(bad, result.stderr.splitlines(), strict=True))


def test_notes_say_what_is_wrong_with_a_file(tmp_path):
    sound = simulated("tug", 8)[1]
    saved(tmp_path / "1.wav", soxr.resample(sound, RATE_HZ, 2000), 2000)
    saved(tmp_path / "2.wav", (20 * sound).clip(-1, 1))
    saved(tmp_path / "3.wav", np.where(np.arange(len(sound)) == 99, np.nan, sound), subtype="FLOAT")
    saved(tmp_path / "4.wav", 0 * sound)
    damaged = saved(tmp_path / "5.flac", sound)
    damaged.write_bytes(damaged.read_bytes()[: damaged.stat().st_size * 2 // 3])
    heard = lines(tmp_path, "--plot-dir", tmp_path / "plots")
    for line, word in zip(
        heard, ["sample rate of 4,000 Hz", "clipped", "not numbers", "silent", "damaged"], strict=True
    ):
        assert word in line["notes"][0]
    assert heard[3]["label"] == "uncertain"


def test_a_dead_first_channel_is_passed_over(tmp_path):
    sound = simulated("tug", 6)[1]
    stereo = saved(tmp_path / "stereo.wav", np.c_[0 * sound + 0.1, sound])
    alone, paired = lines(saved(tmp_path / "mono.wav", sound), stereo)
    assert (paired["channel"], paired["belief"]) == (1, alone["belief"])
    assert "has no channel 2" in classify(stereo, "--channel", 2).stderr


def test_a_short_passage_in_a_long_file_is_noted_in_flat_memory(tmp_path):
    ship = simulated("ferry", 70)[1]
    sea = np.random.default_rng(1).normal(0, 0.002, 240 * RATE_HZ)
    sea[60 * RATE_HZ : 130 * RATE_HZ] += ship
    held = []
    tracemalloc.start()
    subscriber = lambda features, belief: held.append(tracemalloc.get_traced_memory()[0])  # noqa: E731
    result = classify_file(open_audio(saved(tmp_path / "long.wav", sea)), Classifier("cpu"), subscribers=[subscriber])
    tracemalloc.stop()
    assert result.label == "uncertain"
    assert result.notes[0].startswith("It sounds surface from 0:01:")
    assert held[-1] - held[170] < 300_000
