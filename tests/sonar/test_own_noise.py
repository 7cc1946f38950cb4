import numpy as np
import pytest

from halocline.arrays import wrap_deg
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
    wave,
)

THRUSTER_M = (-1.9, 0, 0.1)
THRUSTER_HZ = 1370
SHIP_HZ = 1810


def under_way(seconds, heading_deg=lambda t: 0):
    return [pose(t, heading_deg=heading_deg(t) % 360) for t in range(seconds + 1)]


def machine(signal, elements, place_m):
    """With one echo from the hull, whose image lies half a metre further off."""
    image_m = np.add(place_m, (0.5 * np.sign(place_m[0]), 0, 0.2))
    return near_wave(signal, elements, place_m) + 0.3 * near_wave(
        delayed(signal, [0.5 / 1500])[:, 0], elements, image_m
    )


def thruster(seconds, elements, place_m=THRUSTER_M):
    return machine(hiss(seconds, 25, seed=1) + tone(seconds, THRUSTER_HZ, 45), elements, place_m)


def own_bearings(heard):
    return [noise.bearing_deg for noise in noises(heard, "own")]


@pytest.mark.parametrize(
    ("elements", "place_m", "thruster_deg"),
    [
        (GLIDER, THRUSTER_M, 180),
        pytest.param(
            LINE, (20, 0, 0), 0, marks=pytest.mark.xfail(reason="what its null leaves is a contact", strict=True)
        ),
        pytest.param(
            TETRAHEDRON, THRUSTER_M, 180, marks=pytest.mark.xfail(reason="the tone starts a ghost", strict=True)
        ),
    ],
    ids=["cross", "towed line", "tetrahedron"],
)
def test_on_a_straight_leg_a_loud_thruster_is_own_noise_and_is_not_in_a_ships_beam(elements, place_m, thruster_deg):
    ship = wave(hiss(20, 5, seed=2) + tone(20, SHIP_HZ, 25), elements, towards(70))
    sound = sea(20, steady(), elements) + ship + thruster(20, elements, place_m)
    heard, _ = listen([audio(sound)], elements, under_way(20))

    assert len(tracks(heard)) == 1
    (contact,) = heard[-1].scan.observations
    assert min(contact.bearing_deg, 360 - contact.bearing_deg) == pytest.approx(70, abs=2)
    assert abs(wrap_deg(np.array(own_bearings(heard[-1])) - thruster_deg)).max() < 15

    # At an element, the thruster's tone stands 20 dB over the ship's.
    beam = np.mean([abs(np.fft.rfft(each.beams.sound[0])) ** 2 for each in heard[-5:]], axis=0)
    assert 10 * np.log10(beam[THRUSTER_HZ] / beam[SHIP_HZ]) < -10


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


def test_a_machine_abeam_of_a_small_array_is_own_noise_once_it_has_turned_with_the_hull():
    sound = sea(25, lambda t: [(towards(200 - 2 * (t + 0.5)), 5)], TETRAHEDRON) + thruster(25, TETRAHEDRON, (0.5, 2, 0))
    heard, _ = listen([audio(sound)], TETRAHEDRON, under_way(25, lambda t: 2 * t))
    assert bearings(heard[-1]) == pytest.approx([200], abs=2)
    assert own_bearings(heard[-1]) == pytest.approx([76 + 49], abs=10)


@pytest.mark.parametrize("thruster_gain", [0, 1], ids=["gliding", "under power"])
def test_a_vehicle_that_holds_station_30_m_astern_is_a_contact(thruster_gain):
    follower = near_wave(hiss(25, 10, seed=4), GLIDER, (-30, 0, 0))
    heard, _ = listen([audio(sea(25, steady()) + follower + thruster_gain * thruster(25, GLIDER))], poses=under_way(25))
    assert len(tracks(heard)) == 1
    assert bearings(heard[-1]) == pytest.approx([180], abs=3)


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
