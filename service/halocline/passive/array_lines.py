"""An array's lines, each given to its track. Lines also start tracks, and hold those that have no continuum.

Lines are followed each second. Whose they are changes slowly, so they are sorted only every few seconds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from halocline.arrays import Bools, Floats, Ints, former_rows, reordered, wrap_deg
from halocline.narrowband import density, kinship
from halocline.narrowband.bearings import LineBearings
from halocline.narrowband.density import BEARINGS_DEG
from halocline.narrowband.finder import LineFinder
from halocline.narrowband.grouping import Group, Grouping
from halocline.narrowband.heard import ForeignLines, HeardLines
from halocline.narrowband.looks import LookQueue
from halocline.narrowband.ownership import NOBODY, PLATFORM, Known, Ownership, Verdicts, by_owner
from halocline.narrowband.tracker import STEADY_S, SURE_SNR, Lines
from halocline.passive.array_beams import SMOOTHED_BANDS
from halocline.passive.input import Second
from halocline.sonar import geometry
from halocline.sonar.aperture import Aperture
from halocline.sonar.array_model import ArrayModel
from halocline.sonar.frames import Frames
from halocline.sonar.own_noise import Machine
from halocline.sonar.source import Source
from halocline.sonar.tracker import CONFIRM_SCORE, BearingTrack, LineBearing, Tracker

STEP_S = 4
"""Lines are sorted this often, and each second while a contact that they hold appears, moves fast or has lobes.

It is under STEADY_S, so that every sure line has been sorted."""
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
FAST_DEG_S = 0.2
"""A contact moves fast while its bearing turns, or its lines leave that bearing, at more than this rate."""
MIRROR_DEG = 6.0
"""A lobe so near a line array's mirror image is that image."""
STERN = np.array([-1.0, 0, 0])


@dataclass
class _Sorting:
    """What the lines were last found to be, and what has happened since."""

    tracks: list[BearingTrack]
    owners: Ints
    """Each line's row in `tracks`, or NOBODY or PLATFORM."""
    verdicts: Verdicts
    groups: Grouping | None
    gap_s: int = 0
    """Since the sorting before."""
    in_flux: bool = False
    """It may be out of date in a second."""
    age_s: int = 0
    turn_deg: float = 0.0
    """By which the frame of all bearings has jumped."""
    adrift_s: int = 0

    def rows_in(self, tracks: list[BearingTrack], of_platform: int) -> Ints:
        """Of each line's owner. A track that is not among these gives -1, which is NOBODY."""
        return np.asarray(by_owner(former_rows(tracks, self.tracks), of_platform, NOBODY)[self.owners], int)


