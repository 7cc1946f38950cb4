"""Whether an array's channels are wired as its elements are listed, from the sound alone.

A channel that shares no sound with the others is unconnected. For the rest, the sound is fitted on the stated geometry
(coherence_fit.py), and again with channels reversed or swapped. A fault is named only if mending it explains most of
what the stated wiring cannot, even when that is allowed more machinery near the array.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from halocline.arrays import Bools, Complexes, Floats, Ints
from halocline.sonar import coherence, coherence_fit, geometry, symmetry
from halocline.sonar.covariance import Bands

Places = Sequence[Sequence[float]]

BLOCK_S = 3
"""Sources keep their place in the array's frame for about this long, even in a turn."""
SIZES_M = (0.02, 140.0)
"""Of an array that can be tested. A larger one is too many wavelengths across in the lowest bands."""
MAX_ELEMENTS = 64
"""Of one test. Work and memory grow as their square."""
SIGNIFICANT = 6.0
"""Standard deviations of the coherence that chance gives."""
DEAF = 0.02
"""A channel is unconnected if its squared coherence stays under this share of the other channels'."""
MODEL_ERROR = 0.02
"""The share of the coherence that errors of position and the grid of directions leave unexplained on a right array."""
BETTER = 0.85
"""The search takes a step that leaves at most this share of the misfit of the channels that it touches."""
PROVEN = 0.55
"""A mended wiring must leave at most this share of it, to be named."""
FITS = 0.35
"""A wiring fits when it leaves at most this share of the coherence unexplained."""
RIVAL = 0.85
"""Another wiring sounds the same if it gains this share of what the best one gains."""
MAX_STEPS = 8
MAX_CELLS = 3_000_000
"""Of the matrices fitted in one step of the search, which is what limits its trials on a large array."""
MAX_TRIALS = 24
MIN_TRIALS = 3
EVEN_DB = 1.0
"""Levels that differ by more than this between the elements may be those of several machines close by."""
MAX_MACHINES = 3
SMALL = 5
"""On so few elements, several machines would fit any wiring. They are used only to doubt what is found."""


class Wiring(NamedTuple):
    """For each element, the channel that carries it and the sign that mends that channel."""

    order: tuple[int, ...]
    signs: tuple[int, ...]

    @classmethod
    def stated(cls, count: int) -> Self:
        return cls(tuple(range(count)), (1,) * count)

    def rearranged(self, elements: Sequence[int]) -> "Wiring":
        return Wiring(tuple(self.order[each] for each in elements), tuple(self.signs[each] for each in elements))

    def swapped(self, one: int, other: int) -> "Wiring":
        return self.rearranged([{one: other, other: one}.get(each, each) for each in range(len(self.order))])

    def flipped(self, elements: Sequence[int]) -> "Wiring":
        """Reversing every channel changes nothing, so at most half are reversed."""
        signs = [-sign if element in elements else sign for element, sign in enumerate(self.signs)]
        most = sum(signs) or signs[self.order.index(0)]
        return Wiring(self.order, tuple(sign if most > 0 else -sign for sign in signs))

    def differs(self, other: "Wiring") -> Bools:
        """For each channel, whether the two give it another element or sign."""
        flipped = self.channel_signs != other.channel_signs
        moved = np.argsort(self.order) != np.argsort(other.order)
        changed: Bools = moved | (flipped if flipped.mean() <= 0.5 else ~flipped)
        return changed

    @property
    def channel_signs(self) -> Ints:
        return np.array(self.signs)[np.argsort(self.order)]

    @property
    def faults(self) -> int:
        """How many channels are out of place, and how many reversed."""
        return sum(channel != element for element, channel in enumerate(self.order)) + self.signs.count(-1)

    @property
    def faulty(self) -> list[int]:
        pairs = enumerate(zip(self.order, self.signs, strict=True))
        return [channel for element, (channel, sign) in pairs if channel != element or sign != 1]

    def mend(self, matrices: Complexes) -> Complexes:
        """Covariances of channels (..., n, n) as those of elements."""
        order = np.array(self.order)
        return matrices[..., order[:, None], order] * np.outer(self.signs, self.signs).astype(np.float32)


