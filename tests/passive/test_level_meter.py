from dataclasses import replace

import numpy as np
import pytest
from pyoctaveband import octavefilter
from scipy.signal import lfilter

from halocline.config import PlatformConfig
from halocline.events import Audio, Platform
from halocline.passive.level_meter import LevelMeter, band_percentiles_db, long_term_average_db
from halocline.sonar import levels

NOON = 1_780_315_200.0
RATE_HZ = 4000
MOORING = Platform(time=NOON, platform="alpha", sensitivity_db=170.0)
SINE_DB = 170 - 10 * np.log10(2)


def tone(hz, seconds, amplitude=1.0, rate_hz=RATE_HZ):
    return amplitude * np.sin(2 * np.pi * hz * np.arange(seconds * rate_hz) / rate_hz)


def audio(samples, time=NOON, rate_hz=RATE_HZ, **fields):
    samples = np.asarray(samples, np.float32).reshape(len(samples), -1)
    return Audio(time=time, platform="alpha", rate_hz=rate_hz, samples=samples, **fields)


def measure(*sounds, platform=MOORING):
    meter = LevelMeter(platform)
    return [minute for sound in sounds for minute in meter.push(sound)] + meter.flush()


@pytest.mark.parametrize("rate_hz", [4000, 44_100])
def test_a_tone_has_its_level_in_its_own_band_and_in_no_other(rate_hz):
    for band, hz in list(enumerate(levels.centres_hz(23)))[:: 1 if rate_hz == 4000 else 11]:
        (minute,) = measure(audio(tone(hz, 4, 0.01, rate_hz) + 0.5, rate_hz=rate_hz))
        assert minute.broadband_db == pytest.approx(SINE_DB - 40, abs=0.02)
        assert minute.bands_db[band] == pytest.approx(SINE_DB - 40, abs=0.02)
        assert np.delete(minute.bands_db, band).max() < SINE_DB - 65


