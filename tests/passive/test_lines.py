import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.classify.classifier import Classifier
from halocline.engine.frontend import FrontEnd
from halocline.events import Display, Platform, Scan
from halocline.simulator import sources
from waves import (
    GLIDER,
    LINE,
    NOISE_RMS,
    NORTH,
    RATE,
    START,
    TETRAHEDRON,
    audio,
    near_wave,
    pose,
    sea,
    steady,
    tone,
    towards,
    wave,
)

DRIVE_HZ = (730, 2310, 2400, 2490)


def scans(sound, elements=GLIDER, poses=NORTH, rate=RATE, kind=Scan):
    events = [Platform(time=START, platform="a", elements_m=elements), *poses, audio(sound, rate=rate)]
    return [each for each in FrontEnd(Classifier("cpu")).step(events, kind is Display) if isinstance(each, kind)]


def tones(seconds, all_hz, snr_db, bearing_deg, elements=GLIDER, rate=RATE):
    return wave(sum(tone(seconds, hz, snr_db, rate) for hz in all_hz), elements, towards(bearing_deg), rate)


def on(scan, bearing_deg):
    (found,) = [each for each in scan.observations if abs(wrap_deg(each.bearing_deg - bearing_deg)) < 5]
    return found


def listed_hz(observation):
    return sorted(round(line.frequency_hz) for line in observation.lines)


def test_faint_tones_between_two_loud_ships_are_a_vehicle():
    heard = scans(sea(45, steady((10, 10), (130, 10))) + tones(45, DRIVE_HZ, 3, 250))
    assert len({each.track for scan in heard for each in scan.observations}) == 3
    vehicle = on(heard[-1], 250)
    assert listed_hz(vehicle) == list(DRIVE_HZ)
    assert round(vehicle.frequency_hz) in DRIVE_HZ
    assert vehicle.masses["lines"][1] > 0.5
    assert not vehicle.coasting


def test_a_ships_own_lines_are_listed_with_it_and_make_no_second_contact():
    engine_hz = range(150, 3000, 150)
    heard = scans(sea(30, steady((60, 10))) + tones(30, engine_hz, 30, 60))
    assert len({each.track for scan in heard for each in scan.observations}) == 1
    assert len(heard[-1].observations[0].lines) == 16
    assert set(listed_hz(heard[-1].observations[0])) <= set(engine_hz)


def test_a_vehicles_tones_are_not_listed_as_a_ships():
    scan = scans(sea(30, steady((60, 10))) + tones(30, [500], 30, 60) + tones(30, DRIVE_HZ, 35, 200))[-1]
    ship = on(scan, 60)
    assert listed_hz(ship) == [500]
    assert np.round(ship.tonals_hz).tolist() == [500]
    assert listed_hz(on(scan, 200)) == list(DRIVE_HZ)


def test_faint_tones_are_integrated_through_a_turn():
    headings_deg = 3.0 * np.arange(60)
    signal = sum(tone(60, hz, 0) for hz in DRIVE_HZ).reshape(60, RATE)
    sound = np.concatenate(
        [wave(each, GLIDER, towards(100 - deg)) for each, deg in zip(signal, headings_deg, strict=True)]
    )
    poses = [pose(second + 0.5, heading_deg=deg) for second, deg in enumerate(headings_deg)]
    assert on(scans(sea(60, steady()) + sound, poses=poses)[-1], 100)


@pytest.mark.parametrize("start_s", [9, 10, 11, 12])
def test_loud_tones_are_a_contact_as_soon_as_they_are_steady(start_s):
    sound = sea(start_s + 5, steady((60, 10)))
    sound[start_s * RATE :] += tones(5, DRIVE_HZ, 25, 200)
    assert on(scans(sound)[-1], 200)


def test_a_contact_of_lines_keeps_up_with_a_close_pass():
    bearings_deg = 100.0 + np.arange(40).clip(15)
    signal = sum(tone(40, hz, 25) for hz in DRIVE_HZ).reshape(40, RATE)
    sound = np.concatenate([wave(each, GLIDER, towards(deg)) for each, deg in zip(signal, bearings_deg, strict=True)])
    heard = scans(sea(40, steady()) + sound)[10:]
    assert len({on(scan, deg).track for scan, deg in zip(heard, bearings_deg[10:], strict=True)}) == 1


