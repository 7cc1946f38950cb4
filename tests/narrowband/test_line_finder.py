import numpy as np
import pytest

from halocline.narrowband import kinship
from halocline.narrowband.features import FEATURES, network_input
from halocline.narrowband.finder import LineFinder
from halocline.sonar.frames import each_second
from waves import NOISE_RMS, RATE, hiss, tone

HANN_LOSS_DB = 1.76


def followed(sound, rate=RATE):
    """The sure lines after each second, the strongest first."""
    finder = LineFinder(rate / 2)
    for frames in each_second(sound.reshape(1, -1), rate):
        lines = finder.push(frames).lines
        yield lines[lines.sure_rows]


def wandering(seconds, hz, snr_db, speed):
    """`speed(time)` multiplies the frequency."""
    turns = np.cumsum(hz * speed(np.arange(seconds * RATE) / RATE)) / RATE
    return NOISE_RMS * 10 ** (snr_db / 20) * (4 / RATE) ** 0.5 * np.sin(2 * np.pi * turns)


@pytest.mark.parametrize("hz", [61.0, 440.3, 3111.5])
def test_a_tone_has_its_frequency_level_and_age(hz):
    *_, lines = followed(hiss(20, 0, 1) + tone(20, hz, 25))
    assert lines.hz == pytest.approx([hz], abs=0.1)
    assert lines.level_db == pytest.approx([25 - HANN_LOSS_DB], abs=2.5)
    assert lines.wander_hz < 0.1
    assert lines.age_s == 20


def test_a_tone_as_faint_as_the_noise_in_one_hertz_is_found_by_waiting():
    found = [lines.hz.round().tolist() for lines in followed(hiss(150, 0, 2) + tone(150, 1234, 1))]
    assert found[10] == []
    assert found[-1] == [1234]


def test_noise_has_no_line_at_any_level_or_colour():
    noise = hiss(200, 0, 3)
    for sound in (noise, np.cumsum(noise), noise * np.geomspace(0.01, 100, len(noise)), 0 * noise):
        assert not any(map(len, followed(sound)))


def test_a_loud_tone_is_one_line_with_no_skirt():
    *_, lines = followed(hiss(30, 0, 4) + tone(30, 1000.4, 60))
    assert lines.hz == pytest.approx([1000.4], abs=0.1)


def test_a_line_that_sweeps_stays_one_line():
    *_, lines = followed(hiss(40, 0, 5) + wandering(40, 2000, 28, lambda time_s: 1 + 1e-3 * time_s))
    assert lines.hz == pytest.approx([2000 * (1 + 1e-3 * 39.25)], abs=1.5)
    assert lines.age_s >= 38


def test_a_ping_is_no_line_and_a_line_that_stops_ends():
    time_s = np.arange(60 * RATE) / RATE
    sound = hiss(60, 0, 6) + tone(60, 3000, 40) * (time_s % 20 < 1) + tone(60, 500, 20) * (time_s < 30)
    found = [lines.hz.round().tolist() for lines in followed(sound)]
    assert (found[25], found[-1]) == ([500], [])
    assert not any(3000 in each for each in found)


def test_a_loud_chirp_leaves_no_line_behind():
    sound = hiss(60, 0, 9)
    time_s = np.arange(RATE // 10) / RATE
    sound[10 * RATE + RATE // 2 :][: len(time_s)] += 30 * np.sin(2 * np.pi * (1000 + 2000 * time_s) * time_s)
    *_, lines = followed(sound)
    assert not lines


def test_lines_are_kin_if_they_wander_together_or_are_harmonics():
    def gearbox(time_s):
        return 1 + 1e-3 * np.sin(time_s / 3)

    def pump(time_s):
        return 1 + 1e-3 * np.cos(time_s / 2)

    wanderers = [(1130, 34, gearbox), (1777, 31, gearbox), (2450, 28, pump)]
    sound = hiss(30, 0, 7) + sum(wandering(30, *each) for each in wanderers) + tone(30, 310, 22) + tone(30, 930, 16)
    *_, lines = followed(sound)
    lines = lines[np.argsort(lines.hz)]
    assert lines.hz == pytest.approx([310, 930, 1130, 1777, 2450], rel=2e-3)
    assert np.argwhere(np.triu(kinship.kin(lines))).tolist() == [[0, 1], [2, 3]]


def test_a_carrier_is_known_by_its_sidebands():
    *_, lines = followed(hiss(10, 0, 8) + sum(tone(10, hz, 25) for hz in (700, 1920, 2000, 2080)))
    sidebands = network_input(lines, kinship.ties(lines), True, RATE / 2)[: len(lines), FEATURES.index("sidebands")]
    assert lines.hz[sidebands > 0] == pytest.approx([2000], abs=0.1)
