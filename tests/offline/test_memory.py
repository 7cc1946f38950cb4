"""A config as a dict, with sound, AIS and navigation in it, against the same mission in files."""

import asyncio
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest
import soundfile

import halocline
from feeds.making import NOON, noise, only, report
from halocline.events import Audio, Gap
from halocline.feeds.recorded import recorded
from live import eventually

START = "2026-06-01T12:00:00Z"


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return halocline.simulate("open-sea", tmp_path_factory.mktemp("mission"), seconds=10, rate_hz=4000, start=START)


@pytest.fixture(scope="module")
def pictures(config):
    return list(halocline.replay(config))


@pytest.fixture
def mission(config):
    settings = tomllib.loads(config.read_text())
    samples, rate_hz = soundfile.read(next(config.with_name("audio").iterdir()), dtype="int32")
    platform = settings["platform"][0]
    platform["audio"] = {"samples": samples.T, "rate_hz": rate_hz, "start": START}
    platform["nav"] = config.with_name("nav.nmea").read_text()
    platform["elements_m"] = np.array(platform["elements_m"])
    return settings | {"ais": config.with_name("ais.nmea").read_text().splitlines()}


def test_a_dict_is_the_same_config_as_its_file(config, monkeypatch):
    monkeypatch.chdir(config.parent)
    settings = tomllib.loads(config.read_text()) | {"ais": Path("ais.nmea"), "library": None}
    assert halocline.load_config(settings) == halocline.load_config("mission.toml")


def test_data_in_memory_gives_the_pictures_of_its_files(mission, pictures):
    assert pictures[-1]["contacts"]
    assert list(halocline.replay(mission)) == pictures


def test_check_reads_data_in_memory_while_a_notebooks_event_loop_runs(mission):
    async def cell():
        return pd.DataFrame(halocline.check(mission))

    assert "problem" not in set(asyncio.run(cell()).level)
    mission["platform"][0]["audio"]["start"] = "2026-06-02T12:00:00Z"
    assert "problem" in halocline.check(mission)["level"]


def test_a_service_in_a_thread_shows_what_is_fed_or_forwarded_to_it(mission, pictures, tmp_path):
    wanted = [(each["label"], each["bearing_deg"]) for each in pictures[-1]["contacts"]]
    with halocline.serve({"device": "cpu", "service": {"data": tmp_path / "data"}}, port=0) as client:
        halocline.feed(mission, client, speed=0)
        mission["platform"][0]["id"] = "bravo"
        assert halocline.listen(mission, tmp_path / "outbox")["heard_s"] == len(pictures)
        assert halocline.forward(tmp_path / "outbox", client) >= len(pictures)
        for platform in ("alpha", "bravo"):
            shown = client.picture(platform)["contacts"]
            assert [each["bearing_deg"] for each in shown] == pytest.approx([deg for _, deg in wanted], abs=1)
    with pytest.raises(ConnectionError):
        client.picture()


