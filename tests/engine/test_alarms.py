import pytest

from halocline.config import AlarmSettings
from halocline.engine.alarms import ContactAlarms, FeedAlarms

QUIET = {"id": "alpha-1", "platform": "alpha", "label": "surface", "dark": False, "conflict": 0.0, "reason": "why"}
QUIET |= {"bearing_deg": 5.0, "bearing_relative": False, "mirror_deg": None, "lobes_deg": []}
UNDERWATER = QUIET | {"label": "underwater"}


def raised(contacts, heading_deg=None, **settings):
    raiser = ContactAlarms(AlarmSettings(**settings))
    return [
        (second, each["kind"])
        for second, contact in enumerate(contacts)
        for each in raiser.look([contact], second, heading_deg)
    ]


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
    (alarm,) = ContactAlarms(AlarmSettings(underwater_s=0)).look([UNDERWATER | changes], 0)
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


def test_a_dead_feed_raises_one_alarm_for_each_silence():
    raiser, alarms = FeedAlarms(AlarmSettings()), []
    for second in range(1000):
        if second in (0, 100):
            raiser.note("sound", "alpha", second)
            raiser.note("AIS", None, second)
        alarms += [(second, each["message"]) for each in raiser.look(second, second)]
    assert alarms == [
        (15, "No sound from alpha for 15 s."),
        (115, "No sound from alpha for 15 s."),
        (500, "No AIS for 400 s."),
    ]