class ArrayLines:
    """For one set of live channels."""

    def __init__(self, band_hz: float, model: ArrayModel) -> None:
        self._model = model
        self._finder = LineFinder(band_hz, model.hull)
        self._looks = LookQueue()
        self._bearings = LineBearings()
        self._band_hz = band_hz
        self._lines = Lines.none()
        self._sorting = _Sorting([], np.zeros(0, int), Verdicts.none(), None)
        self._rows: Ints = np.zeros(0, int)
        """Each line's in `_sorting`, or -1 if it is newer."""
        self._next_end: int | None = None
        """Of the second that would follow on from the last one."""
        self._compass_read = False
        self._heading_deg = 0.0

    def bands_with_lines(self) -> Bools:
        """The broadband detector leaves the tones in these bands to the line tracker."""
        bands = self._model.hull.bands
        hz = np.sort(self._lines.hz[self._lines.age_s > 1])
        reach_hz = bands.width_hz / 2 + LEAKAGE_HZ
        return np.asarray(hz.searchsorted(bands.centres_hz + reach_hz) > hz.searchsorted(bands.centres_hz - reach_hz))

    def heard(self, contacts: list[BearingTrack]) -> HeardLines:
        sure = self._lines.sure_rows
        rows = self._rows[sure]  # a sure line is older than STEP_S, and so has been sorted
        verdicts = self._sorting.verdicts
        return HeardLines(
            lines=self._lines[sure],
            observations=self._sorting.rows_in(contacts, -1)[rows],
            bearings_deg=(verdicts.bearings_deg[rows] + self._sorting.turn_deg) % 360,
            sd_deg=verdicts.sd_deg[rows],
            maybe_own_noise=verdicts.maybe_own_noise[rows],
            band_hz=self._band_hz,
        )

    def foreign(self, contacts: list[BearingTrack]) -> ForeignLines:
        """For each contact: the platform's lines, and those of any other that is heard by its lines alone."""
        sorting = self._sorting
        rows = sorting.rows_in(contacts, -1)[:, None]
        alone = np.array([*(not track.broadband for track in contacts), False])[rows]
        own = (sorting.owners == PLATFORM) & sorting.verdicts.surely_own_noise
        foreign = (alone & (rows != np.arange(len(contacts)))) | own[:, None]
        return ForeignLines(self._lines, reordered(foreign, self._rows, False).T)

    def not_from_the_sea(self) -> ForeignLines:
        """For one element, heard as a lone hydrophone: the platform's lines, and those that are too new to tell."""
        own = reordered(self._sorting.owners, self._rows, NOBODY) == PLATFORM
        return ForeignLines(self._lines, (own | (self._lines.age_s < SORTING_S))[None])

    def process(
        self, second: Second, channels: Frames, aperture: Aperture, tracker: Tracker, noises: dict[BearingTrack, Source]
    ) -> None:
        """After the tracker has had this second's broadband detections."""
        model, heading_deg = self._model, tracker.filter.heading_deg
        found = self._finder.push(channels, model.gains, aperture, heading_deg)
        self._lines = found.lines
        self._rows = reordered(self._rows, found.former_rows, -1)

        sorting = self._sorting
        sorting.age_s += 1
        adrift = self._follow_heading(second, tracker)
        undetected = [track.detection is None for track in sorting.tracks]
        needed = np.array([*undetected, False, False])[sorting.owners]
        urgent = reordered(needed | ~sorting.verdicts.settled, self._rows, True)
        onset = (urgent & (found.lines.age_s == STEADY_S) & (found.lines.snr > SURE_SNR)).any()
        stale = sorting.in_flux or second.end != self._next_end or (adrift and any(undetected))
        due = bool(onset or stale or sorting.age_s >= STEP_S)
        self._next_end = second.end + 1
        self._looks.add(found, urgent, due, aperture, heading_deg)

        thrusters_deg = heading_deg + _thrusters_deg(second, model)
        if due:
            self._sort(aperture, tracker, noises, thrusters_deg)
        self._hold(aperture, tracker, noises, thrusters_deg)

    def _follow_heading(self, second: Second, tracker: Tracker) -> bool:
        """Whether nothing has measured this second's turn. The frame jumps when a silent compass is read again."""
        heading = second.heading
        resumed = heading.fresh and not self._compass_read
        if resumed:
            jump_deg = wrap_deg(tracker.filter.heading_deg - self._heading_deg)
            self._sorting.turn_deg += jump_deg
            self._looks.turn(jump_deg)
        # Broadband tracks hold the heading while the compass is silent.
        adrift = resumed or not (heading.fresh or any(track.heard for track in tracker.tracks))
        self._sorting.adrift_s += adrift
        self._compass_read = heading.fresh
        self._heading_deg = tracker.filter.heading_deg
        return adrift

    def _sort(
        self, aperture: Aperture, tracker: Tracker, noises: dict[BearingTrack, Source], thrusters_deg: Floats
    ) -> None:
        """Brings the lines' bearings up to date, gives each an owner, and starts a contact from those that are free."""
        model = self._model
        last = self._sorting
        tracks = list(tracker.tracks)
        before = reordered(last.rows_in(tracks, PLATFORM), self._rows, NOBODY)
        of_tracks_deg_s = tracker.filter.rates_deg_s[[track.row for track in tracks]]
        rates_deg_s = np.asarray(by_owner(of_tracks_deg_s, 0, 0)[before], float)
        turns_deg = last.turn_deg + last.age_s * rates_deg_s
        self._bearings.predict(self._rows, last.age_s, turns_deg, UNSEEN_YAW_DEG * last.adrift_s**0.5)
        self._bearings.observe(self._looks.take(), rates_deg_s, aperture, model.machines, model.gains)

        self._rows = np.arange(len(self._lines))
        lines = self._lines[self._rows]  # a copy, since the tracker moves its own on
        known = _known(lines, tracker, noises, aperture, model.machines)
        ownership = Ownership(lines, self._bearings, aperture, known)
        kin = kinship.kin(lines)
        owners = ownership.owners(before, kin)
        groups = Grouping(lines, ownership, owners, aperture)
        self._sorting = sorting = _Sorting(tracks, owners, ownership.verdicts(owners), groups, last.age_s)

        free = groups.free(kin)
        while (group := groups.new(free)) and groups.is_thruster(group, thrusters_deg):
            owners[group.rows] = PLATFORM
            free = groups.free(kin)
        sorting.in_flux = group is not None or groups.is_promising(free)
        if group:
            owners[group.rows] = len(tracks)
            tracks.append(tracker.start(_bearing(group, 0, aperture, tracker.filter.heading_deg)))

    def _hold(
        self, aperture: Aperture, tracker: Tracker, noises: dict[BearingTrack, Source], thrusters_deg: Floats
    ) -> None:
        """Lines confirm a track that its continuum has not, and give its bearing in a second with no detection."""
        sorting = self._sorting
        for row, track in enumerate(sorting.tracks):
            secure = track.heard and min(track.score, track.contact_score) >= CONFIRM_SCORE
            if secure or track.by_lines or track in noises or track not in tracker.tracks or not sorting.groups:
                continue
            is_contact = track.number is not None
            group = sorting.groups.held(row, is_contact)
            if not group or (not is_contact and sorting.groups.is_thruster(group, thrusters_deg)):
                continue
            tracker.confirm(track)
            if track.detection is None:
                expected_deg = float(tracker.filter.bearings_deg[track.row])
                rate_deg_s = float(tracker.filter.rates_deg_s[track.row])
                turn_deg = sorting.turn_deg + sorting.age_s * rate_deg_s
                bearing = _bearing(group, turn_deg, aperture, tracker.filter.heading_deg)
                straying_deg_s = wrap_deg(bearing.sides_deg[0] - expected_deg) / sorting.gap_s
                sorting.in_flux |= max(abs(rate_deg_s), abs(straying_deg_s)) > FAST_DEG_S or bool(bearing.lobes_deg)
                tracker.hold(track, bearing)