def test_a_replay_of_data_in_memory_is_served_and_leaves_no_file(mission, pictures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with halocline.serve_replay(mission, port=0) as client:
        client.request("PATCH", "/replay", {"speed": 100})
        eventually(lambda: client.get("/replay")["ended"])
        assert [each["id"] for each in client.picture()["contacts"]] == [
            each["id"] for each in pictures[-1]["contacts"]
        ]
    assert list(tmp_path.iterdir()) == []


AIS = pd.DataFrame(
    {
        "BaseDateTime": pd.to_datetime([NOON, NOON + 10.5, NOON + 20], unit="s"),
        "MMSI": [244_000_001, 244_000_002, 244_000_001],
        "LAT": [54.5, 54.6, 54.501],
        "LON": [7.25, -7.3, 7.25],
        "SOG": [12.0, np.nan, 0.0],
        "VesselName": ['ANNA, "K" II', None, 'ANNA, "K" II'],
        "source": ["shore", "shore", "satellite"],
    }
)
TABLES = {
    "frame": AIS,
    "local time": AIS.assign(BaseDateTime=AIS.BaseDateTime.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata")),
    "seconds": AIS.assign(BaseDateTime=[NOON, NOON + 10.5, NOON + 20]),
    "index of times": AIS.set_index("BaseDateTime").rename_axis(None),
    "two indices": AIS.set_index(["MMSI", "BaseDateTime"]),
    "index that is a column too": AIS.set_index("MMSI", drop=False),
    "floats": AIS.astype({"MMSI": float}),
    "mixed types": AIS.assign(SOG=["12", None, 0]),
    "categories": AIS.astype({"VesselName": "category", "MMSI": "category"}),
    "nullable": AIS.convert_dtypes(),
    "dicts": AIS.to_dict("records"),
    "generator": (row for row in AIS.convert_dtypes().to_dict("records")),
    "named tuples": AIS.itertuples(),
    "columns": {name: column.to_numpy() for name, column in AIS.items()},
    "records": AIS.to_records(index=False),
    "arrow": pyarrow.table(AIS),
    "two tables": [AIS[:1], AIS[1:]],
    "settings": {"source": AIS.assign(BaseDateTime=AIS.BaseDateTime + pd.Timedelta("1h")), "clock_offset_s": -3600},
    "csv": AIS.to_csv(),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_is_read_in_any_form_that_a_notebook_holds(form):
    table = halocline.read_ais(TABLES[form])
    assert [time.timestamp() - NOON for time in table["time"]] == [0, 10.5, 20]
    assert (table["mmsi"], table["lon"]) == (AIS.MMSI.tolist(), AIS.LON.tolist())
    assert (table["sog_kn"], table["name"]) == ([12, None, 0], ['ANNA, "K" II', None, 'ANNA, "K" II'])


def test_what_is_read_can_be_given_back(config):
    ais = halocline.read_ais(iter([config.with_name("ais.nmea"), report(NOON + 99, kind=18)]))
    assert any(ais["name"])
    assert ais["transceiver_class"][-1] == "B"
    assert halocline.read_ais(pd.DataFrame(ais)) == ais
    nav = halocline.read_nav(config.with_name("nav.nmea"))
    nav["dead_reckoned"] = [lat is not None for lat in nav["lat"]]
    again = pd.DataFrame(halocline.read_nav(pd.DataFrame(nav)))
    pd.testing.assert_frame_equal(again, pd.DataFrame(nav), rtol=1e-9)


def test_a_bad_line_is_logged_once_and_costs_only_itself(caplog):
    assert halocline.read_ais([report(NOON)[:-1] + "X", "# a note", report(NOON, mmsi=7)] * 2)["mmsi"][-1] == 7
    assert caplog.text.count("no_checksum in <ais 1>") == 1


def sound(**changes):
    return {"samples": noise(2), "rate_hz": 2000, "start": START} | changes


@pytest.mark.parametrize(
    "start",
    [
        NOON,
        np.int64(NOON),
        datetime(2026, 6, 1, 12, tzinfo=UTC),
        np.datetime64("2026-06-01T12:00", "ns"),
        pd.Timestamp("2026-06-01 14:00", tz="Europe/Oslo"),
        pd.Timestamp("2026-06-01 12:00"),
    ],
)
def test_clips_are_put_in_order_with_a_gap_between_them(start):
    audio = [sound(start=NOON + 60), sound(start=start)]
    events = list(recorded(halocline.load_config({"platform": {"id": "a", "audio": audio}})))
    assert [each.time - NOON for each in only(Audio, events)] == [0, 1, 60, 61]
    assert [each.duration_s for each in only(Gap, events)] == [58]


@pytest.mark.parametrize(
    ("top", "platform", "cause"),
    [
        ({"profil": "paper"}, {}, 'nearest known key is "profile"'),
        ({}, {"audio": noise(2)}, '"samples": array'),
        ({}, {"audio": noise(2), "rate_hz": 2000}, '"samples": array'),
        ({}, {"audio": sound(start="noon")}, "no time"),
        ({}, {"audio": sound(samples=noise(2, 4))}, "has 4 channels"),
        ({}, {"start": START}, "beside the `samples`"),
        ({}, {"nav": np.zeros((9, 3))}, "<nav 1> has no names"),
        ({}, {"nav": [(NOON, 54.5, 7.25)]}, "<nav 1> has no names"),
        ({}, {"nav": {"time": [NOON], "lat": [1, 2]}}, "different lengths"),
        ({"ais": AIS.drop(columns="MMSI")}, {}, "<ais 1> .*no column for mmsi"),
        ({"ais": {"source": AIS, "day_frist": True}}, {}, "day_first"),
    ],
)
def test_a_mistake_in_a_dict_is_refused_with_its_cause(top, platform, cause):
    with pytest.raises(halocline.InputError, match=cause):
        next(halocline.replay({"platform": {"id": "a", "audio": sound()} | platform} | top))
