import numpy as np

from halocline.engine import admission
from halocline.events import Audio, Fault, Gap, Tick, VesselReport
from live import START, scan

YEAR_S = 365 * 86400


def sound(second, received=0.0, platform="alpha"):
    return Audio(
        time=START + second, received=START + received, platform=platform, rate_hz=1000, samples=np.zeros((1000, 1))
    )


def report(second, received=0.0):
    return VesselReport(time=START + second, received=START + received, mmsi=1, lat=0, lon=0)


def through(events, evict=None):
    door = admission.Admission(evict)
    passed = [each for event in events for each in door.admit(event)]
    return [
        each.reason if isinstance(each, Fault) else "gap" if isinstance(each, Gap) else each.time - START
        for each in passed
    ]


def test_one_frame_with_an_absurd_time_is_refused_and_costs_no_other():
    for absurd in (50 * YEAR_S, -50 * YEAR_S, 60, -60):
        assert through(map(sound, [0, 1, absurd, 3, 4])) == [0, 1, "absurd_time", "gap", 3, 4]


def test_an_absurd_first_frame_does_not_set_the_clock():
    assert through(map(sound, [50 * YEAR_S, 0, 1])) == ["absurd_time", 0, 1]


def test_a_jump_that_lasts_loses_nothing():
    assert through(map(sound, [0, 1, 3600, 3601, 0, 1])) == [0, 1, "gap", 3600, 3601, 0, 1]


def test_a_jump_forward_that_nothing_contradicts_is_believed_unless_it_is_into_the_future():
    def events(second, waited_s):
        now = START + 86400
        return [scan(0, received=now), scan(second, received=now), Tick(time=START - 1, received=now + waited_s)]

    assert through(events(900, 1)) == [0, -1]
    assert through(events(900, 6)) == [0, 900, -1]
    assert through(events(YEAR_S, 6)) == through(events(-900, 6)) == [0, -1]


def test_a_feed_that_resumes_on_time_is_not_held():
    assert through([sound(0), sound(3600, received=3600)]) == [0, "gap", 3600]
    assert through([sound(0), Gap(time=START + 1, platform="alpha", duration_s=99), sound(100, 100)]) == [0, "gap", 100]


def test_late_ais_passes_and_one_report_from_the_future_does_not():
    assert through(map(report, [0, -7200, YEAR_S, 5])) == [0, -7200, "absurd_time", 5]


def test_a_repeated_scan_is_refused():
    assert through(scan(second) for second in [0, 1, 1, 2]) == [0, 1, "out_of_order", 2]


def test_a_platform_beyond_the_limit_waits_for_an_idle_one_to_leave():
    fleet = [sound(0, platform=f"p{number}") for number in range(admission.MAX_PLATFORMS)]
    evicted = []
    passed = through([*fleet, sound(1, 1, "new"), sound(2, 2, "p0"), sound(4000, 4000, "new")], evicted.append)
    assert passed[-4:] == ["too_many_platforms", "gap", 2, 4000]
    assert evicted == ["p1"]
