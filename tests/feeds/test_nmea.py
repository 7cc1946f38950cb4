import random
from collections import defaultdict
from datetime import datetime
from itertools import pairwise
from math import isnan
from zoneinfo import ZoneInfo, available_timezones

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.making import NOON, ais, only, read, reasons, report, rmc, sentence, tag
from halocline.events import AisHeard, Pose, VesselDetails, VesselReport
from halocline.feeds.nmea.ais import ARMOUR, LENGTHS
from halocline.feeds.nmea.reader import NmeaReader

LINE = report()
NAMED = ais(5, shipname="NORDIC STAR", ship_type=70, to_bow=150, to_stern=30)


def refield(line, changes):
    fields = line[:-3].split(",")
    return sentence(",".join(changes.get(index, field) for index, field in enumerate(fields)))


def test_a_position_report_is_decoded():
    [event] = read(report(NOON, lat=-33.85, lon=-70.5))
    expected = {"mmsi": 244_000_001, "lat": -33.85, "lon": -70.5, "sog_kn": 12.0, "cog_deg": 90.0}
    assert event == VesselReport(time=NOON, source="test", **expected)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (LINE.replace(",A,1", ",A,3"), "bad_checksum"),
        (LINE[:30], "no_checksum"),
        (refield(LINE, {5: LINE.split(",")[5][:18]}), "bad_length"),
        (refield(LINE, {5: LINE.split(",")[5][:-1] + "~"}), "malformed"),
        (refield(LINE, {5: "w" * 28}), "unknown_type"),
        (refield(LINE, {1: "0"}), "malformed"),
        (sentence("!AIVDM,1,1"), "malformed"),
        ("Receiver ready.", "not_nmea"),
        ("x" * 100_000, "long_line"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_counted_by_reason_and_costs_only_itself(line, reason):
    events = read(line, report(NOON, mmsi=2))
    assert reasons(events) == {reason: 1}
    assert [vessel.mmsi for vessel in only(VesselReport, events)] == [2]


@pytest.mark.parametrize(
    "joined", [LINE[:25] + LINE, LINE + report(mmsi=2), "$GPGSV,3,1" + LINE, "$$*00" + LINE, "$$\n" + LINE]
)
def test_a_sentence_that_runs_into_another_is_still_read(joined):
    assert only(VesselReport, read(joined))[0].lat == 54.5


@pytest.mark.parametrize(
    "lines",
    [
        [tag("c:1780315200") + LINE],
        [tag("c:1780315200000") + LINE],
        [tag("s:r0031,c:1780315200,T:2026-06-01 12.00.00") + LINE],
        [tag("s:hub") + tag("c:1780315200") + LINE],
        [tag("c:1780315200") + tag("s:hub") + LINE],
        [tag("g:1-2-77,c:1780315200") + sentence("$ABVSI,r1,5,120000,1,-80,20"), tag("g:2-2-77") + LINE],
        ["\\c:1780315200*00\\" + LINE],
        ["\\c:1780315200*4A\\" + LINE],
        ["\\c:1780315200\\" + LINE],
        ["2026-06-01T12:00:00.000000Z " + LINE],
        ["2026-06-01T14:00:00+02:00\t" + LINE],
        ["[2026-06-01 12:00:00] " + LINE],
        ["2026-06-01,12:00:00," + LINE],
        ["01.06.2026 12:00:00;" + LINE],
        ["20260601120000 " + LINE],
        ["1780315200 " + LINE],
        ["1780315200.000," + LINE],
        ["1780315200000;N;" + LINE],
        [LINE + ",r003669987,1780315200"],
        [LINE + ",x259906,s28320,d-098,T33.71033565,r003669973,1780315200"],
        [LINE + ",1780315200"],
        [LINE + " 2026-06-01 12:00:00"],
        [sentence("$PGHP,1,2026,6,1,12,0,0,0,219,,2190064,1," + LINE[-2:]), LINE],
        [rmc(NOON), LINE],
        [sentence("$GPZDA,120000.00,01,06,2026,,"), LINE],
        [sentence("$GPZDA,120000,01,06,26,-02,00"), LINE],
    ],
    ids=lambda lines: lines[0].replace(LINE, "…")[:40],
)
def test_every_way_of_carrying_time_gives_the_same_report(lines):
    assert read(*lines) == read(report(NOON))


def test_a_live_line_with_no_time_gets_its_arrival_and_one_with_a_time_keeps_it():
    assert [event.time for event in read(LINE, report(NOON, mmsi=2), arrival=NOON + 9)] == [NOON + 9, NOON]


def test_a_station_number_is_not_taken_for_a_time():
    assert isnan(read(LINE + ",b003660465,s28320")[0].time)


def test_a_damaged_tag_block_is_refused_where_checksums_are_real():
    good = [report(NOON + second, mmsi=second) for second in range(1, 4)]
    events = read(*good, report(NOON).replace("c:178", "c:179"))
    assert reasons(events) == {"bad_tag_checksum": 1}


def test_a_satellite_time_is_not_given_to_the_line_that_was_spliced_in_after_it():
    announced = sentence("$PGHP,1,2026,6,1,10,0,0,0,316,2,316000002,1AIS_S," + LINE[-2:])
    events = read(rmc(NOON), announced, report(mmsi=2), LINE)
    assert [event.time for event in events] == [NOON, NOON - 7200]


def test_an_ambiguous_date_is_refused_until_its_order_is_given():
    line = "01/06/2026 12:00:00 " + LINE
    assert reasons(read(line)) == {"ambiguous_date": 1}
    assert read(line, day_first=True)[0].time == NOON


@pytest.mark.parametrize("talker", ["AB", "BS", "AN", "SA", "--"])
def test_any_talker_is_heard(talker):
    assert read(report(NOON, talker=talker + "VDM")) == read(report(NOON))


def test_a_plotter_that_writes_an_extra_field_loses_nothing():
    assert read(sentence(LINE[:-3] + ",0"), arrival=NOON) == read(report(NOON))


def test_not_available_is_none_and_zero_is_a_value():
    unknown, coarse, still = read(
        report(speed=102.3, course=360), report(kind=27, speed=63, course=511), report(lat=0, lon=0, speed=0, course=0)
    )
    assert (unknown.sog_kn, unknown.cog_deg, coarse.sog_kn, coarse.cog_deg) == (None,) * 4
    assert (still.lat, still.lon, still.sog_kn, still.cog_deg) == (0,) * 4


@pytest.mark.parametrize("kind", [1, 18, 27])
def test_a_vessel_with_no_position_shows_only_that_the_feed_is_alive(kind):
    events = read(report(kind=kind, lat=91, lon=181))
    assert (len(only(AisHeard, events)), reasons(events), only(VesselReport, events)) == (1, {"no_position": 1}, [])


@pytest.mark.parametrize("kind", [1, 2, 3, 18, 19, 27])
def test_vessels_are_told_by_their_message_type(kind):
    [vessel] = only(VesselReport, read(*ais(kind)))
    assert (vessel.lat, vessel.lon, vessel.sog_kn, vessel.cog_deg) == (54.5, 7.25, 12, 90)
    assert (vessel.class_b, vessel.coarse) == (kind in (18, 19), kind == 27)


@pytest.mark.parametrize("kind", [4, 9, 11, 21])
def test_base_stations_aircraft_and_buoys_are_no_vessels(kind):
    assert read(*ais(kind), arrival=NOON) == [AisHeard(time=NOON, source="test")]


def test_names_come_whole_or_in_two_parts_with_no_position():
    part_a, part_b = ais(24, partno=0, shipname="SWIFT"), ais(24, partno=1, ship_type=37, to_bow=8, to_stern=4)
    details = [(each.name, each.ship_type, each.length_m) for each in read(*NAMED, *part_a, *part_b)]
    assert details == [("NORDIC STAR", 70, 180), ("SWIFT", None, None), (None, 37, 12)]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line, who: refield(line, {4: "AB"[who]}),
        lambda line, who: tag(f"s:station{who}") + line,
        lambda line, who: f"{line},r00{who}",
    ],
    ids=["channel", "tag", "trailer"],
)
def test_fragments_of_two_ships_that_share_a_sequence_id_are_kept_apart(wrap):
    other = ais(5, mmsi=2, shipname="OTHER")
    events = read(wrap(NAMED[0], 0), wrap(other[0], 1), wrap(NAMED[1], 0), wrap(other[1], 1))
    assert [(event.mmsi, event.name) for event in events] == [(244_000_001, "NORDIC STAR"), (2, "OTHER")]


