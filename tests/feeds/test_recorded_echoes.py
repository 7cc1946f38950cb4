"""Echoes from files, as far as the picture."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import halocline
from halocline import config
from halocline.errors import InputError
from halocline.events import Echo, Fault
from halocline.feeds.check.report import check
from halocline.feeds.recorded import recorded
from halocline.simulator import echoes, folder
from halocline.simulator.scenarios import scenario


def survey(tmp_path, table):
    samples = echoes.encounter("uuv", 140, echoes.Conditions(0, 15), np.random.default_rng(0)).samples
    soundfile.write(tmp_path / "one.wav", samples / 10, echoes.RATE_HZ)
    (tmp_path / "echoes.csv").write_text(table, "utf-8-sig")
    (tmp_path / "site.toml").write_text('[[platform]]\nid = "pier"\nechoes = "echoes.csv"\n')
    return tmp_path / "site.toml"


def test_echoes_alone_make_a_contact_with_a_range(tmp_path):
    rows = "".join(f"2026-06-01 12:00:{second:02};one.wav;{400 + second},0;75\r\n" for second in range(20, -1, -4))
    pictures = list(halocline.replay(survey(tmp_path, f"Time;File;Range (m);Bearing\r\n{rows};;;\r\n")))
    (contact,) = pictures[-1]["contacts"]
    assert (contact["id"], contact["label"]) == ("pier-1", "underwater")
    assert (contact["bearing_deg"], contact["range_m"]) == (75, 420)
    assert "echo" in contact["reason"].lower()


def test_a_missing_file_costs_that_echo_only(tmp_path):
    table = "time,file,bearing_deg,range_m\n1780000000,gone.wav,10,500\n1780000004,one.wav,10,500\n"
    settings = config.load(survey(tmp_path, table))
    assert [type(event) for event in recorded(settings)][1:] == [Fault, Echo]
    assert any(level == "problem" and "gone.wav" in text for level, text in check(settings))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("time,file,range_m\n", "no column for bearing"),
        ("time,file,bearing,range (km)\n", "range in km"),
        ("time,file,bearing,range\n1780000000,one.wav,north,5\n", 'line 2: "north" is not a number'),
        ("time,file,bearing,range\n1780000000,one.wav\n", "line 2: an echo needs"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        recorded(config.load(survey(tmp_path, table)))


def test_the_active_scenario_ranges_a_ship_and_finds_a_vehicle_too_quiet_to_hear(tmp_path):
    mission = replace(scenario("active", 0), duration_s=30)
    contacts = list(halocline.replay(folder.write(mission, tmp_path / "active")))[-1]["contacts"]
    own = mission.carrier.route.place_at(28)
    for target in mission.targets:
        line = target.route.place_at(28) - own
        (contact,) = (each for each in contacts if each["range_m"] == pytest.approx(abs(line), abs=30))
        assert contact["label"] == target.voice.kind
        assert contact["bearing_deg"] == pytest.approx(np.angle(line, deg=True) % 360, abs=5)
    assert len(contacts) == 2