@dataclass(frozen=True)
class Verdict:
    wiring: Wiring
    """The stated one, unless another is proven. An unconnected channel has the sign 0."""
    polarity_known: bool = False
    order_known: bool = False
    """Up to the array's symmetries."""
    rivals: tuple[Wiring, ...] = ()
    """Others that the sound does not rule out, the best first, and none a symmetric image of another."""
    twins: tuple[Wiring, ...] = ()
    """Other faults, as few as those found, that would sound the same."""

    def among(self, whole: Wiring, part: Ints) -> "Verdict":
        """The verdict on a `part` of the channels, as one on all of them."""

        def placed(wiring: Wiring) -> Wiring:
            order, signs = np.array(whole)
            order[part] = part[list(wiring.order)]
            signs[part] = wiring.signs
            return Wiring(tuple(order.tolist()), tuple(signs.tolist()))

        rivals = tuple(map(placed, self.rivals))
        return replace(self, wiring=placed(self.wiring), rivals=rivals, twins=tuple(map(placed, self.twins)))

    @property
    def miswired(self) -> bool:
        return bool(self.wiring.faulty)


def parts(elements_m: Places, gains: Sequence[float]) -> list[Ints]:
    """The channels to test together: runs of those in use. A run too small or too large to test is left out."""
    used = np.flatnonzero(gains[: len(elements_m)] or np.ones(len(elements_m)))
    runs = np.array_split(used, -(-len(used) // MAX_ELEMENTS)) if len(used) > 1 else []
    return [run for run in runs if SIZES_M[0] < geometry.spacings_m(np.array(elements_m)[run]).max() < SIZES_M[1]]


class WiringTest:
    """Gathers sound for one of an array's `parts`."""

    def __init__(self, elements_m: Places, part: Ints, sound_speed_m_s: float, band_hz: float) -> None:
        self.band_hz = band_hz
        self._elements_m = np.array(elements_m, float)
        self._part = part
        self._speed_m_s = sound_speed_m_s
        self._bands = coherence.bands_for(self._elements_m[part], sound_speed_m_s, band_hz)
        self._blocks: list[Complexes] = []
        self._seconds = 0

    @property
    def blocks(self) -> int:
        return self._seconds // BLOCK_S

    def add(self, second: Floats) -> None:
        """Takes a second of every channel (channels, samples)."""
        matrices = coherence.measure(second[self._part], self._bands)
        if self._seconds % BLOCK_S:
            self._blocks[-1] += matrices
        else:
            self._blocks.append(matrices)
        self._seconds += 1

    def verdict(self) -> Verdict:
        matrices = np.array(self._blocks[: self.blocks])
        verdict = judge(matrices, BLOCK_S, self._bands, self._elements_m[self._part], self._speed_m_s)
        return verdict.among(Wiring.stated(len(self._elements_m)), self._part)


def judge(matrices: Complexes, seconds: int, bands: Bands, elements_m: Floats, sound_speed_m_s: float) -> Verdict:
    """Takes `coherence.measure` summed over blocks of `seconds` each: shape (blocks, bands, channels, channels)."""
    chance = coherence.chance(seconds, bands)
    connected = _connected(coherence.normalised(matrices), chance)
    live = np.flatnonzero(connected)
    matrices = matrices[..., live[:, None], live]
    levels_db = 10 * np.log10(coherence.powers(matrices)).mean(axis=0)
    uneven = max(levels_db[group].mean(axis=0).std() for group in coherence_fit.groups(bands.count)) > EVEN_DB
    search = partial(
        _Search,
        chance=chance,
        fit=coherence_fit.CoherenceFit(elements_m[live], 2 * np.pi * bands.centres_hz / sound_speed_m_s),
        symmetries=[order for order, _ in symmetry.symmetries(elements_m[live])],
        machines=MAX_MACHINES if uneven else 1,
    )
    verdict = search(coherence.normalised(matrices)).verdict()
    if not verdict.order_known and len(live) > 3 and (rest := coherence.without_steady(matrices)) is not None:
        second = search(coherence.normalised(rest)).verdict()
        if second.order_known or (second.polarity_known and not verdict.polarity_known):
            verdict = second
    return verdict.among(Wiring(tuple(range(len(connected))), tuple(map(int, connected))), live)


def _connected(measured: Complexes, chance: float) -> Bools:
    """The largest set of channels that share sound in any group of bands. All of them, if the sea is too incoherent."""
    count = measured.shape[-1]
    linked = np.zeros((count, count), bool)
    telling = False
    for group in coherence_fit.groups(measured.shape[1]):
        squared = np.square(abs(measured[:, group])).reshape(-1, count, count)
        excess = (squared.mean(axis=0) - chance) * (1 - np.eye(count))
        usual = np.sort(excess.max(axis=1))[count // 2]
        by_chance = SIGNIFICANT * chance / np.sqrt(len(squared))
        linked |= excess > max(DEAF * usual, by_chance)
        telling |= 3 * DEAF * usual > by_chance
    # Links of any length give the sets. Each is labelled by its first channel.
    labels = np.linalg.matrix_power(linked | linked.T | np.eye(count, dtype=bool), count).argmax(axis=1)
    sizes = np.bincount(labels)
    if not telling or (sizes == sizes.max()).sum() > 1:
        return np.ones(count, bool)
    connected: Bools = labels == sizes.argmax()
    return connected


class _Search:
    """Steepest descent over wirings, by one swap or one reversal at a time."""

    def __init__(
        self, measured: Complexes, chance: float, fit: coherence_fit.CoherenceFit, symmetries: list[Ints], machines: int
    ) -> None:
        self._count = measured.shape[-1]
        self._apart = 1 - np.eye(self._count, dtype=np.float32)
        self._measured = measured * self._apart
        self._chance = chance
        self._fit = fit
        self._symmetries = symmetries
        self._most_machines = machines
        self._machines = machines if self._count > SMALL else 1
        self._cells = measured.shape[0] * measured.shape[1]
        self._energy = self._excess(self._measured)
        self._misfits: dict[Wiring, Floats] = {}

    def verdict(self) -> Verdict:
        stated = Wiring.stated(self._count)
        best = self._descend(stated)
        if best != stated and self._proven(best, stated):
            gain = self._total(stated) - self._total(best)
            alike = [each for each in self._ranked() if self._total(stated) - self._total(each) > RIVAL * gain]
            best = min((same for each in alike for same in self._same(each)), key=lambda each: each.faults)
            if best != stated:
                return self._verdict(best, known=True)
        return self._verdict(stated, known=self._fits(stated, np.ones(self._count, bool)))

    def _verdict(self, wiring: Wiring, known: bool) -> Verdict:
        if wiring not in self._misfits:
            self._try([wiring], self._machines)
        seen = set(self._same(wiring))
        rivals = []
        for each in self._ranked():
            if each not in seen and not self._better(wiring, each, BETTER):
                rivals.append(min(self._same(each), key=lambda same: same.faults))
                seen.update(self._same(each))
        polarity_known = known and all(abs(each.channel_signs @ wiring.channel_signs) == self._count for each in rivals)
        alike = [same for each in (wiring, *rivals) for same in self._same(each) if same != wiring]
        faults = wiring.faults
        twins = [each for each in alike if each.faults == faults]
        return Verdict(wiring, polarity_known, polarity_known and not rivals, tuple(rivals), tuple(twins))

    def _same(self, wiring: Wiring) -> list[Wiring]:
        return [wiring.rearranged(order.tolist()) for order in self._symmetries]

    def _descend(self, wiring: Wiring) -> Wiring:
        for _ in range(MAX_STEPS):
            trials = self._trials(wiring)
            self._try([each for each in trials if each not in self._misfits], self._machines)
            better = [each for each in trials if self._better(each, wiring, BETTER)]
            if not better:
                break
            wiring = min(better, key=self._total)
        return wiring

    def _trials(self, wiring: Wiring) -> list[Wiring]:
        """The steps that would gain most if the sources stayed as they are fitted now."""
        mended = wiring.mend(self._measured)
        model = self._try([wiring], self._machines)[0]
        # match[i, p]: how well the channel at element i would agree with the others if it lay at element p.
        match = np.tensordot(mended, model.conj(), ([0, 1, 3], [0, 1, 3])).real
        kept = match.diagonal()
        own_pair = (mended * (model - model.conj()).conj()).sum(axis=(0, 1)).real
        between = (mended * model.conj()).sum(axis=(0, 1)).real
        room = int(np.clip(MAX_CELLS // mended.size, MIN_TRIALS, MAX_TRIALS if self._count <= 6 else MAX_TRIALS // 3))
        gains = {wiring.flipped([element]): -2 * kept[element] for element in range(self._count)}
        by_swap = abs(match) + abs(match.T) - kept[:, None] - kept + 2 * between - own_pair
        pairs = np.triu_indices(self._count, 1)
        for i, j in np.transpose(pairs)[np.argsort(-by_swap[pairs], stable=True)[:room]].tolist():
            flips = [to for at, to in ((i, j), (j, i)) if match[at, to] < 0 and self._count > 6]
            gains[wiring.swapped(i, j).flipped(flips)] = by_swap[i, j]
        trials = sorted(gains, key=lambda each: -gains[each])
        # Long waves reach every element in phase, so their signs show several reversed channels at once.
        longest = np.linalg.eigh(mended[:, : mended.shape[1] // 16].sum(axis=(0, 1)).real)[1][:, -1]
        together = wiring.flipped(np.flatnonzero(longest < 0).tolist())
        return list(dict.fromkeys([together, *trials[:room]]))

    def _try(self, wirings: list[Wiring], machines: int) -> Complexes:
        """Fits each, and notes its misfit for each pair of channels."""
        if not wirings:
            return self._measured[:0]
        mended = np.array([wiring.mend(self._measured) for wiring in wirings])
        models = self._fit.nearest(mended, machines) * self._apart
        for wiring, data, model in zip(wirings, mended, models, strict=True):
            elements = np.argsort(wiring.order)
            self._misfits[wiring] = self._excess(data - model)[elements[:, None], elements]
        return models

    def _excess(self, values: Complexes) -> Floats:
        """Σ|γ|² for each pair, less what chance gives."""
        total: Floats = np.square(abs(values)).sum(axis=(0, 1)) - self._cells * self._chance * self._apart
        return total

    def _total(self, wiring: Wiring) -> float:
        return float(self._misfits[wiring].sum())

    def _ranked(self) -> list[Wiring]:
        return sorted(self._misfits, key=self._total)

    def _better(self, one: Wiring, other: Wiring, share: float) -> bool:
        """Whether `one` leaves at most `share` of the other's misfit, on the channels where they differ."""
        rows = one.differs(other)
        if not rows.any() or self._total(one) >= self._total(other):
            return False
        mine, theirs = (max(self._misfits[each][rows].sum(), 0) for each in (one, other))
        by_chance = SIGNIFICANT * self._chance * np.sqrt(2 * self._cells * self._apart[rows].sum())
        floor = MODEL_ERROR * max(self._energy[rows].sum(), 0) + by_chance
        return bool(mine + floor < share * (theirs + floor))

    def _fits(self, wiring: Wiring, rows: Bools) -> bool:
        return bool(self._misfits[wiring][rows].sum() < FITS * self._energy[rows].sum())

    def _proven(self, best: Wiring, stated: Wiring) -> bool:
        proven = self._fits(best, best.differs(stated)) and self._better(best, stated, PROVEN)
        if proven and self._most_machines > self._machines:
            kept = dict(self._misfits)
            self._try([best, stated], self._most_machines)
            proven = self._better(best, stated, PROVEN)
            self._misfits = kept
        return proven
