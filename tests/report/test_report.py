"""Whole reports, read back as their users' programs would."""

import base64
import csv
import io
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import crowsetta
import numpy as np
import pytest
import soundfile
from geographiclib.geodesic import Geodesic
from geojson_pydantic import FeatureCollection

import halocline
from halocline.cli.report import command
from halocline.client import Client
from halocline.errors import InputError
from halocline.events import Audio
from halocline.report import charts, maps
from halocline.simulator import sources
from live import START, encounter, eventually, hosted

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")  # crowsetta's, in a new pandas

RATE_HZ = 4000
FILES = 12
LAT, LON = 48.4, -125.1
SENSITIVITY_DB = 170
SOURCE_DB = 175
NOISE_DB = 90
NAME = "=<b>ÆGIR</b>"
CPA_M, CPA_S, DARK_S, SPEED_M_S = 900, 1500, 5430, 7


def north_m(time_s, cpa_s=CPA_S):
    return SPEED_M_S * (time_s - cpa_s)


@pytest.fixture(scope="module")
def mooring(tmp_path_factory):
    """A minute in ten. A ship on AIS passes between two files, and a dark one an hour later. Sound spreads as 1 / r."""
    folder = tmp_path_factory.mktemp("mooring")
    rng = np.random.default_rng(3)
    ships = [np.tile(sources.draw("merchant", rng).sound(RATE_HZ, 20, rng), 3) for _ in range(2)]
    for start_s in range(0, 600 * FILES, 600):
        time_s = start_s + np.arange(60 * RATE_HZ) / RATE_HZ
        pressure = 10 ** (NOISE_DB / 20) * rng.standard_normal(len(time_s))
        for ship, cpa_s in zip(ships, (CPA_S, DARK_S), strict=True):
            if abs(start_s - cpa_s) < 1300:
                pressure += 10 ** (SOURCE_DB / 20) * ship / ship.std() / np.hypot(CPA_M, north_m(time_s, cpa_s))
        name = f"{datetime.fromtimestamp(START + start_s, UTC):%Y%m%dT%H%M%SZ}.wav"
        soundfile.write(folder / name, pressure / 10 ** (SENSITIVITY_DB / 20), RATE_HZ, "FLOAT")
    lines = ["MMSI,BaseDateTime,LAT,LON,SOG,COG,VesselName,VesselType"]
    for time_s in range(-600, 600 * FILES, 60):
        time = f"{datetime.fromtimestamp(START + time_s, UTC):%Y-%m-%dT%H:%M:%S}"
        offset_m = complex(north_m(time_s), CPA_M)
        at = Geodesic.WGS84.Direct(LAT, LON, np.angle(offset_m, deg=True), abs(offset_m))
        lines.append(f"367000001,{time},{at['lat2']},{at['lon2']},13.6,0,{NAME},70")
        lines.append(f"367000002,{time},{LAT + 0.03},{LON},0,0,AT ANCHOR,80")
    (folder / "ais.csv").write_text("\n".join(lines), "utf-8")
    (folder / "mission.toml").write_text(
        f'ais = "ais.csv"\ndevice = "cpu"\n[[platform]]\nid = "buoy"\naudio = "*.wav"\n'
        f"position = {{ lat = {LAT}, lon = {LON} }}\nsensitivity_db = {SENSITIVITY_DB}\n"
    )
    return folder


@pytest.fixture(scope="module")
def report(mooring):
    return halocline.write_report(mooring, mooring / "out", keep=mooring / "kept")


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small report's time."""
    for module in charts, maps:
        monkeypatch.setattr(module, "image", lambda figure: b"")


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_ship_is_one_row_across_its_files(report):
    named, dark = rows(report.page.with_name("passages.csv"))
    assert (named["mmsi"], named["name"], named["type"], named["dark"]) == ("367000001", f"'{NAME}", "cargo", "False")
    assert (named["cpa_time"], float(named["cpa_m"])) == ("2026-06-01T12:25:00Z", pytest.approx(CPA_M, rel=0.01))
    assert named["first_time"] <= "2026-06-01T12:10:00Z" < "2026-06-01T12:41:00Z" <= named["last_time"]
    assert (dark["label"], dark["dark"], dark["mmsi"]) == ("surface", "True", "")
    (anchored,) = rows(report.page.with_name("unheard.csv"))
    assert (anchored["name"], anchored["why"]) == ("AT ANCHOR", "it was not under way")


