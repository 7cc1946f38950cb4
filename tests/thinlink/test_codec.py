from binascii import crc_hqx
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halocline.errors import InputError
from halocline.thinlink.codec import FULLEST, Summary, decode, encode

WHOLE = Summary(
    time=1_780_315_200,
    held_s=400,
    tag=15,
    lat=48.4,
    lon=-125.1,
    position_sd_m=25.0,
    north_m_s=0.3,
    east_m_s=-0.2,
    bearing_deg=200.0,
    bearing_sd_deg=1.5,
    half_back=-2.0,
    full_back=-4.4,
    shaft_hz=12.0,
    blades=3,
    tonal_hz=1500.0,
    label=1,
    masses={"lofar": (0.0, 0.9), "demon": (0.1, 0.6)},
)
PLACES = st.tuples(st.integers(70_000, 2**32 - 1), st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 360))


def sealed(body):
    return crc_hqx(body, 0xFFFF).to_bytes(2) + body


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(PLACES, min_size=1, max_size=20), st.integers(32, 340))
def test_a_packet_keeps_to_its_size_and_gives_back_its_contacts_anywhere_on_earth(places, size):
    sent = [replace(WHOLE, time=time, lat=lat, lon=lon, bearing_deg=deg) for time, lat, lon, deg in places]
    packet, count = encode("alpha", sent, size)
    platform, read = decode(packet)
    assert (platform, len(read)) == ("alpha", count)
    assert len(packet) <= size
    for one, other in zip(sent, read, strict=False):
        assert (other.time, other.key, other.range_m) == (one.time, one.key, None)
        assert (other.lat, other.lon) == pytest.approx((one.lat, one.lon), abs=5.1e-5)
        assert abs((other.bearing_deg - one.bearing_deg + 180) % 360 - 180) < 0.18
        assert other.masses["lofar"] == pytest.approx((0, 0.9), abs=0.01)


def test_an_iridium_message_holds_a_dozen_contacts_and_a_modems_frame_one():
    many = [replace(WHOLE, time=WHOLE.time + 300 * n, lat=48.4 + n / 1000) for n in range(30)]
    assert encode("alpha", many, 340)[1] >= 12
    (read,) = decode(encode("unit_1042", many, 32)[0])[1]
    assert (read.bearing_deg, read.tonal_hz) == (pytest.approx(200, abs=0.2), None)
    with pytest.raises(InputError, match="Shorten it"):
        encode("a-glider-with-a-long-name", many, 32)


