import json
import math
from dataclasses import replace

import pytest

import halocline
from halocline.engine.fuser import Fuser
from halocline.events import AisHeard, VesselDetails
from halocline.evidence.method import FIELD, PAPER
from halocline.picture import serialise
from seascape import NOTHING, SHIP, START, VEHICLE, Mover, broadcast, crossing, listen, mmsi, scan, traffic

pytestmark = pytest.mark.filterwarnings("error")

WEAK = (0.3, 0.5, 0.2)


def ferry(sound=SHIP):
    return crossing(358, 2500, mmsi=1, sound=sound)


def labels(pictures, row=0):
    return [contacts[row]["label"] for contacts in pictures]


def one_hydrophone(observation, second):
    observation.bearing_deg = observation.bearing_sd_deg = None


def test_a_harbour_is_sorted_out_within_thirty_seconds():
    fuser = Fuser()
    fuser.take(VesselDetails(time=START - 500, mmsi=1, name="ISLE OF MAY"))
    boat, vehicle = crossing(200, 2000, sound=SHIP), crossing(275, 700, speed_kn=3, sound=VEHICLE)
    far_ship_in_line = crossing(276, 14000, mmsi=2)
    for ship, dark, auv in listen(fuser, [ferry(), boat, vehicle, far_ship_in_line, *traffic(147)], 70)[30:]:
        assert (ship["label"], ship["vessel"], ship["dark"]) == ("surface", {"mmsi": 1, "name": "ISLE OF MAY"}, False)
        assert (dark["label"], dark["vessel"], dark["dark"]) == ("surface", None, True)
        assert (auv["label"], auv["vessel"], auv["dark"]) == ("underwater", None, False)
    assert ship["reason"] == "LOFAR and DEMON favour surface; ISLE OF MAY (MMSI 1) has followed this bearing"
    assert auv["reason"].endswith("favour underwater; AIS is healthy and no vessel has followed this bearing")


@pytest.mark.parametrize("earlier", [[], [-200, -199]])
def test_a_first_scan_is_one_second_of_listening_also_after_a_pause(earlier):
    fuser = Fuser()
    movers = [replace(ferry(), range_m=1500), crossing(200, 2000, sound=SHIP), *traffic(3)]
    broadcast(fuser, movers, -240, 30)
    for second in earlier:
        fuser.fuse(scan([], second))
    pictures = [fuser.fuse(scan(movers, second)) for second in range(30)]
    assert not any(each["vessel"] or each["dark"] for contacts in pictures[:13] for each in contacts)
    assert (mmsi(pictures[-1][0]), pictures[-1][1]["dark"]) == (1, True)


def test_paper_takes_a_far_ship_in_line_for_the_source():
    movers = [crossing(275, 700, speed_kn=3, sound=NOTHING), crossing(276, 25000, mmsi=2)]
    assert mmsi(listen(Fuser("paper"), movers, 15)[-1][0]) == 2
    assert not any(contacts[0]["vessel"] for contacts in listen(Fuser(), movers, 60))


def test_paper_fuses_each_scan_as_published():
    (contact,) = listen(Fuser("paper"), [crossing(10, 2000, sound=lambda t: VEHICLE if t < 9 else WEAK)], 10)[-1]
    expected = halocline.fuse([WEAK, WEAK, (0.25, 0.5, 0.25)]).belief
    assert list(contact["belief"].values()) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("ais", "state"), [((0, 0), "silent"), ((-600, -120), "stale"), ((0, 100), "starting"), ((-240, 99), "healthy")]
)
def test_missing_ais_counts_only_as_far_as_the_feed_is_healthy(ais, state):
    movers, fuser = [crossing(100, 2000, sound=(0.6, 0.1, 0.3)), *traffic(3)], Fuser()
    (contact,) = listen(fuser, movers, 40, ais)[-1]
    (alone,) = listen(Fuser(replace(FIELD, sources=("lofar", "demon"))), movers, 40, ais)[-1]
    assert fuser.working(contact["id"])["ais"]["state"] == state
    assert (contact["belief"] == alone["belief"]) == (not contact["dark"]) == (state != "healthy")


def test_a_feed_from_another_sea_abstains_but_a_shore_station_keeps_a_receiver_alive():
    boat, elsewhere, alive = crossing(100, 2000, sound=SHIP), Fuser(), Fuser()
    for second in range(-300, 40, 10):
        alive.take(AisHeard(time=START + second))
    assert listen(alive, [boat], 40)[-1][0]["dark"]
    (contact,) = listen(elsewhere, [boat, crossing(0, 200_000, mmsi=5)], 40)[-1]
    assert not contact["dark"]
    assert "does not cover" in contact["reason"]


