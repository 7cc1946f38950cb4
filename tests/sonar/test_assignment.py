from halocline.sonar.assignment import best_pairs


def test_two_good_pairs_beat_the_single_best_one():
    assert best_pairs({("a", 1): 3, ("a", 2): 2, ("b", 1): 2}) == {"a": 2, "b": 1}


def test_a_pair_that_gains_nothing_is_not_made():
    assert best_pairs({("a", 1): 3, ("b", 2): -1, ("b", 1): 1}) == {"a": 1}
    assert best_pairs({}) == {}
