"""Classifies each contact's lines, and makes a contact of a vehicle whose lines lie in a ship's beam.

The line network says of each line whose it is. Where it finds a vehicle's, the other networks read the sound again
without those lines. If a ship is left, there are two craft.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.classify.classifier import Classifier
from halocline.events import Mass, Observation
from halocline.evidence.masses import SURFACE, UNDERWATER
from halocline.evidence.sources import DEMON_SOURCE, LINES_SOURCE, LOFAR_SOURCE
from halocline.narrowband.features import network_input
from halocline.narrowband.heard import HeardLines
from halocline.sonar.spectra import Features

MEMORY_S = 6
VEHICLE_ODDS = 6.0
KEPT_ODDS = 1.5
"""The log odds of the two surest lines, summed, at which a vehicle is taken to be there, and under which it is gone."""
MOST_ODDS = 5.0
"""Of one line. So it takes two lines, or one that is sure for several seconds, to show a vehicle."""
SHIP_LEFT = 0.8
"""The mean mass on surface, of the sound without the vehicle's lines, that shows a ship as well."""
GUESS = 0.35
"""The line network's mass is its probability's excess over this, which is about what it gives to a line by chance."""


class Part(NamedTuple):
    """A contact, with the row of the beam that holds it and the rows of its lines."""

    observation: Observation
    beam: int
    lines: Ints


@dataclass
class _Suspicion:
    vehicle_odds: float = 0.0
    ship_left: float = 0.0
    vehicle: str | None = None
    """The track of the vehicle, while it is a contact of its own."""


class Separator:
    """One platform's."""

    def __init__(self, classifier: Classifier, names: Iterator[str]) -> None:
        self._classifier = classifier
        self._names = names
        self._suspicions: dict[str, _Suspicion] = {}

    def parts(self, contacts: dict[int, Observation], heard: HeardLines, features: Features) -> list[Part]:
        """Takes each contact by the row of its beam."""
        self._suspicions = {each.track: self._suspicions.get(each.track, _Suspicion()) for each in contacts.values()}
        return [part for beam, each in contacts.items() for part in self._parts(each, beam, heard, features)]

    def _parts(self, whole: Observation, beam: int, heard: HeardLines, features: Features) -> list[Part]:
        rows = heard.of(beam)
        lines_alone = whole.frequency_hz is not None
        probabilities: Floats = np.zeros((0, 3))
        if len(rows):
            probabilities = self._classifier.lines(network_input(heard.lines[rows], not lines_alone, heard.band_hz))
        if lines_alone:  # whatever else is in its beam has leaked from elsewhere
            return [Part(replace(whole, masses={LINES_SOURCE: _mass(probabilities)}), beam, rows)]

        suspicion = self._suspicions[whole.track]
        odds = logit(np.sort(probabilities[:, UNDERWATER])[-2:]).clip(0, MOST_ODDS)
        suspicion.vehicle_odds += (odds.sum() * (1.4 if len(odds) == 1 else 1) - suspicion.vehicle_odds) / MEMORY_S
        own = probabilities[:, UNDERWATER] > 0.5
        if suspicion.vehicle_odds < KEPT_ODDS:
            suspicion.vehicle = None
            suspicion.ship_left = 0
            return [Part(whole, beam, rows)]

        rest = features.without(heard.lines.hz[rows[own]], heard.lines.reach_hz[rows[own]], beam)
        masses = {source: each[beam] for source, each in self._classifier.masses([rest]).items()}
        ship_left = max(masses[LOFAR_SOURCE][SURFACE], masses[DEMON_SOURCE][SURFACE])
        suspicion.ship_left += (ship_left * (probabilities[:, SURFACE] > 0.5).any() - suspicion.ship_left) / (MEMORY_S / 2)
        sure = suspicion.vehicle_odds > VEHICLE_ODDS
        if sure and suspicion.ship_left > SHIP_LEFT:
            suspicion.vehicle = suspicion.vehicle or next(self._names)
        if not suspicion.vehicle:
            by_lines = {LINES_SOURCE: _mass(probabilities)} if sure else {}
            return [Part(replace(whole, masses=whole.masses | by_lines), beam, rows)]

        ship = replace(
            whole,
            masses={source: tuple(mass.tolist()) for source, mass in masses.items()},
            tonals_hz=_tonals_hz(whole, heard.lines.hz[rows[own]], among=False),
        )
        vehicle = replace(
            whole,
            track=suspicion.vehicle,
            masses={LINES_SOURCE: _mass(probabilities[own])},
            bearing_deg=_bearing_deg(whole, heard, rows[own]),
            coasting=whole.coasting or not own.any(),
            level_db=None,
            shaft_hz=None,
            blades=None,
            tonals_hz=_tonals_hz(whole, heard.lines.hz[rows[own]], among=True),
        )
        return [Part(ship, beam, rows[~own]), Part(vehicle, beam, rows[own])]


def _mass(probabilities: Floats) -> Mass:
    """Of some lines together, from each one's probabilities."""
    mean = probabilities.sum(axis=0) / max(len(probabilities), 1)
    surface, underwater = ((mean[[SURFACE, UNDERWATER]] - GUESS) / (1 - GUESS)).clip(0).tolist()
    return surface, underwater, 1 - surface - underwater


def _tonals_hz(whole: Observation, lines_hz: Floats, among: bool) -> tuple[float, ...]:
    return tuple(hz for hz in whole.tonals_hz if (abs(lines_hz - hz) < 2).any() == among)


def _bearing_deg(whole: Observation, heard: HeardLines, rows: Ints) -> float | None:
    """The mean of the lines' bearings and the beam's, each weighted by its precision."""
    rows = rows[np.isfinite(heard.bearings_deg[rows])]
    if whole.bearing_deg is None or not len(rows):
        return whole.bearing_deg
    offsets_deg = np.r_[0, wrap_deg(heard.bearings_deg[rows] - whole.bearing_deg)]
    weights = np.r_[whole.bearing_sd_deg or 1, heard.sd_deg[rows]] ** -2.0
    return float((whole.bearing_deg + np.average(offsets_deg, weights=weights)) % 360)