def test_a_match_outlasts_a_dive_by_dead_reckoning():
    assert mmsi(listen(Fuser(), [ferry(NOTHING)], 150, ais=(-240, 20))[-1][0]) == 1


def test_a_match_is_worth_less_in_dense_traffic():
    def degree(others):
        fuser = Fuser()
        listen(fuser, [crossing(40, 9000, mmsi=1, sound=SHIP), *traffic(others)], 12)
        return next(c["degree"] for c in fuser.working("alpha-1")["ais"]["candidates"] if c["mmsi"] == 1)

    assert degree(2) > FIELD.confirm > degree(150)


def test_a_vessel_that_crosses_the_other_way_is_soon_ruled_out():
    movers = [crossing(40, 2000, sound=SHIP), Mover(46, 2500, 310, mmsi=1)]
    assert not any(contacts[0]["vessel"] for contacts in listen(Fuser(), movers, 60)[40:])


def test_one_vessel_explains_one_contact():
    ship, vehicle = listen(Fuser(), [ferry(), crossing(359, 625, speed_kn=3, sound=VEHICLE)], 40)[-1]
    assert (mmsi(ship), mmsi(vehicle), vehicle["label"]) == (1, None, "underwater")


def test_one_contact_may_hide_a_tug_and_its_tow():
    fuser = Fuser()
    (contact,) = listen(fuser, [ferry(NOTHING), crossing(359, 2500, mmsi=2)], 40)[-1]
    assert (contact["label"], contact["vessel"], contact["dark"]) == ("surface", None, False)
    assert [c["unresolved"] for c in fuser.working(contact["id"])["ais"]["candidates"]] == [True, True]


def test_a_name_follows_its_ship_when_the_tracker_swaps_two_at_a_crossing():
    def swap(observation, second):
        observation.track = str(int(observation.track) ^ (second >= 60))

    movers = [crossing(0, 2000, mmsi=1, sound=SHIP), Mover(21, 2000, 291, mmsi=2, sound=SHIP)]
    assert [mmsi(contact) for contact in listen(Fuser(), movers, 110, alter=swap)[-1]] == [1, 2]


def test_a_compass_error_common_to_all_contacts_is_found():
    fuser, ships = Fuser(), [crossing(120 * n, 2500, mmsi=n + 1, sound=NOTHING) for n in range(3)]
    assert [mmsi(contact) for contact in listen(fuser, ships + traffic(40), 31, error_deg=6)[-1]] == [1, 2, 3]
    assert fuser.working("alpha-1")["ais"]["compass_bias_deg"] == pytest.approx(6, abs=1.5)


def test_heading_error_and_position_error_widen_the_gate():
    def doubt(observation, second):
        observation.bearing_sd_deg = 12.0

    assert mmsi(listen(Fuser(), [ferry()], 40, error_deg=18)[-1][0]) is None
    assert mmsi(listen(Fuser(), [ferry()], 40, error_deg=18, alter=doubt)[-1][0]) == 1
    assert mmsi(listen(Fuser(), [ferry()], 40, error_deg=18, position_sd_m=700.0)[-1][0]) == 1


def test_a_line_array_matches_on_either_side_and_gives_the_vessels_side_first():
    def mirrored(observation, second):
        observation.bearing_deg, observation.mirror_deg = (180 - observation.bearing_deg) % 360, observation.bearing_deg

    (contact,) = listen(Fuser(), [ferry()], 30, alter=mirrored)[-1]
    (seen,) = listen(Fuser(), [ferry()], 30)[-1]
    assert mmsi(contact) == 1
    assert contact["bearing_deg"] == pytest.approx(seen["bearing_deg"], abs=0.5)
    assert contact["mirror_deg"] == pytest.approx((180 - seen["bearing_deg"]) % 360, abs=0.5)


@pytest.mark.parametrize(("error_deg", "sure"), [(0, (1, False)), (60, (None, True))])
def test_a_contact_with_lobes_is_neither_named_nor_dark_until_its_bearing_has_settled(error_deg, sure):
    def ambiguous(observation, second):
        if 40 <= second < 160:
            observation.lobes_deg = ((observation.bearing_deg - 60) % 360,)

    pictures = listen(Fuser(), [ferry()], 190, error_deg=error_deg, alter=ambiguous)
    found = [(mmsi(contact), contact["dark"]) for (contact,) in pictures]
    assert found[39] == found[-1] == sure
    assert set(found[40:170]) == {(None, False)}
    assert pictures[100][0]["reason"] == "LOFAR and DEMON favour surface; AIS abstains while the bearing is ambiguous"