def test_levels_are_those_of_the_noise_and_of_the_ship_s_source(report):
    minutes = rows(report.page.with_name("levels.csv"))
    assert len(minutes) == FILES
    quiet = minutes[5]
    assert (quiet["time"], quiet["unit"]) == ("2026-06-01T12:50:00Z", "dB re 1 µPa")
    assert float(quiet["broadband_db"]) == pytest.approx(NOISE_DB, abs=0.1)
    band_share = 1000 * (10**0.05 - 10**-0.05) / (RATE_HZ / 2)
    assert float(quiet["band_1000_hz"]) == pytest.approx(NOISE_DB + 10 * np.log10(band_share), abs=0.1)
    assert report.passages[0]["radiated_db"] == pytest.approx(SOURCE_DB, abs=0.7)


def test_crowsetta_reads_the_selections_within_the_original_files(report, mooring):
    folder = report.page.with_name("selections")
    (box,) = crowsetta.formats.bbox.Raven.from_file(folder / "buoy/20260601T133000Z.Table.1.selections.txt").to_bbox()
    assert (box.onset, box.offset, box.high_freq, box.label) == (0, 60, RATE_HZ / 2, "dark")
    labels = crowsetta.formats.seq.AudSeq.from_file(folder / "buoy/20260601T122000Z.labels.txt")
    assert (list(labels.start_times), list(labels.end_times), list(labels.labels)) == ([0], [60], [f"1: {NAME}"])
    whole = crowsetta.formats.bbox.Raven.from_file(folder / "buoy.Table.1.selections.txt").df
    assert list(whole["begin_time_s"]) == [60 * number for number in range(len(whole))]
    assert {Path(path).parent for path in whole["Begin Path"]} == {mooring}


def test_the_tracks_are_valid_geojson_where_the_ship_was(report):
    features = FeatureCollection.model_validate_json(report.page.with_name("tracks.geojson").read_bytes()).features
    assert [each.properties["shows"] for each in features] == ["platform", "track", "nothing", "unheard"]
    assert features[0].geometry.coordinates[:2] == (LON, LAT)
    assert all(0.011 < lon - LON < 0.013 for lon, *_ in features[1].geometry.coordinates)


def test_the_page_needs_no_network_and_holds_the_dark_ship_s_sound(report):
    page = report.page.read_text("utf-8")
    assert {each[:5] for each in re.findall(r'(?:src|href)="(?!#)([^"]*)', page)} == {"data:"}
    assert "<b>ÆGIR" not in page
    assert "&lt;b&gt;ÆGIR" in page
    assert "The recorder ran for 1 min and rested for 9 min. No other gap." in page
    (clip,) = re.findall(r"data:audio/mpeg;base64,([^\"]*)", page)
    assert soundfile.info(io.BytesIO(base64.b64decode(clip))).duration == pytest.approx(5, abs=0.3)


def test_an_interrupted_report_goes_on_from_its_slices_and_leaves_none(report, mooring, tmp_path, no_figures):
    shutil.copytree(mooring / "kept", tmp_path / "slices")
    (tmp_path / "selections").mkdir()
    stale, own = (tmp_path / f"selections/{name}.Table.1.selections.txt" for name in ("stale", "own"))
    shutil.copy(report.page.with_name("selections") / "buoy.Table.1.selections.txt", stale)
    own.write_text("Selection\tView\n")
    again = halocline.write_report(mooring, tmp_path)
    assert (stale.exists(), own.exists()) == (False, True)
    assert (again.resumed, again.passages) == (1, report.passages)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["selections"]


