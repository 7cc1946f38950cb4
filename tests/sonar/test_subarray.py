import numpy as np
import pytest

from halocline.sonar.subarray import MOST_ELEMENTS, thinned
from waves import audio, bearings, listen, sea, steady, tracks

LINE = np.outer(0.2 * np.arange(256), [1, 0, 0])


def test_a_small_array_is_used_whole():
    live = np.arange(MOST_ELEMENTS + 1) != 3
    np.testing.assert_array_equal(thinned(LINE[: len(live)], live), live)


@pytest.mark.parametrize("count", [48, 64, 256])
def test_a_thinned_line_keeps_its_length_and_has_no_grating_lobe(count):
    along_m = LINE[:count][thinned(LINE[:count], np.ones(count, bool)), 0]
    assert len(along_m) == MOST_ELEMENTS
    assert np.ptp(along_m) > 0.85 * LINE[count - 1, 0]
    # From the edge of the main lobe to where the whole line would have a grating lobe of its own.
    wavenumbers = np.linspace(2 * np.pi / np.ptp(along_m), np.pi / 0.2, 5000)
    pattern = abs(np.exp(1j * np.outer(wavenumbers, along_m)).mean(axis=1)) ** 2
    assert pattern.max() < 0.6


def test_another_element_takes_the_place_of_a_dead_one():
    live = ~thinned(LINE, np.ones(len(LINE), bool))
    taken = thinned(LINE, live)
    assert taken.sum() == (taken & live).sum() == MOST_ELEMENTS


def test_a_ring_of_a_hundred_elements_gives_each_source_its_bearing():
    ring = tuple((np.cos(angle), np.sin(angle), 0) for angle in np.arange(100) * np.pi / 50)
    heard, faults = listen([audio(sea(6, steady((60, 0), (200, -5)), ring))], ring)
    assert not faults
    assert bearings(heard[-1]) == pytest.approx([60, 200], abs=1)
    assert len(tracks(heard)) == 2
