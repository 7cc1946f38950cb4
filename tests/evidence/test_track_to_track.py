import math

import numpy as np
import pytest

from halocline.evidence import track_to_track as rule


def contact(tonals_hz):
    belief = {"surface": 0, "underwater": 0}
    return {"tonals_hz": list(tonals_hz), "shaft_hz": None, "vessel": None, "belief": belief}


def by_trying_every_shift(ours_hz, theirs_hz):
    def explained(factor):
        slacks = [rule.LINE_SHARE + rule.LINE_HZ / hz for hz in ours_hz]
        misses = [min(abs(math.log(factor * hz / other)) for other in theirs_hz) for hz in ours_hz]
        return sum(np.less(misses, slacks))

    factors = [other / hz for hz in ours_hz for other in theirs_hz if abs(math.log(other / hz)) < rule.DOPPLER]
    shared = max(map(explained, factors), default=0)
    return rule.SHARED_LINES[shared] + rule.NO_SHARED_LINE * (not shared and min(len(ours_hz), len(theirs_hz)) >= 3)


@pytest.mark.parametrize("seed", range(5))
def test_shared_lines_are_counted_under_the_best_doppler_shift(seed):
    rng = np.random.default_rng(seed)
    sea_hz = rng.uniform(50, 3000, 9)
    ours, theirs = (
        [rng.permutation(sea_hz)[: rng.integers(6)] * rng.uniform(0.99, 1.01) for _ in range(count)]
        for count in (12, 7)
    )
    expected = [[by_trying_every_shift(one, other) for other in theirs] for one in ours]
    assert np.ptp(expected) > 3
    assert rule.association_score(list(map(contact, ours)), list(map(contact, theirs))).tolist() == expected