def _thrusters_deg(second: Second, model: ArrayModel) -> Floats:
    """From the bow: the stern, which a mooring lacks, and on a line each machine that runs."""
    places_m = [] if second.moored else [STERN]
    if model.hull.axis_deg is not None:
        places_m += [machine.place_m for machine in model.machines if machine.running]
    return geometry.bearings_deg(np.reshape(places_m, (-1, 3)))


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
    bearings_deg = np.array([*(tracker.filter.bearings_deg[side.row] for side in track.sides), *track.lobes_deg])
    variance = tracker.filter.relative_variances[track.row] + (PLACE_RESOLUTIONS * aperture.resolution_deg) ** 2
    return density.around(bearings_deg, float(variance + width_deg**2 / 12) ** 0.5)


def _bearing(group: Group, turn_deg: float, aperture: Aperture, heading_deg: float) -> LineBearing:
    """Once it has turned by so much. On a line array, the lobe that is the mirror image becomes the other side."""
    bearing_deg, *others_deg = ((each + turn_deg) % 360 for each in (group.lobes.bearing_deg, *group.lobes.others_deg))
    mirrors_deg: list[float] = []
    if aperture.axis_deg is not None:
        mirror_deg = 2 * (heading_deg + aperture.axis_deg) - bearing_deg
        mirrors_deg = [each for each in others_deg if abs(wrap_deg(each - mirror_deg)) < MIRROR_DEG][:1]
    lobes_deg = tuple(each for each in others_deg if each not in mirrors_deg)
    return LineBearing((bearing_deg, *mirrors_deg), lobes_deg, group.lobes.sd_deg, group.strongest_hz)
