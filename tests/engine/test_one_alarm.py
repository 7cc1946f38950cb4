"""One target is one alarm, however often it is lost, and another target is another alarm."""

from dataclasses import replace

import numpy as np
import pytest

from halocline.engine.engine import Results
from halocline.events import Observation, Scan, Tick
from halocline.runtime.pipeline import Pipeline
from seascape import LAT, LON, NOTHING, SHIP, START, VEHICLE, Mover, crossing

LINES_HZ = (403.0, 191.5, 480.0, 250.2)
OTHER_LINES_HZ = (1162.0, 1052.0, 53.0, 2693.0)
STEP_S = 5


def heard(track, bearing_deg=100.0, mass=VEHICLE, **fields):
    fields = {"bearing_sd_deg": None if bearing_deg is None else 1.5, "level_db": 90.0} | fields
    return Observation(track=str(track), masses={"lofar": mass, "demon": mass}, bearing_deg=bearing_deg, **fields)


def play(seconds, sound):
    """`sound` gives a second's observations, or None while the recorder is off."""
    engine = Pipeline().engine
    results = Results()
    for second in range(0, seconds, STEP_S):
        time = START + second
        if (observations := sound(second)) is not None:
            scan = Scan(time=time, received=time, platform="alpha", observations=observations, lat=LAT, lon=LON)
            engine.step([scan], results)
        engine.step([Tick(time=time, received=time)], results)
    return results


def underwater(notices):
    return [each for each in notices if each["kind"] == "underwater"]


@pytest.mark.parametrize(("bearing_deg", "tonals_hz"), [(100.0, ()), (100.0, (403.0,)), (None, (403.0,)), (None, ())])
@pytest.mark.parametrize(("period_s", "between"), [(100, []), (300, None)])
def test_a_source_that_comes_and_goes_is_one_alarm(period_s, between, bearing_deg, tonals_hz):
    rng = np.random.default_rng(1)

    def sound(second):
        noisy_deg = bearing_deg and bearing_deg + rng.normal(0, 1)
        return [heard(second // period_s, noisy_deg, tonals_hz=tonals_hz)] if second % period_s < 60 else between

    results = play(8 * period_s, sound)
    (alarm,) = underwater(results.notices)
    last = underwater(results.alarms)[-1]
    assert (last["key"], last["time"]) == (alarm["key"], alarm["time"])
    assert (last["count"], last["contact"]) == (8, "alpha-8")
    assert last["ended"]


def test_a_vehicle_that_moves_on_while_the_recorder_is_off_is_one_alarm():
    vehicle = crossing(100, 900, speed_kn=3)

    def sound(second):
        return [heard(second // 300, vehicle.polar(second)[0], tonals_hz=(403.0,))] if second % 300 < 60 else None

    assert len(underwater(play(1500, sound).notices)) == 1


@pytest.mark.parametrize(
    ("first", "second", "gap_s"),
    [
        ({}, {"bearing_deg": 112.0}, 40),
        ({}, {"bearing_deg": 112.0}, 600),
        ({}, {"level_db": 105.0}, 40),
        ({}, {"tonals_hz": LINES_HZ}, 40),
        ({"tonals_hz": LINES_HZ}, {}, 40),
        ({"tonals_hz": LINES_HZ}, {"tonals_hz": OTHER_LINES_HZ}, 40),
        ({"tonals_hz": LINES_HZ}, {"tonals_hz": (403.0, *OTHER_LINES_HZ)}, 40),
        ({"tonals_hz": (403.0,)}, {"tonals_hz": (420.0,)}, 40),
        ({"tonals_hz": LINES_HZ}, {"tonals_hz": LINES_HZ, "bearing_deg": 160.0}, 40),
        ({"shaft_hz": 10.0}, {"shaft_hz": 14.0}, 40),
        ({"range_m": 300.0}, {"range_m": 2000.0}, 40),
        ({}, {}, 1000),
        ({"bearing_deg": None}, {"bearing_deg": None}, 400),
    ],
)
def test_another_target_raises_its_own_alarm(first, second, gap_s):
    def sound(now):
        return [heard("a", **first)] if now < 60 else [heard("b", **second)] if now >= 60 + gap_s else []

    assert len(underwater(play(120 + gap_s, sound).notices)) == 2


def test_a_target_that_appears_where_a_moving_one_was_raises_its_own_alarm():
    mover = crossing(100, 500, speed_kn=4)

    def sound(now):
        return [heard("a", mover.polar(now)[0])] if now < 60 else [heard("b", mover.polar(55)[0])] * (now >= 200)

    assert len(underwater(play(260, sound).notices)) == 2


def test_contacts_that_were_heard_together_are_two_targets():
    def sound(now):
        return [heard("a")] * (now < 60) + [heard("b", 103.0, VEHICLE if now >= 80 else NOTHING)]

    assert [each["contact"] for each in underwater(play(240, sound).notices)] == ["alpha-1", "alpha-2"]


@pytest.mark.parametrize(("later_hz", "alarms"), [(LINES_HZ, 1), (OTHER_LINES_HZ, 2)])
@pytest.mark.parametrize("later_s", [60, 400])
def test_on_one_hydrophone_a_second_vehicle_alarms_though_the_contact_never_ended(later_s, later_hz, alarms):
    def sound(now):
        mass, tonals_hz = (VEHICLE, LINES_HZ) if now < 60 else (SHIP, ()) if now < later_s else (VEHICLE, later_hz)
        return [heard("all", None, mass, tonals_hz=tonals_hz)]

    assert len(underwater(play(700, sound).notices)) == alarms


def test_an_alarm_follows_its_targets_bearing():
    vehicle = Mover(100, 900, 190, speed_kn=3)
    results = play(200, lambda now: [heard("a", vehicle.polar(now)[0])])
    last = underwater(results.alarms)[-1]
    assert len(results.alarms) == 4
    assert abs(int(last["message"].split(" at ")[1][:3]) - vehicle.polar(200)[0]) < 2
    assert (last["count"], last["ended"]) == (1, None)


def test_a_contact_that_takes_over_from_a_fading_one_is_the_same_target():
    def sound(now):
        return [replace(heard("a"), coasting=now >= 60)] * (now < 120) + [heard("b")] * (now >= 70)

    assert len(underwater(play(200, sound).notices)) == 1
