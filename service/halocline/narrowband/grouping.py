"""Groups of lines that are enough to make a contact: surely there, surely distant, and on no other source's bearing.

All odds are logarithms, as in `ownership`.
"""

from typing import NamedTuple

import numpy as np

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.narrowband import density, direction, kinship
from halocline.narrowband.density import BEARINGS_DEG, Lobes
from halocline.narrowband.ownership import (
    NOBODY,
    ON_SOURCE_ODDS,
    PLATFORM_ODDS,
    SOURCE_ODDS,
    SURE_ODDS,
    Ownership,
    by_owner,
)
from halocline.narrowband.tracker import SURE_SCORE, Lines
from halocline.sonar.aperture import Aperture

SEARCH_ODDS = 14.0
"""The log of the number of cells searched, by which each line's score overstates the case for its group."""
FAINT_LINE_ODDS = 4.0
"""The sea has faint lines of its own. So a line counts for at most this and its SNR, and one alone needs 6 dB."""
FAR_ODDS = (-1.5, 6.0)
"""A line that is less surely distant than the first is in no group, and none counts for more than the second."""
APART_ODDS = 6.0
"""By these, a new group must lie off the bearing of every broadband source."""
WIDEST_DEG = 12.0
"""The most that the bearing of a new group may deviate, within its lobe."""
HOLDING_SHARE = 0.4
"""A contact is held by this share of all that a new one needs."""
AGREEING = 0.7
"""The least mean overlap of a line's density with those of the others of its contact. Chance gives 1."""
LOCATED_LOBE_PRIOR = 3e-4
LOBE_PRIOR = 1.0
"""On other bearings, beside 1 on its own: for a source that has been located by its continuum, and for any other."""
LOBE_FLOOR = 0.005
"""Added to each line's density in choosing a lobe. Reflections can make any one line deny the true bearing."""
THRUSTER_DEG = 6.0
"""Lines from so near a thruster's bearing are its own, until they have stayed put while the platform turned."""
YOUNG_S = 30
"""A line that is to make a contact mostly does so by this age."""


class Group(NamedTuple):
    rows: Ints
    lobes: Lobes
    strongest_hz: float


