import gzip
import random
import tracemalloc
from itertools import pairwise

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
    report,
    rmc,
    samples_of,
    sentence,
    written,
)
from halocline.config import PlatformConfig
from halocline.errors import InputError
from halocline.events import Audio, Beams, Fault, Gap, Platform, Pose, Sound, VesselReport
from halocline.feeds.audio.sample_clock import SampleClock
from halocline.feeds.logs import external_sort
from halocline.feeds.nmea.ingest import LineDecoder
from halocline.feeds.recorded import recorded, span

ARRAY = f'audio = "audio"\n{GLIDER}'


@pytest.fixture
def audio(tmp_path):
    return tmp_path / "audio"


@pytest.fixture
def mission(tmp_path, audio):
    """Ten seconds of sound at noon, and the logs that a test writes."""
    record(audio, NOON, noise(10))

    def mission(ais, platform="", top='ais = "ais.nmea"'):
        (tmp_path / "ais.nmea").write_text("\n".join(ais))
        return replayed(tmp_path, 'audio = "audio"\n' + platform, top)

    return mission


def test_events_come_in_causal_order_with_the_platform_first_and_sound_last_among_ties(mission):
    events = mission([report(NOON + 2), report(NOON - 600)], "position = { lat = 54, lon = 7, heading_deg = 70 }")
    assert [type(event) for event in events[:6]] == [Platform, Pose, VesselReport, Audio, VesselReport, Audio]
    assert (events[1].moored, events[1].heading_deg) == (True, 70)
    assert all(event.source for event in events)
    assert all(a.received <= b.received for a, b in pairwise(events))


def test_a_fix_after_the_sound_corrects_the_dive_in_a_replay(mission, tmp_path):
    reckoned = [rmc(NOON + second, tail=",,,E") for second in (0, 200, 400)]
    fix = sentence("$GPRMC,121000.00,A,5430.600,N,00715.000,E,0.8,100.5,010626,,,A")
    (tmp_path / "nav.nmea").write_text("\n".join([rmc(NOON - 1800), *reckoned, fix]))
    _, pose = only(Pose, mission([report(NOON)], 'nav = "nav.nmea"'))
    assert (pose.lat, pose.lon) == pytest.approx((54.5 + 0.01 * 1800 / 2400, 7.25), abs=1e-5)


def test_frames_end_on_whole_seconds_whenever_a_file_starts(tmp_path, audio):
    record(audio, "x_20260601T120000.250Z.wav", noise(1.5))
    record(audio, "x_20260601T120001.750Z.wav", noise(1.5))
    sounds = only(Sound, replayed(tmp_path))
    assert [(s.time - NOON, s.received - NOON) for s in sounds] == [(0.25, 1), (1, 2), (2, 3), (3, 3.25)]
    assert span(configure(tmp_path)) == (NOON + 0.25, NOON + 3.25)


@pytest.mark.parametrize("rate_hz", [2000, 44_100, 384_000])
def test_any_rate_is_read(tmp_path, audio, rate_hz):
    record(audio, NOON, noise(2, rate_hz=rate_hz), rate_hz)
    assert [(s.rate_hz, len(s.samples)) for s in only(Sound, replayed(tmp_path))] == [(rate_hz, rate_hz)] * 2


def test_names_that_jitter_by_a_second_join_with_no_sample_lost(tmp_path, audio):
    sound = noise(50)
    for index, jitter in enumerate((0, 1, -1, 0, 1)):
        record(audio, NOON + 10 * index + jitter, sound[20_000 * index : 20_000 * (index + 1)])
    events = replayed(tmp_path)
    assert not only(Gap | Fault, events)
    assert [sound.time for sound in only(Sound, events)] == [NOON + second for second in range(50)]
    np.testing.assert_array_equal(samples_of(events), sound)


@pytest.mark.parametrize("missing_s", [2, 3590], ids=["dropout", "duty cycle"])
def test_a_real_gap_is_reported_and_the_count_starts_again(tmp_path, audio, missing_s):
    record(audio, NOON, noise(10))
    record(audio, NOON + 10 + missing_s, noise(10))
    events = replayed(tmp_path)
    [gap] = only(Gap, events)
    assert (gap.time, gap.duration_s) == (NOON + 10, missing_s)
    assert events[events.index(gap) + 1].time == NOON + 10 + missing_s


