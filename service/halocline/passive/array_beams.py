"""Each contact's own sound: a beam that passes its rays, and nulls other contacts, sectors and own noise."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Complexes, Floats
from halocline.passive.input import Second
from halocline.sonar import beamforming, geometry
from halocline.sonar.aperture import RESOLVED
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, bearings_deg
from halocline.sonar.tracker import BearingTrack

LEAST_WEIGHT = 0.08
"""A ray with less of its source's power is not worth one of the array's few degrees of freedom."""
MACHINE_DEPTH = 3000.0
"""A machine's wavefront is learnt, so its null can be deeper than a contact's. Its tones would pass for a vehicle."""
COASTING_DB = 20
"""A source that has faded is nulled as if it were this much fainter than it was."""
SMOOTHED_BANDS = 9
NOISE_DEPTH = 2.0
"""Noise with a bearing is nulled as if it were so many times louder than it is."""


class ArrayBeams:
    def __init__(self, rate_hz: int, channels: int) -> None:
        self._rate_hz = rate_hz
        self._frequency_hz = beamforming.frequencies_hz(rate_hz)
        self._tail: Floats = np.zeros((channels, rate_hz // beamforming.FILTERS_PER_S), np.float32)

    def form(
        self,
        second: Second,
        contacts: dict[BearingTrack, Source],
        noises: list[Source],
        model: ArrayModel,
        fit: FieldFit,
    ) -> Floats:
        """Shape (contacts, samples)."""
        led = np.concatenate([self._tail, second.sound], axis=1)[second.live]
        self._tail = second.sound[:, -self._tail.shape[1] :]
        if not contacts:
            return second.sound[:0]

        # A coasting track has no beam of its own while it is too close to another to be nulled against it.
        sources = list(contacts.values())
        coasting = np.array([track.detection is None for track in contacts])
        order = np.argsort(coasting, kind="stable")
        alike = fit.aperture.correlation(bearings_deg(sources)) > RESOLVED
        owners = np.where(coasting, order[alike[:, order].argmax(axis=1)], np.arange(len(sources)))
        formed, rows = np.unique(owners, return_inverse=True)

        levels_db = np.array([track.level_db for track in contacts]) - COASTING_DB * coasting
        machines = [each.wavefront(self._frequency_hz) * model.gains for each in model.machines if each.running]
        weights = _weights(
            fit, self._frequency_hz, [sources[row] for row in formed], levels_db[formed], noises, machines
        )
        return beamforming.separate(led, self._rate_hz, weights * model.gains)[rows]


def _weights(
    fit: FieldFit,
    frequency_hz: Floats,
    contacts: Sequence[Source],
    levels_db: Floats,
    noises: Sequence[Source],
    machines: Sequence[Complexes],
) -> Complexes:
    """Shape (frequencies, contacts, elements)."""
    aperture = fit.aperture
    wavenumbers = 2 * np.pi * frequency_hz / aperture.sound_speed_m_s
    depths = [np.full(len(frequency_hz), depth) for depth in beamforming.null_depths(levels_db)]
    for noise in noises:
        over = uniform_filter1d(noise.powers, SMOOTHED_BANDS) / uniform_filter1d(fit.floor, SMOOTHED_BANDS)
        depths.append(NOISE_DEPTH * np.interp(frequency_hz, aperture.bands.centres_hz, over))

    targets = []
    waves = [wavefront[..., None] * np.float32(MACHINE_DEPTH**0.5) for wavefront in machines]
    for source, depth in zip([*contacts, *noises], depths, strict=True):
        towards, shares = source.shape.directions(source.bearing_deg, LEAST_WEIGHT)
        rays = geometry.steering(wavenumbers, aperture.elements_m, towards, source.leads_m)
        targets.append(rays @ (shares / shares.sum()).astype(np.complex64))
        waves.append(rays * np.sqrt(np.outer(depth, shares).clip(0), dtype=np.float32)[:, None])
    return beamforming.weights(np.stack(targets[: len(contacts)], axis=2), np.concatenate(waves, axis=2))
