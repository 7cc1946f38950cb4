"""Each contact's own sound: a beam that passes its rays, and nulls other contacts, sectors and own noise."""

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
SMOOTHED_BANDS = 9
"""Fitted powers are noisy, so they are averaged over so many bands."""


class ArrayBeams:
    def __init__(self, rate_hz: int, channels: int) -> None:
        self._rate_hz = rate_hz
        self._frequency_hz = beamforming.frequencies_hz(rate_hz)
        self._tail: Floats = np.zeros((channels, rate_hz // beamforming.FILTERS_PER_S), np.float32)
        self._coherence: dict[tuple[bool, ...], Floats] = {}

    def form(
        self,
        second: Second,
        contacts: dict[BearingTrack, Source],
        noises: list[Source],
        model: ArrayModel,
        fit: FieldFit,
    ) -> tuple[Floats, Floats]:
        """The contacts' beams, and those on the machines that run. Both have the shape (beams, samples)."""
        led = np.concatenate([self._tail[second.live], second.sound[second.live]], axis=1)
        self._tail = second.sound[:, -self._tail.shape[1] :]
        if not contacts:
            return second.sound[:0], second.sound[:0]

        # A coasting track has no beam of its own while it is too close to another to be nulled against it.
        sources = list(contacts.values())
        coasting = np.array([track.detection is None and track.by_lines is None for track in contacts])
        order = np.argsort(coasting, kind="stable")
        alike = fit.aperture.correlation(bearings_deg(sources)) > RESOLVED
        owners = np.where(coasting, order[alike[:, order].argmax(axis=1)], np.arange(len(sources)))
        formed, rows = np.unique(owners, return_inverse=True)

        weights = self._weights(second, [sources[row] for row in formed], noises, model, fit)
        beams = beamforming.separate(led, self._rate_hz, weights * model.gains)
        return beams[rows], beams[len(formed) :]

    def _weights(
        self, second: Second, contacts: list[Source], noises: list[Source], model: ArrayModel, fit: FieldFit
    ) -> Complexes:
        """Shape (frequencies, beams, elements): for the contacts, and then for the machines."""
        aperture = fit.aperture
        wavenumbers = 2 * np.pi * self._frequency_hz / aperture.sound_speed_m_s
        live = tuple(second.live.tolist())
        if live not in self._coherence:  # it depends on the spacings alone, which no attitude changes
            self._coherence = {live: beamforming.diffuse_coherence(wavenumbers, aperture.elements_m)}
        background = beamforming.background(self._coherence[live], self._smoothed(fit.powers[:, 0], fit))

        targets = []
        waves = []
        for source in [*contacts, *noises]:
            towards, shares = source.shape.directions(source.bearing_deg, LEAST_WEIGHT)
            rays = geometry.steering(wavenumbers, aperture.elements_m, towards, source.leads_m)
            powers = self._smoothed(source.powers, fit).clip(beamforming.LEAST_SOURCE)
            targets.append(rays @ (shares / shares.sum()).astype(np.complex64))
            waves.append(rays * np.sqrt(np.outer(powers, shares), dtype=np.float32)[:, None])
        del targets[len(contacts) :]
        for machine in model.machines:
            if machine.running:
                targets.append(machine.wavefront(self._frequency_hz) * model.gains)
                amplitude = np.sqrt(np.clip(machine.power, *beamforming.MACHINE), dtype=np.float32)
                waves.append(targets[-1][..., None] * amplitude)
        return beamforming.weights(np.stack(targets, axis=2), np.concatenate(waves, axis=2), background)

    def _smoothed(self, by_band: Floats, fit: FieldFit) -> Floats:
        """At the filters' frequencies. Beyond the bands, the nearest one's value holds."""
        smoothed = uniform_filter1d(by_band, SMOOTHED_BANDS)
        return np.asarray(np.interp(self._frequency_hz, fit.aperture.bands.centres_hz, smoothed))
