"""The matched filter and the images, on signals whose answers are known."""

import numpy as np
import pytest
from scipy import signal

from halocline.errors import InputError
from halocline.sonar import echo_images as tf
from halocline.sonar.matched_filter import Settings, band_of, clip, sweep

SETTINGS = Settings()
RATE_HZ = 100_000
PING = sweep(15_000, 35_000, 0.1, RATE_HZ)
TIME_S = np.arange(SETTINGS.length) / SETTINGS.rate_hz
ROWS = {"stft": tf.linear_hz, "spwvd": tf.linear_hz, "mel": tf.mel_hz, "cwt": tf.octave_hz}


def tone(hz):
    return np.exp(2j * np.pi * (hz - 25_000) * TIME_S).astype(np.complex64)


def points(delays_s, closing_m_s=0.0, noise=0.0, rate_hz=RATE_HZ):
    """Echoes of SciPy's chirp, squeezed in time by the target's motion."""
    squeeze = (1500 + closing_m_s) / (1500 - closing_m_s)
    times = [(np.arange(round(0.6 * rate_hz)) / rate_hz - delay_s) * squeeze for delay_s in delays_s]
    echo = sum(signal.chirp(t, 15_000, 0.1, 35_000) * (t >= 0) * (t < 0.1) for t in times)
    return echo + np.random.default_rng(0).normal(0, noise, len(echo))


def test_sweep_is_scipys_chirp():
    expected = signal.chirp(np.arange(10_000) / RATE_HZ, 15_000, 0.1, 35_000, phi=-90)
    np.testing.assert_allclose(PING, expected, atol=1e-5)
    assert band_of(PING, RATE_HZ) == pytest.approx((15_000, 35_000), abs=200)


def test_matched_filter_gains_the_echos_energy_over_the_noise_density():
    noise = 3.0
    peak = max(abs(clip(points([0.2], noise=noise), RATE_HZ, PING, SETTINGS).signal) ** 2)
    assert 10 * np.log10(peak) == pytest.approx(10 * np.log10(0.5 * 0.1 / (noise**2 / 50_000)), abs=1.5)


@pytest.mark.parametrize(("closing_m_s", "rate_hz"), [(0, 100_000), (7.3, 100_000), (-11, 96_000), (3, 192_000)])
def test_moving_highlights_come_out_sharp_and_as_far_apart_as_they_are(closing_m_s, rate_hz):
    samples = 1e-4 * points([0.31, 0.35], closing_m_s, 1.0, rate_hz) + 0.5
    found = clip(samples, rate_hz, sweep(15_000, 35_000, 0.1, rate_hz), SETTINGS)
    peaks, _ = signal.find_peaks(abs(found.signal), height=0.5 * max(abs(found.signal)))
    assert found.closing_m_s == pytest.approx(closing_m_s, abs=0.4)
    assert TIME_S[peaks] - SETTINGS.window_s / 2 == pytest.approx([-0.02, 0.02], abs=1e-3)


