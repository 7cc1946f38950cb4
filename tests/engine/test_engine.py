import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halocline.config import Config
from halocline.engine import engine as module
from halocline.events import Tick, VesselReport
from halocline.runtime.pipeline import Pipeline, load_classifier
from live import SHIP, START, noisy, scan

WALL = START + 10**7
CONFIG = Config(device="cpu")


@pytest.fixture(scope="module")
def new_pipeline():
    classifier = load_classifier(CONFIG)
    return lambda: Pipeline(CONFIG, classifier)


def heard(second, wall_s, platform="alpha"):
    return scan(second, platform, WALL + wall_s, ship=(40.0, SHIP))


def tick(wall_s):
    return Tick(time=WALL + wall_s, received=WALL + wall_s)


def shown(pipeline):
    return [(each["id"], each["stale"]) for each in pipeline.engine.picture["contacts"]]


def test_a_silent_platforms_contacts_go_stale_stay_thirty_seconds_and_end(new_pipeline):
    pipeline, states = new_pipeline(), []
    pipeline.step([heard(0, 0)])
    for second in range(60):
        pipeline.step([tick(second)])
        states.append(shown(pipeline))
    fresh, stale = states.count([("alpha-1", False)]), states.count([("alpha-1", True)])
    assert states == [[("alpha-1", False)]] * fresh + [[("alpha-1", True)]] * stale + [[]] * (60 - fresh - stale)
    assert fresh <= 6
    assert 30 <= stale < 50
    pipeline.step([heard(60, 60), tick(60)])
    assert shown(pipeline) == [("alpha-2", False)]


@pytest.mark.parametrize("quiet", [scan(0, received=WALL), heard(0, 0)])
def test_noise_stays_as_long_as_contacts_would_and_changes_neither_them_nor_the_alarms(new_pipeline, quiet):
    pipeline, reference = new_pipeline(), new_pipeline()
    pipeline.step([noisy(quiet)])
    reference.step([heard(0, 0)])
    for second in range(60):
        assert pipeline.step([tick(second)]).notices == reference.step([tick(second)]).notices
        assert len(pipeline.engine.picture["noise"]) == 2 * len(shown(reference))
        assert shown(pipeline) == (shown(reference) if quiet.observations else [])
    assert pipeline.engine.picture["noise"] == []


def test_a_stalled_or_late_platform_holds_up_no_other(new_pipeline):
    pipeline = new_pipeline()
    pipeline.step([heard(0, 0, "stalled")])
    for second in range(1, 11):
        pipeline.step([heard(second, second), heard(second - 7200, second, "late"), tick(second)])
    assert pipeline.engine.picture["time"] == "2026-06-01T12:00:10Z"
    assert [(each["time"][11:], each["stale"]) for each in pipeline.engine.picture["contacts"]] == [
        ("12:00:00Z", True),
        ("12:00:10Z", False),
        ("10:00:10Z", False),
    ]


@pytest.mark.parametrize("ahead_s", [600, 7200])
def test_a_platform_whose_clock_is_ahead_moves_no_vessel_for_the_others(new_pipeline, ahead_s):
    pipeline = new_pipeline()
    for second in range(20):
        ship = VesselReport(time=START + second, received=WALL + second, mmsi=1, lat=48.41, lon=-125.1)
        pipeline.step([ship, heard(second, second), heard(second + ahead_s, second, "ahead"), tick(second)])
        pipeline.step([heard(second - 100, second, "late")])
    assert [pipeline.engine.traffic_time(each) - START for each in (None, "ahead", "late")] == [19, 19, -81]


def test_live_ais_is_shown_though_the_only_platform_is_ahead_of_it(new_pipeline):
    pipeline = new_pipeline()
    for second in range(3):
        ship = VesselReport(time=START + second, received=START + second, mmsi=1, lat=48.41, lon=-125.1)
        pipeline.step([ship, scan(second + 7200, received=START + second)])
    assert pipeline.engine.traffic_time() == START + 2


def test_a_fleets_scans_of_one_second_share_a_picture(new_pipeline):
    events = [heard(second, 0, platform) for second in range(5) for platform in "abc"]
    pictures = new_pipeline().step([*events, tick(0)]).pictures
    assert [[each["time"] for each in picture["contacts"]] for picture in pictures] == [
        [f"2026-06-01T12:00:0{second}Z"] * 3 for second in range(5)
    ]


def test_the_same_data_fed_again_starts_afresh_and_says_so(new_pipeline):
    pipeline = new_pipeline()
    results = pipeline.step([*(heard(second, 0) for second in [*range(30), 0, 1]), tick(0)])
    assert [fault.reason for fault in results.faults] == ["started_afresh"]
    assert (shown(pipeline), pipeline.engine.picture["time"]) == ([("alpha-2", False)], "2026-06-01T12:00:01Z")


def test_one_scan_from_the_far_future_never_shows(new_pipeline):
    results = new_pipeline().step([*(heard(second, 0) for second in [0, 1, 10**9, 3]), tick(0)])
    assert [picture["time"][17:] for picture in results.pictures] == ["00Z", "01Z", "03Z"]
    assert {each["id"] for picture in results.pictures for each in picture["contacts"]} == {"alpha-1"}


def test_setting_the_wall_clock_back_does_not_keep_a_picture_fresh(new_pipeline):
    pipeline = new_pipeline()
    pipeline.step([heard(0, 0), tick(0), tick(-3600), tick(-3590)])
    assert shown(pipeline) == [("alpha-1", True)]


def test_contacts_beyond_the_limit_are_refused(new_pipeline, monkeypatch):
    monkeypatch.setattr(module, "MAX_CONTACTS", 1)
    pipeline = new_pipeline()
    results = pipeline.step([heard(0, 0), heard(0, 0, "bravo"), heard(1, 0), tick(0)])
    assert ([fault.reason for fault in results.faults], shown(pipeline)) == (
        ["too_many_contacts"],
        [("alpha-1", False)],
    )


@settings(max_examples=10)
@given(st.integers(1, 30))
def test_batches_change_no_picture(new_pipeline, size):
    def events():
        return [
            each for n in range(70) for each in [heard(n, n)] * (n < 10) + [heard(n, n, "b")] * (n % 3 > 0) + [tick(n)]
        ]

    pipeline, cut = new_pipeline(), events()
    pictures = [each for at in range(0, len(cut), size) for each in pipeline.step(cut[at : at + size]).pictures]
    assert pictures == new_pipeline().step(events()).pictures