def test_one_high_tone_states_its_lobes_until_a_low_one_settles_them():
    """The elements are one wavelength of 10 kHz apart, so cos 60° and cos 120° give the same phases."""
    rate = 48_000
    square = ((0, 0, 0), (0.15, 0, 0), (0, 0.15, 0), (0.15, 0.15, 0))
    sound = sea(30, steady(), square, rate) + tones(30, [10_000], 30, 60, square, rate)
    sound[14 * rate :] += tones(16, [2500], 20, 60, square, rate)
    heard = scans(sound, square, rate=rate)
    (early,), (late,) = heard[13].observations, heard[-1].observations
    assert {60, 120} <= {10 * round(each / 10) for each in early.bearings_deg}
    assert (late.track, late.lobes_deg) == (early.track, ())
    assert late.bearing_deg == pytest.approx(60, abs=2)


def test_a_drive_at_38_khz_is_found():
    rate = 96_000
    small = tuple(map(tuple, np.array(TETRAHEDRON) / 6))
    drive_hz = [37_800, 38_000, 38_200]
    sound = sea(12, steady(), small, rate) + tones(12, drive_hz, 20, 75, small, rate)
    assert listed_hz(on(scans(sound, small, rate=rate)[-1], 75)) == drive_hz


def test_lines_that_are_alike_on_every_channel_are_no_contact():
    pickup = sum(tone(40, hz, 30) for hz in (50, 150, 250, 1000, 2000, 3170))
    assert not any(scan.observations for scan in scans(sea(40, steady()) + pickup[:, None] * [1, 1.1, 0.9, 1]))


def test_a_thrusters_tones_are_no_contact():
    thruster = near_wave(sum(tone(30, hz, 35) for hz in DRIVE_HZ), GLIDER, (-3, 0, 0))
    under_way = [pose(second, heading_deg=0) for second in range(30)]
    assert not any(scan.observations for scan in scans(sea(30, steady()) + thruster, poses=under_way))


@pytest.mark.parametrize("bearing_deg", [170, 180])
def test_a_mooring_has_no_thruster_to_take_tones_for(bearing_deg):
    assert on(scans(sea(12, steady()) + tones(12, DRIVE_HZ, 15, bearing_deg))[-1], bearing_deg)


def test_a_contact_keeps_its_track_when_the_first_heading_comes():
    poses = [pose(second, heading_deg=100) for second in range(15, 30)]
    heard = scans(sea(30, steady()) + tones(30, DRIVE_HZ, 15, 60), poses=poses)
    assert {each.track for scan in heard for each in scan.observations} == {on(heard[-1], 160).track}
    assert all(scan.observations for scan in heard[12:])


def test_a_vehicle_abeam_of_a_line_array_keeps_its_lines():
    (vehicle,) = scans(sea(20, steady((90, 0)), LINE) + tones(20, DRIVE_HZ, 30, 90, LINE), LINE)[-1].observations
    assert listed_hz(vehicle) == list(DRIVE_HZ)


def test_the_plot_has_each_line_on_its_bearing_and_pickup_on_none():
    sound = sea(15, steady()) + tones(15, [900, 1700], 20, 300) + tone(15, 2200, 30)[:, None]
    plotted = sorted(scans(sound, kind=Display)[-1].lines, key=lambda line: line.frequency_hz)
    assert [line.bearing_deg for line in plotted] == [pytest.approx(300, abs=2), pytest.approx(300, abs=2), None]
    assert [line.track for line in plotted] == ["1", "1", None]


@pytest.mark.parametrize("elements", [GLIDER, ()], ids=["array", "hydrophone"])
def test_a_drive_in_a_ships_beam_is_a_second_contact(elements):
    rng = np.random.default_rng(3)
    ship = sources.draw("tug", rng).sound(RATE, 40, rng)
    ship *= NOISE_RMS * 10 / ship.std()
    drive_hz = [2800 + 60 * side for side in range(-2, 3)]
    drive = sum(tone(40, hz, 38 - abs(hz - 2800) / 15) for hz in drive_hz)
    places = elements or ((0, 0, 0),)
    noise = sea(40, steady(), places)

    assert len(scans(noise + wave(ship, places, towards(80)), elements)[-1].observations) == 1
    surface, vehicle = scans(noise + wave(ship + drive, places, towards(80)), elements)[-1].observations
    assert surface.masses["lofar"][0] > 0.5
    assert vehicle.masses["lines"][1] > 0.5
    assert len(set(listed_hz(vehicle)) & set(drive_hz)) >= 4  # a sideband may be kin to a ship's line by chance
    assert 2800 not in listed_hz(surface)

    later = sea(60, steady(), places, seed=1) + wave(np.resize(drive, 60 * RATE), places, towards(80))
    (left,) = scans(np.vstack([noise + wave(ship + drive, places, towards(80)), later]), elements)[-1].observations
    assert left.track == vehicle.track
    assert sorted(round(line.frequency_hz) for line in left.lines[:5]) == drive_hz
