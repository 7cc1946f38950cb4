import numpy as np
import pytest

from feeds.making import NOON, only, read, reasons, rmc, sentence
from halocline.events import Fault, Pose
from halocline.feeds.timestamps import ROLLOVER_S

GGA = "$GPGGA,{},5430.000,S,00715.000,W,{},09,1.0,0,M,,M,,"


def poses(*bodies, **options):
    return only(Pose, read(*map(sentence, bodies), platform="alpha", **options))


@pytest.mark.parametrize("tail", [",,", ",,,A", ",,,A,V", ",,,D,S", ",,,E"])
def test_rmc_of_every_version_is_a_fix_and_its_course_is_no_heading(tail):
    [pose] = read(rmc(NOON, tail=tail), platform="alpha")
    assert (pose.time, pose.lat, pose.lon, pose.heading_deg) == (NOON, 54.5, 7.25, None)


@pytest.mark.parametrize(
    "line",
    [
        rmc(NOON, "V"),
        rmc(NOON, tail=",,,N"),
        sentence("$GPRMC,,V,,,,,,,,,,N"),
        sentence("$GPRMC,120000,A,,,,,,,010626,,"),
        sentence(GGA.format("120000", 0)),
        sentence("$GPGLL,5430.0,N,00715.0,E,120000,V,N"),
    ],
)
def test_void_is_no_fix(line):
    assert [event.reason for event in read(line, platform="alpha")] == ["no_fix"]


@pytest.mark.parametrize(
    ("line", "dead_reckoned"),
    [
        (rmc(NOON, tail=",,,A"), False),
        (rmc(NOON, tail=",,,E"), True),
        (rmc(NOON, "V", tail=",,,E"), True),
        (sentence(GGA.format("120000", 1)), False),
        (sentence(GGA.format("120000", 6)), True),
        (sentence("$GPGLL,5430.0,N,00715.0,E,120000,V,E"), True),
        (sentence("$GNGNS,120000,5430.0,N,00715.0,E,EN,00,,,,,"), True),
        (sentence("$GNGNS,120000,5430.0,N,00715.0,E,EA,07,,,,,"), False),
    ],
)
def test_dead_reckoning_is_told_from_a_fix(line, dead_reckoned):
    [pose] = read(line, platform="alpha", arrival=NOON)
    assert (abs(pose.lat), pose.dead_reckoned) == (54.5, dead_reckoned)


def test_a_receiver_that_wakes_in_1980_does_not_set_the_clock():
    events = read(rmc(NOON), rmc(315964800, "V"), sentence("$HEHDT,10,T"), platform="alpha")
    assert events[-1].time == NOON


def test_gga_takes_the_date_nearest_the_clock_across_midnight():
    midnight = NOON + 43_200
    lines = [rmc(midnight - 2), *(sentence(GGA.format(clock, 1)) for clock in ("000001", "235959", "000002"))]
    events = read(*lines, platform="alpha")
    assert [pose.time - midnight for pose in events] == [-2, 1, -1, 2]
    assert (events[1].lat, events[1].lon) == (-54.5, -7.25)


def test_a_live_receiver_1024_weeks_behind_is_put_right_and_named_once():
    events = read(rmc(NOON - ROLLOVER_S), rmc(NOON + 1 - ROLLOVER_S), platform="alpha", arrival=NOON + 1)
    assert [pose.time for pose in only(Pose, events)] == [NOON, NOON + 1]
    assert reasons(events) == {"week_rollover": 1}


def test_a_logger_in_local_time_is_named_with_its_remedy():
    lines = [f"{NOON + 7200 + second:.0f} {rmc(NOON + second)}" for second in range(5)]
    [fault] = read(*lines)
    assert "clock_offset_s = -7200" in fault.message
    assert [pose.time for pose in read(*lines, platform="alpha", clock_offset_s=-7200)] == [NOON + s for s in range(5)]


@pytest.mark.parametrize(
    ("bodies", "heading_deg"),
    [
        (["$HEHDT,218.5,T"], 218.5),
        (["$HEHDT,360.0,T"], 0),
        (["$INTHS,218.5,A"], 218.5),
        (["$HCHDG,358.0,1.0,E,3.5,E"], 2.5),
        (["$HCHDG,100.0,,,3.5,W"], 96.5),
        ([rmc(NOON, tail=",24.5,W,A")[:-3], "$HCHDM,100.0,M"], 75.5),
        (["$HEHDT,50,T", "$HCHDG,100.0,,,3.5,W"], 50),
    ],
)
def test_headings_are_true(bodies, heading_deg):
    assert poses(*bodies, arrival=NOON)[-1].heading_deg == heading_deg


