"""A recorder runs for one minute in five, and its tracker names its tracks anew each time."""

from dataclasses import replace

import pytest

from halocline.engine.engine import Results
from halocline.events import Tick
from halocline.runtime.pipeline import Pipeline
from seascape import SHIP, START, VEHICLE, broadcast, crossing, scan, traffic

LINES_HZ = (403.0, 191.5, 480.0, 250.2)
OTHER_LINES_HZ = (1162.0, 1052.0, 53.0, 2693.0)
LOUD_LINES_HZ = (1650.0, 1742.0, 1558.0)


def vehicle(bearing_deg=100):
    return crossing(bearing_deg, 900, speed_kn=3, sound=VEHICLE)


def record(*minutes, period_s=300, lobes_deg=()):
    """Each minute is its movers and the lines of each. Gives each minute's ids by second, and the alarms."""
    engine = Pipeline().engine
    broadcast(engine.fuser, [*minutes[0][0], *traffic(3)], -240, period_s * len(minutes))
    results = Results()
    ids = []
    for number, (movers, lines_hz) in enumerate(minutes):
        ids.append([])
        for second in range(number * period_s, number * period_s + 60):
            heard = scan(movers, second)
            for observation, own_hz in zip(heard.observations, lines_hz, strict=True):
                observation.track += f" of minute {number}"
                observation.lobes_deg = lobes_deg if number else ()
                observation.tonals_hz = own_hz if second % period_s >= 4 else ()
            engine.step([replace(heard, received=heard.time)], results)
            shown, contacts = results.scans[-1]
            assert len(shown.observations) == len(contacts)
            ids[-1].append([contact["id"] for contact in contacts])
        engine.step([Tick(time=START + second + 100, received=START + second + 100)], results)
        assert engine.picture["contacts"] == []
    return ids, [(each["kind"], each["contact"]) for each in results.notices if each["contact"]]


def test_a_vehicle_keeps_its_id_by_its_lines_and_alarms_once():
    shifted_hz = tuple(1.002 * hz for hz in LINES_HZ)
    (_, second, third), alarms = record(*(([vehicle()], [hz]) for hz in (LINES_HZ, shifted_hz, LINES_HZ)))
    assert second == third == [[]] * 4 + [["alpha-1"]] * 56
    assert alarms == [("underwater", "alpha-1")]


def test_another_craft_on_the_same_bearing_gets_a_new_id_and_alarms():
    (_, second), alarms = record(([vehicle()], [LINES_HZ]), ([vehicle()], [OTHER_LINES_HZ]))
    assert second == [[]] * 4 + [["alpha-2"]] * 56
    assert alarms == [("underwater", "alpha-1"), ("underwater", "alpha-2")]


def test_the_same_lines_from_elsewhere_are_shown_at_once_with_a_new_id():
    (_, second), _ = record(([vehicle()], [LINES_HZ]), ([vehicle(250)], [LINES_HZ]))
    assert second == [["alpha-2"]] * 60


def test_a_vehicle_that_returns_in_a_wrong_lobe_keeps_its_id():
    (_, second), _ = record(
        ([vehicle()], [LINES_HZ]), ([vehicle(250)], [LINES_HZ]), lobes_deg=(vehicle().polar(300)[0],)
    )
    assert second[-1] == ["alpha-1"]


def test_a_track_with_no_lines_is_held_back_for_seconds_only():
    (_, second), _ = record(([vehicle()], [LINES_HZ]), ([vehicle()], [()]))
    assert second[10:] == [["alpha-2"]] * 50


@pytest.mark.parametrize("period_s", [300, 1200])
def test_a_ship_keeps_its_id_by_ais_alone(period_s):
    ship = crossing(0, 4000, speed_kn=6, mmsi=1, sound=SHIP)
    (_, second), _ = record(([ship], [()]), ([ship], [()]), period_s=period_s)
    assert second[6:] == [["alpha-1"]] * 54


def test_lines_that_leak_from_a_loud_neighbour_hand_on_no_id():
    movers = [vehicle(), crossing(250, 2000, sound=SHIP)]
    (_, second), _ = record(*((movers, [(own_hz, *LOUD_LINES_HZ), LOUD_LINES_HZ]) for own_hz in (403.0, 77.0)))
    assert second[-1] == ["alpha-3", "alpha-2"]


def test_of_two_alike_side_by_side_neither_takes_an_id():
    minute = [vehicle(100), vehicle(112)], [LINES_HZ, LINES_HZ]
    (_, second), _ = record(minute, minute)
    assert second[-1] == ["alpha-3", "alpha-4"]


def test_a_ship_that_once_missed_its_old_id_keeps_the_new_one():
    ship = crossing(0, 4000, speed_kn=6, mmsi=1, sound=SHIP)
    engine = Pipeline().engine
    broadcast(engine.fuser, [ship, *traffic(3)], -240, 300)
    results = Results()
    ids = []
    for second in range(270):
        heard = scan([ship] if second % 90 < 70 else [], second)
        for observation in heard.observations:
            observation.track += f" of turn {second // 90}"
            observation.bearing_deg += 90 * (second == 90)  # a wild first bearing fits no lost contact
        engine.step([heard], results)
        if second % 90 == 69:
            ids += [(each["id"], each["vessel"]["mmsi"]) for each in results.scans[-1][1]]
    assert ids == [("alpha-1", 1), ("alpha-2", 1), ("alpha-2", 1)]
