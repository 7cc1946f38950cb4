"""Finds, among many signatures, the few that a line spectrum may be of, and the speeds at which to try each."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from halocline.arrays import Floats, Ints
from halocline.library.likelihood import Fit, fit
from halocline.library.spectrum import Spectrum

STEP = 4e-4
"""Of the logarithm of frequency."""
SPEED_STEPS = 700
"""To each side: from 0.76 to 1.32 times the speed that was learnt."""
DOPPLER_STEPS = 30
"""To each side: 1.2%, or 35 knots between the two passes."""
TOP_HZ = 500_000
"""Above any line that a scan or a library may hold."""
VOTERS = 24
"""So many of a signature's lines, the strongest, vote for a speed."""
SPEEDS = 4
DOPPLERS = 2
"""So many of the best are tried."""
PAIRED = 12
"""Sidebands are looked for among so many of the strongest lines."""
SHORTLIST = 8
"""So many signatures are tested in full."""
VOTES_PER_NAT = 10
"""Votes are small whole numbers, which add quickly."""
DRIVE_PROMISE = 3.0
"""What a pair of sidebands that fits is worth, in deviations of the votes."""


class Index:
    """Signatures, each of which has at least one line."""

    def __init__(self, signatures: Sequence[Spectrum]) -> None:
        self.signatures = signatures
        self._cells = np.zeros((len(signatures), VOTERS), int)  # no line lies near cell 0, so it gets no vote
        drives = [np.zeros((0, 4))]
        for number, signature in enumerate(signatures):
            self._cells[number, : len(signature)] = _cell(signature.peaks.hz[:VOTERS])
            hz = signature.peaks.hz[:PAIRED]
            carriers_hz = signature.carriers_hz[:PAIRED]
            low, high = np.nonzero((carriers_hz == carriers_hz[:, None]) & (carriers_hz > 0) & (hz > hz[:, None]))
            drives.append(np.column_stack([np.full(len(low), number), hz[low], hz[high], carriers_hz[low]]))
        self._drives = np.concatenate(drives)

    def fits(self, heard: Spectrum, always: Sequence[int] = ()) -> dict[int, Fit]:
        """By the number of each signature that is worth a full test, or is `always` to have one."""
        if not len(heard) or not self.signatures:
            return {}
        # Scaling is a shift in log frequency, so the votes for all speeds are a sum of shifted copies of one table.
        votes = sliding_window_view(_votes(heard), 2 * SPEED_STEPS + 1)[self._cells].sum(axis=1, dtype=np.int16)
        still = votes[:, SPEED_STEPS - DOPPLER_STEPS : SPEED_STEPS + DOPPLER_STEPS + 1]
        owners, drive_speeds, drive_dopplers = self._by_sidebands(heard)
        usual = votes.mean(axis=1)
        promise = (votes.max(axis=1) + still.max(axis=1) - 2 * usual) / np.sqrt(usual + 2 * VOTES_PER_NAT)
        promise += DRIVE_PROMISE * np.sqrt(np.bincount(owners, minlength=len(votes)))
        fits = {}
        for number in sorted({*np.argsort(-promise, kind="stable")[:SHORTLIST].tolist(), *always}):
            dopplers = _best(still[number], DOPPLERS)
            speeds = np.r_[_best(votes[number], SPEEDS), dopplers[0]]
            # Sidebands give the speed only roughly, so the nearest that the votes give is tried as well.
            own = np.flatnonzero(owners == number)[:PAIRED]
            nearest = speeds[abs(speeds - drive_speeds[own, None]).argmin(axis=1)]
            tried_speeds = np.r_[np.repeat(speeds, len(dopplers)), drive_speeds[own], nearest]
            tried_dopplers = np.r_[np.tile(dopplers, len(speeds)), np.tile(drive_dopplers[own], 2)]
            fits[number] = fit(self.signatures[number], heard, tried_speeds, tried_dopplers)
        return fits

    def _by_sidebands(self, heard: Spectrum) -> tuple[Ints, Floats, Floats]:
        """Two lines of a drive give both factors: s from their distance, and then d from their place."""
        hz = heard.peaks.hz[:PAIRED]
        low, high = np.nonzero((hz > hz[:, None]) & (hz < 2 * hz[:, None]))
        owners, low_hz, high_hz, carriers_hz = self._drives.T[..., None]
        speeds = (hz[high] - hz[low]) / (high_hz - low_hz)
        dopplers = (hz[low] - speeds * (low_hz - carriers_hz)) / carriers_hz
        fitting = (abs(np.log(speeds)) < SPEED_STEPS * STEP) & (abs(dopplers - 1) < DOPPLER_STEPS * STEP)
        return owners[np.nonzero(fitting)[0], 0].astype(int), speeds[fitting], dopplers[fitting]


def _cell(hz: Floats) -> Ints:
    return np.asarray(np.rint(np.log(hz) / STEP), int)


def _votes(heard: Spectrum) -> Ints:
    """What a learnt line earns at each log frequency, from SPEED_STEPS cells below 1 Hz. A lone line earns most."""
    hz, _, errors_hz = heard.peaks
    sd = np.hypot(errors_hz / hz, 1.5 * STEP).clip(max=20 * STEP)[:, None]
    cells = _cell(hz)[:, None] + np.arange(-50, 51)
    odds = -np.log(sd * (hz * heard.per_hz)[:, None]) - np.square((cells * STEP - np.log(hz)[:, None]) / sd) / 3
    table = np.zeros(int(np.log(TOP_HZ) / STEP) + 2 * SPEED_STEPS + 1, np.uint8)
    np.maximum.at(table, (cells + SPEED_STEPS).ravel(), (VOTES_PER_NAT * odds).clip(0, 255).astype(np.uint8).ravel())
    return table


def _best(votes: Ints, count: int) -> Floats:
    """The factors at the highest peaks. The middle of `votes` is a factor of 1."""
    peaks = np.flatnonzero(votes == maximum_filter1d(votes, 9))
    peaks = peaks[np.diff(peaks, prepend=-9) > 1]
    return np.asarray(np.exp(STEP * (peaks[np.argsort(-votes[peaks], kind="stable")[:count]] - len(votes) // 2)))
