from dataclasses import replace

import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.runtime.replay import play_events
from halocline.simulator import rough
from halocline.simulator.mission import events
from waves import (
    GLIDER,
    LINE,
    RATE,
    TETRAHEDRON,
    audio,
    bearings,
    delayed,
    hiss,
    listen,
    near_wave,
    noises,
    pose,
    sea,
    steady,
    tone,
    towards,
    tracks,
)

THRUSTER_M = (-1.9, 0, 0.1)
THRUSTER_HZ = 1370
TOWING_M = (20, 0, 0)


def under_way(seconds, heading_deg=lambda t: 0):
    return [pose(t, heading_deg=heading_deg(t) % 360) for t in range(seconds + 1)]


def machine(signal, elements, place_m):
    """With one echo from the hull, whose image lies half a metre further off."""
    image_m = np.add(place_m, (0.5 * np.sign(place_m[0]), 0, 0.2))
    return near_wave(signal, elements, place_m) + 0.3 * near_wave(
        delayed(signal, [0.5 / 1500])[:, 0], elements, image_m
    )


def thruster(seconds, elements, place_m=THRUSTER_M, seed=1):
    return machine(hiss(seconds, 25, seed) + tone(seconds, THRUSTER_HZ, 45), elements, place_m)


def own_bearings(heard):
    return [noise.bearing_deg for noise in noises(heard, "own")]


def ship_beside_thruster(elements, place_m, seed):
    sound = sea(20, steady((70, 5)), elements, seed=seed) + thruster(20, elements, place_m, seed)
    return listen([audio(sound)], elements, under_way(20))[0]


@pytest.mark.parametrize(
    ("elements", "place_m"),
    [
        pytest.param(GLIDER, THRUSTER_M, id="cross"),
        pytest.param(LINE, THRUSTER_M, id="line on the hull"),
        pytest.param(LINE, TOWING_M, id="towed line"),
        pytest.param(TETRAHEDRON, THRUSTER_M, id="tetrahedron"),
    ],
)
def test_on_a_straight_leg_a_thruster_louder_than_the_ship_is_never_a_contact(elements, place_m):
    assert [len(tracks(ship_beside_thruster(elements, place_m, seed))) for seed in range(4)] == [1] * 4


def test_a_towing_vehicle_whose_near_wave_seems_wide_is_own_noise():
    mission = replace(rough.draw(4, array="towed", rate_hz=8000), duration_s=12, targets=(), vessels=())
    *_, picture = (each for results in play_events(events(mission)) for each in results.pictures)
    assert "own" in {noise["kind"] for noise in picture["noise"]}


@pytest.mark.parametrize(
    ("elements", "place_m", "thruster_deg"),
    [(GLIDER, THRUSTER_M, 180), (LINE, TOWING_M, 0), (TETRAHEDRON, THRUSTER_M, 180)],
    ids=["cross", "towed line", "tetrahedron"],
)
def test_a_thruster_is_listed_as_own_noise_and_is_nulled_in_a_ships_beam(elements, place_m, thruster_deg):
    heard = ship_beside_thruster(elements, place_m, seed=0)
    assert abs(wrap_deg(np.array(own_bearings(heard[-1])) - thruster_deg)).max() < 15
    off_bow_deg = [abs(wrap_deg(each.bearing_deg)) for each in heard[-1].scan.observations]
    row = off_bow_deg.index(pytest.approx(70, abs=2))

    # At an element, the thruster's tone stands 39 dB over the ship and the sea.
    beam = np.mean([abs(each.beams.frames.spectra[row, 1]) ** 2 for each in heard[-5:]], axis=0)
    assert 10 * np.log10(beam[THRUSTER_HZ] / np.median(beam[1000:3000])) < 12


def test_a_thruster_alone_is_never_a_contact_and_is_placed_within_a_few_metres():
    heard, _ = listen(
        [audio(sea(20, steady()) + near_wave(hiss(20, 25, seed=1), GLIDER, THRUSTER_M))], poses=under_way(20)
    )
    assert not tracks(heard)
    assert 1 < noises(heard[-1], "own")[0].range_m < 3


def test_a_pump_is_own_noise_only_while_it_runs():
    seconds = np.arange(32 * RATE) / RATE
    pump = machine(hiss(32, 20, seed=3) * ((seconds > 12) & (seconds < 26)), GLIDER, (0.3, -0.6, 0.3))
    heard, _ = listen([audio(sea(32, steady((70, 5))) + thruster(32, GLIDER) + pump)], poses=under_way(32))
    assert len(tracks(heard)) == 1
    assert bearings(heard[24]) == pytest.approx([70], abs=2)
    assert all(each == pytest.approx(180, abs=10) for each in own_bearings(heard[10]) + own_bearings(heard[-1]))
    assert own_bearings(heard[24]) == pytest.approx([180, 297], abs=15)


