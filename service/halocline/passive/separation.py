"""Classifies each contact's lines, and makes a contact of a vehicle whose lines lie in a ship's beam.

The line network says of each line whose it is. Where it finds a vehicle's, the other networks read the sound again
without those lines. If a ship is left, there are two craft.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from halocline.arrays import Bools, Floats, Ints, wrap_deg
from halocline.classify.classifier import Classifier
from halocline.events import Mass, Observation
from halocline.evidence.discounts import lines_mass
from halocline.evidence.masses import SURFACE, UNDERWATER, VACUOUS
from halocline.evidence.sources import LINES_SOURCE
from halocline.narrowband import kinship
from halocline.narrowband.features import network_input
from halocline.narrowband.heard import HeardLines
from halocline.narrowband.tracker import SAME_HZ
from halocline.sonar.spectra import Features
from halocline.sonar.tonals import MAX_TONALS

STEP_S = 3
"""A contact's lines are classified this often, and each second while it is two."""
REST_S = 15
CLEARED = 0.1
RESTING_ODDS = 0.5
"""They are classified only every REST_S while the odds of a vehicle are lower, and each sideband among them was last
found to be a vehicle's with less than the probability CLEARED."""
MEMORY_S = 6
SUREST_LINES = 3
MOST_ODDS = 5.5
VEHICLE_ODDS = 12.5
KEPT_ODDS = 3.0
"""The log odds of a contact's surest lines are summed, each up to MOST_ODDS. At VEHICLE_ODDS a vehicle is taken to be
there, and under KEPT_ODDS it is gone. So one or two lines, which any ship may have, never show one."""
LIKELY = 0.5
"""A line with more than this probability is taken for a ship's, or a vehicle's."""
DRIVE_REACH = 0.12
"""A drive's sidebands lie within this share of its carrier. The first eight harmonics of a series do not."""
SHIP_LEFT = 0.8
SHIP_KEPT = 0.2
"""The mean mass on surface, of the sound without the vehicle's lines, that shows a ship as well, and that keeps it."""


class Part(NamedTuple):
    """A contact, with the row of the beam that holds it and the rows of its lines."""

    observation: Observation
    beam: int
    lines: Ints


@dataclass
class _Reading:
    """What a contact's lines have shown."""

    track: str
    """Under which the beam is reported. It is the vehicle's once a ship has left it."""
    waited_s: int = REST_S
    masses: dict[str, Mass] = field(default_factory=dict)
    vehicle_odds: float = 0.0
    cleared_hz: Floats = field(default_factory=lambda: np.zeros(0))
    ship_left: float = 0.0
    vehicle: str | None = None
    """The track of the vehicle, while it is a contact of its own."""


