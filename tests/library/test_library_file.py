import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer

import craft
from craft import auv, spectrum
from halocline.cli import classify, learn, library
from halocline.config import Config
from halocline.errors import InputError
from halocline.library import file
from halocline.library.recognition import Matcher
from halocline.runtime.pipeline import Pipeline

SAMPLE = Path(__file__).parent / "samples/v1.json"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("HALOCLINE_LIBRARY", str(tmp_path / "new/library.json"))
    return tmp_path / "new/library.json"


def recorded(path, tones, seconds):
    soundfile.write(path, craft.sound(tones, seconds, np.random.default_rng(seconds)), 8000)
    return path


def test_version_1_opens_and_recognises():
    held = file.read(SAMPLE)
    assert not held.craft["Our AUV"].alarm
    assert Matcher(held).log_odds(spectrum(auv(0.85)))["Our AUV"] > 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "version 2.*Upgrade"),
        ('"band_hz":3600.0', '"band_hz":NaN', "damaged at craft.Our AUV.signatures.0.band_hz"),
        ("}]}}}", "", "no library of craft"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_kept(tmp_path, old, new, message):
    text = SAMPLE.read_text().replace(old, new)
    (tmp_path / "library.json").write_text(text)
    with pytest.raises(InputError, match=message), file.changing(tmp_path / "library.json"):
        pass
    assert (tmp_path / "library.json").read_text() == text


def test_a_run_listens_though_its_library_was_only_half_copied(path, caplog):
    path.parent.mkdir()
    path.write_text(SAMPLE.read_text()[:100])
    assert not Pipeline(Config()).engine.contact_alarms.silenced
    assert f"No craft will be recognised. {path}" in caplog.text


def test_the_users_library_silences_nothing_in_an_evaluation(monkeypatch):
    monkeypatch.setenv("HALOCLINE_LIBRARY", str(SAMPLE))
    assert Pipeline(Config()).engine.contact_alarms.silenced == {"Our AUV"}
    assert not Pipeline().engine.contact_alarms.silenced


def test_a_craft_is_learnt_classified_listed_and_removed(path, tmp_path, capsys):
    learn.command("Ran, nº 2", [recorded(tmp_path / "pass.wav", auv(), 24)], alarm=False)
    assert "9 lines" in capsys.readouterr().out

    stranger = recorded(tmp_path / "other.wav", auv(carrier_hz=1900, shaft_hz=12), 8)
    classify.command([recorded(tmp_path / "faster.wav", auv(1.15), 9), stranger], json=True)
    assert [json.loads(line)["known_as"] for line in capsys.readouterr().out.splitlines()] == ["Ran, nº 2", None]

    library.command(json=True)
    listed = json.loads(capsys.readouterr().out)
    assert (listed["name"], listed["alarm"], listed["signatures"][0]["source"]) == ("Ran, nº 2", False, "pass.wav")
    with pytest.raises(InputError, match="no craft 'Ran'"):
        library.command(remove=["Ran"])
    library.command(remove=["Ran, nº 2"])
    assert file.read(path).craft == {}


def test_a_signature_that_gives_way_is_named_and_its_source_stays_text(path, tmp_path, capsys):
    with file.changing(path) as held:
        for number in range(file.MAX_SIGNATURES):
            (learnt,) = craft.library(it=auv(1 + number / 50)).craft["it"].signatures
            held.add("ours", learnt.model_copy(update={"source": f"pass\r{number}"}))
    learn.command("ours", [recorded(tmp_path / "new.wav", auv(), 8)])
    assert "these were dropped: pass 0." in capsys.readouterr().out
    library.command()
    assert "alarms     pass 1 (9 lines)" in capsys.readouterr().out


def test_noise_and_a_bad_name_are_refused(path, tmp_path, capsys):
    noise = recorded(tmp_path / "noise.wav", {}, 8)
    with pytest.raises(typer.Exit):
        learn.command("sea", [noise])
    assert "noise.wav has 0 steady line" in capsys.readouterr().err
    with pytest.raises(InputError, match="one line"):
        learn.command("two\nlines", [noise])
    with pytest.raises(InputError, match="name first"):
        learn.command("first.WAV", [noise])
    assert not path.exists()
