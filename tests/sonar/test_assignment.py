import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from halocline.sonar.assignment import best_pairs


def test_two_good_pairs_beat_the_single_best_one():
    assert best_pairs({("a", 1): 3, ("a", 2): 2, ("b", 1): 2}) == {"a": 2, "b": 1}


def test_a_pair_that_gains_nothing_is_not_made():
    assert best_pairs({("a", 1): 3, ("b", 2): -1, ("b", 1): 1}) == {"a": 1}
    assert best_pairs({}) == {}


@pytest.mark.parametrize("digits", [0, 9])
def test_the_total_gain_is_scipys_with_ties_and_without(digits):
    rng = np.random.default_rng(digits)
    for _ in range(200):
        shape = rng.integers(1, 12, 2)
        matrix = rng.uniform(-1, 4, shape).round(digits) * (rng.random(shape) < rng.random())
        pairs = best_pairs({pair: gain for pair, gain in np.ndenumerate(matrix) if gain})
        best = matrix.clip(0)[linear_sum_assignment(matrix.clip(0), maximize=True)].sum()
        assert len(set(pairs.values())) == len(pairs)
        assert sum(matrix[pair] for pair in pairs.items()) == pytest.approx(best)