class Separator:
    """One platform's."""

    def __init__(self, classifier: Classifier, names: Iterator[str]) -> None:
        self._classifier = classifier
        self._names = names
        self._readings: dict[str, _Reading] = {}

    def parts(self, contacts: dict[int, Observation], heard: HeardLines, features: Features) -> list[Part]:
        """Takes each contact by the row of its beam."""
        self._readings = {
            each.track: self._readings.get(each.track, _Reading(each.track)) for each in contacts.values()
        }
        wholes = [Part(contact, beam, heard.of(beam)) for beam, contact in contacts.items()]
        return [part for whole in wholes for part in self._parts(whole, heard, features)]

    def _parts(self, whole: Part, heard: HeardLines, features: Features) -> list[Part]:
        contact = whole.observation
        reading = self._readings[contact.track]
        reading.waited_s += 1
        two = self._read(reading, whole, heard, features) if _is_due(reading, whole, heard) else []
        if two:
            return two
        # Whatever else is in the beam of a contact with no continuum has leaked from elsewhere.
        masses = reading.masses if contact.narrowband else contact.masses | reading.masses
        return [whole._replace(observation=replace(contact, track=reading.track, masses=masses))]

    def _read(self, reading: _Reading, whole: Part, heard: HeardLines, features: Features) -> list[Part]:
        """Brings the reading up to date. It gives the ship and the vehicle, while there are both."""
        share = min(reading.waited_s, STEP_S) / MEMORY_S
        reading.waited_s = 0
        probabilities = self._probabilities(whole, heard)
        hz = heard.lines.hz[whole.lines]
        reading.cleared_hz = hz[(probabilities[:, UNDERWATER] < CLEARED) & ~heard.maybe_own_noise[whole.lines]]
        odds = _vehicle_odds(probabilities, hz)
        reading.vehicle_odds += share * (odds - reading.vehicle_odds)
        sure = reading.vehicle_odds > VEHICLE_ODDS
        reading.masses = {LINES_SOURCE: lines_mass(probabilities)} if sure or whole.observation.narrowband else {}
        if whole.observation.narrowband or reading.vehicle_odds < KEPT_ODDS:
            reading.vehicle = None
            reading.ship_left = 0
            return []
        if not (reading.vehicle or (probabilities[:, SURFACE] > LIKELY).any()):
            return []

        own = probabilities[:, UNDERWATER] > LIKELY
        ship = self._ship(whole, own, heard, features)
        ship.observation.track = reading.track
        surface = max(mass[SURFACE] for mass in ship.observation.masses.values())
        reading.ship_left += share * (surface - reading.ship_left)
        if reading.vehicle and reading.ship_left < SHIP_KEPT:
            reading.track = reading.vehicle
            reading.vehicle = None
        elif not reading.vehicle and sure and reading.ship_left > SHIP_LEFT:
            reading.vehicle = next(self._names)
        if not reading.vehicle:
            return []
        return [ship, _vehicle(whole, own, heard, reading.vehicle, lines_mass(probabilities[own]))]

    def _probabilities(self, whole: Part, heard: HeardLines) -> Floats:
        """Shape (lines, 3). One machine is in one craft, so each line has the mean of itself and its kin."""
        lines = heard.lines[whole.lines]
        if not lines:
            return np.zeros((0, 3))
        ties = kinship.ties(lines)
        each = self._classifier.lines(network_input(lines, ties, not whole.observation.narrowband, heard.band_hz))
        family = ties.kin + np.eye(len(lines))
        probabilities: Floats = family @ each / family.sum(axis=1, keepdims=True)
        probabilities[heard.maybe_own_noise[whole.lines]] = VACUOUS  # the platform's thruster is a vehicle's too
        return probabilities

    def _ship(self, whole: Part, vehicle_lines: Bools, heard: HeardLines, features: Features) -> Part:
        """The contact as the other networks read it without the vehicle's lines."""
        lines = heard.lines[whole.lines[vehicle_lines]]
        is_beam = np.arange(len(features.tracks)) == whole.beam
        in_beam = is_beam[:, None].repeat(len(lines), axis=1)
        masses = self._classifier.masses([features.without(lines.hz, lines.reach_hz, in_beam)], [is_beam])
        by_source = {source: tuple(each[whole.beam].tolist()) for source, each in masses.items()}
        ship = replace(whole.observation, masses=by_source)
        return Part(ship, whole.beam, whole.lines[~vehicle_lines])


def _is_due(reading: _Reading, whole: Part, heard: HeardLines) -> bool:
    narrowband = whole.observation.narrowband
    if reading.vehicle or (narrowband and not reading.masses) or reading.waited_s >= REST_S:
        return True
    if reading.waited_s % STEP_S:
        return False
    if narrowband or reading.masses or reading.vehicle_odds > RESTING_ODDS:
        return True
    hz = heard.lines.hz[whole.lines[~heard.maybe_own_noise[whole.lines]]]
    sidebands_hz = hz[kinship.sidebands(hz, DRIVE_REACH).any(axis=0)]
    return not (abs(sidebands_hz[:, None] - reading.cleared_hz) < SAME_HZ).any(axis=1).all()


def _vehicle(whole: Part, own: Bools, heard: HeardLines, track: str, mass: Mass) -> Part:
    rows = whole.lines[own]
    vehicle = replace(
        whole.observation,
        track=track,
        masses={LINES_SOURCE: mass},
        bearing_deg=_bearing_deg(whole.observation, heard, rows),
        coasting=whole.observation.coasting or not len(rows),
        level_db=None,
        snr_db=None,
        shaft_hz=None,
        blades=None,
        tonals_hz=tuple(heard.lines.hz[rows[:MAX_TONALS]].round(1).tolist()),
    )
    return Part(vehicle, whole.beam, rows)


def _vehicle_odds(probabilities: Floats, hz: Floats) -> float:
    """Zero without a drive's carrier and sidebands. A ship's gears and pumps make every other pattern of a vehicle."""
    own_hz = hz[probabilities[:, UNDERWATER] > LIKELY]
    if not kinship.sidebands(own_hz, DRIVE_REACH).any():
        return 0.0
    odds = logit(np.sort(probabilities[:, UNDERWATER])[-SUREST_LINES:]).clip(0, MOST_ODDS)
    return float(odds.sum())


def _bearing_deg(whole: Observation, heard: HeardLines, rows: Ints) -> float | None:
    """The mean of the lines' bearings and the beam's, each weighted by its precision."""
    rows = rows[np.isfinite(heard.bearings_deg[rows])]
    if whole.bearing_deg is None or not len(rows):
        return whole.bearing_deg
    offsets_deg = np.r_[0, wrap_deg(heard.bearings_deg[rows] - whole.bearing_deg)]
    weights = np.r_[whole.bearing_sd_deg or 1, heard.sd_deg[rows]] ** -2.0
    return float((whole.bearing_deg + np.average(offsets_deg, weights=weights)) % 360)
