"""A target's sound at the array, by each of its paths through the sea."""

from dataclasses import replace

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.simulator.frames import Frames
from halocline.simulator.hydrophones import Hydrophones
from halocline.simulator.loops import LOOP_S, Loop, gain_for_snr
from halocline.simulator.propagation import Arrivals, absorbed, image_depths_m, images, phasors, response
from halocline.simulator.scene import Mission, Recording

WEAKEST_PATH = 10 ** (-30 / 20)
"""A path with less pressure than this, over the direct one, is not worth a direction of its own and is left out."""


class TargetSound:
    def __init__(self, mission: Mission, number: int, frames: Frames, array: Hydrophones, noise_power: Floats) -> None:
        self._target = target = mission.targets[number]
        self._own_route = mission.carrier.route
        self._path_directions = mission.path_directions
        self._frames = frames
        self._array = array
        self._water = mission.water
        if isinstance(target.voice, Recording):
            samples = target.voice.loop(frames.rate_hz)
            if not target.voice.multipath:
                self._water = replace(mission.water, surface_reflection=0.0, bounces=0)
        else:
            samples = target.voice.sound(frames.rate_hz, LOOP_S, mission.rng("voice", number))
        paths = self._paths(np.array(float(target.snr_at_s)))
        power = frames.power(samples) * abs(response(paths, frames.hz)) ** 2
        gain = gain_for_snr(target.snr_db, power, noise_power, frames.hz, target.snr_of_mean)
        self._loop = Loop(gain * samples, frames)

    def spectra(self, knots_s: Floats) -> Complexes:
        """Shape (elements, frames, bins). Absorption is that of the direct path."""
        frames = self._frames
        time_s = knots_s[1:-1]
        paths = self._paths(knots_s)
        offset_m = self._target.route.places(time_s) - self._own_route.places(time_s)
        below_m = image_depths_m(self._water, self._target.route.depths_m(time_s)) - self._own_route.depths_m(time_s)
        leads_s = self._array.leads_s(offset_m, below_m, time_s)
        emitted_s = knots_s - paths.delay_s
        gains = paths.gain * self._target.presence(knots_s)
        direct_m = self._water.sound_speed_m_s * paths.delay_s[0, 1:-1, None].astype(np.float32)
        passed = frames.high_pass * absorbed(frames.hz, direct_m)
        if not self._path_directions:
            summed = np.sum([self._loop.read(*path) for path in zip(emitted_s, gains.real, strict=True)], axis=0)
            return np.asarray(self._array.steering(leads_s[:, 0]) * (frames.spectra(summed) * passed))

        # X_element(f) = Σ_path gain · S(f; t − delay) · exp(j 2π f lead)
        spectra = np.zeros((len(leads_s), len(time_s), len(frames.hz)), np.complex64)
        strength = abs(paths.gain).max(axis=1)
        for path in np.flatnonzero(strength >= WEAKEST_PATH * strength[0]):
            at_origin = frames.spectra(self._loop.read(emitted_s[path], abs(gains[path])))
            at_origin *= phasors(np.angle(paths.gain[path, 1:-1, None]))
            spectra += self._array.steering(leads_s[:, path]) * at_origin
        spectra *= passed
        return spectra

    def _paths(self, time_s: Floats) -> Arrivals:
        """Paths that share a direction are summed as samples, so each takes the sign that is nearer its phase."""
        route = self._target.route
        range_m = abs(route.places(time_s) - self._own_route.places(time_s))
        paths = images(self._water, range_m, route.depths_m(time_s), self._own_route.depths_m(time_s))
        if self._path_directions:
            return paths
        return Arrivals(paths.delay_s, np.copysign(abs(paths.gain), paths.gain.real))