class Grouping:
    """Of the lines at one time. It follows any change that is made to `owners`."""

    def __init__(self, lines: Lines, ownership: Ownership, owners: Ints, aperture: Aperture) -> None:
        self._lines = lines
        self._odds = ownership
        self._owners = owners
        self._trust = direction.lobe_trust(aperture, lines.hz)
        from_the_sea = (ownership.far > FAR_ODDS[0]) & (ownership.own_noise < 0)
        self._likely = lines.heard & (lines.score > SEARCH_ODDS) & from_the_sea
        self._usable = lines.steady & self._likely
        self._held: dict[tuple[int, bool], Group | None] = {}

    def held(self, source: int, is_contact: bool) -> Group | None:
        """The lines of a known source as a group, if they are enough to keep it a contact, or to make it one."""
        if (source, is_contact) not in self._held:
            self._held[source, is_contact] = self._group_of(source, is_contact)
        return self._held[source, is_contact]

    def _group_of(self, source: int, is_contact: bool) -> Group | None:
        rows = self._without_harmonics(((self._owners == source) & self._usable).nonzero()[0], source)
        if not len(rows):
            return None
        # A stray line, which fits no bearing of the others, would drag the contact off its lobe.
        densities = self._odds.density[rows]
        weights = self._lines.score[rows] - SEARCH_ODDS
        overlaps = densities @ densities.T / len(BEARINGS_DEG) * (1 - np.eye(len(rows)))
        rows = rows[(overlaps @ weights >= AGREEING * (weights.sum() - weights)) | (weights == weights.max())]
        known = self._odds.known
        place = known.places[source]
        prior = place / place.max() + (LOCATED_LOBE_PRIOR if known.located[source] else LOBE_PRIOR)
        return self._group(rows, prior, HOLDING_SHARE if is_contact else 1, source)

    def free(self, kin: Bools) -> Ints:
        """The rows of the lines that could make a new contact, if they are old enough."""
        odds, owners = self._odds, self._owners
        rows = np.flatnonzero((owners == NOBODY) & self._likely & (odds.on_broadband < -SOURCE_ODDS))
        if not len(rows):
            return rows
        placed = (owners >= 0) & (odds.on_source.max(axis=1, initial=0) > ON_SOURCE_ODDS)
        # A drive's sidebands may each favour another lobe.
        lobed = self._trust < 1
        narrowband = by_owner(~odds.known.broadband, 0, 0)[owners] > 0
        hz = self._lines.hz
        sidebands = lobed[rows] & kinship.near(hz[rows], hz[lobed & narrowband]).any(axis=1)
        return self._without_harmonics(rows[~sidebands & ~(kin[rows] @ placed)], NOBODY)

    def is_promising(self, free: Ints) -> bool:
        """Whether these lines may make a contact at any moment."""
        return bool(((self._lines.age_s[free] < YOUNG_S) & (self._odds.far[free] > 0)).any())

    def new(self, free: Ints) -> Group | None:
        """The best group among the free lines. Each line in turn joins if it fits the bearings so far."""
        odds, score = self._odds, self._lines.score
        free = free[self._usable[free]]
        free = free[np.argsort(-score[free] - odds.far[free].clip(*FAR_ODDS))]
        while len(free):
            rows = [free[0]]
            joint = odds.density[free[0]]
            for row in free[1:]:
                wider = joint * odds.density[row]
                if wider.mean() > 1:
                    rows.append(row)
                    joint = wider / wider.mean()
            if group := self._group(np.array(rows), prior=1, share=1, source=NOBODY):
                return group
            free = free[(free[:, None] != rows).all(axis=1)]
        return None

    def is_thruster(self, group: Group, thrusters_deg: Floats) -> bool:
        near = (abs(wrap_deg(group.lobes.bearing_deg - thrusters_deg)) < THRUSTER_DEG).any()
        return bool(near and self._odds.turned_with_hull[group.rows].sum() > -SURE_ODDS)

    def _without_harmonics(self, rows: Ints, source: int) -> Ints:
        """A harmonic of another source's louder line has only fallen on a false lobe."""
        lines = self._lines
        owners = self._owners
        elsewhere = (owners >= 0) & (owners != source) & (self._odds.on_broadband > ON_SOURCE_ODDS) & lines.sure
        louder = lines.snr[elsewhere] > lines.snr[rows, None]
        return np.asarray(rows[~(kinship.harmonic(lines.hz[rows], lines.hz[elsewhere]) & louder).any(axis=1)])

    def _group(self, rows: Ints, prior: Floats | float, share: float, source: int) -> Group | None:
        """If it has this `share` of each of the odds that a new contact needs."""
        lines, odds, known = self._lines, self._odds, self._odds.known
        there = (lines.score[rows] - SEARCH_ODDS).clip(0, FAINT_LINE_ODDS + lines.snr[rows]).sum()
        far = np.minimum(odds.far[rows], PLATFORM_ODDS - odds.own_noise[rows]).clip(*FAR_ODDS).sum()
        if there < share * (SURE_SCORE - SEARCH_ODDS) or far < share * SURE_ODDS:
            return None

        others = known.broadband & known.may_own[rows].all(axis=0) & (np.arange(len(known.places)) != source)
        on_others = known.places[others] @ density.product(odds.density[rows], np.ones(len(rows)), prior)
        if on_others.max(initial=0) > np.exp(-share * APART_ODDS):
            return None

        # A line that may be noise has a density of noise, and counts the less.
        real = np.minimum((lines.score[rows] - SEARCH_ODDS) / (SURE_SCORE - SEARCH_ODDS), 1)
        trust = self._trust[rows]
        neighbours = kinship.near(lines.hz[rows], lines.hz[rows]) @ (1 - trust)
        lobes = density.lobes(
            density.product(odds.density[rows] + LOBE_FLOOR, real * trust / np.maximum(neighbours, 1), prior)
        )
        sd_deg = max(lobes.sd_deg, float(odds.bias_deg[rows].min()))  # all of the lines share the bias
        strongest_hz = float(lines.hz[rows[lines.snr[rows].argmax()]])
        return Group(rows, lobes._replace(sd_deg=sd_deg), strongest_hz) if share * sd_deg < WIDEST_DEG else None
