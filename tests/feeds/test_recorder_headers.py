"""Files as recorders write them. Each layout is that of the maker's firmware or of its own reader."""

import struct

import numpy as np
import pytest

from feeds.making import (
    GLIDER,
    NOON,
    configure,
    cut_header,
    noise,
    only,
    reasons,
    record,
    replayed,
    samples_of,
    written,
)
from halocline.errors import InputError
from halocline.events import Fault, Gap, Platform, Sound
from halocline.feeds.audio.audio_file import open_audio
from halocline.feeds.audio.folder import PATIENCE, GrowingFolder
from halocline.feeds.check.report import check

SOUND = noise(3)


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def info(**fields):
    return chunk(
        b"LIST", b"INFO" + b"".join(chunk(key.encode(), text.encode() + b"\0") for key, text in fields.items())
    )


def audiomoth(time):
    return info(ICMT=f"Recorded at {time} by AudioMoth 0000000000000001 at medium gain while battery was 4.6V.")


def guano(time):
    return chunk(b"guan", f"GUANO|Version:1.0\nMake:Wildlife Acoustics, Inc.\nTimestamp:{time}\nLength:3".encode())


def wamd(time):
    fields = [(0, b"\1\0"), (1, b"SM4"), (5, time.encode())]
    return chunk(b"wamd", b"".join(struct.pack("<HI", number, len(value)) + value for number, value in fields))


def bext(time):
    return chunk(b"bext", (bytes(320) + time.encode()).ljust(602, b"\0"))


def harp(minutes, burst_bytes=2000, version=1, rate_hz=2000):
    extra = bytes(4 * (version == 2))
    body = (bytes([version]) + bytes(35) + struct.pack("<H", len(minutes))).ljust(56, b"\0") + extra
    first = 36 + 8 + len(body) + len(minutes) * (32 + len(extra)) + 8
    for index, minute in enumerate(minutes):
        place = first + index * burst_bytes
        body += struct.pack("<6BH4IB7x", 26, 6, 1, 12, minute, 0, 0, place, burst_bytes, 0, rate_hz, 1) + extra
    return chunk(b"harp", body)


def wave(folder, name, before=b"", after=b"", samples=SOUND):
    path = record(folder / "audio", name, samples, format="WAV")
    data = path.read_bytes()
    path.write_bytes(chunk(b"RIFF", data[8:36] + before + data[36:] + after))
    return path


def start_and_faults(folder, settings=""):
    events = replayed(folder, f'audio = "audio"\n{settings}')
    return only(Sound, events)[0].time - NOON, dict(reasons(events))


@pytest.mark.parametrize(
    ("name", "before", "after", "late_s"),
    [
        ("20260601_090000.WAV", audiomoth("09:00:00 01/06/2026 (UTC-3)"), b"", 0),
        ("20260601_120000.WAV", audiomoth("09:00:00 01/06/2026 (UTC-3)"), b"", 0),
        ("20260601_173000.WAV", audiomoth("17:30:00 01/06/2026 (UTC+5:30)"), b"", 0),
        ("6A1D7440.WAV", audiomoth("13:00:00 01/06/2026 (UTC+1)"), b"", 0),
        ("renamed.WAV", audiomoth("12:00:00 01/06/2026"), b"", 0),
        ("SMA00646_20260601_130000.wav", b"", guano("2026-06-01 13:00:00+1:00"), 0),
        ("SMA00646_20260601_080000.wav", b"", guano(" 2026-06-01T08:00:00.250-04:00"), 0.25),
        ("SMA00646_20260601_140000+0200.wav", b"", guano("2026-06-01T14:00:00"), 0),
        ("20260601_120000_500.wav", b"", guano("2026-06-01T12:00:01Z"), 0.5),
        ("S4A02641_20260601_070000.wav", chunk(b"junk", b"odd"), wamd("2026-06-01 07:00:00-05:00"), 0),
        ("SBW1712_20260601_090000.wav", info(IART="icListen", ICRD="2026-06-01T09:00:00-03"), b"", 0),
        ("take_20260601_120000.wav", bext("2026-06-0112:00:00"), b"", 0),
        ("edited_20260601_120000.wav", info(ICRD="2026-08-09"), guano("2026-13-45T99:00:00Z"), 0),
    ],
)
def test_a_header_gives_the_zone_and_the_fraction_that_a_name_lacks(tmp_path, name, before, after, late_s):
    wave(tmp_path, name, before, after)
    assert start_and_faults(tmp_path) == (late_s, {})
    np.testing.assert_array_equal(samples_of(replayed(tmp_path)), SOUND)


