from copy import deepcopy
from dataclasses import replace

import pytest

from halocline.cluster.stitching import Stitcher
from halocline.events import Observation, Scan


def scans(seconds, **tracks):
    """Each track is a bearing, or that and its mirror."""
    sides = {track: each if isinstance(each, tuple) else (each, None) for track, each in tracks.items()}
    return [
        Scan(
            time=second,
            platform="alpha",
            resolution_deg=5,
            observations=[Observation(track=t, masses={}, bearing_deg=b, mirror_deg=m) for t, (b, m) in sides.items()],
        )
        for second in seconds
    ]


def across(before, after):
    seams = Stitcher()
    first, second = (
        list(seams.join(scans(range(1, 21), **before), 0)),
        list(seams.join(scans(range(5, 41), **after), 20)),
    )
    assert [scan.time for scan in first + second] == list(range(1, 41))
    return first[-1].observations, second[-1].observations


def test_tracks_go_on_by_their_bearings_and_not_by_their_names():
    (north, east, gone), new = across({"a": 359.8, "b": 90, "c": 200}, {"a": 90.3, "b": 0.1, "c": 250, "d": 92})
    assert [each.track for each in new[:2]] == [east.track, north.track]
    assert not {each.track for each in new[2:]} & {north.track, east.track, gone.track}


def test_a_lone_hydrophones_contact_goes_on():
    (old,), (new,) = across({"7": None}, {"1": None})
    assert new.track == old.track


def test_a_line_array_remembers_which_side_a_contact_is_on():
    (old,), (new,) = across({"a": 300}, {"a": (60, 300)})
    assert (new.track, new.bearing_deg, new.mirror_deg) == (old.track, 300, None)


def joined(before, after):
    """The last observations of two chunks, each of which holds the same ones throughout."""
    stitcher = Stitcher()
    chunks = [(before, range(1, 21), 0), (after, range(5, 41), 20)]
    return [
        list(stitcher.join([Scan(time=t, platform="alpha", observations=deepcopy(held)) for t in seconds], start))[-1]
        for held, seconds, start in chunks
    ]


def test_a_contact_goes_on_in_another_lobe_and_stays_ambiguous():
    before = Observation(track="a", masses={}, bearing_deg=40, lobes_deg=(100,))
    after = Observation(track="b", masses={}, bearing_deg=100, mirror_deg=260, lobes_deg=(40,))
    (old,), (new,) = (scan.observations for scan in joined([before], [after]))
    assert new == replace(after, track=old.track)


@pytest.mark.parametrize("bearing_deg", [70, None])
def test_two_contacts_on_one_bearing_go_on_by_their_sound(bearing_deg):
    ship = Observation(track="a", masses={"lofar": (0.9, 0, 0.1)}, bearing_deg=bearing_deg)
    vehicle = Observation(track="b", masses={"lofar": (0, 0.9, 0.1)}, bearing_deg=bearing_deg)
    old, new = joined([ship, vehicle], [vehicle, ship])
    assert new.observations == old.observations[::-1]