def test_a_packet_written_from_the_layout_in_the_manual_is_read():
    head = "0001" + "000000" + f"{ord('g'):07b}"
    bearing = "1" + f"{256:010b}"
    bits = head + "1" + f"{1_780_315_200:032b}{7:016b}0011" + "0" * 6 + "0" + bearing
    bits += "0" * (-len(bits) % 8)
    packet = sealed(int(bits, 2).to_bytes(len(bits) // 8).rstrip(b"\0"))
    assert decode(packet) == ("g", [Summary(time=1_780_315_200, held_s=7, tag=3, bearing_deg=90.0)])


def test_padding_changes_nothing_and_any_damage_is_refused():
    packet, _ = encode("alpha", [WHOLE], 340)
    assert decode(packet.ljust(340, b"\0")) == decode(packet)
    flipped = ((int.from_bytes(packet) ^ 1 << bit).to_bytes(len(packet)) for bit in range(8 * len(packet)))
    for damaged in (*flipped, *(packet[:cut] for cut in range(len(packet))), bytes(32)):
        with pytest.raises(InputError, match="checksum"):
            decode(damaged)
    with pytest.raises(InputError, match="has format 9"):
        decode(sealed(b"\x90\x01"))
    with pytest.raises(InputError, match="cannot be"):
        decode(encode("alpha", [replace(WHOLE, lat=100.0)], 340)[0])


def test_a_modems_frame_has_room_for_a_contact_of_which_everything_is_known():
    full = replace(WHOLE, mmsi=316000101, mirror_deg=160.0, range_m=400.0, masses=WHOLE.masses | {"echo": (0, 0.8)})
    (read,) = decode(encode("unit_1042", [full], 32)[0])[1]
    assert (read.bearing_deg, read.mirror_deg, read.masses["echo"][1]) == pytest.approx((200, 160, 0.8), rel=0.01)


def test_a_source_of_any_name_is_named_once_in_a_packet():
    plain = [replace(WHOLE, time=WHOLE.time + n) for n in range(8)]
    named = [replace(each, masses=each.masses | {"narrowband": (0.2, 0.7)}) for each in plain]
    named[3] = replace(named[3], masses={"magnetic": (0.0, 1.0)})
    packet, count = encode("alpha", named, 340)
    assert count == 8
    assert packet[2] >> 4 == 2
    for sent, read in zip(named, decode(packet)[1], strict=True):
        assert read.masses == {source: pytest.approx(mass, abs=0.008) for source, mass in sent.masses.items()}
    name_bits = 6 + (6 + 7 * len("narrowband")) + (6 + 7 * len("magnetic"))
    assert len(packet) - len(encode("alpha", plain, 340)[0]) <= (name_bits + 8 * 16) / 8


def test_a_format_2_packet_written_from_the_layout_in_the_manual_is_read():
    head = "0010" + "000000" + f"{ord('g'):07b}" + "000000" + "000000" + f"{ord('m'):07b}"
    mass = "1" + "000000" + "1" + "111111"
    bits = head + "1" + f"{1_780_315_200:032b}{7:016b}0011" + "0" * 13 + "0" * 6 + mass
    bits += "0" * (-len(bits) % 8)
    packet = sealed(int(bits, 2).to_bytes(len(bits) // 8).rstrip(b"\0"))
    assert decode(packet) == ("g", [Summary(time=1_780_315_200, held_s=7, tag=3, masses={"m": (0, 1)})])


def test_a_modems_frame_gives_up_a_further_source_before_the_usual_ones():
    packet, _ = encode("unit_1042", [replace(WHOLE, masses=WHOLE.masses | {"narrowband": (0.2, 0.7)})], 32)
    assert packet[2] >> 4 == 1
    assert decode(packet)[1][0].masses.keys() == {"lofar", "demon"}


@pytest.mark.parametrize(("masses", "version"), [({}, 3), ({"magnetic": (0.0, 1.0)}, 4)])
def test_lobes_need_a_format_that_an_older_service_refuses(masses, version):
    ambiguous = replace(WHOLE, lobes_deg=(0.0, 90.0, 315.0), masses=masses)
    packet, _ = encode("alpha", [WHOLE, ambiguous], 340)
    assert packet[2] >> 4 == version
    assert [each.lobes_deg for each in decode(packet)[1]] == [(), (0, 90, 315)]


def test_a_format_3_packet_written_from_the_layout_in_the_manual_is_read():
    head = "0011" + "000000" + f"{ord('g'):07b}"
    bearing, lobe = "1" + f"{256:010b}", "1" + f"{512:010b}"
    bits = head + "1" + f"{1_780_315_200:032b}{7:016b}0011" + "0" * 7 + bearing + "0" * (5 + 6 + 4) + lobe
    bits += "0" * (-len(bits) % 8)
    packet = sealed(int(bits, 2).to_bytes(len(bits) // 8).rstrip(b"\0"))
    assert decode(packet)[1] == [Summary(time=1_780_315_200, held_s=7, tag=3, bearing_deg=90.0, lobes_deg=(180,))]


def test_a_format_5_packet_written_from_the_layout_in_the_manual_is_read():
    head = "0101" + "000000" + f"{ord('g'):07b}"
    bearing = "1" + f"{256:010b}"
    motion = f"1{100:08b}1{10:05b}1{32:07b}1{25:08b}1{0:08b}1{140:09b}1{0:07b}"
    bits = head + "1" + f"{1_780_315_200:032b}{7:016b}0011" + "0" * 7 + bearing + "0" * (5 + 6 + 4) + motion
    bits += "0" * (-len(bits) % 8)
    (read,) = decode(sealed(int(bits, 2).to_bytes(len(bits) // 8).rstrip(b"\0")))[1]
    assert (read.analysed_m, read.range_sd_m) == pytest.approx((10 * 1.035**100, 5 * 1.25**10))
    assert (read.course_deg, read.speed_kn, read.cpa_m, read.cpa_s, read.depth_m) == (90, 5, 10, 120, 1)


def test_a_modems_frame_gives_up_motion_before_what_matches_ais():
    (read,) = decode(encode("alpha", [replace(WHOLE, analysed_m=900.0, range_sd_m=90.0, speed_kn=4.0)], 32)[0])[1]
    assert (read.speed_kn, read.full_back) == (None, -4.4)


@pytest.mark.parametrize(("size", "placed"), [(40, True), (32, False)])
def test_a_modems_frame_gives_up_its_position_before_a_lobe(size, placed):
    (read,) = decode(encode("unit_1042", [replace(FULLEST, lobes_deg=(0.0, 90.0, 315.0))], size)[0])[1]
    assert (read.lobes_deg, read.lat is not None) == ((0, 90, 315), placed)


def test_a_modems_frame_gives_up_its_position_before_a_contacts_only_mass():
    (read,) = decode(encode("glider-07", [replace(FULLEST, masses={"lines": (0, 1)})], 32)[0])[1]
    assert read.masses == {"lines": (0, 1)}


def test_a_name_that_a_packet_cannot_hold_is_refused():
    with pytest.raises(InputError, match="ASCII"):
        encode("alpha", [replace(WHOLE, masses={"écho": (0.2, 0.7)})], 340)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(range(0x10, 0x90, 0x10)), st.binary(max_size=80))
def test_any_bytes_with_a_right_checksum_are_read_or_refused(head, rest):
    with suppress(InputError):
        platform, _ = decode(sealed(bytes([head]) + rest.rstrip(b"\0")))
        assert platform.isascii()
