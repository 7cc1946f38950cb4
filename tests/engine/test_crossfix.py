import pytest
from geographiclib.geodesic import Geodesic

from halocline.events import Observation, Scan
from halocline.runtime.replay import play_events

NOON = 1_780_315_200
PLACES = {"alpha": (52.0, 4.0), "bravo": (52.0, 4.02), "charlie": (52.02, 4.0)}
AUV, OTHER = (52.008, 4.012), (52.015, 4.004)
LINES = (412.0, 824.0, 1236.0)
UNDERWATER, SURFACE, FAINT = (0.02, 0.9, 0.08), (0.9, 0.02, 0.08), (0.02, 0.08, 0.9)


def hears(target=AUV, mass=UNDERWATER, **heard):
    return target, mass, {"tonals_hz": LINES, **heard}


def scans(platform, *targets, seconds=range(30), late_s=0):
    lat, lon = PLACES[platform]
    for second in seconds:
        observations = [
            Observation(
                track=str(number),
                masses={"lofar": mass, "demon": mass},
                bearing_deg=Geodesic.WGS84.Inverse(lat, lon, *target)["azi1"] % 360,
                bearing_sd_deg=1.0,
                **heard,
            )
            for number, (target, mass, heard) in enumerate(targets)
        ]
        time = NOON + second
        yield Scan(time=time - late_s, received=time, platform=platform, observations=observations, lat=lat, lon=lon)


def run(*streams):
    """The last picture's contacts, and the alarms on contacts."""
    played = list(play_events(sorted((scan for each in streams for scan in each), key=lambda scan: scan.received)))
    alarms = [each["kind"] for results in played for each in results.notices if each["contact"]]
    return [picture for results in played for picture in results.pictures][-1]["contacts"], alarms


@pytest.mark.parametrize("platforms", [["alpha", "bravo"], ["alpha", "bravo", "charlie"]])
def test_one_target_has_one_position_one_belief_and_one_alarm(platforms):
    shifted = tuple(hz * 1.004 for hz in LINES)  # Doppler
    contacts, alarms = run(
        scans("alpha", hears()), *(scans(each, hears(mass=FAINT, tonals_hz=shifted)) for each in platforms[1:])
    )
    position = contacts[0]["position"]
    assert (position["lat"], position["lon"]) == pytest.approx(AUV, abs=1e-5)
    assert position["platforms"] == platforms
    for each in contacts:
        assert (each["position"], each["belief"], each["label"]) == (position, contacts[0]["belief"], "underwater")
        assert {each["id"], *each["same_as"]} == {other["id"] for other in contacts}
    assert alarms == ["underwater"]


def test_alarms_that_were_raised_before_the_fix_go_on_as_the_older_one():
    alpha = scans("alpha", hears(), seconds=range(100))
    unlike = scans("bravo", hears(tonals_hz=()), seconds=range(2, 20))
    alike = scans("bravo", hears(), seconds=range(20, 100))
    played = play_events(sorted([*alpha, *unlike, *alike], key=lambda scan: scan.received))
    older, later = {each["key"]: each for results in played for each in results.alarms if each["contact"]}.values()
    assert (older["contact"], older["ended"], older["count"]) == ("alpha-1", None, 1)
    assert later["ended"] < "2026-06-01T12:00:30Z"
    assert later["message"].endswith("one target with alpha-1, whose alarm goes on")


@pytest.mark.parametrize(
    "theirs",
    [
        [hears(tonals_hz=(300.0, 600.0, 900.0))],
        [hears(tonals_hz=())],
        [hears(tonals_hz=(412.0, 530.0, 1700.0))],
        [hears(tonals_hz=(415.0, 818.0, 1236.0))],
        [hears(shaft_hz=13.0)],
        [hears(mirror_deg=10.0)],
        [hears(lobes_deg=(10.0,))],
        [hears((51.99, 4.03))],
        [hears(), hears(OTHER)],
    ],
    ids=["other lines", "none", "one", "no common shift", "other shaft", "mirrored", "lobes", "diverging", "twins"],
)
def test_a_crossing_alone_makes_no_fix_and_hides_no_alarm(theirs):
    contacts, alarms = run(scans("alpha", hears(shaft_hz=20.0)), scans("bravo", *theirs))
    assert [each["position"] for each in contacts] == [None] * len(contacts)
    assert alarms == ["underwater"] * len(contacts)


def test_two_targets_make_two_fixes_and_no_ghosts():
    both = hears(), hears(OTHER, SURFACE, tonals_hz=(), shaft_hz=2.0)
    contacts, _ = run(scans("alpha", *both), scans("bravo", *reversed(both)))
    for each in contacts:
        place = each["position"]["lat"], each["position"]["lon"]
        assert place == pytest.approx(AUV if each["label"] == "underwater" else OTHER, abs=1e-5)


def test_platforms_that_disagree_on_a_target_raise_a_conflict():
    alpha, bravo = hears(shaft_hz=20.0), hears(mass=SURFACE, shaft_hz=20.0)
    contacts, alarms = run(scans("alpha", alpha), scans("bravo", bravo))
    assert [each["label"] for each in contacts] == ["uncertain"] * 2
    assert alarms == ["conflict"]


def test_a_fix_ends_when_a_platform_falls_silent_and_its_alarm_is_not_repeated():
    for end_s in 40, 90:
        contacts, alarms = run(
            scans("alpha", hears(), seconds=range(20)), scans("bravo", hears(), seconds=range(end_s))
        )
        assert not any(each["position"] for each in contacts)
        assert alarms == ["underwater"]


def test_bearings_of_different_times_are_not_crossed():
    contacts, _ = run(scans("alpha", hears()), scans("bravo", hears(), late_s=60))
    assert [each["position"] for each in contacts] == [None, None]
