from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from halocline.events import Beams, Observation, Platform
from halocline.passive.beam_output import Detector
from halocline.passive.presence import QUIET_S, Presence
from halocline.runtime.pipeline import Pipeline
from waves import NOISE_RMS, RATE, START, audio, listen, sea, steady, tone

NOISE_DB = 20 * np.log10(NOISE_RMS)


def last_contacts(*events):
    return Pipeline().step(events).scans[-1][1]


def test_each_contact_of_an_array_has_its_own_level_and_snr():
    heard, _ = listen([audio(sea(8, steady((60, 10), (200, 3))))], sensitivity_db=170.0)
    loud, faint = sorted(heard[-1].scan.observations, key=lambda each: each.bearing_deg)
    assert heard[-1].scan.calibrated
    assert (loud.snr_db, faint.snr_db) == pytest.approx((10, 3), abs=0.7)
    for contact, snr_db in (loud, 10), (faint, 3):  # a beam holds its source, and about an element's noise at most
        assert snr_db - 0.2 < contact.received_db - 170 - NOISE_DB < 10 * np.log10(10 ** (snr_db / 10) + 1.5)


def test_a_contact_in_a_sonars_beam_has_the_level_of_the_beam_and_the_snr_of_its_tone():
    swell = 10 * NOISE_RMS * np.sin(2 * np.pi * 0.1 * np.arange(12 * RATE) / RATE)
    samples = sea(12, steady(), [(0, 0, 0)]) + (tone(12, 400, 25) + swell)[:, None].astype(np.float32)
    beam = Beams(time=START, platform="a", rate_hz=RATE, samples=samples, bearings_deg=(10.0,), tracks=("x",))
    level_db = NOISE_DB + 10 * np.log10(1 + 10**2.5 / (RATE / 2))
    (bare,) = last_contacts(beam)
    (stated,) = last_contacts(replace(beam, sensitivity_db=150.0))
    assert (bare["level_db"], bare["level_re"]) == (pytest.approx(level_db, abs=0.2), "full scale")
    assert (stated["level_db"], stated["level_re"]) == (pytest.approx(level_db + 150, abs=0.2), "1 uPa")
    assert bare["snr_db"] == pytest.approx(25, abs=1.5)


def test_one_hydrophone_measures_a_contact_against_the_sea_before_it_came():
    samples = sea(30, lambda second: [((1, 0, 0), 15)] * (second >= 20), [(0, 0, 0)])
    (contact,) = last_contacts(Platform(time=START, platform="a", sensitivity_db=170.0), audio(samples))
    assert contact["snr_db"] == pytest.approx(15, abs=0.5)
    assert contact["level_db"] == pytest.approx(170 + NOISE_DB + 10 * np.log10(1 + 10**1.5), abs=0.2)


def test_a_ship_that_was_there_from_the_start_is_not_taken_for_the_sea():
    presence = Presence(map(str, count()), Detector.CLASS_OR_LEVEL)
    for second in range(3 * QUIET_S):
        mass = (0.9, 0.0, 0.1) if second > 4 else (0.0, 0.0, 1.0)
        presence.update(Observation(track="hydrophone", masses={"lofar": mass}, level_db=-30.0))
    assert presence.track
    assert presence.snr_db(-30.0) is None
