import heapq
from dataclasses import replace
from itertools import islice

import pytest

import halocline
from halocline.config import load
from halocline.errors import InputError
from halocline.events import Audio
from halocline.feeds.recorded import recorded
from halocline.picture import stamp
from halocline.runtime.replay import play_events
from live import START, write_mission


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return list(recorded(load(write_mission(tmp_path_factory.mktemp("mission")))))


def pictures(events):
    return [picture for results in play_events(events) for picture in results.pictures]


def test_a_fleet_gives_one_picture_for_each_second_with_every_platform_in_it(events):
    twin = [replace(each, platform="bravo") for each in events if getattr(each, "platform", None)]
    alone, both = pictures(events), pictures(heapq.merge(events, twin, key=lambda event: event.received))
    assert [each["time"] for each in both] == [each["time"] for each in alone]
    assert [each["sequence"] for each in both] == list(range(1, len(both) + 1))
    assert len({each["time"] for each in both}) == len(both) >= sum(isinstance(each, Audio) for each in events) - 1
    assert len(both[-1]["contacts"]) == 2 * len(alone[-1]["contacts"]) > 0
    assert all(contact["time"] == each["time"] for each in both for contact in each["contacts"])


def test_a_picture_uses_nothing_received_after_it(events):
    middle = next(islice((each for each in events if isinstance(each, Audio)), 14, None)).received
    early = pictures(each for each in events if each.received <= middle)
    assert early[-1]["contacts"]
    assert early == pictures(events)[: len(early)]


def test_a_config_with_no_sound_says_so(tmp_path):
    (tmp_path / "empty.toml").write_text("")
    with pytest.raises(InputError, match="platform"):
        next(halocline.replay(tmp_path / "empty.toml"))


def test_open_sea_has_a_picture_for_each_second(shared):
    times = [picture["time"] for picture in halocline.replay(shared / "missions/open-sea/mission.toml")]
    assert times[1:179] in ([stamp(START + first + second) for second in range(178)] for first in (1, 2))