def test_the_compass_takes_over_when_the_gyro_stops():
    lines = [f"{NOON:.0f} {sentence('$HEHDT,50,T')}", f"{NOON + 60:.0f} {sentence('$HCHDG,100.0,,,3.5,W')}"]
    assert [pose.heading_deg for pose in read(*lines, platform="alpha")] == [50, 96.5]


def test_a_magnetic_heading_needs_a_variation():
    assert reasons(read(sentence("$HCHDM,100.0,M"), platform="alpha")) == {"no_variation": 1}
    assert poses("$HCHDM,100.0,M", variation_deg=-2)[0].heading_deg == 98


@pytest.mark.parametrize("body", ["$INTHS,218.5,V", "$HEHDT,,T", "$HEHDT,nan,T", "$HEHDT,400,T", "$HEHDT,21"])
def test_an_invalid_heading_is_none(body):
    assert poses(body) == []


def test_an_instrument_may_send_no_checksums_but_a_cut_line_is_not_believed():
    assert read("$HEHDT,10,T", platform="alpha")[0].heading_deg == 10
    assert reasons(read(sentence("$HEHDT,10,T"), "$HEHDT,11,T", platform="alpha")) == {"no_checksum": 1}


@pytest.mark.parametrize(
    "body",
    [
        "$IIXDR,A,-25.0,D,PTCH,A,3.0,D,ROLL",
        "$MLXDR,A,-25.0,D,PTCH#CAL,A,3.0,D,ROLL#CAL",
        "$IIXDR,A,3.0,D,HEEL,A,-25.0,D,TRIM",
        "$PASHR,120000.000,218.26,T,3.0,-25.0,0.1,0.02,0.02,0.03,1,1",
        "$PSXN,23,3.0,-25.0,218.26,0.58",
        "$PRDID,-25.0,3.0,218.26",
    ],
)
def test_pitch_and_roll_are_read(body):
    [pose] = poses(body)
    assert (pose.pitch_deg, pose.roll_deg) == (-25, 3)


def test_own_depth_is_read_and_the_depth_of_water_is_not():
    assert [pose.depth_m for pose in poses("$SDDPT,80.0,0.5", "$IIXDR,D,42.5,M,DEPTH")] == [42.5]


def test_navigation_in_an_ais_feed_moves_no_platform():
    assert read(rmc(NOON), sentence("$HEHDT,10,T")) == []


def test_without_a_variation_the_world_magnetic_model_gives_it():
    assert poses(rmc(NOON)[:-3], "$HCHDM,100.0,M")[-1].heading_deg == pytest.approx(103.5, abs=0.5)


def two_compasses(first, second, every_s=1, later_s=0, **options):
    lines = []
    for time in NOON + every_s * np.arange(6):
        lines += [f"{time:.0f} {sentence(first)}", f"{time + later_s:.0f} {sentence(second)}"]
    events = read(*lines, platform="alpha", variation_deg=0, **options)
    return [pose.heading_deg for pose in only(Pose, events)], only(Fault, events)


def test_one_of_two_compasses_is_used_and_their_difference_is_named_once():
    headings, [fault] = two_compasses("$HCHDG,182.1,0.0,E,0.0,E", "$IIHDM,186.5,M")
    assert (headings, fault.reason, "4.4°" in fault.message) == ([182.1] * 6, "two_compasses", True)
    assert two_compasses("$HCHDG,182.1,0.0,E,0.0,E", "$IIHDM,186.5,M", compass="IIHDM") == ([186.5] * 6, [])


def test_compasses_that_agree_raise_no_fault_and_slow_ones_do_not_alternate():
    headings, faults = two_compasses("$HEHDT,50.0,T", "$INHDT,50.5,T", every_s=60, later_s=30)
    assert (headings[2:], faults) == ([50] * 5, [])


def test_an_angle_that_is_not_understood_is_named_once():
    lines = [sentence("$IIXDR,A,3.0,D,TILT_X,A,7.0,D,RUDDER")] * 2
    [fault] = read(*lines, platform="alpha")
    assert (fault.reason, "TILT_X" in fault.message) == ("unknown_angle", True)
