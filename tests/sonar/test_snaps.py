import numpy as np

from halocline.sonar import covariance
from halocline.sonar.snaps import SnapBlanker
from waves import GLIDER, RATE, sea, steady, tone, towards, wave

BANDS = covariance.Bands(400, 100, 32)
TONE_HZ = 1234
SOUND = sea(4, steady((60, 10))) + wave(tone(4, TONE_HZ, 40), GLIDER, towards(200))


def snapshots(sound):
    """Shape (seconds, bands, elements, width)."""
    seconds = sound.astype(np.float32).reshape(-1, RATE, len(GLIDER))
    return np.array([covariance.snapshots(covariance.spectrum(second.T), BANDS) for second in seconds])


def blanked(sound):
    blanker = SnapBlanker()
    return np.array([blanker.clean(second).snapshots for second in snapshots(sound)])


def power(values):
    return np.square(abs(values)).sum()


def test_steady_noise_a_ship_and_a_tone_pass_all_but_unchanged():
    before = snapshots(SOUND)
    change = blanked(SOUND) - before
    assert power(change) < 0.02 * power(before)
    band, place = divmod(TONE_HZ - BANDS.first_hz, BANDS.width_hz)
    assert power(change[:, band, :, place]) < 0.001 * power(before[:, band, :, place])


def test_snaps_that_are_louder_than_the_sea_lose_four_fifths_of_their_power():
    rng = np.random.default_rng(1)
    snaps = np.zeros_like(SOUND)
    for start in rng.integers(0, len(SOUND) - 64, 40):
        snaps[start : start + 64] += wave(np.eye(64)[32], GLIDER, towards(rng.uniform(0, 360)))
    left = blanked(SOUND + snaps) - snapshots(SOUND)
    assert power(left[1:]) < 0.2 * power(snapshots(snaps)[1:])
