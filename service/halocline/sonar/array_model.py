"""What is learnt of an array over time: its channels' gains and its platform's machines.

Each second is measured with what has been learnt so far, then fitted, and then learnt from.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from halocline.arrays import Complexes, Floats
from halocline.config import MAX_MACHINES
from halocline.sonar import own_noise, refinement
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import adjoint
from halocline.sonar.least_squares import quadratic_forms
from halocline.sonar.machine_search import NearSearch
from halocline.sonar.own_noise import Focused, Machine
from halocline.sonar.snaps import SnapBlanker
from halocline.sonar.sound_field import FieldFit
from halocline.sonar.source import Source, directions

DIFFUSE = 3
"""The kinds of noise that come before the machines in a fit."""
NEAR_S = 2
"""A near source is a machine once it has been found in so many seconds running."""
SETTLE_S = 2
"""No machine is added so soon after another, whose wavefront is still poor."""
LEAST_SEA = 1e-4
"""The sea is taken to make at least this share of the sound."""
GAIN_SD = 0.12
"""In nepers, about 1 dB. It is also the longest step."""
GAIN_MEMORY_S = 5


@dataclass(frozen=True)
class Measured:
    """One second of an array's sound."""

    covariance: Complexes
    """With equal gains, and each machine focused. It is scaled so that one element hears the sea with a power of 1."""
    scale: Floats
    """That power, in each band."""
    snapshots: Complexes
    """Without snaps, and otherwise as they came."""
    focused: Complexes
    """The same with each machine focused."""
    machines: list[Focused]


class ArrayModel:
    def __init__(self, hull: Aperture, machines_m: Iterable[Floats] = ()) -> None:
        """`hull` is the array in the vehicle's own frame. `machines_m` are stated places, about its centre."""
        self.hull = hull
        self.machines: list[Machine] = []
        self.gains: Floats = np.ones(len(hull.elements_m), np.float32)
        """Factors that make the channels equally sensitive."""
        self._noise_powers: Floats = np.tile([1.0, 0, 0], (hull.bands.count, 1))
        self._blanker = SnapBlanker()
        self._near_search = NearSearch(hull)
        self._near_s = 0
        self._age_s = 0
        for place_m in machines_m:
            self.add(Machine(hull, place_m, ranged=self._near_search.reaches(place_m), stated=True))

    def measure(self, snapshots: Complexes) -> Measured:
        """Takes a second's snapshots (bands, elements, width)."""
        machines = []
        focused = snapshots
        for machine in self.machines:
            machines.append(machine.focus(focused))
            focused = machines[-1].snapshots
        clean = self._blanker.clean(focused)
        covariance = clean @ adjoint(clean) * np.outer(self.gains, self.gains)
        scale = _sea_power(covariance, [each.wavefronts * self.gains for each in machines])
        return Measured(covariance / scale[:, None, None], scale, snapshots + (clean - focused), clean, machines)

    def mvdr_db(self, measured: Measured, steering: Complexes) -> Floats:
        """The power in each beam, averaged in dB over the bands."""
        forms = quadratic_forms(np.linalg.inv(measured.covariance + self.hull.loading)[:, None], steering)
        return np.asarray(-10 * np.log10(forms[:, 0]).mean(axis=0))

    def fit(self, measured: Measured, aperture: Aperture, sources: list[Source]) -> FieldFit:
        waves = [(each.wavefronts * self.gains)[:, None, :, None] for each in measured.machines]
        noise = np.concatenate([aperture.noise, *(wave @ adjoint(wave) for wave in waves)], axis=1)
        return FieldFit(aperture, measured.covariance, noise, self._noise_powers, sources)

    def echoes(self, measured: Measured, fit: FieldFit) -> Floats:
        """For each source, how far its sound is an echo of a machine's."""
        if not (measured.machines and fit.sources):
            return np.zeros(len(fit.sources))
        weights = fit.inverse @ fit.aperture.steering(directions(fit.sources)) * self.gains[:, None]
        sounds = (adjoint(weights) @ measured.focused).swapaxes(0, 1).reshape(len(fit.sources), -1)
        return own_noise.echo_correlation(sounds, np.array([each.sound for each in measured.machines]))

    def learn(self, measured: Measured, fit: FieldFit) -> None:
        self._age_s += 1
        self._noise_powers = fit.powers[:, : fit.kinds]
        to_snapshot = np.multiply.outer(measured.scale / self.hull.bands.width_hz, 1 / np.outer(self.gains, self.gains))
        for part, machine in enumerate(self.machines, DIFFUSE):
            machine.power = float(np.median(fit.powers[:, part]))
            others = (fit.model(without=part) + self.hull.loading) * to_snapshot
            # A poor fit lacks some sound, which must not be learnt as this machine's.
            machine.learn(measured.snapshots, others, weights=np.square(fit.precision.clip(max=1e4)))

        # A machine's wavefront holds the gains already, so they are learnt from the sea alone.
        excess = refinement.excess_gains(fit, fit.model(without=slice(DIFFUSE, fit.kinds)), GAIN_SD)
        self.gains = self.gains * np.exp(-excess / min(self._age_s**0.7, GAIN_MEMORY_S)).astype(np.float32)

    def find_near_machine(self, fit: FieldFit, search: bool) -> Machine | None:
        place_m = self._near_search.find(fit) if search or self._near_s else None
        self._near_s = 0 if place_m is None else self._near_s + 1
        if place_m is None or self._near_s < NEAR_S or any(each.age_s < SETTLE_S for each in self.machines):
            return None
        self._near_s = 0
        return Machine(self.hull, place_m, ranged=True)

    def add(self, machine: Machine) -> None:
        """If there are too many, it takes the place of the quietest, and of a stated one last."""
        if len(self.machines) == MAX_MACHINES:
            quietest = self.machines.index(min(self.machines, key=lambda each: (each.stated, each.power)))
            del self.machines[quietest]
            self._noise_powers = np.delete(self._noise_powers, DIFFUSE + quietest, axis=1)
        self.machines.append(machine)
        self._noise_powers = np.pad(self._noise_powers, ((0, 0), (0, 1)))


def _sea_power(covariance: Complexes, wavefronts: list[Complexes]) -> Floats:
    """At one element, in each band. Along the machines' wavefronts, the sea is taken to be as loud as elsewhere."""
    elements = covariance.shape[1]
    total: Floats = np.einsum("bii->b", covariance).real + np.float32(1e-30)
    if not 0 < len(wavefronts) < elements:
        return np.asarray(total / elements)
    along = quadratic_forms(covariance[:, None], np.linalg.qr(np.stack(wavefronts, axis=2))[0])[:, 0]
    elsewhere = (total - along.sum(axis=1)) / (elements - len(wavefronts))
    own = np.maximum(along - elsewhere[:, None], 0).sum(axis=1)
    return np.asarray(np.maximum(total - own, LEAST_SEA * total) / elements)
