from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from halocline.simulator import ambient, sources, vessels
from halocline.simulator.synthesis import GRID_HZ, Lines, Source


def spectrum_db(sound, rate_hz):
    return 10 * np.log10(signal.welch(sound.astype(float), rate_hz, nperseg=rate_hz)[1])


def test_a_bulker_has_the_published_source_levels():
    levels_db = vessels.jomopans_db(np.array([50.0, 1000.0]), 13.9, 200, 13.9, cargo=True)
    assert levels_db == pytest.approx([167.6, 138.1], abs=0.06)


def test_wind_raises_the_ambient_noise_at_1_khz_but_not_at_10_hz():
    calm, gale = (ambient.wenz_db(np.array([10.0, 1000.0]), wind_m_s, 0.5) for wind_m_s in (1, 16))
    assert gale - calm == pytest.approx([0, 22.5], abs=0.5)


@pytest.mark.parametrize("family", [*sources.SURFACE, *sources.UNDERWATER])
@pytest.mark.parametrize("rate_hz", [8000, 22_050])
def test_a_crafts_continuum_is_as_loud_as_it_says_at_any_rate(family, rate_hz):
    rng = np.random.default_rng(1)
    source = replace(sources.draw(family, rng), lines=())
    assert np.median(spectrum_db(source.sound(rate_hz, 8, rng), rate_hz)[300:3000]) == pytest.approx(
        source.level_db, abs=1
    )


@pytest.mark.parametrize("family", sources.FAMILIES)
def test_a_seed_decides_the_sound(family):
    def sound(seed):
        rng = np.random.default_rng(seed)
        return sources.draw(family, rng).sound(4000, 2.5, rng)

    assert all(np.isfinite(sound(seed)).all() and sound(seed).shape == (10_000,) for seed in range(8))
    assert np.array_equal(sound(0), sound(0))
    assert not np.array_equal(sound(0), sound(1))


def test_a_tone_has_its_stated_power_and_one_above_the_band_does_not_alias():
    lines = Lines(np.array([1000.0, 6000.0]), np.array([30.0, 60.0]), fading_db=0)
    source = Source(kind="underwater", continuum_db=np.zeros(len(GRID_HZ)), lines=[lines])
    level_db = spectrum_db(source.sound(8000, 30, np.random.default_rng(0)), 8000)
    assert 10 * np.log10(np.sum(10 ** (level_db[997:1004] / 10))) == pytest.approx(30, abs=0.5)
    assert level_db[1010:].max() < 4


def test_cavitation_noise_beats_at_the_blade_rate():
    rng = np.random.default_rng(2)
    ship = sources.draw("merchant", rng)
    hiss = signal.sosfilt(signal.butter(4, 1500, "high", fs=8000, output="sos"), ship.sound(8000, 30, rng))
    hz, power = signal.welch(hiss**2, 8000, nperseg=80_000)
    assert hz[5 + power[5:].argmax()] == pytest.approx(ship.shaft_hz * ship.blades, rel=0.03)


def test_a_drives_carrier_stands_still_while_its_sidebands_follow_the_motor():
    lines = Lines(np.array([2000.0, 2500.0]), np.full(2, 40.0), drift=0.02, drift_s=2, fading_db=0, fixed_hz=2000.0)
    source = Source(kind="underwater", continuum_db=np.zeros(len(GRID_HZ)), lines=[lines])
    loud_hz = np.flatnonzero(spectrum_db(source.sound(8000, 30, np.random.default_rng(0)), 8000) > 15)
    assert np.ptp(loud_hz[loud_hz < 2200]) <= 2
    assert np.ptp(loud_hz[loud_hz > 2200]) >= 20
