"""Each contact's own sound: a beam that passes its rays, and nulls other contacts, sectors and own noise."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Complexes, Floats, Ints, former_rows
from halocline.passive.input import Second
from halocline.sonar import beamforming, frames, geometry, machine_lines
from halocline.sonar.aperture import RESOLVED, Aperture
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.frames import Frames
from halocline.sonar.own_noise import Machine
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, bearings_deg
from halocline.sonar.tracker import BearingTrack

LEAST_WEIGHT = 0.08
"""A ray with less of its source's power is not worth one of the array's few degrees of freedom."""
SMOOTHED_BANDS = 9
"""Fitted powers are noisy, so they are averaged over so many bands."""


class _Grid(NamedTuple):
    """The frequencies of the weights, and what no attitude changes there."""

    hz: Ints
    wavenumbers: Floats
    coherence: Floats
    from_bands: Floats


class ArrayBeams:
    """For as long as the same channels are live."""

    def __init__(self, rate_hz: int, model: ArrayModel) -> None:
        self._rate_hz = rate_hz
        self._model = model
        self._grids: dict[bool, _Grid] = {}
        """By whether a machine runs."""
        self._weights_before: dict[BearingTrack, Complexes] = {}
        self._waiting: dict[BearingTrack, Floats] = {}

    def form(
        self, channels: Frames, contacts: dict[BearingTrack, Source], noises: list[Source], fit: FieldFit
    ) -> Frames:
        """A beam for each contact, without the lines of the machines that run."""
        if not contacts:
            self._weights_before = {}
            return channels.of([])

        # A coasting track has no beam of its own while it is too close to another to be nulled against it.
        tracks = list(contacts)
        owners = np.arange(len(tracks))
        coasting = np.array([track.detection is None and track.by_lines is None for track in tracks])
        if coasting.any():
            order = np.argsort(coasting, kind="stable")
            alike = fit.aperture.correlation(bearings_deg(list(contacts.values()))) > RESOLVED
            owners = np.where(coasting, order[alike[:, order].argmax(axis=1)], owners)
        formed = {tracks[row]: contacts[tracks[row]] for row in sorted(set(owners.tolist()))}

        machines = [machine for machine in self._model.machines if machine.running]
        grid = self._grid(bool(machines))
        weights = self._weights(grid, list(formed.values()), noises, machines, fit) * self._model.gains
        beams = beamforming.separate(channels.spectra, grid.hz, np.stack([self._midway(formed, weights), weights]))
        machine_lines.blank(beams[: len(formed)], beams[len(formed) :])
        rows = former_rows(list(formed), [tracks[row] for row in owners])
        return Frames(beams[rows], np.full(len(rows), channels.cut.any()))

    def sound(self, second: Second, contacts: list[BearingTrack], beams: Frames) -> Floats:
        """For a listener, so it has no samples without a display. It lags the array by half a second, and fades in."""
        if second.missed_s or not second.display:
            self._waiting = {}
        if not second.display:
            return np.zeros((len(contacts), 0), np.float32)
        waiting = np.zeros(beams.spectra.shape[::2], np.float32)
        for row, track in enumerate(contacts):
            waiting[row] = self._waiting.get(track, 0)
        sound, waiting = frames.overlap_add(beams, waiting)
        self._waiting = dict(zip(contacts, waiting, strict=True))
        return sound

    def _midway(self, tracks: Iterable[BearingTrack], weights: Complexes) -> Complexes:
        """The earlier frame lies half in the last second, so it takes the mean of both seconds' weights."""
        latest = dict(zip(tracks, weights.swapaxes(0, 1), strict=False))
        midway = weights.copy()
        for row, (track, its) in enumerate(latest.items()):
            before = self._weights_before.get(track, its)
            if before.shape == its.shape:
                midway[:, row] = (before + its) / 2
        self._weights_before = latest
        return midway

    def _grid(self, machine_runs: bool) -> _Grid:
        """A machine's echoes change its wavefront quickly with frequency, as far up as they are learnt."""
        if machine_runs in self._grids:
            return self._grids[machine_runs]
        hull = self._model.hull
        fine_hz = hull.bands.centres_hz[-1] if machine_runs else 0
        hz = beamforming.frequencies_hz(self._rate_hz, fine_hz, hull.elements_m, hull.sound_speed_m_s)
        wavenumbers = 2 * np.pi * hz / hull.sound_speed_m_s
        coherence = beamforming.diffuse_coherence(wavenumbers, hull.elements_m)
        self._grids[machine_runs] = _Grid(hz, wavenumbers, coherence, _from_bands(hull, hz))
        return self._grids[machine_runs]

    def _weights(
        self, grid: _Grid, contacts: list[Source], noises: list[Source], machines: list[Machine], fit: FieldFit
    ) -> Complexes:
        """Shape (frequencies, beams, elements): for the contacts, and then for the machines."""
        sources = [*contacts, *noises]
        fitted = np.column_stack([*(source.powers for source in sources), fit.powers[:, 0]])
        *powers, element_noise = (grid.from_bands @ fitted.astype(np.float32)).T

        targets = []
        waves = []
        for source, its_powers in zip(sources, powers, strict=True):
            towards, shares = source.shape.directions(source.bearing_deg, LEAST_WEIGHT)
            rays = geometry.steering(grid.wavenumbers, fit.aperture.elements_m, towards, source.leads_m)
            targets.append(np.tensordot(rays, (shares / shares.sum()).astype(np.complex64), 1))
            ray_powers = np.outer(np.maximum(its_powers, beamforming.LEAST_SOURCE), shares)
            waves.append(rays * np.sqrt(ray_powers, dtype=np.float32)[:, None])
        del targets[len(contacts) :]
        for machine in machines:
            targets.append(machine.wavefront(grid.hz.astype(float)) * self._model.gains)
            amplitude = np.sqrt(np.clip(machine.power, *beamforming.MACHINE), dtype=np.float32)
            waves.append(targets[-1][..., None] * amplitude)
        background = beamforming.background(grid.coherence, element_noise)
        return beamforming.weights(np.stack(targets, axis=2), np.concatenate(waves, axis=2), background)


def _from_bands(hull: Aperture, hz: Ints) -> Floats:
    """The matrix that smooths values by band, and gives them at `hz`. Beyond the bands, the nearest one's holds."""
    smoothing = uniform_filter1d(np.eye(hull.bands.count), SMOOTHED_BANDS, axis=0)
    return np.array([np.interp(hz, hull.bands.centres_hz, column) for column in smoothing.T], np.float32).T
