import numpy as np
import pytest
import soxr
from scipy import signal

from halocline.errors import InputError
from halocline.sonar import demon, lofar
from halocline.sonar.frames import each_second
from halocline.sonar.normalisation import split_window
from halocline.sonar.spectra import Spectra, working_rate_hz

RATE_HZ = 8000
NEIGHBOURS_CHANNELS = ("neighbours' peak", "lead of peak", "lead of background")


def noise(seconds, seed=0, rate_hz=RATE_HZ):
    return np.random.default_rng(seed).standard_normal(seconds * rate_hz)


def sine(hz, seconds, rate_hz=RATE_HZ):
    return np.sin(2 * np.pi * hz * np.arange(seconds * rate_hz) / rate_hz)


def heard(sound, rate_hz=RATE_HZ, band_hz=None):
    spectra = Spectra(rate_hz, band_hz or rate_hz / 2)
    return [spectra.push(["a"], frames) for frames in each_second(sound.reshape(1, -1), rate_hz)][-1]


def test_a_tone_stands_over_the_background_as_it_does_in_welchs_spectrum():
    sound = noise(10) + 0.4 * sine(1234, 10)
    power = signal.welch(sound, RATE_HZ, nperseg=RATE_HZ)[1]
    lofar_db = heard(sound).lofar_db[0]
    assert lofar_db.argmax() == 1234
    assert lofar_db.max() == pytest.approx(10 * np.log10(power[1234] / np.median(power)) + 1, abs=1)
    assert np.median(lofar_db) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("beat_hz", [1.75, 11.0, 137.0])
def test_demon_finds_a_beat_under_loud_rumble(beat_hz):
    rumble = 300 * signal.sosfilt(signal.butter(4, 150, fs=RATE_HZ, output="sos"), noise(12, seed=1))
    features = heard(noise(12) * (1 + 0.15 * sine(beat_hz, 12)) + rumble)
    assert features.demon_db[0].argmax() * features.demon_step_hz == beat_hz


def test_framing_puts_no_lines_into_the_envelope_of_plain_noise():
    power = signal.welch(heard(noise(40)).envelopes_of(0)[1], 500, nperseg=2000)[1]
    assert power[2:].max() < 3.5 * np.median(power)


def test_split_window_passes_under_a_line_on_a_slope():
    slope_db = np.linspace(0, -10, 200, dtype=np.float32)
    line_db = np.where(np.arange(200) == 100, 40, 0)
    assert split_window(slope_db + line_db, 12, 1)[30:-30] == pytest.approx(slope_db[30:-30], abs=0.1)


@pytest.mark.parametrize("gain", [1e-9, 1e9])
def test_gain_changes_nothing(gain):
    sound = noise(5) + sine(440, 5)
    for loud, plain in zip(heard(gain * sound).network_inputs(), heard(sound).network_inputs(), strict=True):
        np.testing.assert_allclose(loud, plain, atol=5e-3)


def test_the_working_rate_changes_nothing_within_the_band():
    sound = noise(6) + sine(440, 6)
    narrow, wide = heard(sound, band_hz=3500), heard(soxr.resample(sound, RATE_HZ, 48_000), 48_000, band_hz=3500)
    for one, other in zip(narrow.network_inputs(), wide.network_inputs(), strict=True):
        assert abs(one - other).mean() < 0.003


def test_a_band_that_resampling_left_empty_counts_as_not_heard():
    features = heard(soxr.resample(noise(5), RATE_HZ, 48_000), 48_000)
    live = features.network_inputs()[0][0].any(axis=0)
    assert 3800 < features.grid.starts[live.sum()] < 4800


def test_tracks_keep_their_own_past_as_others_come_and_go():
    own = noise(4)
    spectra = Spectra(RATE_HZ, RATE_HZ / 2)
    seconds = each_second(np.array([own, noise(4, seed=1)]), RATE_HZ)
    for frames, tracks in zip(seconds, ["ab", "ba", "a", "bca"], strict=True):
        features = spectra.push(tracks, frames.of([int(track != "a") for track in tracks]))
    assert features.seconds.tolist() == [1, 1, 4]
    for together, alone in zip(features.of(np.array([2])).network_inputs(), heard(own).network_inputs(), strict=True):
        np.testing.assert_allclose(together, alone, atol=1e-3)