def test_white_noise_has_its_density_times_each_bandwidth():
    # Random phases on a flat spectrum give noise whose density is known exactly, with no error of sampling.
    size = 60 * RATE_HZ
    noise = np.fft.irfft(np.exp(2j * np.pi * np.random.default_rng(1).random(size // 2 + 1)))
    (minute,) = measure(audio(noise))
    density_db = 170 + 10 * np.log10(noise.var() / (RATE_HZ / 2))
    widths_hz = levels.centres_hz(23) * (10**0.05 - 10**-0.05)
    assert minute.broadband_db == pytest.approx(density_db + 10 * np.log10(2000 - 8.9), abs=0.02)
    assert minute.bands_db[10:] == pytest.approx(density_db + 10 * np.log10(widths_hz[10:]), abs=0.1)
    assert minute.density_db[-50:] == pytest.approx(density_db, abs=0.15)


@pytest.mark.parametrize("at_s", [5.0, 5.25, 5.5])
def test_a_ping_counts_by_its_energy_whenever_it_comes(at_s):
    sound = tone(100, 11, 1e-4)
    sound[round(at_s * RATE_HZ) :][:40] += tone(1000, 1)[:40]
    (minute,) = measure(audio(sound))
    assert minute.broadband_db == pytest.approx(SINE_DB + 10 * np.log10(0.01 / len(minute.times)), abs=0.02)


def test_a_loud_minute_does_not_leak_into_its_neighbours():
    minutes = measure(audio(np.concatenate([tone(100, 30, 1e-4), tone(100, 60), tone(100, 10, 1e-4)]), NOON + 30))
    assert [(minute.time - NOON, minute.duration_s) for minute in minutes] == [(0, 30), (60, 60), (120, 10)]
    assert [minute.broadband_db for minute in minutes] == pytest.approx(SINE_DB - np.array([80, 0, 80]), abs=0.01)


def test_how_sound_is_cut_into_frames_changes_nothing():
    noise = np.random.default_rng(2).normal(size=70 * RATE_HZ)
    frames = [audio(noise[at : at + 1777], NOON + 0.3 + at / RATE_HZ) for at in range(0, len(noise), 1777)]
    for whole, cut in zip(measure(audio(noise, NOON + 0.3)), measure(*frames), strict=True):
        assert cut.seconds_db == pytest.approx(whole.seconds_db, abs=1e-4)
        assert cut.times == pytest.approx(whole.times, abs=1e-3, rel=0)


def test_gaps_silence_and_corrupt_samples_are_not_averaged_in():
    spoilt = tone(100, 10)
    spoilt[5 * RATE_HZ] = np.nan
    (minute,) = measure(audio(tone(100, 10)), audio(np.zeros(20_000), NOON + 20), audio(spoilt, NOON + 40))
    assert minute.broadband_db == pytest.approx(SINE_DB, abs=0.01)
    assert minute.duration_s == 19


def test_percentiles_tell_the_quiet_seconds_from_the_loud():
    (minute,) = measure(audio(np.concatenate([tone(100, 50, 0.01), tone(100, 10, 0.1)])))
    assert minute.percentiles_db == pytest.approx(SINE_DB - np.array([40, 40, 40, 40, 20]), abs=0.01)


def test_the_platforms_sensitivity_overrides_the_recorders_and_with_neither_levels_say_full_scale():
    bare = replace(MOORING, sensitivity_db=None)
    stated = audio(tone(100, 3), sensitivity_db=150.0)
    found = [*measure(stated), *measure(stated, platform=bare), *measure(audio(tone(100, 3)), platform=bare)]
    assert [minute.broadband_db for minute in found] == pytest.approx([166.99, 146.99, -3.01], abs=0.01)
    assert [minute.unit for minute in found] == ["dB re 1 µPa", "dB re 1 µPa", "dB re full scale"]


def test_an_array_is_measured_at_its_first_live_element_after_its_gain():
    sound = audio(np.outer(tone(100, 3), [1, 0, 0.5, 1]))
    (minute,) = measure(sound, platform=replace(MOORING, gains=(0, 1, -2, 1)))
    assert minute.broadband_db == pytest.approx(SINE_DB, abs=0.01)


def test_the_long_term_average_shows_each_tone_at_its_time_and_nothing_in_a_gap():
    minutes = measure(audio(tone(101, 20)), audio(tone(1010, 20, 0.1, 8000), NOON + 1200, 8000))
    average_db = long_term_average_db(minutes, NOON, NOON + 1800, 3)
    edges_hz = levels.edges_hz(average_db.shape[1])
    assert np.nanargmax(average_db[[0, 2]], axis=1).tolist() == (np.searchsorted(edges_hz, [101, 1010]) - 1).tolist()
    assert np.isnan(average_db[1]).all()
    powers = np.nansum(10 ** (average_db[[0, 2]] / 10) * np.diff(edges_hz), axis=1)
    assert 10 * np.log10(powers) == pytest.approx([SINE_DB, SINE_DB - 20], abs=0.01)
    assert band_percentiles_db(minutes)[2, -1] == minutes[1].bands_db[-1]


def test_radiated_level_undoes_spherical_spreading_and_the_background():
    assert levels.radiated_level_db(120, 1000) == pytest.approx(180)
    assert levels.radiated_level_db(10 * np.log10(3e12), 100, background_db=120) == pytest.approx(163.01, abs=0.01)
    assert levels.radiated_level_db(122, 1000, background_db=120) is None


def test_a_sensitivity_in_volts_is_refused_with_the_way_to_convert_it():
    with pytest.raises(ValueError, match="dB re 1 V/µPa"):
        PlatformConfig(id="alpha", sensitivity_db=-165)


def test_bands_agree_with_an_iec_61260_filter_bank():
    # Tones and coloured noise, with an envelope that leaves nothing at the ends for the two methods to differ on.
    seconds = 30
    noise = lfilter([1], [1, -0.9], np.random.default_rng(3).normal(size=seconds * RATE_HZ)) / 100
    sound = (noise + tone(125, seconds, 0.02) + tone(1000, seconds, 0.01)) * np.hanning(seconds * RATE_HZ)
    theirs_db, centres_hz = octavefilter(sound, RATE_HZ, fraction=3, order=12, limits=[100, 1500])
    (minute,) = measure(audio(sound), platform=replace(MOORING, sensitivity_db=20 * np.log10(1 / 20e-6)))
    bands = np.rint(10 * np.log10(centres_hz)).astype(int) - levels.LOWEST_BAND
    windows_db = 10 * np.log10((seconds - 1) / seconds)  # we average over the windows, and they over the whole
    assert len(bands) > 10
    assert minute.bands_db[bands] + windows_db == pytest.approx(theirs_db, abs=0.1)
