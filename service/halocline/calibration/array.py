"""A survey's live channels, roughly evened out, and what they hear under one wiring or another."""

from itertools import combinations

import numpy as np

from halocline.arrays import Complexes, Floats, Ints
from halocline.calibration import gains
from halocline.calibration.alignment import Solution, stated_deviation_deg, stated_mount_deg
from halocline.calibration.arrivals import arrivals, noise
from halocline.calibration.matching import ODDS_PER_FAULT, Candidate, Match, match
from halocline.calibration.survey import BLOCK_S, Survey
from halocline.config import PlatformConfig
from halocline.sonar import coherence, mounting
from halocline.sonar.wiring import MAX_STEPS, Wiring

TURNED = 0.65
"""The length of the mean of the headings as unit vectors, under which the platform has turned. A half circle's."""
STEERED_SIGHTINGS = (8, 60)
MAX_WORK = 3e8
"""Multiplications in one step of steering, which is what limits its sightings on a large array."""
LOUDER = 0.5
"""A step must raise the ships' peaks by this share of what one element adds to them."""


class SurveyedArray:
    def __init__(self, survey: Survey, platform: PlatformConfig, elements_m: Floats, live: Ints) -> None:
        """`elements_m` are those of the `live` channels."""
        self.elements_m = elements_m
        self._survey = survey
        self._platform = platform
        self._wavenumbers = 2 * np.pi * survey.bands.centres_hz / platform.sound_speed_m_s
        self._matrices: Complexes = survey.matrices[..., live[:, None], live]
        self._rough_db = gains.rough_db(self._matrices)
        factors = (10 ** (-self._rough_db / 20)).astype(np.float32)
        self._matrices *= np.outer(factors, factors)
        headings_deg = survey.attitude_deg[np.isfinite(survey.attitude_deg[:, 0]), 0]
        self._turned = abs(np.exp(1j * np.radians(headings_deg)).mean()) < TURNED

    def match(self, wirings: list[Wiring]) -> Match:
        """The first wiring is the one that the sound suggests. The others count as at least one fault more."""
        chance = coherence.chance(BLOCK_S, self._survey.bands)
        candidates = []
        for each in wirings:
            found = arrivals(*self._mended(each), self.elements_m, self._wavenumbers, chance)
            faults = max(each.faults - wirings[0].faults, each != wirings[0])
            candidates.append(Candidate(each, found, faults * np.log(ODDS_PER_FAULT)))
        attitude_deg = np.nan_to_num(self._survey.attitude_deg)
        attitude_deg[:, 0] += mounting.deviation_terms(attitude_deg[:, 0]) @ stated_deviation_deg(self._platform)
        mount = mounting.rotation(stated_mount_deg(self._platform))
        return match(self._survey, mounting.rotation(attitude_deg), mount, self.elements_m, candidates)

    def steered(self, start: Wiring, solution: Solution) -> Wiring:
        """The wiring, by swaps and reversals from `start`, under which the ships' peaks stand highest.

        Most elements are enough to find the ships, and their known waves then show up the rest, even under own noise.
        """
        count = len(self.elements_m)
        room = np.clip(MAX_WORK // (len(self._wavenumbers) * count**4), *STEERED_SIGHTINGS)
        step = int(-(-len(solution.rows) // room))
        matrices, quiet = self._mended(start)
        inverse = coherence.inverses(matrices[self._survey.sightings["block"][solution.rows[::step]]])
        background = coherence.inverses(quiet)
        waves = coherence.waves(self._wavenumbers, solution.arrivals[::step] @ self.elements_m.T)

        def height(change: Wiring) -> float:
            wave = (waves * np.array(change.signs, np.float32))[..., np.argsort(change.order), None]
            forms = [(wave.conj() * (each @ wave)).sum(axis=(-2, -1)).real for each in (background, inverse)]
            return float(np.log(forms[0] / forms[1]).mean())

        change = Wiring.stated(count)
        for _ in range(MAX_STEPS):
            trials = [change.flipped([element]) for element in range(count)]
            trials += [change.swapped(*pair) for pair in combinations(range(count), 2)]
            best = max(trials, key=height)
            if height(best) < height(change) + LOUDER / count * abs(height(change)):
                break
            change = best
        flips = [element for element, sign in enumerate(change.signs) if sign < 0]
        return start.rearranged(change.order).flipped(flips)

    def gains_db(self, found: Wiring, solution: Solution) -> tuple[Floats, Floats]:
        """Each element's sensitivity over the mean, and its standard deviation."""
        sightings = self._survey.sightings[solution.rows]
        level_db, sd_db = gains.sensitivities_db(
            *self._mended(found), self.elements_m, self._wavenumbers, sightings, solution.arrivals
        )
        level_db += self._rough_db[list(found.order)]
        return level_db - level_db.mean(), sd_db

    def _mended(self, found: Wiring) -> tuple[Complexes, Complexes]:
        """The covariances of the elements, and of their noise."""
        matrices = found.mend(self._matrices)
        return matrices, noise(matrices, self.elements_m, self._wavenumbers, self._turned)
