"""Whether two contacts are the same craft: those of two platforms, or a lost one and a new one.

Any two bearings may cross or line up, so that has to come from what is heard.
A score is roughly the natural logarithm of the odds that they are.
"""

from collections.abc import Sequence

import numpy as np

from halocline.arrays import Floats, Ints
from halocline.picture import Contact

TONALS = 5
DOPPLER = 0.012
"""The most by which two platforms hear one line apart: a craft at 18 kn, leaving one and closing the other."""
LINE_HZ = 0.3
LINE_SHARE = 0.0004
"""Lines are the same within the sum of these, once their common Doppler shift is taken out."""
SHARED_LINES = np.array([0.0, 1.0, 3.5, 5.0, 6.0, 7.0])
"""By how many lines are shared. Further ones add less, being mostly harmonics of the first."""
NO_SHARED_LINE = -1.5
"""When both have at least three."""
SHAFT_SHARE = 0.015
"""Shaft rates within this share are the same, and beyond three times this they differ."""
SAME_SHAFT = 3.0
OTHER_SHAFT = -4.0
MISREADINGS = np.log([2.0, 3.0, 4.0, 5.0])
"""A shaft rate may be misread by such a factor, which says nothing either way."""
SAME_VESSEL = 8.0
OPPOSED = -3.0
"""For one surely surface and the other surely underwater."""


def association_score(ours: Sequence[Contact], theirs: Sequence[Contact]) -> Floats:
    """Shape (ours, theirs). Contacts that AIS gives to different vessels have minus infinity."""
    shaft, mmsi, support, *lines = _columns(ours)[:, :, None]
    their_shaft, their_mmsi, their_support, *their_lines = _columns(theirs)[:, None, :]
    score = _by_lines(np.hstack(lines), np.vstack(their_lines).T)
    apart = abs(np.log(shaft) - np.log(their_shaft))
    unlike = (apart > 3 * SHAFT_SHARE) & (abs(apart - MISREADINGS[:, None, None]) > SHAFT_SHARE).all(axis=0)
    score += SAME_SHAFT * (apart < SHAFT_SHARE) + OTHER_SHAFT * unlike
    score += OPPOSED * np.maximum(-support * their_support, 0)
    return np.where(abs(mmsi - their_mmsi) > 0, -np.inf, score + SAME_VESSEL * (mmsi == their_mmsi))


def without_leaks(contact: Contact, contacts: Sequence[Contact]) -> Contact:
    """With only the lines and the shaft rate that are its own. `contacts` are all of its platform, at the same time.

    A loud source leaks into every beam. A line is taken for a leak if it ranks higher in another contact's list.
    """
    others = [each for each in contacts if each is not contact]
    tonals_hz = [
        hz
        for rank, hz in enumerate(contact["tonals_hz"])
        if not any(
            abs(hz - theirs) < LINE_HZ + LINE_SHARE * hz for each in others for theirs in each["tonals_hz"][:rank]
        )
    ]
    shaft_hz = contact["shaft_hz"] or 0
    shared = any(abs((each["shaft_hz"] or 0) - shaft_hz) < SHAFT_SHARE * shaft_hz for each in others)
    return {**contact, "tonals_hz": tonals_hz, "shaft_hz": None if shared else contact["shaft_hz"]}


def support_of(contact: Contact) -> float:
    """The signed support of its belief."""
    return contact["belief"]["surface"] - contact["belief"]["underwater"]


def _columns(contacts: Sequence[Contact]) -> Floats:
    """What is unknown is NaN, with which every comparison is false."""
    rows = [
        (each["shaft_hz"] or None, each["vessel"] and each["vessel"]["mmsi"], support_of(each), *tonals_hz[:TONALS])
        for each in contacts
        for tonals_hz in [[hz or None for hz in each["tonals_hz"]] + [None] * TONALS]
    ]
    return np.array(rows, float).T


def _by_lines(ours_hz: Floats, theirs_hz: Floats) -> Floats:
    """Each pair of lines that may be one proposes a Doppler shift, and the shift that explains most is taken.

    Both have the shape (contacts, TONALS).
    """
    our_logs = np.log(ours_hz.T, dtype=np.float32, order="C")
    their_logs = np.log(theirs_hz.T, dtype=np.float32, order="C")
    our_lines, their_lines = _near(our_logs.ravel(), their_logs.ravel())
    ours = our_lines % len(ours_hz)
    theirs = their_lines % len(theirs_hz)

    # These have the shape (TONALS, proposals).
    shifted = our_logs.take(ours, axis=1) + (their_logs.take(their_lines) - our_logs.take(our_lines))
    slack = (LINE_SHARE + LINE_HZ / ours_hz.T).astype(np.float32).take(ours, axis=1)
    agree = (abs(shifted - their_logs.take(theirs, axis=1)[:, None]) < slack).any(axis=0)
    shared = np.zeros((len(ours_hz), len(theirs_hz)), int)
    np.maximum.at(shared, (ours, theirs), agree.sum(axis=0))
    rich = np.outer(ours_hz[:, 2] > 0, theirs_hz[:, 2] > 0)
    return np.asarray(SHARED_LINES[shared] + NO_SHARED_LINE * (rich & (shared == 0)))


def _near(our_logs: Floats, their_logs: Floats) -> tuple[Ints, Ints]:
    """The indices of each pair within DOPPLER of each other. NaN sorts last, and so has no partner."""
    order = their_logs.argsort()
    firsts, ends = their_logs[order].searchsorted([our_logs - DOPPLER, our_logs + DOPPLER])
    counts = ends - firsts
    ranks = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
    return np.arange(len(our_logs)).repeat(counts), order[ranks]