def test_a_leaked_tone_leads_only_in_the_beam_of_its_source():
    tone = sine(440, 6)
    beams = np.stack([noise(6) + tone, noise(6, seed=1) + tone / 2, np.zeros(len(tone))]).astype(np.float32)
    spectra = Spectra(RATE_HZ, RATE_HZ / 2)
    for second in each_second(beams, RATE_HZ):
        features = spectra.push(["source", "neighbour", "silent"], second)
    cell = np.searchsorted(features.grid.starts, 440, "right") - 1
    lead_db = np.sinh(2 * features.network_inputs()[0][:2, lofar.FEATURE_CHANNELS.index("lead of peak"), cell])
    assert lead_db == pytest.approx([6, -6], abs=1)


def test_a_beam_that_has_gone_dead_is_no_neighbour():
    beams = np.stack([noise(4), np.r_[10 * noise(2, seed=1), np.zeros(2 * RATE_HZ)]]).astype(np.float32)
    spectra = Spectra(RATE_HZ, RATE_HZ / 2)
    for second in each_second(beams, RATE_HZ):
        features = spectra.push(["live", "dead"], second)
    np.testing.assert_allclose(features.network_inputs()[0][0], heard(noise(4)).network_inputs()[0][0], atol=1e-3)


def test_a_contact_with_no_neighbour_reads_none():
    lines, beats = heard(noise(4) + sine(440, 4)).network_inputs()
    assert not lines[0, [lofar.FEATURE_CHANNELS.index(name) for name in NEIGHBOURS_CHANNELS]].any()
    assert not beats[0, demon.FEATURE_CHANNELS.index("neighbours' low peak") :].any()


def test_digital_silence_is_not_heard():
    features = heard(np.r_[np.zeros(2 * RATE_HZ), noise(3), np.zeros(4 * RATE_HZ)])
    assert features.seconds == [3]
    np.testing.assert_allclose(features.lofar_db, heard(noise(3)).lofar_db, atol=1e-3)


def test_a_line_that_has_stopped_fades():
    assert heard(noise(60) + np.r_[sine(900, 10), np.zeros(50 * RATE_HZ)]).lofar_db[0, 900] < 4


def test_no_band_is_lost_to_the_working_rate():
    rates_hz = [2000, 8000, 11_025, 22_050, 44_100, 384_000]
    assert [working_rate_hz(rate_hz) for rate_hz in rates_hz] == [8000, 8000, 16_000, 32_000, 48_000, 96_000]


def test_a_rate_too_low_to_use_is_refused():
    with pytest.raises(InputError, match="200 Hz"):
        Spectra(8000, 100)


def channel(features, name, hz):
    return features.network_inputs()[0][0, lofar.FEATURE_CHANNELS.index(name), features.grid.holding(hz)]


def test_a_ping_comes_and_goes_and_a_machine_stays():
    pinging = np.arange(12 * RATE_HZ) // RATE_HZ % 4 < 2
    features = heard(noise(12) + sine(700, 12) + pinging * sine(1500, 12))
    machine_db, ping_db = 4 * np.sinh(channel(features, "second's spread", [700, 1500]))
    assert machine_db < 2
    assert ping_db > 8
    machine_db, ping_db = 4 * np.sinh(channel(features, "least peak", [700, 1500]))
    assert machine_db > 25
    assert ping_db < 10


def test_a_drives_sidebands_at_38_khz_are_counted_and_their_spacing_is_read():
    rate_hz = 96_000
    grid = lofar.axis(lofar.HIGHEST_HZ)
    carrier_hz = grid.starts[grid.holding(38_000)] + 150
    drive = sum(0.2 * sine(carrier_hz + side * 45, 6, rate_hz) for side in range(-2, 3))
    features = heard(noise(6, rate_hz=rate_hz) + drive, rate_hz)
    assert np.expm1(channel(features, "lines", carrier_hz)) == pytest.approx(5)
    assert np.expm1(2 * channel(features, "spacing", carrier_hz)) == pytest.approx(45)


def test_lofar_reads_a_beat_at_its_own_frequency():
    features = heard(noise(10) * (1 + 0.5 * sine(23, 10)))
    assert channel(features, "beat", np.arange(3, 200)).argmax() == pytest.approx(20, abs=1)
