"""How sensitive each hydrophone is. Levels alone mislead, since the platform's own noise is louder at some."""

import numpy as np
from scipy.linalg import eigh

from halocline.arrays import Complexes, Floats
from halocline.sonar import coherence
from halocline.sonar.coherence import inverses

OCTAVES = (1 / 8, 1 / 4, 1 / 2, 1)
"""As shares of the bands. Below them a small array hears every direction alike."""
FLOOR_DB = 0.25
"""Errors of position and phase, and own noise that is left, are alike for all ships."""


def rough_db(matrices: Complexes) -> Floats:
    """Each channel's level over the others', in the sound that those cannot predict: 1 / (R⁻¹)ᵢᵢ."""
    upper = matrices[:: -(-len(matrices) // 24), matrices.shape[1] // 2 :]
    unshared = coherence.powers(upper) / coherence.powers(inverses(coherence.normalised(upper)))
    return _over_mean_db(unshared)


def _over_mean_db(powers: Floats) -> Floats:
    """Each channel's level over the mean of all, as the median over blocks and bands."""
    level_db = 10 * np.log10(powers)
    over_db: Floats = np.median(level_db - level_db.mean(axis=-1, keepdims=True), axis=(0, 1))
    return over_db


def sensitivities_db(
    matrices: Complexes,
    noise: Complexes,
    elements_m: Floats,
    wavenumbers: Floats,
    sightings: np.ndarray,
    arrivals: Floats,
) -> tuple[Floats, Floats]:
    """Each channel's over the mean, and its standard deviation.

    Plain levels are the more exact where the sea is equally loud on all, so they count too if the ships agree.
    """
    ships_db, sd_db = _from_ships(matrices, noise, elements_m, wavenumbers, sightings, arrivals)
    levels_db = _over_mean_db(coherence.powers(matrices))
    if coherence.without_steady(matrices) is None and abs(levels_db - ships_db).max() < 3 * sd_db.max():
        return (levels_db + ships_db) / 2, sd_db
    return ships_db, sd_db


def _from_ships(
    matrices: Complexes,
    noise: Complexes,
    elements_m: Floats,
    wavenumbers: Floats,
    sightings: np.ndarray,
    arrivals: Floats,
) -> tuple[Floats, Floats]:
    """A far ship is equally loud on all elements.

    The sensitivities g make the ships' waves g∘a lie best in the measured sound: they minimise Σ (g∘a)ᴴ R⁻¹ (g∘a) over
    the same sum for the noise alone (after Weiss and Friedlander, 1990). Each ship and octave gives an estimate.
    """
    ship = np.unique(sightings["mmsi"], return_inverse=True)[1]
    starts = [round(share * len(wavenumbers)) for share in OCTAVES[:-1]]
    forms = np.zeros((ship.max() + 1, len(starts), 2, len(elements_m), len(elements_m)))
    for block, arrival, number in zip(sightings["block"], arrivals, ship, strict=True):
        wave = coherence.waves(wavenumbers, elements_m @ arrival)
        both = inverses(np.stack([matrices[block], noise], axis=1))
        form = (wave.conj()[:, None, :, None] * both * wave[:, None, None]).real
        forms[number] += np.add.reduceat(form / np.einsum("bkii->bk", form)[..., None, None], starts)

    estimates = []
    weights = []
    for form, quiet in forms.reshape(-1, *forms.shape[2:]):
        scale = np.sqrt(form.diagonal() / quiet.diagonal())  # so that the noise has the channels' own sensitivities
        values, vectors = eigh(form, quiet * np.outer(scale, scale), subset_by_index=(0, 1))
        level_db = 20 * np.log10(abs(vectors[:, 0]) + 1e-9)
        estimates.append(level_db - level_db.mean())
        weights.append((1 - values[0] / values[1]) ** 2)  # near 0 where the ship does not stand out
    mean_db = np.average(estimates, axis=0, weights=weights)
    variance = np.average(np.square(estimates - mean_db), axis=0, weights=weights)
    return mean_db, np.sqrt(variance / (ship.max() + 1) + FLOOR_DB**2)
