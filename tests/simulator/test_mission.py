import tracemalloc
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np
import pyais
import pynmea2
import pytest
from geographiclib.geodesic import Geodesic

from halocline.errors import InputError
from halocline.events import Audio, Nmea, Platform
from halocline.simulator import traffic
from halocline.simulator.mission import events, truth
from halocline.simulator.motion import Route, polar
from halocline.simulator.propagation import KNOT_M_S
from halocline.simulator.scenario_builder import APART_DEG
from halocline.simulator.scenarios import SCENARIOS, scenario
from halocline.simulator.scene import Mission, Reception, Vessel


def decoded(mission):
    """Every AIS message with its tag block's time, as pyais reads it."""
    for _, lines in traffic.messages(mission):
        for sentence in pyais.IterMessages(lines.splitlines()):
            sentence.tag_block.init()
            assert sentence.is_valid
            assert sentence.tag_block.is_valid
            yield int(sentence.tag_block.receiver_timestamp), sentence.decode()


def vessel(mmsi, speed_kn, class_b=False, range_m=3000):
    route = Route(place=polar(range_m, 60), course_deg=200, speed_m_s=speed_kn * KNOT_M_S, turn_deg_s=0.1)
    return Vessel(mmsi=mmsi, name=f"SHIP {mmsi}", route=route, class_b=class_b, length_m=87)


def navigation(mission):
    for event in events(mission):
        if isinstance(event, Nmea) and event.platform:
            yield [pynmea2.parse(line, check=True) for line in event.lines.decode().splitlines()]


def test_each_class_reports_at_its_own_pace_and_gives_its_name():
    fleet = [vessel(1, 10), vessel(2, 20), vessel(3, 25), vessel(4, 0), vessel(5, 6, True), vessel(6, 1, True)]
    mission = Mission(vessels=tuple(fleet), reception=Reception(history_s=700, loss=0), duration_s=100)
    times, names = defaultdict(list), {}
    for time, message in decoded(mission):
        if message.msg_type in (1, 18):
            assert (message.msg_type == 18) == (message.mmsi > 4)
            times[message.mmsi].append(time)
        elif hasattr(message, "shipname"):
            names[message.mmsi] = message.shipname
        if hasattr(message, "to_bow"):
            assert message.to_bow + message.to_stern == 87
    assert [np.median(np.diff(times[mmsi])) for mmsi in range(1, 7)] == [10, 6, 2, 180, 30, 180]
    assert names == {ship.mmsi: ship.name for ship in fleet}


def test_messages_are_lost_by_chance_by_range_and_in_an_outage():
    reception = Reception(history_s=3000, loss=0.2, outages_s=((-1000, 1e9),))
    mission = Mission(vessels=(vessel(1, 10), vessel(2, 10, range_m=90_000)), reception=reception)
    reports = [(time - mission.start, message.mmsi) for time, message in decoded(mission) if message.msg_type == 1]
    assert {mmsi for _, mmsi in reports} == {1}
    assert max(reports)[0] < -1000
    assert len(reports) == pytest.approx(0.8 * 200, abs=15)


@pytest.mark.parametrize("origin", [(48.4, -125.1), (-33.0, 179.999), (78.0, 15.0)])
def test_ais_and_navigation_agree_with_the_truth(origin):
    mission = replace(scenario("open-sea", 3, duration_s=30), origin=origin, reception=Reception(history_s=0))
    own = {rmc.datetime.timestamp(): rmc for rmc, _, _ in navigation(mission)}
    rows = {(row.time, row.mmsi): row for row in truth(mission)}
    reports = [
        (time, sent) for time, sent in decoded(mission) if sent.msg_type in (1, 18) and (time, sent.mmsi) in rows
    ]
    assert reports
    for time, report in reports:
        line = Geodesic.WGS84.Inverse(own[time].latitude, own[time].longitude, report.lat, report.lon)
        row = rows[time, report.mmsi]
        assert abs(polar(line["s12"], line["azi1"]) - polar(row.range_m, row.bearing_deg)) < 20