def test_audio_alone_over_a_span_has_levels_re_full_scale(mooring, tmp_path, no_figures, capsys):
    command(mooring / "20260601T122000Z.wav", tmp_path, since="2026-06-01 12:20:10", until="2026-06-01T14:20:40+02:00")
    assert "1 passage: 1 other surface." in capsys.readouterr().out
    (minute,) = rows(tmp_path / "levels.csv")
    assert (minute["unit"], minute["duration_s"]) == ("dB re full scale", "30.0")
    (box,) = crowsetta.formats.bbox.Raven.from_file(next(tmp_path.glob("selections/*/*selections.txt"))).to_bbox()
    assert (box.onset, box.offset) == (10, 40)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "2027-01-01"}, "no sound and no contact from 2027-01-01T00:00:00Z"),
        ({"since": "noon"}, '"noon" is no time'),
        ({"since": datetime(2026, 6, 2, tzinfo=UTC), "until": "2026-06-01"}, "not before"),
        ({"near_m": -1}, "--near-m"),
        ({"recording": "."}, "data folder"),
    ],
)
def test_a_report_that_cannot_be_made_says_why_and_leaves_nothing(mooring, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        halocline.write_report(mooring, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_arrays_in_memory_and_a_history_of_the_first_format_are_reported(tmp_path, no_figures):
    samples = np.random.default_rng(0).normal(0, 0.01, 6 * RATE_HZ)
    platform = {"id": "a", "audio": {"samples": samples, "rate_hz": RATE_HZ, "start": START}, "sensitivity_db": 170}
    assert halocline.write_report({"platform": platform, "device": "cpu"}, tmp_path).passages == []
    assert float(rows(tmp_path / "levels.csv")[0]["broadband_db"]) == pytest.approx(130, abs=0.2)
    old = shutil.copy(Path(__file__).parents[1] / "store/samples/v1.sqlite", tmp_path / "history.sqlite")
    before = old.read_bytes()
    assert "underwater" in [row["label"] for row in halocline.write_report(tmp_path, tmp_path / "old").passages]
    assert old.read_bytes() == before


def test_a_report_does_not_write_over_its_ais(mooring, tmp_path):
    shutil.copy(mooring / "ais.csv", tmp_path / "levels.csv")
    config = {"ais": tmp_path / "levels.csv", "platform": {"id": "buoy", "audio": mooring}}
    with pytest.raises(InputError, match="would destroy"):
        halocline.write_report(config, tmp_path)


def test_a_running_service_s_folder_has_its_notes_and_its_recording_the_same_passages(tmp_path, no_figures):
    noise = np.random.default_rng(0).normal(0, 0.01, (4 * RATE_HZ, 1)).astype(np.float32)
    with hosted(tmp_path / "data", service={"record": tmp_path / "record"}) as server, Client(server.url) as client:
        client.send([Audio(time=START, platform="buoy", rate_hz=RATE_HZ, samples=noise), *encounter()])
        client.flush()
        server.http.put("/contacts/alpha-2/operator", json={"label": "underwater", "note": "Ours"}).raise_for_status()
        eventually(lambda: len(server.http.get("/history").json()) == 2)
        stored = halocline.write_report(tmp_path / "data", tmp_path / "stored", recording=tmp_path / "record").passages
    replayed = halocline.write_report(tmp_path / "record", tmp_path / "replayed").passages
    assert [(row["label"], row["operator_note"]) for row in stored] == [("surface", None), ("underwater", "Ours")]
    assert [row["contacts"] for row in replayed] == [row["contacts"] for row in stored] == [["alpha-1"], ["alpha-2"]]
    for name in "stored", "replayed":
        assert float(rows(tmp_path / name / "levels.csv")[0]["broadband_db"]) == pytest.approx(-40, abs=0.2)
