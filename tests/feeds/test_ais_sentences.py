"""The numbers that loggers write near an AIS sentence, and the stations that are no ships."""

import json

import pytest

from feeds.making import NOON, ais, only, read, reasons, report
from halocline.ais.store import AisStore
from halocline.events import AisHeard, Pose, VesselDetails, VesselReport

MMSI = 367_754_690  # as seconds since 1970, a day in 1981
[POSITION] = ais(mmsi=MMSI, second=56)
NAME = ais(5, MMSI, shipname="TEST ALPHA")
NO_SHIPS = [970_010_001, 972_010_001, 974_010_001, 979_010_001, 992_111_001, 111_211_501]


def catcher(sentences, **keys):
    return json.dumps({"class": "AIS", "device": "AIS-catcher", **keys, "mmsi": MMSI, "nmea": sentences})


@pytest.mark.parametrize(
    "line",
    [
        f"{POSITION} ( MSG: 1, REPEAT: 0, MMSI: {MMSI})",
        f"{POSITION} ( MSG: 1, REPEAT: 0, MMSI: {MMSI}, signalpower: -44.0, ppm: 0, ID: 3232235796)",
        f"{POSITION},{MMSI}",
        f"{MMSI},{POSITION}",
        catcher([POSITION], ipv4=3232235796),
    ],
)
def test_an_mmsi_or_an_id_beside_a_sentence_is_not_its_time(line):
    assert [event.time for event in read(line, arrival=NOON)] == [NOON]


@pytest.mark.parametrize(
    "line",
    [
        f"{POSITION} ( MSG: 1, REPEAT: 0, MMSI: {MMSI}, signalpower: -44.0, ppm: 0, timestamp: 20260601120000)",
        f"{POSITION} ( MSG: 1, timestamp: 1780315200, MMSI: {MMSI})",
        f"1780315200,{MMSI},{POSITION}",
        f"220240601,1780315200,{POSITION}",
        f'{{"mmsi":{MMSI},"time":1780315200,"raw":"{POSITION}"}}',
        f"2026-06-01T12:00:00Z {catcher([POSITION])}",
    ],
)
def test_the_time_is_found_among_other_numbers(line):
    assert [event.time for event in read(line)] == [NOON]


@pytest.mark.parametrize(("key", "value", "second"), [("rxtime", "20260601120000", 0), ("rxuxtime", NOON + 0.5, 0.5)])
def test_ais_catchers_json_keeps_its_time_and_both_parts_of_a_name(key, value, second):
    position, details = read(catcher([POSITION], **{key: value}), catcher(NAME, **{key: value}), arrival=NOON + 9)
    assert (position.time, position.mmsi) == (NOON + second, MMSI)
    assert details == VesselDetails(time=NOON + second, source="test", mmsi=MMSI, name="TEST ALPHA")


def test_damaged_or_decoded_json_costs_its_own_line():
    events = read(catcher([POSITION])[:-9], '{"class":"AIS","type":1}', catcher([POSITION]), arrival=NOON)
    assert (len(only(VesselReport, events)), reasons(events)) == (1, {"malformed": 1, "not_nmea": 1})


@pytest.mark.parametrize(
    ("trailer", "second", "said"),
    [
        (",d-080,S2118,t120056.00,T56.48,r000000001,1780315260,1780315201", 56, 1),
        (",t120056.00,r000000001,1780315201,1780315260", 56, 1),
        (",r000000001,1780315257,1780315221", 57, 1),
        (",r000000001,1780315221,1780315257", 57, 1),
        (",r000000001,1780315257,1780315259", 57, 0),
        (",t000312.00,r000000001,1780315257", 57, 0),
    ],
)
def test_of_several_trailing_times_the_one_that_fits_the_report_is_taken(trailer, second, said):
    events = read(POSITION + trailer)
    assert (only(VesselReport, events)[0].time, reasons(events)["two_times"]) == (NOON + second, said)


def test_a_receivers_time_of_day_crosses_midnight():
    midnight = NOON + 12 * 3600
    assert read(f"{POSITION},t235956.00,r1,{midnight + 1:.0f}")[0].time == midnight - 4


@pytest.mark.parametrize("mmsi", NO_SHIPS)
def test_a_station_that_is_no_ship_only_shows_that_the_feed_is_alive(mmsi):
    events = read(report(NOON, mmsi=mmsi), report(NOON, kind=18, mmsi=mmsi), *ais(24, mmsi, partno=0, shipname="NET"))
    assert [type(event) for event in events] == [AisHeard] * 3
    store = AisStore(3600)
    store.take(VesselReport(time=NOON, mmsi=mmsi, lat=54.5, lon=7.25))  # as a client may send it
    assert (store.everywhere(NOON, NOON), list(store.alive_seconds(NOON, NOON))) == ([], [NOON])


@pytest.mark.parametrize("mmsi", [1_193_046, 3_669_974, 111_111_111, 123_456_789, 982_111_001, 999_999_999])
def test_a_ships_boat_and_a_ship_with_a_made_up_number_are_ships(mmsi):
    assert read(report(NOON, mmsi=mmsi))[0].mmsi == mmsi


@pytest.mark.parametrize(("second", "no_fix"), [(59, False), (60, False), (61, True), (62, True), (63, True)])
def test_a_time_stamp_of_61_to_63_is_no_precise_fix(second, no_fix):
    assert [read(report(NOON, kind=kind, second=second))[0].coarse for kind in (1, 18)] == [no_fix] * 2
    [own] = only(Pose, read(report(NOON, talker="AIVDO", second=second), platform="alpha"))
    assert own.dead_reckoned == no_fix
