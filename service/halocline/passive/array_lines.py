"""An array's lines, each given to its track. Lines also start tracks, and hold those that have no continuum."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Bools, Floats, Ints, reordered, wrap_deg
from halocline.narrowband import grouping, kinship
from halocline.narrowband.bearings import LineBearings
from halocline.narrowband.direction import BEARINGS_DEG
from halocline.narrowband.finder import LineFinder
from halocline.narrowband.grouping import NOBODY, PLATFORM, Group, Grouping, Known, Verdicts
from halocline.narrowband.heard import ForeignLines, HeardLines
from halocline.narrowband.tracker import Lines
from halocline.passive.array_beams import SMOOTHED_BANDS
from halocline.passive.input import Second
from halocline.sonar.aperture import Aperture
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.own_noise import Machine
from halocline.sonar.source import Source
from halocline.sonar.tracker import BearingTrack, Fix, Tracker

TOLD_S = 12
"""It takes so long to tell a faint line of the mains from one in the sea."""
LEAKAGE_HZ = 8
"""A line leaks this far into the next band."""
PLACE_RESOLUTIONS = 0.2
"""A source's lines seem to lie within this share of the resolution from its bearing."""
SECTOR_POWER = 0.04
SECTOR_LINE_DB = 20.0
"""A far lane has lines too: at frequencies where it has this share of the sea's power, and up to this level."""
MIRROR_DEG = 6.0
"""A lobe so near a line array's mirror image is that image."""


class ArrayLines:
    """For one set of live channels."""

    def __init__(self, rate_hz: int, band_hz: float, model: ArrayModel) -> None:
        self._model = model
        self._finder = LineFinder(rate_hz, band_hz, model.hull)
        self._bearings = LineBearings()
        self._tracks: list[BearingTrack] = []
        self._owners: Ints = np.zeros(0, int)
        """Each line's row in `_tracks`, or NOBODY or PLATFORM."""
        self._band_hz = band_hz
        self._lines = Lines.none()
        self._verdicts = Verdicts.none()

    def bands_with_lines(self) -> Bools:
        """The broadband detector leaves the tones in these bands to the line tracker."""
        bands = self._model.hull.bands
        hz = self._lines.hz[self._lines.age_s > 1]
        return np.asarray((abs(hz[:, None] - bands.centres_hz) < bands.width_hz / 2 + LEAKAGE_HZ).any(axis=0))

    def heard(self, contacts: list[BearingTrack]) -> HeardLines:
        rows = self._lines.sure_rows
        verdicts = self._verdicts
        return HeardLines(
            lines=self._lines[rows],
            observations=self._rows_in(contacts)[rows],
            bearings_deg=verdicts.bearings_deg[rows],
            sd_deg=verdicts.sd_deg[rows],
            maybe_aboard=verdicts.maybe_aboard[rows],
            band_hz=self._band_hz,
        )

    def foreign(self, contacts: list[BearingTrack]) -> ForeignLines:
        """For each contact: the platform's lines, and those of any other that is heard by its lines alone."""
        rows = self._rows_in(contacts)
        alone = np.array([*(not track.broadband for track in contacts), False])[rows]
        of_others = alone & (rows != np.arange(len(contacts))[:, None])
        return ForeignLines(self._lines, of_others | ((self._owners == PLATFORM) & self._verdicts.surely_aboard))

    def not_from_the_sea(self) -> ForeignLines:
        """For one element, heard as a lone hydrophone: the platform's lines, and those that are too new to tell."""
        return ForeignLines(self._lines, ((self._owners == PLATFORM) | (self._lines.age_s < TOLD_S))[None])

    def _rows_in(self, contacts: list[BearingTrack]) -> Ints:
        """Of each line's owner, or -1."""
        rows = [contacts.index(track) if track in contacts else -1 for track in self._tracks]
        return np.asarray(np.array([*rows, -1, -1])[self._owners])

    def process(self, second: Second, aperture: Aperture, tracker: Tracker, noises: dict[BearingTrack, Source]) -> None:
        """After the tracker has had this second's broadband detections."""
        model, heading_deg = self._model, tracker.filter.heading_deg
        sound = second.sound[second.live] * model.gains[:, None]
        found = self._finder.push(sound, not second.missed_s, aperture, heading_deg)
        self._lines = lines = found.lines

        tracks = list(tracker.tracks)
        rows = [tracks.index(track) if track in tracks else NOBODY for track in self._tracks]
        before = np.array([*rows, PLATFORM, NOBODY])[reordered(self._owners, found.former_rows, NOBODY)]
        rates_deg_s = np.r_[tracker.filter.rates_deg_s[[track.row for track in tracks]], 0, 0]
        self._bearings.predict(found.former_rows, rates_deg_s[before])
        urgent = ~reordered(self._verdicts.settled, found.former_rows, False)
        self._bearings.observe(found, urgent, aperture, heading_deg, model.machines, model.gains)

        groups = Grouping(lines, self._bearings, aperture, _known(lines, tracker, noises, aperture, model.machines))
        kin = kinship.kin(lines)
        self._owners = groups.owners(before, kin)
        self._verdicts = groups.verdicts(self._owners)
        for row, track in enumerate(tracks):
            group = None if track in noises else groups.held(row, self._owners, track.number is not None)
            if group:
                tracker.confirm(track)
                if track.detection is None:
                    tracker.hold(track, _fix(group, lines, aperture, heading_deg))
        if group := groups.new(self._owners, kin):
            self._owners[group.rows] = len(tracks)
            tracks.append(tracker.start(_fix(group, lines, aperture, heading_deg)))
        self._tracks = tracks