def test_a_vehicle_with_lobes_is_underwater_though_its_likeliest_lobe_follows_a_ship():
    def ambiguous(observation, second):
        observation.lobes_deg, observation.range_m = (200.0,), 2500.0

    (contact,) = listen(Fuser(), [ferry(VEHICLE)], 60, alter=ambiguous)[-1]
    assert (contact["label"], contact["conflict"] < 0.1, contact["position"]) == ("underwater", True, None)
    assert contact["lobes_deg"] == [200]


@pytest.mark.parametrize("bearings", [True, False])
def test_a_vehicle_on_a_ships_own_bearing_is_underwater_and_leaves_the_ship_its_name(bearings):
    def in_one_beam(observation, second):
        observation.bearing_deg = ferry().polar(second)[0] if bearings else None

    movers = [ferry(), replace(ferry(VEHICLE), mmsi=None)]
    ship, auv = listen(Fuser(), movers, 90, alter=in_one_beam)[-1]
    assert (ship["label"], ship["dark"], auv["label"]) == ("surface", False, "underwater")
    assert mmsi(ship) == 1 or not bearings


@pytest.mark.parametrize(("error_deg", "range_m", "named"), [(0, 2500, 1), (0, 500, None), (60, 2500, None)])
def test_a_range_can_break_a_match_but_not_make_one(error_deg, range_m, named):
    def ranged(observation, second):
        observation.range_m = range_m

    assert mmsi(listen(Fuser(), [ferry()], 30, alter=ranged, error_deg=error_deg)[-1][0]) == named


@pytest.mark.parametrize("fields", [{"relative": True}, {"lat": None, "lon": None}])
def test_ais_abstains_without_heading_or_position(fields):
    (contact,) = listen(Fuser(), [ferry()], 30, **fields)[-1]
    assert (contact["label"], contact["vessel"], contact["dark"]) == ("surface", None, False)
    assert "cannot be matched" in contact["reason"]


def test_the_platform_is_not_its_own_match():
    assert mmsi(listen(Fuser(), [ferry()], 30, mmsi=1)[-1][0]) is None


def test_one_hydrophone_names_the_ship_that_passes_close():
    movers = [crossing(0, 900, mmsi=1, sound=NOTHING), *traffic(5)]
    (contact,) = listen(Fuser(), movers, 30, alter=one_hydrophone)[-1]
    assert (contact["label"], mmsi(contact), contact["bearing_deg"]) == ("surface", 1, None)


@pytest.mark.parametrize(("range_m", "dark"), [(13_000, False), (28_000, True)])
def test_one_hydrophone_calls_no_ship_dark_while_ais_shows_one_within_hearing(range_m, dark):
    coming = Mover(0, range_m, 178, mmsi=1, sound=SHIP)
    pictures = listen(Fuser(), [coming], 90, alter=one_hydrophone)
    assert {(contact["label"], contact["dark"]) for (contact,) in pictures[20:]} == {("surface", dark)}


@pytest.mark.parametrize(("snr_db", "dark"), [(20, False), (35, True)])
def test_one_hydrophone_takes_no_very_loud_ship_for_one_that_is_13_km_off(snr_db, dark):
    def loud(observation, second):
        one_hydrophone(observation, second)
        observation.snr_db = snr_db

    (contact,) = listen(Fuser(), [crossing(90, 400, sound=SHIP), Mover(0, 13_000, 178, mmsi=1)], 30, alter=loud)[-1]
    assert contact["dark"] == dark


def test_one_hydrophone_gives_a_dark_ship_no_far_name_after_an_hour_of_listed_ships():
    fuser = Fuser()
    fuser.fuse(scan([], -1))
    fuser.restore("alpha", (0, 3600, *fuser.learnt("alpha")[2:]))
    movers = [crossing(90, 1500, sound=SHIP), crossing(0, 7000, mmsi=1)]
    assert not any(mmsi(contact) for (contact,) in listen(fuser, movers, 60, alter=one_hydrophone))


def test_one_hydrophone_tells_two_near_ships_apart_by_closest_approach():
    coming, going = Mover(0, 1200, 170, mmsi=1, sound=SHIP), Mover(90, 500, 90, mmsi=2)
    assert mmsi(listen(Fuser(), [coming, going], 90, alter=one_hydrophone)[-1][0]) == 1


