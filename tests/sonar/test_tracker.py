import itertools

import numpy as np
import pytest

from halocline.arrays import wrap_deg
from halocline.passive.beam_output import observe
from halocline.sonar.tracker import Detections, Tracker
from waves import LINE, audio, bearings, listen, pose, sea, steady, towards, tracks


def by_track(heard):
    return {observation.track: observation.bearing_deg for observation in heard.scan.observations}


def test_two_sources_keep_their_ids_through_a_crossing_at_north():
    heard, _ = listen([audio(sea(60, lambda t: [(towards(-20 + t / 1.5), 6), (towards(20 - t / 1.5), 3)]))])
    assert len(tracks(heard)) == 2
    for track, early_deg in by_track(heard[8]).items():
        assert wrap_deg(early_deg) * wrap_deg(by_track(heard[-1])[track]) < -200
    assert all(observation.coasting for observation in heard[30].scan.observations)


def test_a_track_outlasts_a_fade_and_ends_after_its_source():
    heard, _ = listen([audio(sea(80, lambda t: [(towards(90 + 0.3 * t), 0)] if t < 30 or 42 < t < 55 else []))])
    assert len(tracks(heard)) == 1
    assert [h.scan.observations[0].coasting for h in (heard[29], heard[36], heard[50])] == [False, True, False]
    assert not bearings(heard[-1])


def test_a_boat_passing_at_eight_degrees_a_second_keeps_its_id():
    def bearing_deg(t):
        return np.degrees(np.arctan2(14 * (t - 30), 100)) % 360

    heard, _ = listen([audio(sea(60, lambda t: [(towards(bearing_deg(t + 0.5)), 10)]))])
    assert len(tracks(heard)) == 1
    assert max(abs(wrap_deg(bearings(heard[t])[0] - bearing_deg(t + 1))) for t in range(5, 60)) < 3


def test_a_turning_platform_sees_a_steady_bearing():
    poses = [pose(t, heading_deg=(340 + 4 * t) % 360) for t in range(-1, 21)]
    heard, _ = listen([audio(sea(20, lambda t: [(towards(100 - 340 - 4 * (t + 0.5)), 5)]))], poses=poses)
    assert [bearings(one)[0] for one in heard[4:]] == pytest.approx([100] * 16, abs=1)


@pytest.mark.parametrize("bearing_deg", [70, 290])
def test_a_line_array_gives_both_sides_until_it_turns(bearing_deg):
    def heading_deg(t):
        return max(t - 20, 0) * 1.0

    poses = [pose(t, heading_deg=heading_deg(t)) for t in range(41)]
    sound = sea(40, lambda t: [(towards(bearing_deg - heading_deg(t + 0.5)), 0)], LINE)
    heard, _ = listen([audio(sound)], LINE, poses)
    (before,), (after,) = heard[18].scan.observations, heard[-1].scan.observations
    assert sorted([before.bearing_deg, before.mirror_deg]) == pytest.approx([70, 290], abs=1)
    assert (after.track, after.mirror_deg) == (before.track, None)
    assert after.bearing_deg == pytest.approx(bearing_deg, abs=1)


@pytest.mark.parametrize("turn_deg_s", [1.5, 3, 5])
@pytest.mark.parametrize("bearing_deg", [20, 35, 50, 215])
def test_a_line_array_knows_the_side_after_a_turn_that_takes_a_source_through_endfire(bearing_deg, turn_deg_s):
    rng = np.random.default_rng(0)
    tracker = Tracker(itertools.count(1))
    for second in range(int(25 + 100 / turn_deg_s)):
        heading_deg = min(max(second - 15, 0) * turn_deg_s, 100)
        tracker.filter.predict(heading_deg + rng.normal(0, 0.3))
        cosine = np.clip(np.cos(np.radians([bearing_deg - heading_deg])) + rng.normal(0, 0.005), -1, 1)
        cone_deg = np.degrees(np.arccos(cosine))
        sd_deg = np.degrees(0.005 / np.sqrt(1.005 - cosine**2))
        confirmed = tracker.update(Detections(cone_deg, sd_deg, np.array([2.5]), np.array([10.0]), -cone_deg), 3)
    (track,) = confirmed
    assert tracker.filter.bearings_deg[[side.row for side in track.sides]] == pytest.approx([bearing_deg], abs=2)


def test_a_sound_of_two_seconds_is_no_contact():
    heard, _ = listen([audio(sea(10, lambda t: steady((30, 20))(t) if t in (3, 4) else []))])
    assert not tracks(heard)


