import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from halocline.arrays import wrap_deg
from waves import (
    GLIDER,
    RATE,
    TETRAHEDRON,
    audio,
    bearings,
    delayed,
    hiss,
    listen,
    noises,
    pose,
    sea,
    steady,
    towards,
    tracks,
    wave,
)

RING = tuple(tuple(0.6 * towards(bearing_deg)) for bearing_deg in range(0, 360, 45))
EVEN_DEG = np.linspace(-29.5, 29.5, 40)
THINNING_DEG = np.degrees(np.arcsin(EVEN_DEG / 30)) * 0.44
"""The bearings of shrimp about their middle. Both have the variance of an even sector 60° wide."""


def test_a_ship_and_its_reflections_are_one_contact_on_a_pitching_tetrahedron():
    """The array is 50 m down in 100 m of water. Each path comes from an image of a ship 400 m off and 5 m down."""
    rate = 24_000
    paths = [(45, 1.0), (55, -0.6), (-145, 0.45), (-155, -0.3), (245, -0.2)]  # the image's height, and its pressure
    ship = hiss(16, 12, seed=1, rate=rate)
    sound = sea(16, steady(), TETRAHEDRON, rate)

    def pitch_deg(t):
        return 26 * np.cos(2 * np.pi * t / 60)

    for height_m, pressure in paths:
        arrival = pressure * delayed(ship, [np.hypot(400, height_m) / 1500], rate).reshape(16, rate)
        direction = towards(40, np.degrees(np.arctan2(height_m, 400)))
        for second in range(16):
            on_hull = Rotation.from_euler("Y", pitch_deg(second + 0.5), degrees=True).inv().apply(direction)
            sound[second * rate :][:rate] += wave(arrival[second], TETRAHEDRON, on_hull, rate)
    poses = [pose(t, heading_deg=0, pitch_deg=pitch_deg(t), roll_deg=0) for t in range(17)]
    heard, _ = listen([audio(sound, rate=rate)], TETRAHEDRON, poses)

    assert len(tracks(heard)) == 1
    (contact,) = heard[-1].scan.observations
    assert contact.bearing_deg == pytest.approx(40, abs=1)
    assert contact.elevation_deg == pytest.approx(np.degrees(np.arctan2(45, 400)), abs=3)
    assert not heard[-1].scan.noise


def shrimp(seconds, elements, offsets_deg):
    """A bed about 300°, of so many that their snaps merge. It is 8 dB over the sea in all."""
    each_db = 8 - 10 * np.log10(len(offsets_deg))
    return sea(seconds, steady(*((300 + offset_deg, each_db) for offset_deg in offsets_deg)), elements)


@pytest.mark.parametrize("elements", [GLIDER, RING], ids=["cross", "ring"])
@pytest.mark.parametrize(
    "offsets_deg",
    [
        pytest.param(THINNING_DEG, id="thinning out"),
        pytest.param(EVEN_DEG, id="sharp edges"),
    ],
)
def test_a_bed_of_shrimp_is_a_sector_of_noise_with_its_bearing_and_width(elements, offsets_deg):
    heard, _ = listen([audio(shrimp(15, elements, offsets_deg))], elements)
    assert not tracks(heard)
    sector = max(noises(heard[-1], "sector"), key=lambda noise: noise.level_db)
    assert sector.bearing_deg == pytest.approx(300, abs=8)
    assert sector.width_deg == pytest.approx(60, rel=0.3)


@pytest.mark.parametrize("elements", [GLIDER, RING], ids=["cross", "ring"])
def test_a_ship_in_front_of_the_shrimp_is_still_a_contact(elements):
    heard, _ = listen(
        [audio(shrimp(20, elements, THINNING_DEG) + wave(hiss(20, 5, seed=1), elements, towards(315)))], elements
    )
    assert len(tracks(heard)) == 1
    assert bearings(heard[-1]) == pytest.approx([315], abs=2)
    assert noises(heard[-1], "sector")


def test_a_whale_that_calls_now_and_then_is_one_contact():
    heard, _ = listen([audio(sea(50, lambda t: steady((130, 8))(t) if t % 7 < 2 else []))])
    assert len(tracks(heard)) == 1
    assert all(bearings(each) == pytest.approx([130], abs=2) for each in heard[25:])


@pytest.mark.parametrize("count", [2, 3, 64])
def test_the_fewest_and_the_most_elements_find_a_ship(count):
    elements = tuple(tuple(0.2 * count**0.5 * towards(360 * number / count)) for number in range(count))
    heard, faults = listen([audio(sea(6, steady((60, 5)), elements))], elements, display=True)
    assert not faults
    (contact,) = heard[-1].scan.observations
    assert abs(wrap_deg(np.array([contact.bearing_deg, contact.mirror_deg or 0]) - 60)).min() < 2
    assert np.isfinite(heard[-1].beams.waterfall_db).all()


def test_digital_silence_is_no_contact_and_the_array_hears_again_after_it():
    sound = sea(24, steady((60, 5)))
    sound[: 4 * RATE] = sound[10 * RATE : 17 * RATE] = 0
    heard, _ = listen([audio(sound)], display=True)
    assert not tracks(heard[:4])
    assert not any(each.scan.noise for each in heard)
    assert bearings(heard[-1]) == pytest.approx([60], abs=1)