def test_a_confirmed_match_is_not_outvoted_by_weak_sound():
    assert set(labels(listen(Fuser(), [ferry(WEAK)], 60)[20:])) == {"surface"}


@pytest.mark.parametrize(
    ("sound", "label", "named"), [((0.08, 0.8, 0.12), "uncertain", 1), (VEHICLE, "underwater", None)]
)
def test_sure_underwater_sound_on_a_confirmed_vessel_is_a_conflict(sound, label, named):
    (contact,) = listen(Fuser(), [ferry(lambda second: SHIP if second < 30 else sound)], 110)[-1]
    assert (contact["label"], mmsi(contact)) == (label, named)
    assert contact["conflict"] > 0.6
    assert "MMSI 1 has followed this bearing, which is a conflict" in contact["reason"]


def test_paper_does_not_claim_that_dead_ais_abstains():
    (contact,) = listen(Fuser("paper"), [crossing(100, 2000, sound=(0.4, 0.4, 0.2))], 10, ais=(0, 0))[-1]
    assert contact["label"] == "underwater"
    assert contact["reason"].endswith("counts towards underwater")


def test_unsure_surface_sound_on_a_vessel_hides_nothing_under_it():
    (contact,) = listen(Fuser("paper"), [ferry((0.55, 0.35, 0.1))], 20)[-1]
    assert contact["conflict"] > 0.5
    assert contact["reason"] == "LOFAR and DEMON favour surface; MMSI 1 has followed this bearing"


@pytest.mark.parametrize("sound", [NOTHING, (0.1, 0.2, 0.7), (0.4, 0.45, 0.15)])
def test_missing_ais_alone_never_makes_a_contact_underwater(sound):
    assert set(labels(listen(Fuser(), [crossing(100, 2000, sound=sound), *traffic(3)], 90))) == {"uncertain"}


def test_missing_ais_supports_underwater_when_the_sound_suggests_it():
    def unsure(observation, second):
        observation.masses = {"lofar": (0.35, 0.6, 0.05)}

    movers = [crossing(100, 900, sound=NOTHING), *traffic(3)]
    assert labels(listen(Fuser(), movers, 30, alter=unsure))[-1] == "underwater"
    assert labels(listen(Fuser(), movers, 30, alter=unsure, ais=(0, 0)))[-1] == "uncertain"


def test_a_beat_with_no_machinery_is_no_vehicle():
    def clicks(observation, second):
        observation.masses = {"lofar": (0.05, 0.07, 0.88), "demon": (0, 0.6, 0.4)}

    assert set(labels(listen(Fuser(), [crossing(100, 900, sound=NOTHING), *traffic(3)], 60, alter=clicks))) == {
        "uncertain"
    }


def test_dark_ships_discount_the_negation():
    def after_hearing(mmsis):
        fuser, ships = Fuser(), [crossing(70 * n, 3000, mmsi=m, sound=SHIP) for n, m in enumerate(mmsis, 1)]
        listen(fuser, [crossing(0, 900, speed_kn=3, sound=NOTHING), *ships, *traffic(1)], 240)
        working = fuser.working("alpha-1")
        return working["ais"]["dark_share"], working["sources"][-1]["mass"]["underwater"]

    (few, strong), (many, weak) = after_hearing([1, 2, 3, 4]), after_hearing([1, None, None, None])
    assert few < 0.1
    assert many == pytest.approx(0.75, abs=0.15)
    assert weak < strong / 2


def test_belief_builds_up_but_a_repeated_guess_does_not_become_certain():
    beliefs = [c[0]["belief"]["surface"] for c in listen(Fuser(), [ferry((0.4, 0.1, 0.5))], 120, ais=(0, 0))]
    assert beliefs[0] < beliefs[20] <= beliefs[-1] < 0.6


def test_a_label_can_change_and_does_not_flicker():
    def sound(second):
        return VEHICLE if second > 60 or second % 7 == 6 else NOTHING if second % 3 == 2 else SHIP

    seen = labels(listen(Fuser(), [crossing(10, 2000, sound=sound)], 100))
    changes = [label for label, before in zip(seen, [None, *seen], strict=False) if label != before]
    assert changes == ["surface", "uncertain", "underwater"]


def test_a_coasting_contact_keeps_its_belief_and_its_name():
    def fade(observation, second):
        if second >= 30:
            observation.coasting, observation.masses = True, {"lofar": VEHICLE, "demon": VEHICLE}

    pictures = listen(Fuser(), [ferry()], 55, alter=fade)
    assert (pictures[-1][0]["belief"], mmsi(pictures[-1][0])) == (pictures[29][0]["belief"], 1)