def test_a_fragment_expires_in_seconds():
    events = read(tag(f"c:{NOON:.0f}") + NAMED[0], tag(f"c:{NOON + 60:.0f}") + NAMED[1])
    assert (reasons(events), only(VesselDetails, events)) == ({"lost_fragment": 2}, [])


def test_a_message_in_parts_has_the_time_of_its_first_line():
    [event] = read(tag("g:1-2-9,s:r1,c:1780315200") + NAMED[0], tag("g:2-2-9") + NAMED[1], arrival=NOON + 99)
    assert event.time == NOON


def test_a_report_from_two_receivers_counts_once_but_a_moored_ship_may_repeat_itself():
    events = read(report(NOON), report(NOON + 1, talker="BSVDM"), report(NOON + 180))
    assert [event.time for event in only(VesselReport, events)] == [NOON, NOON + 180]
    assert reasons(events) == {"duplicate": 1}


def test_own_ship_is_a_pose_and_never_a_vessel_nor_a_sign_that_ais_is_heard():
    own = report(NOON, talker="AIVDO", heading=70)
    pose, echo = read(own, report(NOON + 9), platform="alpha")
    assert pose == Pose(time=NOON, source="test", platform="alpha", lat=54.5, lon=7.25, heading_deg=70)
    assert echo.reason == "own_ship"
    assert [event.reason for event in read(own)] == ["own_ship"]