def yaw_deg(t):
    return 100 + 12 * np.sin(2 * np.pi * t / 17) + 3 * np.sin(2 * np.pi * t / 7)


def yawing(seconds, *true_deg):
    return audio(sea(seconds, lambda t: [(towards(each - yaw_deg(t + 0.5)), 5) for each in true_deg]))


def errors_and_deviations(heard, *true_deg):
    contacts = [each for second in heard for each in second.scan.observations]
    errors_deg = [abs(wrap_deg(each.bearing_deg - np.array(true_deg))).min() for each in contacts]
    return np.array(errors_deg), np.array([each.bearing_sd_deg for each in contacts])


def with_poor_compass(lag_s):
    rng = np.random.default_rng(0)
    poses = [pose(t, heading_deg=yaw_deg(t - lag_s) + rng.normal(0, 2.5)) for t in range(51)]
    return listen([yawing(50, 20, 150, 260)], poses=poses)[0]


def test_a_compass_that_lags_and_jitters_starts_no_track():
    heard = with_poor_compass(lag_s=1.5)
    assert len(tracks(heard)) == 3
    assert all(len(bearings(each)) == 3 for each in heard[10:])


@pytest.mark.parametrize("lag_s", [0.5, 1.5])
def test_bearings_are_steadier_than_the_compass(lag_s):
    errors_deg, _ = errors_and_deviations(with_poor_compass(lag_s)[20:], 20, 150, 260)
    assert np.sqrt(np.mean(errors_deg**2)) < 2  # its jitter alone is 2.5°


def test_a_heading_once_a_minute_gives_errors_no_larger_than_those_stated():
    poses = [pose(t, heading_deg=yaw_deg(t)) for t in (0, 60, 120)]
    heard, _ = listen([yawing(90, 20, 150)], poses=poses)
    assert len(tracks(heard)) == 2
    errors_deg, sd_deg = errors_and_deviations(heard[10:], 20, 150)
    assert np.mean(errors_deg < 2 * sd_deg) > 0.9
    assert np.median(sd_deg) < 15  # which is all the yaw that there is


def loud(*bearings_deg):
    ones = np.ones(len(bearings_deg))
    return Detections(np.array(bearings_deg, float), 0.3 * ones, 2.5 * ones, ones)


def test_of_two_tracks_that_were_never_apart_the_silent_one_ends_at_once():
    tracker = Tracker(itertools.count(1))

    def contacts_after(seconds, *bearings_deg):
        for _ in range(seconds):
            tracker.filter.predict(0.0)
            contacts = tracker.update(loud(*bearings_deg), 8.0)
        return len(contacts)

    assert contacts_after(15, 100, 200) == 2
    assert contacts_after(15, 100, 106, 200) == 3
    assert contacts_after(4, 106) == 2  # the one on 200° still coasts


def test_a_rate_that_all_tracks_share_dies_away_once_the_compass_is_silent():
    tracker = Tracker(itertools.count(1))
    for second in range(20):
        tracker.filter.predict(3.0 * second)
        tracker.update(loud(100, 200), 8.0)
    assert tracker.filter.rates_deg_s == pytest.approx([3, 3], abs=0.3)
    for _ in range(60):
        tracker.filter.predict(None)
        tracker.update(loud(100, 200), 8.0)
    assert tracker.filter.rates_deg_s == pytest.approx([0, 0], abs=0.6)


@pytest.mark.parametrize("interval_s", [3, 10])
def test_a_lone_fast_craft_is_not_taken_for_a_turn_between_readings_of_the_compass(interval_s):
    tracker = Tracker(itertools.count(1))
    for second in range(120):
        tracker.filter.predict(None if second % interval_s else 0.0)
        tracker.update(loud(100 + second), 8.0)
    assert tracker.filter.bearings_deg == pytest.approx([100 + second], abs=2)


def test_a_track_that_jumps_and_then_fades_coasts_near_where_it_was_last_heard():
    tracker = Tracker(itertools.count(1))
    for found in [*[loud(100)] * 30, loud(112), *[loud()] * 10]:
        tracker.filter.predict(0.0)
        tracker.update(found, 30.0)
    assert tracker.filter.bearings_deg == pytest.approx([112], abs=3)


def test_a_detections_elevation_reaches_the_observation():
    tracker = Tracker(itertools.count(1))
    one = np.ones(1)
    found = Detections(100 * one, one, 2.5 * one, one, elevations_deg=-12 * one)
    for _ in range(5):
        tracker.filter.predict(0.0)
        contacts = tracker.update(found, 8.0)
    observation = observe(tracker, contacts[0], bias_deg=0.0, true=True)
    assert observation.elevation_deg == -12