@pytest.mark.parametrize(("file_s", "drift"), [(60, 40e-6), (3600, -40e-6)])
def test_drift_makes_no_gap_and_keeps_the_time(file_s, drift):
    """A day of a poor crystal, which is as much as nine days at 0.4 s a day. The rate is low only for speed."""
    clock, samples, end = SampleClock(PlatformConfig(id="alpha")), np.zeros((file_s * 20, 1), np.float32), NOON
    for index in range(86_400 // file_s):
        true = NOON + index * file_s * (1 + drift)
        assert clock.steer(round(true), 20) == []
        assert abs(clock.end - true) < 1.2
        for frame in clock.extend(samples):
            assert frame.time == end
            end = frame.end


def test_files_that_overlap_give_each_second_once(tmp_path, audio):
    sound = noise(15)
    record(audio, NOON, sound[:20_000])
    record(audio, NOON + 5, sound[10_000:])
    record(audio, f"REC_{written(NOON)}.flac", sound[:20_000])
    events = replayed(tmp_path)
    assert reasons(events) == {"overlap": 1, "duplicate_file": 1}
    np.testing.assert_array_equal(samples_of(events), sound)


def test_a_bad_file_costs_only_itself(tmp_path, audio):
    cut_header(record(audio, NOON, noise(5)))
    (audio / f"REC_{written(NOON + 5)}.wav").write_bytes(b"junk")
    record(audio, NOON + 10, noise(5, channels=2))
    flac = record(audio, f"REC_{written(NOON + 15)}.flac", noise(20))
    flac.write_bytes(flac.read_bytes()[:40_000])
    record(audio, NOON + 35, noise(5))
    record(audio, "calibration.wav", noise(1))
    (audio / f"._REC_{written(NOON)}.wav").write_bytes(b"left by macOS")
    events = replayed(tmp_path)
    assert reasons(events) == {"cut_header": 1, "unreadable_file": 2, "wrong_channels": 1, "no_time": 1}
    assert [round(gap.time + gap.duration_s - NOON) for gap in only(Gap, events)] == [15, 35]
    assert len(samples_of(events)) > 18 * 2000


@pytest.mark.parametrize("name", ["AMAR173.{}.{}.wav", "ch{}/{}.wav"])
def test_a_file_for_each_channel_is_an_array_that_carries_on_without_one(tmp_path, audio, name):
    sound = noise(4, channels=4)
    for index, number in enumerate((1, 2, 3, 10)):
        record(audio, name.format(number, written(NOON)), sound[:4000, index])
        if number != 2:
            record(audio, name.format(number, written(NOON + 2)), sound[4000:, index])
    events = replayed(tmp_path, ARRAY)
    sound[4000:, 1] = 0
    np.testing.assert_array_equal(samples_of(events), sound)
    assert reasons(events) == {"missing_channel": 1}


def test_channels_are_picked_in_the_order_given(tmp_path, audio):
    record(audio, NOON, sound := noise(1, channels=6))
    np.testing.assert_array_equal(
        samples_of(replayed(tmp_path, ARRAY + "\nchannels = [5, 0, 1, 2]")), sound[:, [5, 0, 1, 2]]
    )


def test_a_file_of_beams_gives_beam_frames(tmp_path, audio):
    record(audio, NOON, noise(1, channels=3))
    [beams] = only(Beams, replayed(tmp_path, 'audio = "audio"\nbeams_deg = [-30, 0, 30]'))
    assert (beams.bearings_deg, beams.relative) == ((330, 0, 30), True)


def test_a_start_and_an_offset_give_the_time_and_the_files_date_never_does(tmp_path, audio):
    record(audio, "REC_9.wav", first := noise(2))
    record(audio, "REC_10.wav", second := noise(2, seed=1))
    with pytest.raises(InputError, match=r"no start time.*`start.*`name_pattern"):
        replayed(tmp_path)
    events = replayed(tmp_path, 'audio = "audio"\nstart = 2026-06-01T14:00:00\nclock_offset_s = -7200')
    assert [sound.time - NOON for sound in only(Sound, events)] == [0, 1, 2, 3]
    np.testing.assert_array_equal(samples_of(events), np.concatenate([first, second]))


@pytest.mark.parametrize(
    ("platform", "top", "cause"),
    [
        (ARRAY, "", r'has 6 channels, but platform "alpha" lists 4 elements.\n.*channels = \[0, 1, 2, 3\]'),
        ('audio = "audio"\nchannels = [6]', "", "picks channel 6"),
        ('audio = "audoi"', "", "audoi does not exist"),
        ('audio = "audio/*.flac"', "", "holds no audio files"),
        ('audio = "audio"\nchannels = 0', 'ais = "absent.nmea"', "absent.nmea does not exist"),
        ('audio = "audio"\nchannels = 0', 'ais = "bare.nmea"', "bare.nmea has no times, so it cannot be replayed"),
    ],
)
def test_a_config_that_cannot_work_fails_before_the_first_event(tmp_path, audio, platform, top, cause):
    record(audio, NOON, noise(1, channels=6))
    (tmp_path / "bare.nmea").write_text(report())
    with pytest.raises(InputError, match=cause):
        recorded(configure(tmp_path, platform, top))


def test_a_receiver_that_heard_nothing_is_named_and_costs_no_sound(mission):
    events = mission([])
    assert reasons(events) == {"no_data": 1}
    assert only(Sound, events)


def test_history_is_kept_and_ais_after_the_sound_is_not(mission):
    events = mission([report(NOON + offset_s) for offset_s in (-90_000, -80_000, 5, 11, 86_400)])
    assert [vessel.time - NOON for vessel in only(VesselReport, events)] == [-80_000, 5]


def test_a_log_from_another_hour_says_so(mission):
    [fault] = only(Fault, mission([report(NOON + 7200 + second) for second in (-60, 0, 60)]))
    assert (fault.reason, "+2 h" in fault.message) == ("no_overlap", True)


def test_a_boats_one_log_serves_as_ais_and_nav_and_its_first_lines_are_kept(mission):
    events = mission([report(mmsi=1), rmc(NOON), sentence("$HEHDT,70,T"), report(mmsi=2)], 'nav = "ais.nmea"')
    assert [(vessel.mmsi, vessel.time) for vessel in only(VesselReport, events)] == [(1, NOON), (2, NOON)]
    assert (len(only(Pose, events)), only(Fault, events)) == (2, [])


def test_a_track_of_gga_alone_takes_its_date_from_the_sound(mission):
    events = mission([sentence("$GPGGA,120003,5430.0,N,00715.0,E,1,9,1,0,M,,M,,")], 'nav = "ais.nmea"', top="")
    assert [pose.time for pose in only(Pose, events)] == [NOON + 3]


def test_a_folder_of_logs_from_two_receivers_with_one_cut_and_one_foreign(tmp_path, mission):
    (logs := tmp_path / "logs").mkdir()
    lines = [report(NOON - 3000 + second, mmsi=second + 1) for second in range(3000)]
    (logs / "north.nmea").write_text("\n".join(lines[:10]))
    (logs / "south.nmea.gz").write_bytes(gzip.compress("\n".join(lines).encode())[:-100])
    (logs / "notes.txt").write_text("The aerial was moved.")
    events = LineDecoder().decode(mission([], top='ais = "logs"'))
    assert (reasons(events)["duplicate"], reasons(events)["unreadable_file"]) == (10, 2)
    assert len(only(VesselReport, events)) > 2900


def test_live_sources_are_left_alone(mission):
    assert len(only(VesselReport, mission([report(NOON)], top='ais = ["ais.nmea", "udp://127.0.0.1:9"]'))) == 1


def test_a_shuffled_log_replays_like_a_sorted_one(mission, monkeypatch):
    lines = [report(NOON - second, mmsi=second + 1) for second in range(500)]
    expected = only(VesselReport, mission(lines[::-1]))
    monkeypatch.setattr(external_sort, "RUN", 64)
    monkeypatch.setattr(external_sort, "BATCH", 10)
    random.Random(0).shuffle(lines)
    assert only(VesselReport, mission(lines)) == expected


def test_sorting_five_times_the_events_takes_no_more_memory(monkeypatch):
    monkeypatch.setattr(external_sort, "RUN", 2000)
    monkeypatch.setattr(external_sort, "BATCH", 20)
    peaks = []
    for count in (4000, 20_000):
        tracemalloc.start()
        events = (VesselReport(time=index * 7919.0 % count, mmsi=index, lat=0, lon=0) for index in range(count))
        assert all(event.time == index for index, event in enumerate(external_sort.in_order(events)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_a_soundtrap_file_with_no_sidecar_is_in_the_zone_of_the_others(tmp_path, audio):
    record(audio, "5780.260601220000.wav", noise(2))
    record(audio, "5780.260601220002.wav", noise(2))
    (audio / "5780.260601220000.log.xml").write_text('<WavFileHandler SamplingStartTimeUTC="2026-06-01T12:00:00"/>')
    assert span(configure(tmp_path)) == (NOON, NOON + 4)


def test_a_stray_copy_of_one_file_is_no_second_channel(tmp_path, audio):
    for name in (NOON, NOON + 2, f"REC_{written(NOON)} (1).wav"):
        record(audio, name, noise(2))
    events = replayed(tmp_path)
    assert (samples_of(events).shape, reasons(events)) == ((8000, 1), {"duplicate_file": 1})


def test_channels_whose_names_are_a_second_apart_are_one_array(tmp_path, audio):
    sound = noise(5, 4)
    for channel, name in enumerate("ABCD"):
        record(audio, f"channel{name}_{written(NOON + (channel > 1))}.wav", sound[:, channel])
    events = replayed(tmp_path, ARRAY)
    assert not reasons(events)
    np.testing.assert_array_equal(samples_of(events), sound)


@pytest.mark.parametrize(("ais", "nav"), [("", ""), (rmc(NOON), report(NOON))], ids=["empty", "swapped"])
def test_a_log_that_holds_nothing_of_its_kind_is_named(tmp_path, audio, ais, nav):
    record(audio, NOON, noise(2))
    (tmp_path / "a.nmea").write_text(ais)
    (tmp_path / "n.nmea").write_text(nav)
    faults = only(Fault, replayed(tmp_path, 'audio = "audio"\nnav = "n.nmea"', 'ais = "a.nmea"'))
    assert [(fault.reason, fault.source[-6:]) for fault in faults] == [("no_data", "a.nmea"), ("no_data", "n.nmea")]
