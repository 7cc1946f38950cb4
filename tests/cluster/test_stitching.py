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
