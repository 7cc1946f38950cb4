"""What commands do to files and to the terminal: no input is lost, nothing is public, and no encoding stops them."""

import csv
import json
import os
import shutil
import sys
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet
import pytest

from feeds.making import NOON, configure, halocline, noise, record, report, rmc
from halocline import terminal
from halocline.classify.model import BUNDLED
from halocline.events import Tick
from halocline.store.recording import Recorder
from live import START, encounter


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process and in `tmp_path`. Gives its error, or None."""
    monkeypatch.chdir(tmp_path)

    def command(line, package="halocline.cli"):
        monkeypatch.setattr(sys, "argv", ["halocline", *line.split()])
        with pytest.raises(SystemExit) as ending:
            terminal.run(package)
        return ending.value.code or None

    umask = os.umask(0o022)
    yield command
    os.umask(umask)


@pytest.fixture
def tape(tmp_path):
    recorder = Recorder(tmp_path / "tape", {"config": "{}", "first_number": "1"})
    recorder.write([*encounter(3), *(Tick(time=START + second, received=START + second) for second in (3, 4))])
    recorder.close()
    return next((tmp_path / "tape").iterdir())


@pytest.fixture
def mission(tmp_path):
    """A config with one input of every kind."""
    record(tmp_path, "audio/20260601T120000Z.wav", noise(4))
    (tmp_path / "audio/20260601T120000Z.log.xml").write_text("<ST/>")
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/north.txt").write_text(report(NOON))
    (tmp_path / "nav.log").write_text(rmc(NOON))
    record(tmp_path, "echo.wav", noise(0.1))
    record(tmp_path, "ping.wav", noise(0.1))
    (tmp_path / "echoes.csv").write_text("time,file,ping,bearing,range\n2026-06-01T12:00:01Z,echo.wav,ping.wav,10,90\n")
    shutil.copy(BUNDLED / "lofar.onnx", tmp_path)
    platform = 'audio = "audio"\nnav = "nav.log"\nechoes = "echoes.csv"'
    configure(tmp_path, platform, 'ais = "logs"\nmodels.lofar = "lofar.onnx"')
    return contents(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("command", ["replay", "calibrate"])
def test_no_input_is_written_over_through_a_link(run, mission, command, link):
    assert len(mission) == 9
    for path in mission:
        link(path, "out.jsonl")
        assert path.name in run(f"{command} mission.toml --out out.jsonl")
        Path("out.jsonl").unlink()
    assert contents(Path.cwd()) == mission


@pytest.mark.parametrize("out", ["nav.log", "./logs/../nav.log", "new/../echoes.csv", "alias/north.txt"])
def test_no_input_is_written_over_under_another_spelling(run, mission, out):
    Path("alias").symlink_to("logs")
    assert "which this command reads" in run(f"replay . --out {out}")
    assert {path: path.read_bytes() for path in mission} == mission


def test_a_recording_is_safe_and_so_is_another_missions_input(run, mission, tape):
    recorded = tape.read_bytes()
    assert ".mcap" in run(f"replay {tape} --out {tape}")
    Path("out").mkdir()
    Path("out/mission.jsonl").symlink_to(tape)
    assert tape.name in run("replay mission.toml tape --out out")
    assert tape.read_bytes() == recorded


def test_a_plot_or_a_simulation_takes_the_place_of_nothing(run, mission):
    Path("echo.halocline.png").symlink_to("ping.wav")
    assert "ping.wav" in run("classify echo.wav ping.wav --plot")
    assert "already there" in run("simulate demo --seconds 20 --out new/../logs")
    assert {path: path.read_bytes() for path in mission} == mission


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("train passive --data set", "demon.onnx"),
        ("train passive --data set", "lines.onnx"),
        ("train echo --data set", "report.json"),
        ("evaluate --lofar set/surface/20260601T120000Z.wav", "report.html"),
        ("harvest mission.toml", "surface/ship/clip.wav"),
    ],
)
def test_training_writes_over_none_of_its_inputs(run, tmp_path, line, written):
    pytest.importorskip("torch")
    sound = record(tmp_path, "set/surface/20260601T120000Z.wav", noise(4))
    configure(tmp_path, 'audio = "set"')
    Path("out", written).parent.mkdir(parents=True)
    Path("out", written).symlink_to(sound)
    assert "which this command reads" in run(f"{line} --out out", "halocline_models.cli")


@pytest.mark.parametrize("out", ["o.geojson", "o.XLSX", "o.jsonl.gz", "o.7z", "o.wav", "o.toml"])
def test_a_suffix_of_another_format_is_refused(run, tape, out):
    assert ".jsonl, .csv or .parquet" in run(f"replay tape --out {out}")
    assert not Path(out).exists()


def test_csv_holds_what_json_does_and_an_earlier_output_is_replaced(run, tape):
    Path("o.CSV").write_text("earlier")
    assert run("replay tape --out o.CSV") is run("replay tape --out o.2026") is None
    pictures = map(json.loads, Path("o.2026").read_text().splitlines())
    wanted = [(picture["sequence"], each) for picture in pictures for each in picture["contacts"]]
    with Path("o.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(wanted) >= 4
    for row, (sequence, contact) in zip(rows, wanted, strict=True):
        assert (int(row["sequence"]), row["id"], row["reason"]) == (sequence, contact["id"], contact["reason"])
        assert (float(row["underwater"]), row["mmsi"]) == (contact["belief"]["underwater"], "")
    assert "names a folder" in run("replay tape tape --out both.csv")


def test_parquet_holds_what_json_does_for_one_mission_or_several(run, tape):
    shutil.copytree("tape", "twin")
    assert run("replay tape --out o.Parquet") is run("replay tape --out o.jsonl") is None
    wanted = [each for line in Path("o.jsonl").read_text().splitlines() for each in json.loads(line)["contacts"]]
    table = pyarrow.parquet.read_table("o.Parquet")
    assert len(table) == len(wanted) >= 4
    for row, contact in zip(table.to_pylist(), wanted, strict=True):
        assert (row["time"], row["id"]) == (datetime.fromisoformat(contact["time"]), contact["id"])
        assert (row["underwater"], row["stale"], row["mmsi"]) == (contact["belief"]["underwater"], False, None)
    assert run("replay tape twin --out both --format parquet") is None
    assert pyarrow.parquet.read_table("both/twin.parquet") == table
    assert "--out FILE.csv" in run("replay tape --out o.jsonl --format csv")


def test_new_files_and_folders_are_private_unless_a_umask_is_given(run, tape, monkeypatch):
    run("replay tape --out private/o.csv")
    monkeypatch.setenv("HALOCLINE_UMASK", "027")
    run("init shared")
    names = ("private", "private/o.csv", "shared", "shared/mission.toml")
    assert [Path(name).stat().st_mode & 0o777 for name in names] == [0o700, 0o600, 0o750, 0o640]
    assert "octal" in run("--umask 99 init other")


@pytest.mark.parametrize("package", ["halocline.cli", "halocline_models.cli"])
def test_each_program_says_its_version(run, package, capsys):
    assert run("--version", package) is None
    assert capsys.readouterr().out == f"halocline {version('halocline')}\n"


@pytest.mark.parametrize("line", ["replay tape", "classify 海.wav"])
def test_output_may_be_redirected_in_a_windows_code_page(tmp_path, tape, line):
    record(tmp_path, "海.wav", noise(4))
    done = halocline(*line.split(), cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
    assert (done.returncode, done.stderr.strip()) == (0, "")
    assert "?" in done.stdout
