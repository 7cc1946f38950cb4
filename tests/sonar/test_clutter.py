import itertools

import numpy as np

from halocline.sonar.tracker import Detections, Tracker


def contacts(strength, clutter):
    tracker = Tracker(itertools.count(1))
    one = np.ones(1)
    for _ in range(30):
        tracker.filter.predict(0.0)
        found = tracker.update(Detections(100 * one, one, strength * one, one, clutter=clutter * one), 8.0)
    assert tracker.tracks[0].established
    return len(found)


def test_a_faint_source_is_a_contact_in_an_open_sea_and_noise_in_clutter():
    assert (contacts(1.5, clutter=0), contacts(1.5, clutter=1)) == (1, 0)


def test_a_loud_source_is_a_contact_in_clutter_too():
    assert contacts(4.0, clutter=1) == 1
