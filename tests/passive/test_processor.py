from itertools import count, pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from halocline.events import Beams, Observation, Platform
from halocline.localisation.ownship import ATTITUDE_KEEP_S
from halocline.passive.beam_output import Detector
from halocline.passive.presence import Presence
from halocline.passive.processor import PassiveProcessor
from waves import (
    GLIDER,
    NOISE_RMS,
    RATE,
    START,
    audio,
    bearings,
    hiss,
    listen,
    pose,
    sea,
    steady,
    tone,
    towards,
    tracks,
    wave,
)

SOUND = sea(12, steady((60, 5), (200, 0)))


def beams(samples, at, bearings_deg, **more):
    return Beams(time=START + at, platform="a", rate_hz=RATE, samples=samples, bearings_deg=bearings_deg, **more)


@settings(max_examples=8)
@given(st.sampled_from([8000, 11025]), st.sets(st.integers(1, 47_999), max_size=20))
def test_how_sound_is_cut_into_frames_changes_nothing(rate, cuts):
    sound = sea(7, steady((60, 5)), rate=rate)
    frames = [audio(sound[a:b], 0.3 + a / rate, rate) for a, b in pairwise([0, *sorted(cuts), len(sound)])]
    whole, cut = listen([audio(sound, 0.3, rate)])[0], listen(frames)[0]
    assert [heard.scan for heard in cut] == [heard.scan for heard in whole]
    assert len(bearings(cut[-1])) == 1
    np.testing.assert_array_equal(cut[-1].features.lofar_db, whole[-1].features.lofar_db)


@pytest.mark.parametrize("rate", [2000, 44_100, 96_000])
def test_any_sample_rate_gives_the_bearing_and_an_unbroken_tone(rate):
    elements = ((1, 0, 0), (0, 0.8, 0), (-1, 0.1, 0), (0, -0.7, 0))
    tone = wave(np.sin(2 * np.pi * 433 * np.arange(7 * rate) / rate), elements, towards(60), rate)
    sound = sea(7, steady((60, 5)), elements, rate) + tone.astype(np.float32) / 50
    heard, _ = listen([audio(sound, rate=rate)], elements)
    assert bearings(heard[-1]) == pytest.approx([60], abs=2)
    assert heard[-1].features.lofar_db[0].argmax() == 433


@pytest.mark.parametrize(("value", "reason"), [(0.25, "dead_channel"), (np.nan, "bad_samples"), (1e30, "bad_samples")])
def test_an_array_carries_on_without_a_bad_channel(value, reason):
    sound = SOUND.copy()
    sound[5 * RATE :, 2] = value
    heard, faults = listen([audio(sound)])
    assert {fault.reason for fault in faults} == {reason}
    assert "channel 2" in faults[0].message
    assert bearings(heard[-1]) == pytest.approx([60, 200], abs=1.5)
    assert len(tracks(heard)) == 2


@pytest.mark.parametrize("value", [0, np.nan])
def test_tracks_coast_over_a_second_that_is_lost_on_every_channel(value):
    sound = SOUND.copy()
    sound[8 * RATE : 9 * RATE] = value
    heard, faults = listen([audio(sound)])
    assert len(faults) == 1
    assert [observation.coasting for observation in heard[8].scan.observations] == [True, True]
    assert tracks(heard[-1:]) == {"1", "2"}


def test_clipping_is_reported_and_dc_and_gain_change_nothing():
    assert {fault.reason for fault in listen([audio(SOUND.clip(-0.03, 0.03))])[1]} == {"clipped"}
    heard, faults = listen([audio(SOUND / 1000 + np.float32(0.001))])
    assert not faults
    assert bearings(heard[-1]) == pytest.approx(bearings(listen([audio(SOUND)])[0][-1]), abs=0.05)


def test_sound_that_a_card_has_upsampled_is_heard_in_its_own_band():
    plain, upsampled = listen([audio(SOUND)])[0][-1], listen([audio(soxr.resample(SOUND, 1, 6), rate=6 * RATE)])[0][-1]
    assert bearings(upsampled) == pytest.approx(bearings(plain), abs=0.3)
    assert upsampled.features.lofar_db.shape == plain.features.lofar_db.shape


def test_a_wrong_channel_count_costs_only_that_frame():
    heard, (fault,) = listen([audio(SOUND[:RATE, :3]), audio(SOUND)])
    assert "3 channels, but it lists 4 elements" in fault.message
    assert len(bearings(heard[-1])) == 2


def test_tracks_bridge_a_short_gap_but_start_afresh_when_time_goes_back():
    heard, _ = listen([audio(SOUND), audio(SOUND, 17), audio(SOUND, -100)])
    assert tracks(heard[:24]) == {"1", "2"}
    assert tracks(heard[24:]) == {"3", "4"}


def test_bearings_are_relative_until_a_heading_comes_and_ids_survive_it():
    heard, _ = listen([audio(SOUND)], poses=[pose(8, heading_deg=90)])
    assert (heard[6].scan.relative, heard[-1].scan.relative) == (True, False)
    assert bearings(heard[6]) == pytest.approx([60, 200], abs=1)
    assert bearings(heard[-1]) == pytest.approx([150, 290], abs=1)
    assert len(tracks(heard)) == 2