@pytest.mark.parametrize("profile", ["field", "paper"])
def test_a_scan_ignores_reports_from_just_after_it(profile):
    movers, early = [ferry(), *traffic(5)], Fuser(profile)
    broadcast(early, movers, -240, 100)
    assert [early.fuse(scan(movers, second)) for second in range(40)] == listen(Fuser(profile), movers, 40)


def test_an_upload_meets_the_ais_of_its_own_time():
    fuser, movers = Fuser(), [ferry(NOTHING), crossing(200, 2000, sound=SHIP)]
    broadcast(fuser, movers, -600, 3 * 3600)
    ship, boat = [fuser.fuse(scan(movers, second)) for second in (0, 60)][-1]
    assert (mmsi(ship), ship["label"], boat["dark"]) == (1, "surface", True)


def test_one_packet_from_a_glider_is_enough_for_a_label_and_a_name():
    fuser, movers = Fuser(), [ferry(), crossing(200, 800, sound=VEHICLE)]
    broadcast(fuser, movers, -600, 600)
    contacts = [fuser.recount([scan([mover], 0)], None, None)[0] for mover in movers]
    assert [(each["label"], mmsi(each)) for each in contacts] == [("surface", 1), ("underwater", None)]


def test_an_echo_alone_gives_a_label_and_a_match():
    def echo(observation, second):
        observation.masses, observation.range_m = {"echo": observation.masses["lofar"]}, 2500

    ship, vehicle = listen(Fuser(), [ferry(), crossing(90, 2500, sound=VEHICLE)], 25, alter=echo)[-1]
    assert (mmsi(ship), vehicle["label"]) == (1, "underwater")
    assert vehicle["reason"].startswith("The echo favours underwater")


def test_a_source_that_drops_out_fades():
    def one_echo(observation, second):
        observation.masses |= {"echo": VEHICLE} if second < 20 else {}

    seen = labels(listen(Fuser(), [crossing(90, 900, sound=NOTHING)], 90, alter=one_echo))
    assert (seen[19], seen[-1]) == ("underwater", "uncertain")


@pytest.mark.parametrize(("method", "unmatched"), [(PAPER, "underwater"), (FIELD, "uncertain")])
def test_ais_alone_is_a_method_too(method, unmatched):
    movers = [ferry(VEHICLE), crossing(90, 900, sound=SHIP)]
    contacts = listen(Fuser(replace(method, sources=("ais",))), movers, 20)[-1]
    assert [contact["label"] for contact in contacts] == ["surface", unmatched]


def test_late_ais_is_used_from_then_on():
    fuser, movers = Fuser(), [ferry(NOTHING)]
    assert mmsi(listen(fuser, movers, 40, ais=(0, 0))[-1][0]) is None
    for second in (30, 10, 20):
        fuser.take(movers[0].report(second))
    assert mmsi(fuser.fuse(scan(movers, 40))[0]) == 1


def test_ids_follow_tracks_and_are_never_used_again():
    fuser, one, other = Fuser(first_number=7), ferry(), crossing(90, 900, sound=VEHICLE)
    scans = [scan([one, other], 0), scan([ferry(None), other], 1), scan([one, other], 2), scan([], 3), scan([one], -99)]
    ids = [[contact["id"][6:] for contact in fuser.fuse(each)] for each in scans]
    assert (ids, fuser.next_number) == ([["7", "8"], ["8"], ["9", "8"], [], ["10"]], 11)
    assert (fuser.working("alpha-8"), fuser.working("nonsense")) == (None, None)
    fuser.forget("alpha")
    assert fuser.working("alpha-10") is None


@pytest.mark.parametrize("profile", ["field", "paper"])
def test_broken_and_extra_sources_cost_nothing_else(profile):
    def spoil(observation, second):
        observation.masses = {"lofar": (math.nan, 0, 0)} | ({"echo": SHIP} if second > 5 else {})
        observation.level_db, observation.bearing_sd_deg = -math.inf, math.nan

    fuser = Fuser(profile)
    (contact,) = listen(fuser, [ferry()], 30, alter=spoil)[-1]
    working = json.loads(serialise(fuser.working(contact["id"])))
    assert (contact["label"], mmsi(contact)) == ("surface", 1)
    assert [source["name"] for source in working["sources"] if source["used"]] == ["echo", "ais"]
    assert working["belief"] == contact["belief"]