def test_a_name_and_a_header_that_disagree_are_reported_with_a_remedy_that_works(tmp_path):
    wave(tmp_path, "20260601_083000.WAV", audiomoth("09:00:00 01/06/2026 (UTC-3)"))
    assert start_and_faults(tmp_path) == (-1800, {"time_conflict": 1})
    (fault,) = only(Fault, replayed(tmp_path))
    assert all(time in fault.message for time in ("11:30:00Z", "12:00:00Z"))
    assert start_and_faults(tmp_path, fault.message.split("`")[1]) == (0, {})


def test_check_is_not_ready_until_the_name_or_the_header_is_chosen(tmp_path):
    wave(tmp_path, "20260601_083000.WAV", audiomoth("09:00:00 01/06/2026 (UTC-3)"))
    for setting, wanted in (("", "problem"), ('name_pattern = "%Y%m%d_%H%M%S"', "warning")):
        findings = check(configure(tmp_path, f'audio = "audio"\n{setting}'))
        assert [kind for kind, message in findings if "disagree" in message] == [wanted]


def test_a_sidecar_that_differs_from_the_name_by_more_than_a_zone_is_reported(tmp_path):
    path = wave(tmp_path, "7189.260601140700.wav")
    path.with_suffix(".log.xml").write_text('<WavFileHandler SamplingStartTimeUTC="2026-06-01T12:00:00"/>')
    assert start_and_faults(tmp_path) == (0, {"sidecar_conflict": 1})


def test_a_config_that_gave_the_zone_as_an_offset_is_not_shifted_twice(tmp_path):
    wave(tmp_path, "20260601_090000.WAV", audiomoth("09:00:00 01/06/2026 (UTC-3)"))
    assert start_and_faults(tmp_path, "clock_offset_s = 10805") == (5, {})
    assert start_and_faults(tmp_path, "clock_offset_s = 5") == (5, {})


@pytest.mark.parametrize(
    ("name", "header"), [("ZOOM0001.WAV", bext("2026-06-0114:00:00")), ("20260601_140000_CST.wav", b"")]
)
def test_a_time_in_no_clear_zone_is_taken_as_utc_with_a_warning(tmp_path, name, header):
    wave(tmp_path, name, header)
    assert start_and_faults(tmp_path) == (7200, {"unknown_zone": 1})
    assert start_and_faults(tmp_path, "clock_offset_s = -7200") == (0, {})
    assert start_and_faults(tmp_path, "start = 2026-06-01T12:00:00Z") == (0, {})


def watched(folder, count=PATIENCE + 2):
    return [event for _ in range(count) for event in folder.look(NOON)]


def test_a_file_whose_header_was_lost_is_in_the_zone_of_the_others(tmp_path):
    wave(tmp_path, "SM_20260601_140000.wav", after=guano("2026-06-01T14:00:00+02:00"))
    cut_header(wave(tmp_path, "SM_20260601_140003.wav"))
    live = watched(GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0]))
    for events in (replayed(tmp_path), live):
        assert [sound.time - NOON for sound in only(Sound, events)] == list(range(6))


def test_a_serial_number_after_the_time_is_no_zone(tmp_path):
    for index in range(2):
        wave(tmp_path, f"REC_{written(NOON + 3 * index, '%Y%m%d_%H%M%S')}-{99 + index:04}.wav")
    assert [sound.time - NOON for sound in only(Sound, replayed(tmp_path))] == list(range(6))


@pytest.mark.parametrize(
    ("endings", "settings", "expected"),
    [
        (["-03"], "", (0, {"unknown_zone": 1})),
        (["-03", "-03", "-04"], "", (0, {"unknown_zone": 3})),
        (["-03"], "clock_offset_s = 10800", (10_800, {})),
        (["-03"], 'name_pattern = "%Y%m%dT%H%M%S%z"', (10_800, {})),
        (["-03"], 'name_pattern = "%Y%m%dT%H%M%S"', (0, {})),
        (["_-03"], "", (10_800, {})),
        (["-12", "-13"], "", (0, {})),
        (["-01", "-02", "-03"], "", (0, {})),
        (["-02kHz"], "", (0, {})),
    ],
)
def test_hours_after_the_time_are_in_doubt_unless_they_count_the_files(tmp_path, endings, settings, expected):
    for index, ending in enumerate(endings):
        wave(tmp_path, f"20260601T12000{3 * index}{ending}.wav")
    assert start_and_faults(tmp_path, settings) == expected


def test_channels_numbered_like_zones_are_in_no_doubt(tmp_path):
    for second in (0, 3):
        for channel in (1, 2):
            wave(tmp_path, f"20260601T12000{second}-0{channel}.wav")
    assert start_and_faults(tmp_path, "elements_m = [[0, 0, 0], [1, 0, 0]]") == (0, {})


