import numpy as np
import pytest

from halocline.sonar import symmetry, wiring, wiring_report
from rough_sea import CROSS, Sea, line, ring, tetrahedron

ARRAYS = {"cross": CROSS, "ring": ring(6, 0.8), "line": line(8, 0.3), "tetrahedron": tetrahedron(0.2)}
SHIPS = ((25, 6), (140, 3))
THRUSTER = ((-1.7, 0.2, 0.1), 20)
PUMP = ((-0.3, 0.1, 0.3), 12)


def heard(elements_m, sources=SHIPS, seconds=12, **sea):
    sea = Sea(elements_m, **sea)
    return [sea.second(sources).T.copy() for _ in range(seconds)]


def verdict(elements_m, seconds):
    test = wiring.WiringTest(elements_m, np.arange(len(elements_m)), 1500, 4000)
    for second in seconds:
        test.add(second)
    return test.verdict()


def faults(elements_m, seconds):
    return wiring_report.faults(verdict(elements_m, seconds).wiring, range(len(elements_m)))


@pytest.mark.parametrize("array", ARRAYS)
@pytest.mark.parametrize(
    "sea",
    [
        {"sources": ()},
        {"sources": (), "diffuse": False},
        {"sources": (), "hum": True},
        {"sources": (), "machines": [THRUSTER, PUMP]},
        {"machines": [THRUSTER], "reflections": True, "shrimp_deg": 300},
    ],
    ids=["no source", "white noise", "hum", "machines", "all"],
)
def test_a_right_array_is_not_accused(array, sea):
    stated = ARRAYS[array]
    rng = np.random.default_rng(1)
    built = stated + 0.005 * rng.normal(size=stated.shape)
    gains = 10 ** (rng.normal(size=len(stated)) / 20)
    assert faults(stated, heard(built, gains=gains, sound_speed_m_s=1470, **sea)) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [0, 1e-12, 1, 1e11])
@pytest.mark.parametrize("sound", ["noise", "tone", "constant"])
def test_channels_that_are_all_alike_upset_nothing(sound, scale):
    samples = {"noise": np.random.default_rng(0).normal(size=8000), "tone": np.sin(np.arange(8000.0))}
    second = np.tile(scale * samples.get(sound, np.ones(8000)), (6, 1)).astype(np.float32)
    assert faults(ARRAYS["ring"], [second] * 6) == []


def test_independent_noise_tells_nothing():
    found = verdict(CROSS, heard(CROSS, (), diffuse=False))
    assert (found.polarity_known, found.order_known) == (False, False)


@pytest.mark.parametrize("array", ARRAYS)
@pytest.mark.parametrize("sources", [SHIPS, ()], ids=["ships", "sea noise alone"])
def test_a_reversed_channel_is_named(array, sources):
    gains = np.where(np.arange(len(ARRAYS[array])) == 2, -1, 1)
    assert faults(ARRAYS[array], heard(ARRAYS[array], sources, gains=gains)) == ["channel 2 is reversed in polarity"]


@pytest.mark.parametrize("array", ARRAYS)
def test_an_unconnected_channel_is_named_though_it_is_as_loud_and_hums_like_the_others(array):
    seconds = heard(ARRAYS[array], hum=True)
    for second, other in zip(seconds, heard(ARRAYS[array], hum=True, seed=1), strict=True):
        second[1] = other[1]
    (fault,) = faults(ARRAYS[array], seconds)
    assert fault.startswith("channel 1 is unconnected")


@pytest.mark.parametrize(("elements_m", "pair"), [(ring(6, 0.8), (1, 2)), (line(32, 0.3), (17, 18))])
def test_a_swap_and_a_reversal_are_told_apart(elements_m, pair):
    seconds = heard(elements_m, reflections=True)
    for second in seconds:
        second[list(pair)] = second[list(pair[::-1])]
        second[4] *= -1
    assert faults(elements_m, seconds) == [
        f"channels {pair[0]} and {pair[1]} are swapped",
        "channel 4 is reversed in polarity",
    ]


def test_a_square_names_both_swaps_that_sound_the_same():
    square = ring(4, 0.5)
    finding = wiring_report.finding(verdict(square, [each[[1, 0, 2, 3]] for each in heard(square)]), range(4))
    assert "channels 0 and 1 are swapped" in finding
    assert "channels 2 and 3 are swapped" in finding


@pytest.mark.parametrize(
    ("elements_m", "count", "hidden"),
    [
        (CROSS, 4, "0 and 2, or of 1 and 3"),
        (ring(8, 1), 16, "turned or mirrored"),
        (line(5, 1), 2, "turned or mirrored"),
        (tetrahedron(0.1).round(3), 24, "no swap"),
    ],
)
def test_the_symmetries_of_an_array_are_its_point_group(elements_m, count, hidden):
    assert len(symmetry.symmetries(elements_m)) == count
    assert hidden in wiring_report.hidden(elements_m, range(len(elements_m)))


def test_a_large_array_is_tested_in_parts_and_without_the_channels_left_out():
    parts = wiring.parts(line(200, 0.2), [1] * 199 + [0])
    assert np.concatenate(parts).tolist() == list(range(199))
    assert max(map(len, parts)) <= wiring.MAX_ELEMENTS