def test_finding_a_second_machine_does_not_put_back_a_ship_that_is_being_confirmed():
    ring = [(0.8 * np.cos(angle), 0.8 * np.sin(angle), 0) for angle in np.radians(range(0, 360, 60))]
    sound = sea(8, steady((70, 0)), ring) + thruster(8, ring) + machine(hiss(8, 15, seed=9), ring, (0.3, -0.5, 0.2))
    heard, _ = listen([audio(sound)], ring, under_way(8))
    assert [len(own_bearings(heard[second])) for second in (2, 7)] == [1, 2]
    assert bearings(heard[-1]) == pytest.approx([70], abs=2)


def test_a_machine_abeam_of_a_small_array_is_own_noise_once_it_has_turned_with_the_hull():
    sound = sea(25, lambda t: [(towards(200 - 2 * (t + 0.5)), 5)], TETRAHEDRON) + thruster(25, TETRAHEDRON, (0.5, 2, 0))
    heard, _ = listen([audio(sound)], TETRAHEDRON, under_way(25, lambda t: 2 * t))
    assert bearings(heard[-1]) == pytest.approx([200], abs=2)
    assert own_bearings(heard[-1]) == pytest.approx([76 + 49], abs=10)


@pytest.mark.parametrize(
    ("elements", "thruster_gain"), [(GLIDER, 0), (GLIDER, 1), (TETRAHEDRON, 1)], ids=["gliding", "cross", "tetrahedron"]
)
def test_a_vehicle_that_holds_station_30_m_astern_is_a_contact(elements, thruster_gain):
    follower = near_wave(hiss(25, 10, seed=4), elements, (-30, 0, 0))
    sound = sea(25, steady(), elements) + follower + thruster_gain * thruster(25, elements)
    heard, _ = listen([audio(sound)], elements, under_way(25))
    assert len(tracks(heard)) == 1
    assert bearings(heard[-1]) == pytest.approx([180], abs=3)
    assert bool(own_bearings(heard[-1])) == bool(thruster_gain)


@pytest.mark.parametrize(
    "bearing_deg",
    [0, 55, pytest.param(180, marks=pytest.mark.xfail(reason="these gains fall off as a near wave does", strict=True))],
)
def test_uneven_gains_do_not_make_a_very_loud_ship_seem_near(bearing_deg):
    sound = sea(12, steady((bearing_deg, 35))) * [0.8, 1, 1.3, 1.1] / 10
    heard, _ = listen([audio(sound)], poses=under_way(12))
    assert not any(each.scan.noise for each in heard)
    (found_deg,) = bearings(heard[-1])
    assert abs(wrap_deg(found_deg - bearing_deg)) < 1


def test_a_ship_keeps_its_id_beside_a_thruster_while_a_channel_dies_and_comes_back():
    sound = sea(30, steady((70, 5))) + thruster(30, GLIDER)
    sound[12 * RATE : 18 * RATE, 1] = 0
    heard, faults = listen([audio(sound)], poses=under_way(30))
    assert {fault.reason for fault in faults} == {"dead_channel"}
    assert len(tracks(heard)) == 1
    assert bearings(heard[-1]) == pytest.approx([70], abs=2)
    assert own_bearings(heard[-1]) == pytest.approx([180], abs=10)


def test_loud_sound_after_digital_silence_is_heard_as_before():
    sound = 30_000 * (sea(20, steady((70, 5))) + thruster(20, GLIDER))
    sound[12 * RATE : 13 * RATE] = 0
    heard, _ = listen([audio(sound)], poses=under_way(20))
    assert len(tracks(heard)) == 1
    assert bearings(heard[-1]) == pytest.approx([70], abs=2)


def test_a_channel_that_drops_out_every_few_seconds_does_not_hide_a_ship():
    sound = sea(30, steady((70, 5))) + thruster(30, GLIDER)
    sound[np.arange(len(sound)) // RATE % 4 == 3, 1] = 0
    heard, _ = listen([audio(sound)], poses=under_way(30))
    assert pytest.approx(70, abs=3) in bearings(heard[-1])


def test_a_line_across_the_hull_hears_a_ship_ahead():
    across = tuple((0, 0.2 * element, 0) for element in range(8))
    heard, _ = listen([audio(sea(10, steady((10, 5)), across))], across, under_way(10))
    (ship,) = heard[-1].scan.observations
    assert sorted([ship.bearing_deg, ship.mirror_deg]) == pytest.approx([10, 170], abs=2)