@pytest.mark.parametrize(
    "name", ["REC_20260601T120000.{}.wav", "REC_260601_120000_00{}.wav", "20260601_120000_41000{}.wav"]
)
def test_a_channels_number_after_the_time_is_no_fraction(tmp_path, name):
    sound = noise(2, channels=4)
    for channel in range(4):
        wave(
            tmp_path,
            name.format(channel + 1),
            after=guano(f"2026-06-01T12:00:00.0{channel}Z"),
            samples=sound[:, channel],
        )
    np.testing.assert_array_equal(samples_of(replayed(tmp_path, f'audio = "audio"\n{GLIDER}')), sound)


def as_flac(path, header):
    """As `flac --keep-foreign-metadata` leaves it: each chunk in a block after STREAMINFO."""
    flac = record(path.parent, path.with_suffix(".flac").name, SOUND)
    blocks = b"".join(
        b"\2" + (len(each) + 4).to_bytes(3) + b"riff" + each for each in (path.read_bytes()[12:36], header)
    )
    flac.write_bytes(flac.read_bytes()[:42] + blocks + flac.read_bytes()[42:])
    path.unlink()


@pytest.mark.parametrize("form", ["version 1", "version 2", "flac", "watched"])
def test_a_harps_bursts_each_have_their_own_time(tmp_path, form):
    header = harp([0, 1, 3], burst_bytes=4000, version=1 + (form == "version 2"))
    path = wave(tmp_path, "SITE01_260601_120000.x.wav", header)
    if form == "flac":
        as_flac(path, header)
    if form == "watched":
        events = watched(GrowingFolder(configure(tmp_path, 'audio = "watch:audio"').platforms[0]))
    else:
        events = replayed(tmp_path)
    assert [sound.time - NOON for sound in only(Sound, events)] == [0, 60, 180]
    assert ([gap.duration_s for gap in only(Gap, events)], reasons(events)) == ([59, 119], {})
    np.testing.assert_array_equal(samples_of(events), SOUND)


def test_a_harp_file_that_was_cut_short_gives_the_bursts_that_are_there(tmp_path):
    path = wave(tmp_path, "SITE01_260601_120000.x.wav", harp([0, 10, 20], burst_bytes=4000))
    path.write_bytes(path.read_bytes()[:-5000])
    events = replayed(tmp_path)
    assert [(sound.time - NOON, sound.end - NOON) for sound in only(Sound, events)] == [(0, 1), (600, 600.75)]
    assert reasons(events) == {"cut_header": 1}


def test_a_triggered_audiomoth_file_is_refused_since_its_silences_are_cut_out(tmp_path):
    wave(tmp_path, "20260601_120000T.WAV", audiomoth("12:00:00 01/06/2026 (UTC)"))
    with pytest.raises(InputError, match="Expand it"):
        replayed(tmp_path)


def test_an_iclistens_calibration_comes_with_its_sound_from_wav_or_flac(tmp_path):
    comment = "{} V pk, -171 dBV re 1uPa, 25.4 % RH, 12.1 deg C, 8388608 = Max Count, 0 = Seq #"
    wave(tmp_path, "SBW_20260601_120000.wav", info(ICMT=comment.format("3.000000")))
    flac = record(tmp_path / "audio", "SBW_20260601_120003.flac", SOUND)
    tag = b"DESCRIPTION=" + comment.format("1.0").encode()
    block = struct.pack("<3I", 0, 1, len(tag)) + tag
    data = flac.read_bytes()  # its own comments are the last block
    flac.write_bytes(data[:43] + len(block).to_bytes(3) + block + data[46 + int.from_bytes(data[43:46]) :])
    wave(tmp_path, "SBW_20260601_120006.wav")
    stated_db = [sound.sensitivity_db for sound in only(Sound, replayed(tmp_path))][::3]
    assert stated_db == [pytest.approx(180.54, abs=0.01), 171, None]
    (platform,) = only(Platform, replayed(tmp_path, 'audio = "audio"\nsensitivity_db = 176'))
    assert platform.sensitivity_db == 176


def test_no_damage_to_a_header_does_worse_than_refuse_its_file(tmp_path):
    header = harp([0, 1]) + audiomoth("12:00:00 01/06/2026 (UTC)") + wamd("2026-06-01 07:00:00-05:00")
    path = wave(tmp_path, "REC_20260601_120000.wav", header, guano("2026-06-01T12:00:00Z"), SOUND[:1200])
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    opened = 0
    for _ in range(300):
        damaged = whole.copy()
        damaged[random.integers(-80, len(header) + 44, 3)] = random.integers(256, size=3)
        path.write_bytes(damaged)
        try:
            opened += any(sum(map(len, part.blocks())) for _, part in open_audio(path).parts())
        except InputError as error:
            assert path.name in str(error)  # noqa: PT017
    assert opened > 150
