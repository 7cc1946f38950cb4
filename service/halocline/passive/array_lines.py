"""An array's lines, each given to its track. Lines also start tracks, and hold those that have no continuum."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Bools, Floats, Ints, former_rows, reordered, wrap_deg
from halocline.narrowband import density, kinship
from halocline.narrowband.bearings import LineBearings
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.finder import LineFinder
from halocline.narrowband.grouping import Group, Grouping
from halocline.narrowband.heard import ForeignLines, HeardLines
from halocline.narrowband.ownership import NOBODY, PLATFORM, Known, Ownership, Verdicts, by_owner
from halocline.narrowband.tracker import Lines
from halocline.passive.array_beams import SMOOTHED_BANDS
from halocline.passive.input import Second
from halocline.sonar.aperture import Aperture
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.frames import Frames
from halocline.sonar.own_noise import Machine
from halocline.sonar.source import Source
from halocline.sonar.tracker import BearingTrack, LineBearing, Tracker

SORTING_S = 12
"""It takes so long to tell a faint line of the mains from one in the sea."""
LEAKAGE_HZ = 8
"""A line leaks this far into the next band."""
PLACE_RESOLUTIONS = 0.2
"""A source's lines seem to lie within this share of the resolution from its bearing."""
SECTOR_POWER = 0.04
SECTOR_LINE_DB = 20.0
"""A far lane has lines too: at frequencies where it has this share of the sea's power, and up to this level."""
UNSEEN_YAW_DEG = 2.5
"""The deviation of a turn in one second that nothing measures."""
MIRROR_DEG = 6.0
"""A lobe so near a line array's mirror image is that image."""


class ArrayLines:
    """For one set of live channels."""

    def __init__(self, band_hz: float, model: ArrayModel) -> None:
        self._model = model
        self._finder = LineFinder(band_hz, model.hull)
        self._bearings = LineBearings()
        self._tracks: list[BearingTrack] = []
        self._owners: Ints = np.zeros(0, int)
        """Each line's row in `_tracks`, or NOBODY or PLATFORM."""
        self._band_hz = band_hz
        self._lines = Lines.none()
        self._verdicts = Verdicts.none()
        self._compass_read = False
        self._heading_deg = 0.0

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
            maybe_own_noise=verdicts.maybe_own_noise[rows],
            band_hz=self._band_hz,
        )

    def foreign(self, contacts: list[BearingTrack]) -> ForeignLines:
        """For each contact: the platform's lines, and those of any other that is heard by its lines alone."""
        rows = self._rows_in(contacts)
        alone = np.array([*(not track.broadband for track in contacts), False])[rows]
        of_others = alone & (rows != np.arange(len(contacts))[:, None])
        return ForeignLines(self._lines, of_others | ((self._owners == PLATFORM) & self._verdicts.surely_own_noise))

    def not_from_the_sea(self) -> ForeignLines:
        """For one element, heard as a lone hydrophone: the platform's lines, and those that are too new to tell."""
        return ForeignLines(self._lines, ((self._owners == PLATFORM) | (self._lines.age_s < SORTING_S))[None])

    def _rows_in(self, contacts: list[BearingTrack]) -> Ints:
        """Of each line's owner, or -1."""
        return np.asarray(by_owner(former_rows(contacts, self._tracks), -1, -1)[self._owners], int)

    def process(
        self, second: Second, channels: Frames, aperture: Aperture, tracker: Tracker, noises: dict[BearingTrack, Source]
    ) -> None:
        """After the tracker has had this second's broadband detections."""
        model, heading_deg = self._model, tracker.filter.heading_deg
        found = self._finder.push(channels, model.gains, aperture, heading_deg)
        self._lines = lines = found.lines

        tracks = list(tracker.tracks)
        rows = former_rows(tracks, self._tracks)  # a track that has ended gives -1, which is NOBODY
        before = np.asarray(by_owner(rows, PLATFORM, NOBODY)[reordered(self._owners, found.former_rows, NOBODY)], int)
        self._predict(second, tracker, found.former_rows, before)
        urgent = ~reordered(self._verdicts.settled, found.former_rows, False)
        self._bearings.observe(found, urgent, aperture, heading_deg, model.machines, model.gains)

        known = _known(lines, tracker, noises, aperture, model.machines)
        ownership = Ownership(lines, self._bearings, aperture, known)
        kin = kinship.kin(lines)
        self._owners = ownership.owners(before, kin)
        self._verdicts = ownership.verdicts(self._owners)

        groups = Grouping(lines, ownership, aperture)
        stern_deg = None if second.moored else heading_deg + 180
        for row, track in enumerate(tracks):
            is_contact = track.number is not None
            group = None if track in noises else groups.held(row, self._owners, is_contact)
            if group and (is_contact or not groups.is_thruster(group, stern_deg)):
                tracker.confirm(track)
                if track.detection is None:
                    tracker.hold(track, _bearing(group, lines, aperture, heading_deg))
        while (group := groups.new(self._owners, kin)) and groups.is_thruster(group, stern_deg):
            self._owners[group.rows] = PLATFORM
        if group:
            self._owners[group.rows] = len(tracks)
            tracks.append(tracker.start(_bearing(group, lines, aperture, heading_deg)))
        self._tracks = tracks

    def _predict(self, second: Second, tracker: Tracker, line_rows: Ints, owners: Ints) -> None:
        """Each line turns with its source. When the compass is read after a silence, the whole frame jumps."""
        heading = second.heading
        rates_deg_s = tracker.filter.rates_deg_s[[track.row for track in tracker.tracks]]
        turns_deg = np.asarray(by_owner(rates_deg_s, 0, 0)[owners], float)
        resumed = heading.fresh and not self._compass_read
        if resumed:
            turns_deg += wrap_deg(tracker.filter.heading_deg - self._heading_deg)
        # Broadband tracks hold the heading while the compass is silent.
        adrift = resumed or not (heading.fresh or any(track.heard for track in tracker.tracks))
        self._bearings.predict(line_rows, turns_deg, UNSEEN_YAW_DEG * adrift)
        self._compass_read = heading.fresh
        self._heading_deg = tracker.filter.heading_deg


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
    return density.around(bearings_deg, float(variance + width_deg**2 / 12) ** 0.5)


def _bearing(group: Group, lines: Lines, aperture: Aperture, heading_deg: float) -> LineBearing:
    """On a line array, the lobe that is the mirror image becomes the track's other side."""
    bearing_deg, sd_deg, others_deg = group.lobes
    mirrors_deg: list[float] = []
    if aperture.axis_deg is not None:
        mirror_deg = 2 * (heading_deg + aperture.axis_deg) - bearing_deg
        mirrors_deg = [each for each in others_deg if abs(wrap_deg(each - mirror_deg)) < MIRROR_DEG][:1]
    lobes_deg = tuple(each for each in others_deg if each not in mirrors_deg)
    strongest = group.rows[lines.snr[group.rows].argmax()]
    return LineBearing((bearing_deg, *mirrors_deg), lobes_deg, sd_deg, float(lines.hz[strongest]))