def _known(
    lines: Lines, tracker: Tracker, noises: dict[BearingTrack, Source], aperture: Aperture, machines: list[Machine]
) -> Known:
    tracks = tracker.tracks
    places = np.zeros((len(tracks), len(BEARINGS_DEG)), np.float32)
    may_own = np.ones((len(lines), len(tracks)), bool)
    for row, track in enumerate(tracks):
        noise = noises.get(track)
        places[row] = _place(tracker, track, aperture, noise.shape.width_deg if noise else 0)
        if noise:
            powers = np.interp(lines.hz, aperture.bands.centres_hz, uniform_filter1d(noise.powers, SMOOTHED_BANDS))
            may_own[:, row] = (powers > SECTOR_POWER) & (lines.level_db < SECTOR_LINE_DB)
    return Known(
        places=places,
        broadband=np.array([track.broadband for track in tracks], bool),
        located=np.array([track.located for track in tracks], bool),
        may_own=may_own,
        machine_runs=any(machine.running for machine in machines),
    )


def _place(tracker: Tracker, track: BearingTrack, aperture: Aperture, width_deg: float) -> Floats:
    bearings_deg = np.r_[tracker.filter.bearings_deg[[side.row for side in track.sides]], track.lobes_deg]
    variance = tracker.filter.relative_variances[track.row] + (PLACE_RESOLUTIONS * aperture.resolution_deg) ** 2
    return grouping.place(bearings_deg, float(variance + width_deg**2 / 12) ** 0.5)


def _fix(group: Group, lines: Lines, aperture: Aperture, heading_deg: float) -> Fix:
    """On a line array, the lobe that is the mirror image becomes the track's other side."""
    mirrors_deg: list[float] = []
    if aperture.axis_deg is not None:
        mirror_deg = 2 * (heading_deg + aperture.axis_deg) - group.bearing_deg
        mirrors_deg = [each for each in group.lobes_deg if abs(wrap_deg(each - mirror_deg)) < MIRROR_DEG][:1]
    lobes_deg = tuple(each for each in group.lobes_deg if each not in mirrors_deg)
    strongest = group.rows[lines.snr[group.rows].argmax()]
    return Fix((group.bearing_deg, *mirrors_deg), lobes_deg, group.sd_deg, float(lines.hz[strongest]))
