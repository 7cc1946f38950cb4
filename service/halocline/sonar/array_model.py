"""What is learnt of an array over time: its channels' gains and its platform's machines.

Each second is measured with what has been learnt so far, then fitted, and then learnt from.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from halocline.arrays import Bools, Complexes, Floats
from halocline.config import MAX_MACHINES
from halocline.sonar import own_noise, refinement
from halocline.sonar.aperture import Aperture
from halocline.sonar.geometry import adjoint, column_power
from halocline.sonar.least_squares import quadratic_forms, whitener_of
from halocline.sonar.machine_search import AXIS_S, LOCKED_S, SMALL_ARRAY_M, NearSearch
from halocline.sonar.own_noise import Focused, Machine
from halocline.sonar.snaps import SnapBlanker
from halocline.sonar.sound_field import TINY, FieldFit
from halocline.sonar.source import SHARE_MEMORY_S, Source, directions

NOISE_KINDS = 3
"""The kinds of noise that come before the machines in a fit."""
SEA_DIMENSIONS = 2
"""Each machine takes one of the elements' dimensions, and so many are always left to the sea."""
TRIAL_S = 8
TRIAL_SHARE = 0.15
"""A machine that has had less of its beam to itself in its first seconds was a mistake, or is known already."""
NEAR_S = 2
"""A near source is a machine once it has been found in so many seconds running, on the same side of the array."""
SETTLE_S = 2
"""No machine is added so soon after another, whose wavefront is still poor."""
LEAST_SEA = 1e-4
"""The sea is taken to make at least this share of the sound."""
LEAST_SHARE = 0.1
"""A source with less of its beam would seem all echo by chance."""
GAIN_SD = 0.12
"""In nepers, about 1 dB. It is also the longest step."""
GAIN_MEMORY_S = 5
SETTLED_GAIN = 0.03
REST_S = 3
"""What has settled is looked at only so often: gains that are all this near, and an older source's share of echo."""
UNLEARN_S = LOCKED_S + NEAR_S
"""A machine may be heard for so long before it is found, and its near field is taken for uneven gains."""
MOST_GAIN = 10.0
"""A channel that is 20 dB under the others is left out as dead."""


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
    snaps: Complexes | None
    """The covariance of what was blanked, if anything, on the same scale."""


