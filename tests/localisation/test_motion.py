"""Motion analysis through the Fuser, against the exact geometry of legs.py."""

import cmath
import json
import math
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic

from halocline.engine.fuser import Fuser
from halocline.events import Packet
from halocline.picture import NO_MOTION
from halocline.runtime.replay import play_events
from halocline.simulator.motion import Route, on_earth
from halocline.store.database import Database
from halocline.store.export import as_geojson
from halocline.store.history import History, Search
from halocline.thinlink.ashore import PacketContacts
from legs import CROSSER, KNOT_M_S, ORIGIN, START, STRAIGHT, ZIGZAG, offset_m, report, scans
from thin import packets_of

TRUE_M = abs(offset_m(CROSSER, 420))


def fused(events, fuser=None):
    """The first contact of each scan."""
    fuser = fuser or Fuser()
    return [fuser.fuse(scan)[0] for scan in events]


def sds_off(contact, target, second):
    """From the position to the truth, where 1 is the edge of the ellipse."""
    position = contact["position"]
    line = Geodesic.WGS84.Inverse(position["lat"], position["lon"], *on_earth(ORIGIN, target.place_at(second))[:2])
    miss_m = cmath.rect(line["s12"], math.radians(line["azi1"] - position["major_deg"]))
    return math.hypot(miss_m.real / position["major_m"], miss_m.imag / position["minor_m"])


def closest_by_search(target, own, second):
    """Its distance and time, if the platform holds the course that it has at `second`."""
    after_s = np.arange(-2000.0, 2000)
    own_m = own.place_at(second) + after_s * (own.place_at(second) - own.place_at(second - 1))
    apart_m = abs(target.places(second + after_s) - own_m)
    return apart_m.min(), START + second + after_s[apart_m.argmin()]