GOOD = [LINE, report(NOON, kind=27), *NAMED, rmc(NOON), tag("g:1-2-3,c:1780315200") + LINE, LINE + ",r1,1780315200"]
GOOD += [report(talker="AIVDO"), "31/05/2026 12:00:00 " + LINE]
BODIES = [line[line.rindex("!" if "!" in line else "$") : line.rindex("*")] for line in GOOD]
BODIES += ["$GPGGA,120000,5430.0,N,00715.0,E,1,9,1,0,M,,M,,", "$GPZDA,120000,01,06,2026,,", "$HCHDG,10,1,E,2,W"]
BODIES += ["$PGHP,1,2026,6,1,12,0,0,0,219,,2,1,00", "$IIXDR,A,5,D,PTCH", "$PASHR,120000,10,T,1,2,0", "$HETHS,1,A"]
BODIES += ["$GPGLL,5430.0,N,00715.0,E,120000,A,A", "$GNGNS,120000,5430.0,N,00715.0,E,AN,9", "$PSXN,23,1,2,3,0"]
FIELDS = st.sampled_from(["", "nan", "inf", "-1", "1e999", "9" * 30, "2", "²", "0"]) | st.text(
    "0123456789.wH5", max_size=30
)


@st.composite
def mangled(draw):
    """A real sentence with odd fields and a right checksum, which gets past the first defences."""
    fields = draw(st.sampled_from(BODIES)).split(",")
    for index in draw(st.lists(st.integers(1, len(fields) - 1), max_size=3)):
        fields[index] = draw(FIELDS)
    prefix = draw(st.sampled_from(["", "9999-99-99 99:99:99 ", "0001-01-01T00:00:00+23:59 ", tag("c:" + "9" * 400)]))
    return (prefix + sentence(",".join(fields[: draw(st.integers(1, 40))])) + "\n").encode()


PIECES = st.binary(max_size=40) | st.sampled_from([b"\n", b"\r", b"$", b"!", b"*", b"\\", b"y" * 2040]) | mangled()
STREAMS = st.lists(PIECES | st.sampled_from(GOOD).map(lambda line: line.encode() + b"\r\n"), max_size=40).map(b"".join)


