from itertools import permutations

import pytest

from halocline.classify.classifier import Classifier
from halocline.config import Config, LinkSettings
from halocline.errors import InputError
from halocline.events import Packet, Pose, Tick
from halocline.runtime.pipeline import Pipeline
from halocline.thinlink.aboard import BudgetState, Summariser
from halocline.thinlink.ashore import KEEP_S
from halocline.thinlink.codec import decode
from live import SHIP, START, VEHICLE, scan
from thin import MMSI, ais, dive, packets_of

LATER = START + 7200
FAINT = (0.1, 0.1, 0.8)


@pytest.fixture(scope="module")
def ashore():
    classifier = Classifier("cpu")

    def ashore(packets):
        pipeline = Pipeline(Config(), classifier)
        late = [Packet(time=LATER, received=LATER, data=data) for data in packets]
        return pipeline, pipeline.step([*ais(), *late, Tick(time=LATER, received=LATER)])

    return ashore


def verdicts(pipeline):
    shown = pipeline.engine.picture["contacts"]
    return sorted((round(c["bearing_deg"]), c["time"], c["label"], c["dark"], c["vessel"]) for c in shown)


def test_packets_meet_the_ais_of_their_own_time(ashore):
    pipeline, results = ashore(packets_of(dive()))
    assert verdicts(pipeline) == [
        (7, "2026-06-01T12:03:59Z", "surface", False, {"mmsi": MMSI, "name": "FERRY"}),
        (120, "2026-06-01T12:03:59Z", "surface", True, None),
        (200, "2026-06-01T12:01:39Z", "underwater", False, None),
    ]
    assert sorted(each["kind"] for each in results.notices if each["contact"]) == ["dark", "underwater"]


@pytest.mark.parametrize("settles_s", [240, 235, 200])
def test_a_contact_that_jumps_between_lobes_is_no_surer_ashore_than_aboard(ashore, settles_s):
    scans = list(dive())
    for second, each in enumerate(scans[:settles_s]):
        for observation in each.observations:
            lobes_deg = [observation.bearing_deg, (observation.bearing_deg + 45) % 360]
            observation.bearing_deg = lobes_deg.pop(second // 7 % 2)
            observation.lobes_deg = tuple(lobes_deg)
    pipeline, results = ashore(packets_of(scans))
    ferry, dark, auv = sorted(pipeline.engine.picture["contacts"], key=lambda each: each["bearing_deg"])
    assert [auv["bearing_deg"], *auv["lobes_deg"]] == pytest.approx([200, 245], abs=0.2)
    assert any("at 200° (ambiguous, or 245°)" in each["message"] for each in results.notices)
    if settles_s == 240:
        assert (ferry["vessel"], dark["dark"], dark["bearing_rate_deg_s"]) == (None, False, None)
        assert [dark["bearing_deg"], *dark["lobes_deg"]] == pytest.approx([120, 165], abs=0.2)
    else:
        assert (dark["bearing_deg"], dark["lobes_deg"]) == (pytest.approx(120, abs=0.2), [])
        assert dark["bearing_rate_deg_s"] == (0 if settles_s == 200 else None)


def test_order_and_repeats_change_nothing(ashore):
    packets = packets_of(dive(120), packet_bytes=64, bytes_per_h=7000)
    assert 3 <= len(packets) <= 4
    outcomes = set()
    for order in list(permutations(packets))[::5]:
        pipeline, results = ashore(order * 2)
        outcomes.add(repr((verdicts(pipeline), sorted(each["kind"] for each in results.notices if each["contact"]))))
    assert len(outcomes) == 1
    assert len(pipeline.engine.picture["contacts"]) == 3


def test_the_budget_holds_in_a_crowded_sea_and_the_vehicle_goes_first():
    ships = {f"ship {n}": (10.0 * n, SHIP) for n in range(30)}
    scans = [scan(second, **ships, auv=(333.0, VEHICLE)) for second in range(180)]
    packets = packets_of(scans, packet_bytes=32, bytes_per_h=1920)
    assert len(packets) == 3
    assert decode(packets[0])[1][0].bearing_deg == pytest.approx(333, abs=0.2)


def test_a_vehicle_that_fades_to_uncertain_still_raises_its_alarm(ashore):
    scans = [scan(second, auv=(200.0, VEHICLE if second < 40 else FAINT)) for second in range(120)]
    pipeline, results = ashore(packets_of(scans))
    assert [each["label"] for each in pipeline.engine.picture["contacts"]] == ["uncertain"]
    assert [each["kind"] for each in results.notices if each["contact"]] == ["underwater"]


def test_packets_wait_until_the_glider_surfaces_and_then_need_no_more_sound():
    summariser = Summariser("alpha", LinkSettings(bytes_per_h=100_000, surfaced_m=2), BudgetState())
    summariser.locate(Pose(time=START, platform="alpha", depth_m=40.0))
    assert not any(map(summariser.add, dive(60)))
    for second, depth_m in (10, 0.5), (20, 40.0):  # as when the log is read again after a restart
        assert not summariser.locate(Pose(time=START + second, platform="alpha", depth_m=depth_m))
    (packet,) = summariser.locate(Pose(time=START + 300, platform="alpha", depth_m=0.5))
    assert len(decode(packet)[1]) == 3


def test_an_id_too_long_for_the_link_is_refused_before_the_dive():
    with pytest.raises(InputError, match="Shorten it"):
        Summariser("unit_10420", LinkSettings(packet_bytes=32), BudgetState())


def test_one_hydrophone_with_no_position_is_reported_too(ashore):
    scans = [scan(second, lone=(None, VEHICLE)) for second in range(30)]
    for each in scans:
        each.lat = each.lon = None
        each.observations[0].level_db = -40 + each.time % 7
    (contact,) = ashore(packets_of(scans))[0].engine.picture["contacts"]
    assert (contact["label"], contact["bearing_deg"], contact["packet"]["lat"]) == ("underwater", None, None)


def test_a_reported_contact_stays_for_hours_and_raises_no_dead_sound_alarm(ashore):
    pipeline, _ = ashore(packets_of(dive(40)))
    results = pipeline.step([Tick(time=LATER + KEEP_S - 1, received=LATER + KEEP_S - 1)])
    assert [each["stale"] for each in pipeline.engine.picture["contacts"]] == [True] * 3
    assert not [each for each in results.notices if each["platform"]]
    pipeline.step([Tick(time=LATER + KEEP_S + 1, received=LATER + KEEP_S + 1)])
    assert pipeline.engine.picture["contacts"] == []


def test_a_source_of_any_name_reaches_the_shore_and_is_fused(ashore):
    scans = [scan(second, auv=(200.0, FAINT)) for second in range(40)]
    assert verdicts(ashore(packets_of(scans))[0])[0][2] == "uncertain"
    for each in scans:
        each.observations[0].masses["magnetic"] = VEHICLE
    assert verdicts(ashore(packets_of(scans))[0])[0][2] == "underwater"


def test_a_reset_ends_the_contacts_and_the_same_track_begins_a_new_one():
    summariser = Summariser("alpha", LinkSettings(), BudgetState())
    packets = [each for second in range(100, 130) for each in summariser.add(scan(second, ship=(40.0, SHIP)))]
    summariser.reset()
    packets += [each for second in range(30) for each in summariser.add(scan(second, ship=(40.0, SHIP)))]
    summaries = [each for packet in packets + summariser.finish() for each in decode(packet)[1]]
    assert {(each.time - START, each.held_s) for each in summaries} == {(129, 29), (29, 29)}
