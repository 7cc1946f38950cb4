"""Sound as a notebook holds it, against the same sound in a file."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import typer
from typer.testing import CliRunner

import halocline
from halocline.cli.classify import command
from halocline.offline import recording
from halocline.simulator import sources

RATE_HZ = 8000


def counts(family, seconds):
    rng = np.random.default_rng(0)
    sound = sources.draw(family, rng).sound(RATE_HZ, seconds, rng)
    sound = sound / sound.std() + 0.3 * rng.standard_normal(len(sound))
    return (20_000 * sound / abs(sound).max()).astype(np.int16)


COUNTS = counts("tug", 4)
FLOATS = COUNTS / 32768


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    soundfile.write(path := tmp_path_factory.mktemp("sound") / "tug.wav", COUNTS, RATE_HZ)
    app = typer.Typer()
    app.command()(command)
    return json.loads(CliRunner().invoke(app, [str(path), "--json"]).stdout)


EXACT = {
    "int16": COUNTS,
    "big-endian": COUNTS.astype(">i2"),
    "int32": COUNTS.astype(np.int32) << 16,
    "uint16": (COUNTS.astype(int) + 32768).astype(np.uint16),
    "list": FLOATS.tolist(),
    "samples first": np.c_[FLOATS, FLOATS[::-1]],
    "channels first": np.stack([FLOATS, FLOATS[::-1]]),
    "batch of one": FLOATS[None, None],
    "strided": np.repeat(FLOATS, 2)[::2],
    "read-only": np.frombuffer(FLOATS.astype(np.float32).tobytes(), np.float32),
    "masked": np.ma.masked_equal(np.where(COUNTS == 0, -999, FLOATS), -999),
    "frame": pd.DataFrame({"left": FLOATS, "right": FLOATS}),
}


@pytest.mark.parametrize("form", EXACT)
def test_an_array_gives_what_the_command_prints_of_its_file(printed, form):
    assert halocline.classify_audio(EXACT[form], RATE_HZ) == printed | {"file": None}


@pytest.mark.parametrize("samples", [FLOATS * 1e9, FLOATS * 1e-7, FLOATS.astype(np.float16), COUNTS.tolist()])
def test_micropascals_and_volts_are_as_good_as_counts(printed, samples):
    result = halocline.classify_audio(samples, np.float32(RATE_HZ))
    assert (result["belief"], result["notes"]) == (pytest.approx(printed["belief"], abs=0.01), [])


@pytest.mark.parametrize(
    ("samples", "rate_hz", "cause"),
    [
        (RATE_HZ, COUNTS, "samples first"),
        (COUNTS, 8, "rate_hz is 8"),
        (COUNTS, float("nan"), "rate_hz is nan"),
        (COUNTS[:RATE_HZ], RATE_HZ, "1.0 s"),
        ([], RATE_HZ, r"shape \(0,\)"),
        (np.zeros((2, 2, 9)), RATE_HZ, "shape"),
        (np.zeros((600, 600)), RATE_HZ, "512 channels"),
        (FLOATS * 1j, RATE_HZ, "complex"),
        ([[1, 2], [3]], RATE_HZ, "not one array"),
        ("tug.wav", RATE_HZ, "classify_files"),
    ],
)
def test_what_is_no_sound_is_refused_with_its_cause(samples, rate_hz, cause):
    with pytest.raises(halocline.InputError, match=cause):
        halocline.classify_audio(samples, rate_hz)


def test_the_callers_array_is_left_as_it_was():
    samples = FLOATS.astype(np.float32)
    samples[99] = np.nan
    assert "1 samples are not numbers" in halocline.classify_audio(samples, RATE_HZ)["notes"][0]
    assert np.isnan(samples[99])


def test_a_bad_file_among_good_ones_is_logged_and_alone_is_an_error(printed, caplog):
    assert halocline.classify_files(["missing.wav", printed["file"]]) == [printed]
    assert "missing.wav" in caplog.text
    with pytest.raises(halocline.InputError, match=r"missing\.wav"):
        halocline.classify_files("missing.wav")


def test_leaving_out_the_lines_changes_no_feature():
    both = [list(recording.tracks([FLOATS], RATE_HZ, lines))[-1].features.network_inputs() for lines in (True, False)]
    assert all(map(np.array_equal, *both))


def test_a_craft_is_learnt_from_an_array_and_known_in_another(tmp_path):
    first, second = np.split(counts("auv", 40), 2)
    library = tmp_path / "craft.json"
    halocline.learn("ours", first, rate_hz=RATE_HZ, alarm=False, library=library)
    assert halocline.classify_audio(second, RATE_HZ, config={"library": library})["known_as"] == "ours"
    assert [(each["name"], each["alarm"]) for each in halocline.known_craft(library)] == [("ours", False)]
    assert halocline.known_craft(library, remove="ours") == []
    with pytest.raises(halocline.InputError, match="rate_hz"):
        halocline.learn("ours", first, library=library)