class ArrayModel:
    def __init__(self, hull: Aperture, machines_m: Iterable[Floats] = ()) -> None:
        """`hull` is the array in the vehicle's own frame. `machines_m` are stated places, about its centre."""
        self.hull = hull
        self.machines: list[Machine] = []
        self.gains: Floats = np.ones(len(hull.elements_m), np.float32)
        """Factors that make the channels equally sensitive."""
        self._earlier_gains = deque([self.gains], maxlen=UNLEARN_S)
        self._noise_powers: Floats = np.tile([1.0, 0, 0], (hull.bands.count, 1))
        self._blanker = SnapBlanker()
        self._near_search = NearSearch(hull)
        self._near_s = 0
        self._near_m: Floats = np.zeros(3)
        self._age_s = 0
        self._excess = GAIN_SD
        for place_m in machines_m:
            self.add(Machine(hull, place_m, ranged=self._near_search.reaches(place_m), stated=True))

    def measure(self, snapshots: Complexes) -> Measured:
        """Takes a second's snapshots (bands, elements, width)."""
        machines = []
        focused = snapshots
        for machine in self.machines:
            machines.append(machine.focus(focused))
            focused = machines[-1].snapshots
        clean, covariance, snaps = self._blanker.clean(focused)
        equal_gains = np.outer(self.gains, self.gains)
        scale = _sea_power(covariance * equal_gains, [each.wavefronts * self.gains for each in machines])
        factors = equal_gains / scale[:, None, None]
        return Measured(
            covariance=covariance * factors,
            scale=scale,
            snapshots=snapshots if snaps is None else snapshots - snaps,
            focused=clean,
            machines=machines,
            snaps=None if snaps is None else snaps @ adjoint(snaps) * factors,
        )

    def mvdr_db(self, measured: Measured, steering: Complexes) -> Floats:
        """The power in each beam, averaged in dB over the bands."""
        beams = whitener_of(measured.covariance + self.hull.loading) @ steering
        return np.asarray(-10 * np.log10(column_power(beams)).mean(axis=0))

    def fit(self, measured: Measured, aperture: Aperture, sources: list[Source], has_line: Bools) -> FieldFit:
        waves = [(each.wavefronts * self.gains)[:, None, :, None] for each in measured.machines]
        noise = np.concatenate([aperture.noise, *(wave @ adjoint(wave) for wave in waves)], axis=1)
        return FieldFit(aperture, measured.covariance, noise, self._noise_powers, sources, has_line)

    def echo_shares(self, measured: Measured, fit: FieldFit) -> Floats:
        """For each source, the share of its own sound that is a delayed copy of a machine's."""
        if not measured.machines:
            return np.zeros(len(fit.sources))
        shares = np.array([source.echo_share for source in fit.sources])
        rows = [row for row, each in enumerate(fit.sources) if each.age_s < SHARE_MEMORY_S or not self._age_s % REST_S]
        if rows:
            weights = fit.inverse @ fit.aperture.steering(directions(fit.sources)[rows]) * self.gains[:, None]
            sounds = (adjoint(weights) @ measured.focused).swapaxes(0, 1).reshape(len(rows), -1)
            correlation = own_noise.echo_correlation(sounds, np.array([each.sound for each in measured.machines]))
            own_shares = np.maximum(fit.shares[:, fit.kinds :].mean(axis=0), LEAST_SHARE)
            shares[rows] = np.square(correlation) / own_shares[rows]
        return shares

    def snap_shares(self, measured: Measured, fit: FieldFit) -> Floats:
        """For each source, the share of its sound that was blanked as snaps, in the bands in which it is heard."""
        if measured.snaps is None:
            return np.zeros(len(fit.sources))
        blanked = fit.powers_in(measured.snaps)[:, fit.kinds :].clip(0)
        kept = fit.powers[:, fit.kinds :]
        heard = np.square(fit.shares[:, fit.kinds :].clip(0)) + TINY
        return np.asarray(np.average(blanked / (blanked + kept + TINY), axis=0, weights=heard))

    def learn(self, measured: Measured, fit: FieldFit) -> None:
        self._age_s += 1
        self._noise_powers = fit.powers[:, : fit.kinds]
        for part, machine in enumerate(self.machines, NOISE_KINDS):
            machine.power = float(np.median(fit.powers[:, part]))
            if machine.age_s < TRIAL_S:
                machine.share += (float(fit.shares[:, part].mean()) - machine.share) / (machine.age_s + 1)
            self._learn_wavefront(machine, measured, fit.model(without=part), fit.precision)

        for machine in [
            each for each in self.machines if each.age_s >= TRIAL_S and each.share < TRIAL_SHARE and not each.stated
        ]:
            self._remove(machine)

        self._earlier_gains.append(self.gains)
        if self._excess > SETTLED_GAIN or not self._age_s % REST_S:
            self._learn_gains(fit)

    def _learn_wavefront(self, machine: Machine, measured: Measured, others: Complexes, precision: Floats) -> None:
        to_snapshot = np.multiply.outer(measured.scale / self.hull.bands.width_hz, 1 / np.outer(self.gains, self.gains))
        # A poor fit lacks some sound, which must not be learnt as this machine's.
        weights = np.square(precision.clip(max=1e4))
        machine.learn(measured.snapshots, (others + self.hull.loading) * to_snapshot, weights)

    def _learn_gains(self, fit: FieldFit) -> None:
        """A machine's wavefront holds the gains already, so they are learnt from the sea alone."""
        excess = refinement.excess_gains(fit, fit.model(without=slice(NOISE_KINDS, fit.kinds)), GAIN_SD)
        self._excess = float(abs(excess).max())
        gains = self.gains * np.exp(-excess / min(self._age_s**0.7, GAIN_MEMORY_S))
        self.gains = gains.clip(1 / MOST_GAIN, MOST_GAIN).astype(np.float32)

    def find_near_machine(self, fit: FieldFit, search: bool) -> Machine | None:
        if self.hull.length_m < SMALL_ARRAY_M and self._age_s <= AXIS_S + 1:
            return None  # a thruster is still to be found by its direction, and its echoes would seem near
        self._near_search.backoff.tick()
        place_m = self._near_search.find(fit) if search or self._near_s else None
        if place_m is None or place_m @ self._near_m <= 0:
            self._near_s = 0
        if place_m is None:
            return None
        self._near_s += 1
        self._near_m = place_m
        if self._near_s < NEAR_S or any(each.age_s < SETTLE_S for each in self.machines):
            return None
        self._near_s = 0
        # On a small array or a line, the place that fits best also stands in for echoes, and may be metres off.
        return Machine(self.hull, place_m, ranged=self.hull.axis_deg is None and self.hull.length_m >= SMALL_ARRAY_M)

    def add(self, machine: Machine) -> bool:
        """If there are too many, it takes the place of the quietest. It is refused if all of those were stated."""
        if len(self.machines) >= np.clip(len(self.gains) - SEA_DIMENSIONS, 1, MAX_MACHINES):
            found = [each for each in self.machines if not each.stated]
            if not found:
                return False
            self._remove(min(found, key=lambda each: each.power))
        self.machines.append(machine)
        self.gains = self._earlier_gains[0]
        self._earlier_gains = deque([self.gains], maxlen=UNLEARN_S)
        self._noise_powers = np.pad(self._noise_powers, ((0, 0), (0, 1)))
        return True

    def _remove(self, machine: Machine) -> None:
        self._noise_powers = np.delete(self._noise_powers, NOISE_KINDS + self.machines.index(machine), axis=1)
        self.machines.remove(machine)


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
