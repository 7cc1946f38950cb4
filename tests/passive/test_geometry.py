"""Depth and passes, from simulated sound to the picture."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from halocline.config import Config
from halocline.geodesy import KNOT_M_S
from halocline.runtime.replay import play_events
from halocline.simulator import ambient, sources
from halocline.simulator.mission import events
from halocline.simulator.motion import Route, passing
from halocline.simulator.propagation import Water
from halocline.simulator.scenario_builder import tetrahedron
from halocline.simulator.scene import NOON_S, Carrier, Mission, Reception, Target

FERRY = sources.draw("ferry", np.random.default_rng(3))
MOORED = Carrier(route=Route(depth_m=60), elements_m=tetrahedron(0.6))


def play(voice, route, carrier=MOORED, duration_s=40):
    """The first contact of each picture that has one, and the kinds of alarm."""
    mission = Mission(
        duration_s=duration_s,
        water=Water(depth_m=170),
        path_directions=True,
        carrier=carrier,
        targets=(Target(voice=voice, route=route, snr_db=10, snr_at_s=duration_s / 2),),
        reception=Reception(history_s=0),
    )
    results = list(play_events(events(mission), Config(device="cpu")))
    contacts = [picture["contacts"][0] for each in results for picture in each.pictures if picture["contacts"]]
    return contacts, {notice["kind"] for each in results for notice in each.notices}


def at_300_m(depth_m):
    return passing(300, 20, 2j, depth_m)


def test_a_ships_sound_from_45_m_down_is_underwater():
    contacts, alarms = play(FERRY, at_300_m(45))
    last = contacts[-1]
    assert (last["label"], last["range_by"]) == ("underwater", "reflection")
    assert (last["depth_m"], last["range_m"]) == pytest.approx((45, 300), rel=0.1)
    assert "measured depth" in last["reason"]
    assert "underwater" in alarms


def test_the_same_sound_from_a_keel_is_surface():
    contacts, _ = play(FERRY, at_300_m(8))
    assert contacts[-1]["label"] == "surface"
    assert all(contact["depth_m"] is None for contact in contacts)


def test_a_deep_sound_that_is_no_machines_has_a_depth_and_raises_no_alarm():
    contacts, alarms = play(ambient.weather(np.random.default_rng(0)), at_300_m(45))
    assert contacts[-1]["depth_m"] == pytest.approx(45, rel=0.1)
    assert "does not sound like a machine" in contacts[-1]["reason"]
    assert {contact["label"] for contact in contacts} == {"uncertain"}
    assert "underwater" not in alarms


def test_one_hydrophone_gives_a_ships_speed_and_closest_approach_once_it_has_passed():
    hydrophone = replace(MOORED, elements_m=())
    contacts, _ = play(FERRY, passing(150, 80, 7j, 4), hydrophone, duration_s=160)
    assert all(contact["cpa_m"] is None for contact in contacts[:70])
    last = contacts[-1]
    assert last["speed_kn"] * KNOT_M_S == pytest.approx(7, rel=0.15)
    assert last["cpa_m"] == pytest.approx(np.hypot(150, 56), rel=0.25)
    assert datetime.fromisoformat(last["cpa_time"]).timestamp() == pytest.approx(NOON_S + 80, abs=8)
    assert last["range_by"] == "doppler"
    assert abs(last["range_m"] - np.hypot(160, 7 * 80)) < last["range_sd_m"]