def test_a_heading_that_stops_is_not_trusted_for_long():
    heard, _ = listen([audio(SOUND)], poses=[pose(8 - ATTITUDE_KEEP_S, heading_deg=90)])
    assert heard[5].scan.observations[0].bearing_sd_deg > 20
    assert heard[-1].scan.relative
    assert bearings(heard[-1]) == pytest.approx([60, 200], abs=1)


def test_a_fixed_fan_gives_one_contact_for_each_source_and_none_for_its_side_lobes():
    ring = [0.8 * towards(bearing_deg) for bearing_deg in range(0, 360, 24)]
    channels = sea(6, steady((63, 20), (205, 3)), ring)
    fan_deg = tuple(range(0, 360, 10))
    hz = np.fft.rfftfreq(len(channels), 1 / RATE)
    spectra = np.fft.rfft(channels, axis=0)
    formed = [(spectra * np.exp(-2j * np.pi * np.outer(hz, ring @ towards(b) / 1500))).sum(axis=1) for b in fan_deg]
    samples = np.fft.irfft(formed).T.astype(np.float32)
    heard, _ = listen([beams(samples, 0, fan_deg, relative=True)], (), [pose(heading_deg=10)])
    assert bearings(heard[-1]) == pytest.approx([73, 215], abs=2.5)
    loud, faint = sorted(heard[-1].scan.observations, key=lambda each: each.bearing_deg)
    assert loud.snr_db > faint.snr_db > 0


def test_a_sonars_own_tracks_keep_their_sound_as_beams_come_and_go():
    def tones(*hz):
        sound = np.sin(2 * np.pi * np.outer(np.arange(int(2.5 * RATE)) / RATE, hz))
        return (sound + np.random.default_rng(0).normal(size=sound.shape)).astype(np.float32)

    heard, _ = listen(
        [
            beams(tones(100, 200), 0, (10, 20), tracks=("x", "y")),
            beams(tones(200, 300), 2.5, (21, 30), tracks=("y", "z"), ranges_m=(900, None)),
            beams(tones(100), 5, (10,), tracks=("x",)),
        ],
        (),
    )
    assert [(o.track, o.bearing_deg, o.range_m) for o in heard[4].scan.observations] == [
        ("2", 21, 900),
        ("3", 30, None),
    ]
    assert heard[4].features.lofar_db.argmax(axis=1).tolist() == [200, 300]
    assert tracks(heard[-1:]) == {"4"}


def test_one_hydrophone_has_a_contact_only_while_something_is_heard():
    presence = Presence(map(str, count(1)), Detector.CLASS_OR_LEVEL)

    def held(seconds, uncertain, level_db=-60):
        mass = (1 - uncertain, 0, uncertain)
        seen = [Observation(track="", masses={"lofar": mass}, level_db=level_db) for _ in range(seconds)]
        return list(filter(None, map(presence.update, seen)))

    assert not held(30, 0.9)
    assert set(held(10, 0.1) + held(10, 0.9) + held(10, 0.1)) == {"1"}
    assert len(held(60, 0.9)) < 25
    assert set(held(10, 0.9, level_db=-40)) == {"2"}


def test_an_array_that_holds_nothing_listens_as_one_hydrophone():
    """The tone stands out, but its bearing is too rough to make a contact."""
    heard, _ = listen([audio(sea(15, steady()) + wave(tone(15, 70, 40), GLIDER, towards(10)))])
    assert [observation.bearing_deg for observation in heard[-1].scan.observations] == [None]
    assert heard[-1].features.lofar_db[0].argmax() == 70
    assert heard[-1].beams.detector is Detector.CLASS


def test_tracks_outlast_a_few_seconds_with_one_live_channel():
    sound = SOUND.copy()
    sound[6 * RATE : 9 * RATE, 1:] = 0
    heard, _ = listen([audio(sound)])
    assert [each.track for each in heard[-1].scan.observations] == [each.track for each in heard[5].scan.observations]


def test_a_channel_that_comes_back_brings_nothing_of_its_trouble_into_the_beams():
    sound = SOUND + wave(tone(12, 700.3, 55), GLIDER, towards(60))
    sound[round(8.8 * RATE), 2] = 2e12
    before, _, after = listen([audio(sound)])[0][7:10]
    levels_db = [[each.received_db for each in heard.scan.observations] for heard in (before, after)]
    assert levels_db[1] == pytest.approx(levels_db[0], abs=1)


def test_a_listener_who_comes_back_hears_nothing_from_before():
    sound = sea(10, lambda second: [(towards(60), 30 if second < 7 else 10)])
    processor = PassiveProcessor(Platform(time=START, platform="a", elements_m=GLIDER))
    for second, samples in enumerate(np.split(sound, 10)):
        (heard,) = processor.process(audio(samples, second), display=second not in (7, 8))
    assert heard.beams.sound[0].std() == pytest.approx(NOISE_RMS * 10**0.5, rel=0.3)


def test_the_beam_of_a_long_line_has_its_sources_level_and_no_comb():
    line = tuple((100 * i / 7, 0, 0) for i in range(8))
    heard, _ = listen([audio(sea(7, steady(), line) + wave(hiss(7, 10, seed=0), line, towards(35)))], line)
    folded = heard[-1].features.lofar.mean[0, 160:3520].reshape(-1, 80).mean(axis=0)  # each fine step divides 80 Hz
    assert 20 * np.log10(folded.max() / folded.min()) < 2
    assert heard[-1].scan.observations[0].received_db == pytest.approx(20 * np.log10(NOISE_RMS) + 10, abs=1)
