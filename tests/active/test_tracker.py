"""Echoes joining contacts. The model is the bundled one, on echoes that it has not seen."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from halocline.classify.classifier import Classifier
from halocline.engine.frontend import FrontEnd
from halocline.events import Display, Echo, Fault, Observation, Platform, PlottedLine, Pose, Reset, Scan, Tick
from halocline.simulator import echoes

START = 1_780_000_000
SHIP, VEHICLE = (0.8, 0.0, 0.2), (0.0, 0.8, 0.2)
classifier = cache(lambda: Classifier("cpu"))


@cache
def samples(name):
    return echoes.encounter(name, 140, echoes.Conditions(0, 15), np.random.default_rng(4)).samples[:, None]


def echo(time_s, bearing_deg, range_m, name="uuv", **more):
    fields = {"rate_hz": echoes.RATE_HZ, "samples": samples(name), "ping": echoes.ping()[:, None]} | more
    time = START + time_s
    return Echo(time=time, received=time, platform="a", bearing_deg=bearing_deg, range_m=range_m, **fields)


def scan(time_s, *heard, **more):
    return Scan(time=START + time_s, received=START + time_s, platform="a", observations=list(heard), **more)


def sound(track, bearing_deg, mass=SHIP, **more):
    return Observation(track=track, masses={"lofar": mass}, bearing_deg=bearing_deg, bearing_sd_deg=1.5, **more)


def tick(time_s):
    return Tick(time=START + time_s, received=START + time_s)


def scans(*events):
    return [event for event in FrontEnd(classifier()).step(events) if isinstance(event, Scan)]


def test_an_echo_joins_the_contact_on_its_bearing_across_north():
    given = scan(2, sound("1", 359), sound("2", 90))
    joined, other = scans(scan(1), echo(1.2, 1, 800, "twin-screw"), given)[-1].observations
    assert (joined.track, joined.bearing_deg, joined.range_m) == ("1", 359, 800)
    assert joined.masses["lofar"] == SHIP
    assert joined.masses["echo"][0] > 0.7
    assert other == sound("2", 90)
    assert given.observations[0] == sound("1", 359)


def test_an_echo_off_every_bearing_starts_a_contact():
    _, new = scans(scan(1), echo(1.2, 200, 400), scan(2, sound("1", 90)))[-1].observations
    assert (new.bearing_deg, new.range_m, list(new.masses)) == (200, 400, ["echo"])
    assert new.masses["echo"][1] > 0.7


def test_a_vehicle_in_front_of_a_ship_is_a_contact_of_its_own():
    pings = echo(1.2, 90, 300), echo(1.9, 91, 900, "single-screw")
    ship, vehicle = scans(scan(1, sound("1", 90)), *pings, scan(2, sound("1", 90)))[-1].observations
    assert (ship.track, ship.range_m, vehicle.range_m) == ("1", 900, 300)


def test_a_platform_with_no_passive_sound_scans_each_second_until_its_echoes_end():
    pings = [echo(second + 0.5, 45 + second / 4, 500 - 2 * second) for second in range(0, 24, 8)]
    events = sorted([*pings, *(tick(half / 2 + 0.1) for half in range(140))], key=lambda event: event.time)
    found = scans(*events)
    assert [each.time - START for each in found] == list(range(48))
    assert {each.observations[0].track for each in found[:-1]} == {found[0].observations[0].track}
    assert [found[second].observations[0].range_m for second in (0, 9, 17)] == [500, 484, 468]
    assert found[40].observations[0].coasting
    assert found[-1].observations == []


def test_a_contact_keeps_its_name_as_sound_comes_and_goes():
    heard = sound("7", 101, VEHICLE)
    display = Display(
        time=START + 3,
        platform="a",
        waterfall_db=None,
        tracks=("7",),
        lofar_db=None,
        lofar_step_hz=1,
        demon_db=None,
        demon_step_hz=1,
        sound=None,
        lines=(PlottedLine(frequency_hz=400, level_db=9, bearing_deg=101, track="7"),),
    )
    events = [
        scan(1),
        echo(1.5, 100, 400),
        scan(2),
        scan(3, heard),
        display,
        scan(4),
        scan(5, replace(heard, track="8")),
    ]
    _, *found, shown, alone, again = FrontEnd(classifier()).step(events)
    names = [[each.track for each in event.observations] for event in (*found, alone, again)]
    assert names == [list(shown.tracks)] * 4
    assert shown.lines[0].track == shown.tracks[0]


def test_an_echo_that_leaves_a_contacts_bearing_takes_a_new_name():
    events = [scan(1), echo(1.5, 100, 2000), scan(2, sound("1", 100)), scan(3, sound("1", 125))]
    stays, parts = scans(*events)[-1].observations
    assert (stays.track, stays.range_m, parts.range_m) == ("1", None, 2000)
    assert parts.track != "1"


def test_an_echo_tells_a_line_array_left_from_right():
    (heard,) = scans(scan(1), echo(1.5, 300, 900), scan(2, sound("1", 60, mirror_deg=301)))[-1].observations
    assert (heard.bearing_deg, heard.mirror_deg, heard.range_m) == (301, None, 900)


def test_an_echo_tells_which_lobe_is_the_true_one():
    (heard,) = scans(scan(1), echo(1.5, 300, 900), scan(2, sound("1", 60, lobes_deg=(150, 301))))[-1].observations
    assert (heard.bearing_deg, heard.lobes_deg, heard.range_m) == (301, (), 900)


def test_a_relative_bearing_is_turned_by_the_mounting_and_the_heading():
    platform = Platform(time=START, platform="a", mount_deg=10)
    pose = Pose(time=START, platform="a", lat=50, lon=-4, heading_deg=340)
    (placed,) = scans(platform, pose, echo(1, 30, 500, relative=True))
    assert (placed.observations[0].bearing_deg, placed.relative, placed.lat) == (20, False, 50)
    (adrift,) = scans(platform, echo(1, 30, 500, relative=True))
    assert (adrift.observations[0].bearing_deg, adrift.relative) == (40, True)


def test_scans_keep_rising_when_sound_starts_after_echoes_and_when_it_dies():
    events = [echo(0.5, 10, 500), tick(1.2), *(scan(second) for second in range(1, 5)), echo(20.5, 10, 500), tick(21.6)]
    assert [each.time - START for each in scans(*events)] == [0, 1, 2, 3, 4, 20, 21]


def test_a_platform_that_falls_wholly_silent_is_left_to_go_stale():
    assert len(scans(scan(1, sound("1", 90)), echo(1.5, 10, 500), scan(2, sound("1", 90)), tick(15), tick(25))) == 2


def test_echoes_wait_for_sound_that_is_late():
    late = [scan(0), echo(8.5, 90, 700), *(scan(second, sound("1", 90)) for second in range(1, 10))]
    assert [each.observations[0].range_m for each in scans(*late)[-2:]] == [None, 700]


@pytest.mark.parametrize("step_s", [-3600, -100, 3600])
@pytest.mark.parametrize("echo_steps_first", [False, True])
def test_a_clock_step_does_not_make_echoes_wait_for_a_hydrophone_that_fails_later(step_s, echo_steps_first):
    events = []
    for second in range(130):
        if second < 110:
            events.append(scan(second + step_s * (second >= 10 + 4 * echo_steps_first)))
        if second % 4 == 0:
            events.append(echo(second + 0.5 + step_s * (second >= 12), 10, 500))
    alone = [each for each in scans(*events) if 110 <= each.time - START - step_s < 130]
    assert alone[0].time - START - step_s <= 124
    assert alone[0].observations[0].range_m == 500


def test_the_same_echoes_fed_again_start_afresh():
    events = [echo(0.5, 10, 500), echo(100.5, 50, 900), echo(0.5, 10, 500)]
    *_, reset, again = FrontEnd(classifier()).step(events)
    assert (type(reset), reset.time) == (Reset, START)
    assert (again.time, [each.range_m for each in again.observations]) == (START, [500])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rate_hz": 48_000}, "too low"),
        ({"samples": np.zeros((60_000, 2), np.float32)}, "one channel"),
        ({"samples": np.full((60_000, 1), np.nan, np.float32)}, "not numbers"),
    ],
)
def test_an_echo_that_cannot_be_classified_still_gives_its_range(change, cause):
    fault, found = FrontEnd(classifier()).step([echo(1, 30, 500, **change)])
    assert isinstance(fault, Fault)
    assert cause in fault.message
    assert (found.observations[0].range_m, found.observations[0].masses) == (500, {"echo": (0, 0, 1)})