def test_without_a_ping_the_clip_is_centred_on_the_energy():
    settings = Settings(window_s=0.2)
    power = abs(clip(points([0.4], noise=0.3), RATE_HZ, None, settings).signal) ** 2
    assert np.average(np.linspace(0, 1, len(power)), weights=power) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("samples", "rate_hz", "ping", "cause"),
    [
        (np.zeros(20_000), RATE_HZ, PING, "echo is silent"),
        (np.zeros(0), RATE_HZ, PING, "echo is silent"),
        (np.full(20_000, np.nan), RATE_HZ, PING, "not numbers"),
        (points([0.1]), 48_000, None, "too low for a band"),
        (points([0.1]), RATE_HZ, np.zeros(100), "ping is silent"),
        (points([0.1]), RATE_HZ, sweep(3000, 5000, 0.1, RATE_HZ), "the model reads 15,000"),
        (np.tile(points([0.1]), 4), RATE_HZ, PING, "the limit is 2 s"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(samples, rate_hz, ping, cause):
    with pytest.raises(InputError, match=cause):
        clip(samples, rate_hz, ping, SETTINGS)


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("row", [2, 16, 29])
def test_a_tone_lights_its_own_row(name, row):
    image = tf.TRANSFORMS[name](tone(ROWS[name](SETTINGS)[row]), SETTINGS)
    assert set(image[:, 2:-2].argmax(axis=0)) == {row}


@pytest.mark.parametrize("name", ROWS)
def test_a_chirps_ridge_follows_its_frequency(name):
    slope = 16_000 / SETTINGS.window_s
    chirp = np.exp(2j * np.pi * (-8000 * TIME_S + slope * TIME_S**2 / 2)).astype(np.complex64)
    ridge_hz = ROWS[name](SETTINGS)[tf.TRANSFORMS[name](chirp, SETTINGS).argmax(axis=0)]
    np.testing.assert_allclose(ridge_hz, np.linspace(17_000, 33_000, SETTINGS.columns), atol=600)


@pytest.mark.parametrize("name", tf.TRANSFORMS)
def test_a_click_lights_its_own_column(name):
    click = np.sinc((TIME_S - 40.5 / 128 * SETTINGS.window_s) * 20_000).astype(np.complex64)
    assert tf.TRANSFORMS[name](click, SETTINGS).sum(axis=0).argmax() == 40


@pytest.mark.parametrize("settings", [SETTINGS, Settings((0, 50_000), 0.3), Settings(rows=224, columns=224)])
def test_noise_has_unit_power_in_every_image(settings):
    heard = clip(np.random.default_rng(1).normal(0, 5, 60_000), RATE_HZ, None, settings).signal
    for name, transform in tf.TRANSFORMS.items():
        image = transform(heard, settings)
        assert image.shape == (settings.rows, settings.columns)
        assert image.mean() == pytest.approx(1, abs=0.15), name


def test_a_clip_of_few_range_cells_still_has_images():
    settings = Settings((24_000, 25_000), 0.01)
    heard = clip(points([0.2], noise=1.0), RATE_HZ, None, settings).signal
    assert np.isfinite(tf.images(heard, list(tf.TRANSFORMS), settings)).all()


def test_stft_is_scipys():
    heard = clip(points([0.2, 0.23], noise=1.0), RATE_HZ, PING, SETTINGS).signal
    reference = signal.ShortTimeFFT(
        signal.windows.hann(32, sym=False), 8, SETTINGS.rate_hz, fft_mode="centered", mfft=2048
    )
    power = reference.spectrogram(heard[4:], p0=0, p1=512).reshape(2048, 128, 4).mean(axis=2)
    expected = power[abs(reference.f - (tf.linear_hz(SETTINGS)[:, None] - 25_000)).argmin(axis=1)]
    assert np.corrcoef(expected.ravel(), tf.stft(heard, SETTINGS).ravel())[0, 1] > 0.999


def test_mel_rows_are_evenly_spaced_in_mels():
    assert np.ptp(np.diff(2595 * np.log10(1 + tf.mel_hz(SETTINGS) / 700))) < 1e-6


def test_spwvd_is_sharper_than_the_stft_and_smooths_the_cross_term_away():
    low, high = tf.linear_hz(SETTINGS)[[6, 26]]
    wigner, fourier = (transform(tone(low) + tone(high), SETTINGS)[:, 2:-2] for transform in (tf.spwvd, tf.stft))
    assert abs(wigner[16]).max() < 0.2 * wigner[6].min()  # unsmoothed, it is twice as strong as either tone
    assert wigner[8, 60] / wigner[6, 60] < 0.5 * fourier[8, 60] / fourier[6, 60]


def test_wavelets_are_shorter_at_higher_frequencies():
    settings = Settings((2000, 22_000))
    tones = [np.exp(2j * np.pi * (hz - 12_000) * TIME_S).astype(np.complex64) for hz in (8000, 16_000)]
    powers = [tf.cwt(each, settings)[:, 64] for each in tones]
    assert powers[0].max() / powers[1].max() == pytest.approx(2, rel=0.1)  # the gain on a tone goes with the length