@given(STREAMS, st.lists(st.floats(0, 1), max_size=12), st.sampled_from([None, NOON]))
def test_no_bytes_make_the_reader_raise_and_no_cut_changes_its_events(data, shares, arrival):
    cuts = [0, *sorted(round(share * len(data)) for share in shares), len(data)]
    reader = NmeaReader("test", "alpha")
    pieces = [event for start, end in pairwise(cuts) for event in reader.read(data[start:end], arrival)]
    assert repr(pieces) == repr(NmeaReader("test", "alpha").read(data, arrival))


def test_one_station_with_placeholder_checksums_among_good_ones_loses_nothing():
    good = [report(NOON + second, mmsi=second) for second in range(1, 4)]
    assert len(only(VesselReport, read(*good, "\\c:1780315200*FF\\" + LINE))) == 4


def test_a_gps_with_no_fix_still_gives_the_time():
    assert read(rmc(NOON, "V"), LINE)[0].time == NOON


def test_any_bits_in_a_message_of_the_right_length_are_decoded_or_refused():
    rng = random.Random(0)
    for kind, (shortest, longest) in LENGTHS.items():
        for _ in range(300):
            payload = bytes([ARMOUR[kind], *rng.choices(ARMOUR, k=rng.randint(shortest, longest) - 1)]).decode()
            assert read(sentence(f"!AIVDM,1,1,,A,{payload},0"))


@pytest.mark.parametrize(
    "prefix",
    [
        "2026-06-01 12:00:00, ",
        "2026-06-01 12:00:00 -85 ",  # a signal level
        "2026-06-01T14:00:00+02 ",
        "2026-06-01T07:00:00-0500 ",
        "2026-06-01 14:00:00 UTC+2 ",
        "2026-06-01 17:30:00 GMT+5:30 ",
        "2026-06-01 14:00:00 UTC +02:00 ",
        "2026-06-01 07:00:00 UTC -5 ",
        "2026-06-01 12:00:00 GMT ",
        "2026-06-01 14:00:00 CEST ",
        "2026-06-01 14:00:00.000CEST,",
        "2026-06-01,14:00:00,MESZ,",
        "[2026-06-01 05:00:00 (PDT)] ",
        "01-Jun-2026 07:00:00 AM EST -85 ",
        "2026-06-01 07:00:00 CDT-0500 ",
        "2026-06-01 17:30:00 +0530 IST ",
        "2026-06-01 12:00:00 INFO ",
        "2026-06-01 12:00:00 PORT 2 ",
        "2026-06-01 12:00:00 WESTKAPELLE ",
    ],
)
def test_a_prefix_in_any_zone_gives_utc(prefix):
    assert [event.time for event in read(prefix + report())] == [NOON]


@pytest.mark.parametrize("zone", ["CST", "IST", "XYZT", "CET+1"])
def test_a_zone_that_names_no_single_offset_is_refused_by_name(zone):
    (fault,) = read(f"2026-06-01 12:00:00 {zone} {LINE}")
    assert (fault.reason, fault.message[: len(zone) + 2]) == ("unknown_zone", f'"{zone}"')


@pytest.mark.skipif(not available_timezones(), reason="needs the time zone database")
def test_every_name_in_the_time_zone_database_is_read_right_or_refused():
    offsets = defaultdict(set)
    for zone in map(ZoneInfo, available_timezones()):
        for moment in datetime(2026, 1, 15, tzinfo=zone), datetime(2026, 7, 15, tzinfo=zone):
            offsets[moment.tzname()].add(moment.utcoffset().total_seconds())
    for name in filter(str.isalpha, offsets):
        (event,) = read(f"2026-06-01 12:00:00 {name} {LINE}")
        assert reasons([event]) == {"unknown_zone": 1} or offsets[name] == {NOON - event.time}, name


@pytest.mark.parametrize(("after", "late_s"), [(",538001234,", 0), (",250000 ", 0.25)])
def test_a_comma_after_a_loggers_time_starts_a_fraction_and_never_an_mmsi(after, late_s):
    [vessel] = read(f"2026-06-01 12:00:00{after}{report()}")
    assert vessel.time == NOON + late_s