def test_reported_course_and_speed_lead_to_the_next_position():
    mission = Mission(origin=(75, 10), vessels=(vessel(1, 14, range_m=25_000),), reception=Reception(loss=0))
    reports = [(time, message) for time, message in decoded(mission) if message.msg_type == 1]
    errors = []
    for (time, first), (later, second) in zip(reports, reports[6:], strict=False):
        line = Geodesic.WGS84.Inverse(first.lat, first.lon, second.lat, second.lon)
        course_deg = first.course + 0.1 * (later - time) / 2
        errors.append(polar(line["s12"] / (later - time), line["azi1"]) / polar(first.speed * KNOT_M_S, course_deg))
    assert np.mean(errors) == pytest.approx(1, abs=0.004)


def test_the_glider_sinks_as_its_pitch_and_speed_say():
    route = Route(speed_m_s=0.8 * KNOT_M_S, depth_m=60, undulation_m=40)
    time_s = np.arange(2000.0)
    pitch_deg = route.pitches_deg(time_s)
    assert np.gradient(route.depths_m(time_s)) == pytest.approx(
        -route.speed_m_s * np.tan(np.radians(pitch_deg)), abs=1e-3
    )
    assert abs(pitch_deg).max() == pytest.approx(25, abs=0.01)
    assert np.median(abs(pitch_deg)) > 23


def test_a_route_keeps_its_speed_and_course_through_its_turns():
    route = Route(course_deg=350, speed_m_s=3, turn_deg_s=-0.2, turns=((40, 1.5), (100, 0)))
    time_s = np.arange(-60, 200, 0.1)
    ahead = 3 * np.exp(1j * np.radians(route.courses_deg(time_s)))
    assert np.gradient(route.places(time_s), 0.1) == pytest.approx(ahead, abs=0.01)
    assert route.courses_deg(time_s)[-1] == pytest.approx(350 - 8 + 90)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_scenario_streams_in_order(name):
    mission = scenario(name, 1, duration_s=3)
    stream = list(events(replace(mission, reception=replace(mission.reception, history_s=30))))
    assert isinstance(stream[0], Platform)
    order = [(event.received, isinstance(event, Audio)) for event in stream]
    assert order == sorted(order)
    audio = [event for event in stream if isinstance(event, Audio)]
    assert [event.end - mission.start for event in audio if event.platform == "alpha"] == [1, 2, 3]
    assert all(0 < abs(event.samples).max() < 1 for event in audio)


def test_the_seed_decides_everything_and_the_start_only_the_clock():
    def sound(seed, **options):
        return np.concatenate(
            [e.samples for e in events(scenario("open-sea", seed, duration_s=2, **options)) if isinstance(e, Audio)]
        )

    assert np.array_equal(sound(4), sound(4, start=1_900_000_000))
    assert not np.array_equal(sound(4), sound(5))


def test_a_month_long_mission_starts_at_once_and_stays_flat():
    audio = (e for e in events(scenario("open-sea", 0, duration_s=30 * 86_400)) if isinstance(e, Audio))
    tracemalloc.start()
    held = []
    for _ in range(2):
        assert len([event.time for event in islice(audio, 30)]) == 30
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 300_000


def bearings(mission):
    tracks = defaultdict(list)
    for row in truth(mission):
        tracks[row.target].append(polar(1, row.bearing_deg))
    return [np.array(track) for track in tracks.values()]


def test_targets_keep_apart_unless_they_are_meant_to_cross():
    first, second, *_ = bearings(scenario("150-vessels", 2))
    assert abs(np.angle(first / second, deg=True)).min() > APART_DEG - 0.5
    first, second, _ = bearings(scenario("crossing", 2))
    assert np.angle(first / second)[0] * np.angle(first / second)[-1] < 0


def test_three_ships_in_ten_are_dark():
    ships = [t for seed in range(100) for t in scenario("dark-ships", seed).targets if t.voice.kind == "surface"]
    assert np.mean([ship.mmsi is None for ship in ships]) == pytest.approx(0.3, abs=0.08)


def test_a_misspelt_scenario_names_the_nearest():
    with pytest.raises(InputError, match='Did you mean "open-sea"'):
        scenario("opensea")
