import pytest

from halocline.config import AlarmSettings
from halocline.engine.contact_alarms import ContactAlarms
from halocline.engine.feed_alarms import Feed, FeedAlarms
from halocline.events import Observation, Scan
from halocline.picture import NO_MOTION

QUIET = {"id": "alpha-1", "platform": "alpha", "label": "surface", "dark": False, "conflict": 0.0, "reason": "why"}
QUIET |= {"bearing_deg": 5.0, "bearing_relative": False, "mirror_deg": None, "lobes_deg": []}
QUIET |= {**NO_MOTION, "vessel": None, "known_as": None, "tonals_hz": [], "shaft_hz": None}
UNDERWATER = QUIET | {"label": "underwater"}


def alarms(contacts, heading_deg=None, **settings):
    """Those that are new, each with its second."""
    raiser = ContactAlarms(AlarmSettings(**settings), same_as=lambda contact_id: [contact_id])
    observations = [Observation(track="", masses={})]
    for second, contact in enumerate(contacts):
        scan = Scan(time=second, platform="alpha", observations=observations, heading_deg=heading_deg)
        yield from ((second, each) for each in raiser.look(scan, [contact]) if not each["updated"])


def raised(contacts, heading_deg=None, **settings):
    return [(second, each["kind"]) for second, each in alarms(contacts, heading_deg, **settings)]


@pytest.mark.parametrize(
    ("contact", "alarm"),
    [
        (UNDERWATER, (10, "underwater")),
        (QUIET | {"dark": True}, (30, "dark")),
        (QUIET | {"conflict": 0.8}, (20, "conflict")),
    ],
)
def test_each_kind_is_raised_once_after_its_minimum_duration(contact, alarm):
    assert raised([contact] * 60 + [QUIET] * 5 + [contact] * 60) == [alarm]


@pytest.mark.parametrize(
    ("changes", "where"),
    [
        ({}, "005°"),
        ({"mirror_deg": 175.0, "bearing_relative": True}, "005° relative (ambiguous, or 175°)"),
        ({"mirror_deg": 175.0, "lobes_deg": [359.7, 60.0]}, "005° (ambiguous, or 175°, 000°, 060°)"),
    ],
)
def test_an_alarm_gives_every_bearing_that_fits(changes, where):
    ((_, alarm),) = alarms([UNDERWATER | changes], underwater_s=0)
    assert alarm["message"] == f"Underwater contact alpha-1 at {where}: why"


def test_a_flickering_label_raises_nothing():
    assert raised(([UNDERWATER] * 9 + [QUIET]) * 20) == []


@pytest.mark.parametrize(
    ("changes", "sector", "muted"),
    [
        ({}, {}, True),
        ({"bearing_deg": 20.0}, {}, False),
        ({"bearing_deg": 180.0}, {"from_deg": 0, "to_deg": 360}, True),
        ({}, {"platform": "bravo"}, False),
        ({"bearing_relative": True}, {}, False),
        ({"mirror_deg": 175.0}, {}, False),
        ({"lobes_deg": [355.0, 60.0]}, {}, False),
        ({"lobes_deg": [355.0, 60.0]}, {"to_deg": 70}, True),
        ({"bearing_deg": None}, {}, False),
    ],
)
def test_a_muted_sector_may_span_north_and_hides_only_what_is_surely_in_it(changes, sector, muted):
    assert (not raised([UNDERWATER | changes] * 20, muted=[{"from_deg": 350, "to_deg": 10} | sector])) == muted


@pytest.mark.parametrize(
    ("changes", "heading_deg", "muted"),
    [
        ({}, 180.0, True),
        ({}, 0.0, False),
        ({"bearing_deg": 185.0}, None, False),
        ({"bearing_deg": 185.0, "bearing_relative": True}, None, True),
    ],
)
def test_a_relative_sector_turns_with_the_platform(changes, heading_deg, muted):
    astern = {"from_deg": 170, "to_deg": 190, "relative": True}
    assert (not raised([UNDERWATER | changes] * 20, heading_deg, muted=[astern])) == muted


def test_a_contact_that_leaves_a_muted_sector_raises_its_alarm():
    contacts = [UNDERWATER] * 30 + [UNDERWATER | {"bearing_deg": 11.0}] * 30
    assert raised(contacts, muted=[{"from_deg": 350, "to_deg": 10}]) == [(40, "underwater")]


def feed_alarms(seconds, sound_at, ais_at=()):
    """Each alarm and update, with its second."""
    raiser, told = FeedAlarms(AlarmSettings()), []
    for second in range(seconds):
        if second in sound_at:
            raiser.note(Feed("sound", "alpha"), second)
        if second in ais_at:
            raiser.note(Feed("AIS"), second)
        told += [(second, each) for each in raiser.look(second, second)]
    return told


def test_a_dead_feed_raises_one_alarm_for_each_silence_which_ends_when_it_is_back():
    told = feed_alarms(1000, (0, 100), (0, 100))
    assert [(second, each["message"]) for second, each in told if not each["updated"]] == [
        (15, "No sound from alpha for 15 s."),
        (115, "No sound from alpha for 15 s."),
        (500, "No AIS for 400 s."),
    ]
    assert [second for second, each in told if each["ended"]] == [100]


def test_a_recorders_regular_pauses_stop_raising_alarms_but_its_death_raises_one():
    told = feed_alarms(9000, {second for second in range(6000) if second % 300 < 60})
    first, second, death = (second for second, each in told if not each["updated"])
    assert (first, second) == (74, 374)
    assert 6000 < death < 6150
    assert max(each["count"] for _, each in told) == 19


def test_each_configured_source_is_watched_by_itself():
    raiser, told = FeedAlarms(AlarmSettings()), []
    for source in ("udp://:1", "udp://:2"):
        raiser.expect(Feed("AIS", None, source), 0)
    for second in range(0, 450, 10):
        raiser.note(Feed("AIS", None, "udp://:1"), second)
        told += raiser.look(second, second)
    assert [each["message"] for each in told] == ["No AIS from udp://:2 for 400 s."]