def time_of(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def test_two_turns_give_range_course_and_speed_and_the_first_leg_gives_nothing():
    contacts = fused(scans([CROSSER], step_s=5, line_hz=1500, doppler=True))
    assert all(each["position"] is None and NO_MOTION.items() <= each.items() for each in contacts[:26])
    last = contacts[-1]
    assert (last["range_m"], last["range_by"]) == (pytest.approx(TRUE_M, rel=0.1), "motion")
    assert (last["course_deg"], last["speed_kn"]) == (pytest.approx(100, abs=8), pytest.approx(3 / KNOT_M_S, rel=0.12))
    cpa_m, cpa_time = closest_by_search(CROSSER, ZIGZAG, 420)
    assert last["cpa_m"] == pytest.approx(cpa_m, rel=0.25)
    assert time_of(last["cpa_time"]) == pytest.approx(cpa_time, abs=90)


def test_the_ellipse_holds_the_truth_with_a_compass_whose_errors_last_and_targets_that_turn():
    rng = np.random.default_rng(0)
    off, errors = [], []
    for seed in range(8):
        places = rng.uniform(900, 2000, 6) * np.exp(2j * np.pi * rng.random(6))
        targets = [Route(place=each, course_deg=rng.uniform(0, 360), speed_m_s=rng.uniform(1, 3)) for each in places]
        targets += [
            replace(each, turns=((start, 3), (start + 30, 0)))
            for each, start in zip(targets, (90, 210, 330), strict=False)
        ]
        fuser = Fuser()
        *_, contacts = map(fuser.fuse, scans(targets, seed=seed, step_s=5))
        ranged = [(each, target) for each, target in zip(contacts, targets, strict=True) if each["position"]]
        off += [sds_off(each, target, 420) for each, target in ranged]
        errors += [abs(each["range_m"] / abs(offset_m(target, 420)) - 1) for each, target in ranged]
    assert len(off) >= 24
    assert np.mean(np.array(off) < 1) >= 0.9
    assert np.median(off) > 0.2  # and it is not simply huge
    assert np.median(errors) < 0.1


@pytest.mark.parametrize("own", [STRAIGHT, Route()])
def test_a_platform_that_never_turns_has_no_range(own):
    contacts = fused(scans([CROSSER], own, step_s=5, line_hz=1500, doppler=True))
    assert all(each["range_m"] is each["position"] is None for each in contacts)


def test_doppler_sharpens_the_range_and_a_tone_without_doppler_changes_nothing():
    plain, steady, shifted = (
        fused(scans([CROSSER], step_s=5, **lines))[-1]
        for lines in ({"line_hz": 1e-9}, {"line_hz": 1500}, {"line_hz": 1500, "doppler": True})
    )
    assert steady["range_m"] == plain["range_m"]
    assert shifted["range_sd_m"] < 0.8 * plain["range_sd_m"]


def test_a_targets_turn_is_noticed_and_its_new_course_found():
    target = replace(CROSSER, turns=((195, 3), (225, 0)))
    fuser = Fuser()
    last = fused(scans([target], step_s=5, line_hz=1500, doppler=True), fuser)[-1]
    assert time_of(fuser.working(last["id"])["motion"]["turned_time"]) == pytest.approx(START + 210, abs=20)
    assert last["course_deg"] == pytest.approx(190, abs=20)
    assert sds_off(last, target, 420) < 1


def test_a_track_that_jumps_to_another_craft_loses_its_range_and_finds_the_new_one():
    own = replace(ZIGZAG, turns=(*ZIGZAG.turns, (405, -5), (431, 0), (545, 5), (571, 0), (685, -5), (711, 0)))
    other = Route(place=500 + 900j, course_deg=0, speed_m_s=1.5)
    before, after = (list(scans([each], own, 841, step_s=5)) for each in (CROSSER, other))
    contacts = fused(before[:70] + after[70:])
    assert contacts[69]["range_m"]
    assert contacts[76]["range_m"] is None
    assert sds_off(contacts[-1], other, 840) < 1


def drifted(scan):
    """A current of 0.2 m/s has set it off its reckoning for 1,000 s before the start. A fix comes at 200 s."""
    second = scan.time - START
    if second >= 200:
        return scan
    reckoned = on_earth(ORIGIN, ZIGZAG.place_at(second) - 0.2j * (second + 1000))
    return replace(scan, lat=reckoned.lat, lon=reckoned.lon, position_sd_m=0.15 * (second + 1000))


def held(scan):
    """The position is logged every 30 s."""
    logged = on_earth(ORIGIN, ZIGZAG.place_at((scan.time - START) // 30 * 30))
    return replace(scan, lat=logged.lat, lon=logged.lon)


def mirrored(scan):
    """A line array, which takes the wrong side until its first turn."""
    (heard,) = scan.observations
    if scan.time < START + 135:
        heard.bearing_deg, heard.mirror_deg = (2 * scan.heading_deg - heard.bearing_deg) % 360, heard.bearing_deg
    return scan


@pytest.mark.parametrize("spoilt", [drifted, held, mirrored])
def test_the_range_outlasts_a_jump_at_a_fix_sparse_positions_and_a_wrong_side(spoilt):
    clean = fused(scans([CROSSER], step_s=5))[-1]
    assert fused(map(spoilt, scans([CROSSER], step_s=5)))[-1]["range_m"] == pytest.approx(clean["range_m"], rel=0.04)


def scattered(events, sd_m):
    """Each position has an error of its own, as from acoustic positioning."""
    rng = np.random.default_rng(1)
    for scan in events:
        place = on_earth((scan.lat, scan.lon), complex(*rng.normal(0, sd_m, 2)))
        yield replace(scan, lat=place.lat, lon=place.lon)


def test_positions_that_scatter_by_three_metres_still_give_a_range_with_doppler():
    contacts = fused(scattered(scans([CROSSER], step_s=5, line_hz=1500, doppler=True), 3))
    assert all(each["range_m"] for each in contacts[-20:])
    assert sds_off(contacts[-1], CROSSER, 420) < 1


def test_a_buoy_whose_positions_scatter_has_no_range_and_is_not_told_to_turn():
    fuser = Fuser()
    for scan in scattered(scans([CROSSER], Route(), step_s=5, line_hz=1500, doppler=True), 10):
        (contact,) = fuser.fuse(scan)
        assert contact["range_m"] is None
    assert fuser.working(contact["id"])["motion"]["best_turn"] is None


def test_the_advised_turn_gives_a_surer_range_than_other_turns():
    fuser = Fuser()
    early = fused(scans([CROSSER], STRAIGHT, 61, step_s=5), fuser)[-1]
    advice = fuser.working(early["id"])["motion"]["best_turn"]
    assert advice["after_s"] == pytest.approx(60, abs=5)

    def share_after(turn_deg):
        own = replace(STRAIGHT, turns=((120, turn_deg / 30), (150, 0)))
        last = fused(scans([CROSSER], own, 271, step_s=5, line_hz=1500, doppler=True))[-1]
        return last["range_sd_m"] / last["range_m"] if last["range_m"] else math.inf

    assert share_after(advice["turn_deg"]) < min(map(share_after, (-60, 60)))


def with_ais(lie, seconds=421):
    """AIS puts the target `lie` times as far off, on its true bearing."""
    fuser = Fuser()

    def told(second):
        return ZIGZAG.place_at(second) + lie * offset_m(CROSSER, second)

    contacts = []
    for second in range(-300, 0, 5):
        fuser.take(report(second, told(second), told(second + 1) - told(second)))
    for scan in scans([CROSSER], seconds=seconds, step_s=5, line_hz=1500, doppler=True):
        second = scan.time - START
        fuser.take(report(second, told(second), told(second + 1) - told(second)))
        contacts += fuser.fuse(scan)
    return contacts, fuser.working(contacts[-1]["id"])


def test_a_named_ship_takes_its_motion_from_ais():
    contacts, _ = with_ais(lie=1)
    for second in (60, 420):
        contact = contacts[second // 5]
        assert (contact["range_by"], contact["course_deg"], contact["speed_kn"]) == ("ais", 100, 5.8)
        assert contact["range_m"] == pytest.approx(abs(offset_m(CROSSER, second)), abs=2)
        assert sds_off(contact, CROSSER, second) < 0.1
        cpa_m, cpa_time = closest_by_search(CROSSER, ZIGZAG, second)
        assert (contact["cpa_m"], time_of(contact["cpa_time"])) == pytest.approx((cpa_m, cpa_time), abs=5)


def test_a_false_position_on_the_true_bearing_is_believed_only_until_the_platform_has_turned():
    contacts, working = with_ais(lie=3)
    assert contacts[20]["range_by"] == "ais"
    last = contacts[-1]
    assert (last["vessel"], last["dark"], last["range_by"]) == (None, True, "motion")
    assert "AIS puts it at another range" in last["reason"]
    assert working["ais"]["candidates"][0]["misplaced"]


def test_echoes_keep_their_range_and_error_and_give_a_mooring_course_and_speed():
    moored = Route()
    events = list(scans([CROSSER], moored, 151, step_s=5))
    for scan in events:
        (heard,) = scan.observations
        heard.masses["echo"] = heard.masses["lofar"]
        heard.range_m, heard.range_sd_m = round(abs(offset_m(CROSSER, scan.time - START, moored))), 15.0
    last = fused(events)[-1]
    assert (last["range_m"], last["range_sd_m"], last["range_by"]) == (heard.range_m, 15, "echo")
    assert last["position"]["minor_m"] == pytest.approx(2.45 * math.hypot(15, 10), abs=1)
    assert (last["course_deg"], last["speed_kn"]) == (pytest.approx(100, abs=8), pytest.approx(5.8, abs=0.8))


def test_a_cross_fix_gives_two_moorings_range_course_and_speed():
    moorings = {"alpha": Route(), "bravo": Route(place=1200 + 900j)}
    events = [each for name, own in moorings.items() for each in scans([CROSSER], own, 181, platform=name)]
    for scan in events:
        scan.observations[0].tonals_hz = (412.0, 824.0, 1236.0)
    pictures = [
        each for results in play_events(sorted(events, key=lambda scan: scan.time)) for each in results.pictures
    ]
    for contact, own in zip(pictures[-1]["contacts"], moorings.values(), strict=True):
        assert contact["range_by"] == "fix"
        assert contact["range_m"] == pytest.approx(abs(offset_m(CROSSER, 180, own)), abs=2 * contact["range_sd_m"])
        assert (contact["course_deg"], contact["speed_kn"]) == (pytest.approx(100, abs=12), pytest.approx(5.8, abs=1))


def test_the_estimate_comes_ashore_by_thin_link():
    events = list(scans([CROSSER], line_hz=1500, doppler=True))
    aboard = fused(events)[-1]
    link = PacketContacts(Fuser(), lambda platform, time: True)
    for data in packets_of(events):
        list(link.receive(Packet(time=START + 500, data=data), 0))
    (ashore,) = link.contacts
    for name, share in {
        "range_m": 0.02,
        "range_sd_m": 0.12,
        "course_deg": 0.02,
        "speed_kn": 0.02,
        "cpa_m": 0.02,
    }.items():
        assert ashore[name] == pytest.approx(aboard[name], rel=share)
    assert time_of(ashore["cpa_time"]) == pytest.approx(time_of(aboard["cpa_time"]), abs=5)
    assert ashore["range_by"] == "motion"
    assert sds_off(ashore, CROSSER, 420) < 1


def test_the_estimate_is_in_history_and_its_export(tmp_path):
    *earlier, last = scans([CROSSER], step_s=5, line_hz=1500, doppler=True)
    contact = fused([*earlier, last])[-1]
    with closing(Database(tmp_path)) as database:
        history = History(database)
        history.note(last, [contact])
        database.commit()
        (feature,) = json.loads(b"".join(as_geojson(history.states(Search()))))["features"]
    expected = {name: contact[name] for name in NO_MOTION} | {"major_m": contact["position"]["major_m"]}
    assert contact["cpa_time"]
    assert expected.items() <= feature["properties"].items()
    assert feature["geometry"]["coordinates"] == [contact["position"]["lon"], contact["position"]["lat"]]
