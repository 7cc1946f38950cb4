"""A machine's sound at its own platform's array: spherical waves from it and the hull, and an echo from the surface."""

from dataclasses import replace

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.simulator.frames import Frames
from halocline.simulator.hardware import Machine
from halocline.simulator.hydrophones import Hydrophones
from halocline.simulator.loops import LOOP_S, Loop, gain_for_snr
from halocline.simulator.scene import Mission

SPEED_EXPONENT = 3
"""Pressure grows as this power of speed: 60 log V, as for a ship in JOMOPANS-ECHO."""
SPIN_UP_S = 1.0
FAINTEST_ECHO_DB = -25.0
"""A surface echo that is further than this under the sea's noise is left out."""


def near_field(machine: Machine, elements_m: Floats, hz: Floats, sound_speed_m_s: float) -> Complexes:
    """H(f) = Σ_image share · (r₀ / r) · exp(−j 2π f (r − r₀) / c), shape (elements, bins).

    r runs from the machine or an image of it to an element, and r₀ from the machine to the origin.
    """
    positions_m, shares = zip((machine.position_m, 1.0), *machine.hull_echoes, strict=True)
    origin_m = np.linalg.norm(machine.position_m)
    range_m = np.linalg.norm(np.array(positions_m)[:, None] - elements_m, axis=-1)[..., None]
    waves = origin_m / range_m * np.exp(-2j * np.pi * hz * (range_m - origin_m) / sound_speed_m_s)
    return np.tensordot(shares, waves, 1).astype(np.complex64)


class MachineSound:
    def __init__(self, mission: Mission, number: int, frames: Frames, array: Hydrophones, noise_power: Floats) -> None:
        self._machine = machine = mission.carrier.machines[number]
        self._carrier = mission.carrier
        self._water = mission.water
        self._frames = frames
        self._array = array
        self._near_field = near_field(machine, array.elements_m, frames.hz, mission.water.sound_speed_m_s)
        rng = mission.rng("machine", number)
        top_speed = 1 + sum(abs(change.amplitude) for change in machine.speed_changes)
        continuum = replace(machine.source, lines=()).sound(frames.rate_hz, LOOP_S, rng)
        lines = machine.source.lines_alone(under_hz=frames.rate_hz / 2 / top_speed).sound(frames.rate_hz, LOOP_S, rng)
        gain = gain_for_snr(machine.snr_db, frames.power(continuum + lines), noise_power, frames.hz)
        self._loop = Loop(gain * (continuum if machine.speed_changes else continuum + lines), frames)
        self._changing_lines = Loop(gain * lines, frames) if machine.speed_changes else None

    def spectra(self, knots_s: Floats) -> Complexes:
        """Shape (elements, frames, bins)."""
        spectra = self._near_field[:, None] * self._emitted(knots_s, np.ones(len(knots_s)))
        # The echo comes from the machine's image in the surface, which is far enough off to send a plane wave.
        forward_m, starboard_m, _ = self._machine.position_m
        origin_m = float(np.linalg.norm(self._machine.position_m))
        offset_m = complex(forward_m, starboard_m) * np.exp(1j * np.radians(self._carrier.headings_deg(knots_s)))
        above_m = 2 * self._carrier.route.depths_m(knots_s)
        path_m = np.hypot(origin_m, above_m)
        gain = -self._water.surface_reflection * origin_m / path_m
        if abs(gain).max() > 10 ** ((FAINTEST_ECHO_DB - self._machine.snr_db) / 20):
            leads_s = self._array.leads_s(offset_m, -above_m, knots_s)[:, 1:-1]
            delay_s = (path_m - origin_m) / self._water.sound_speed_m_s
            spectra += self._array.steering(leads_s) * self._emitted(knots_s - delay_s, gain)
        return spectra

    def _emitted(self, time_s: Floats, gain: Floats) -> Complexes:
        """The spectra of what the machine gave out at `time_s`. Its lines are read at ∫ speed dt."""
        changes = self._machine.speed_changes
        speed = 1 + sum(change.at(time_s) for change in changes)
        gain = gain * speed**SPEED_EXPONENT * self._running(time_s)
        samples = self._loop.read(time_s, gain)
        if self._changing_lines:
            samples += self._changing_lines.read(time_s + sum(change.integral(time_s) for change in changes), gain)
        return np.asarray(self._frames.spectra(samples) * self._frames.high_pass)

    def _running(self, time_s: Floats) -> Floats:
        """From 0 at rest to 1 in a burst."""
        machine = self._machine
        if np.isinf(machine.burst_s):
            return np.ones(len(time_s))
        into_s = time_s - machine.first_burst_s
        if np.isfinite(machine.burst_period_s):
            into_s %= machine.burst_period_s
        return np.asarray(np.minimum(into_s, machine.burst_s - into_s) / SPIN_UP_S).clip(0, 1)
