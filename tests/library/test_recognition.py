from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

import craft
from craft import HUM, SITE, auv, library, spectrum
from halocline.errors import InputError
from halocline.events import Beams, Scan
from halocline.library.file import Library
from halocline.library.learning import signature
from halocline.library.recognition import Matcher, Recogniser, Recognition
from halocline.offline.known_craft import spectra_of
from halocline.runtime.pipeline import Pipeline
from live import START

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def names(held, *spectra):
    matcher = Matcher(held)
    recognition = Recognition()
    return [recognition.add(each, matcher) or recognition.name for each in spectra]


@pytest.mark.parametrize(("speed", "doppler"), [(0.8, 1.002), (0.85, 1), (1, 0.995), (1, 1), (1.15, 0.997), (1.25, 1)])
def test_a_craft_is_known_at_another_speed_though_its_carrier_and_pump_stay(speed, doppler):
    assert names(library(ours=auv()), spectrum(auv(speed, doppler) | HUM)) == ["ours"]


def test_a_far_pass_that_shows_only_the_strongest_lines_is_known():
    far = spectrum(auv(1.15), gain_db=-15)
    assert len(far.peaks_hz) == 4
    assert names(library(ours=auv()), far, far, far)[-1] == "ours"


@pytest.mark.parametrize(("second_hz", "name"), [(1013.0, "ours"), (622.0, None)])
def test_two_lines_give_a_name_unless_one_is_the_harmonic_of_the_other(second_hz, name):
    held = library(ours={311.0: 25, second_hz: 22, 1789.0: 7})
    far = spectrum({1.15 * 311: 17, 1.15 * second_hz: 14})
    assert names(held, *[far] * 5)[-1] == name


def test_a_series_is_known_at_the_speed_that_puts_it_on_the_mains():
    levels_db = (24, 12, 27, 15, 21, 9, 18, 25)
    learnt, faster = ({order * hz: db for order, db in enumerate(levels_db, 1)} for hz in (104.4, 120.0))
    assert names(library(ours=learnt), *[spectrum(faster)] * 4)[-1] == "ours"
    assert names(library(ours=learnt), *[spectrum(HUM)] * 8)[-1] is None


def test_a_carrier_beyond_the_sensors_band_is_not_missed_at_a_lower_speed():
    tones = auv(carrier_hz=4000)
    held = Library()
    held.add("ours", signature([replace(spectrum(tones), band_hz=7200)], "pass", NOW))
    in_band = spectrum({hz: db for hz, db in auv(0.85, carrier_hz=4000).items() if hz < 3600})
    assert names(held, in_band, in_band)[-1] == "ours"


def test_a_craft_silences_no_other_that_shares_its_beam():
    both = [spectrum(auv(1.1) | auv(carrier_hz=1900, shaft_hz=12))] * 8
    held = library(ours=auv())
    assert names(held, *both)[-1] == "ours"
    held.craft["ours"].alarm = False
    heard = names(held, *[spectrum(auv(1.1))] * 8, *both)
    assert (heard[7], heard[11]) == ("ours", None)


def test_a_ship_of_forty_lines_silences_no_vehicle_in_its_beam():
    ship = dict(zip(12.3 * np.arange(4, 44), np.random.default_rng(0).uniform(12, 28, 40), strict=True))
    held = library(tender=ship)
    held.craft["tender"].alarm = False
    heard = names(held, *[spectrum(ship)] * 4, *[spectrum(ship | auv())] * 5)
    assert (heard[3], heard[-1]) == ("tender", None)


@pytest.mark.parametrize(("alarm", "name"), [(True, "ours"), (False, None)])
def test_a_senders_name_silences_nothing_that_sounds_otherwise(alarm, name):
    held = library(ours=auv())
    held.craft["ours"].alarm = alarm
    recogniser = Recogniser()
    recogniser.matcher = Matcher(held)
    scans = craft.scans(auv(carrier_hz=1900, shaft_hz=12), 8)
    for each in scans:
        each.observations[0].known_as = "ours"
    *_, last = recogniser.follow(scans)
    assert last.observations[0].known_as == name


def test_craft_of_its_very_design_are_seldom_taken_for_it():
    rng = np.random.default_rng(0)
    builds = rng.uniform([1000, 8], [3300, 33], (40, 2))
    # One whose carrier and shaft are in the same ratio is the same sound, played faster.
    others = [auv(carrier_hz=hz, shaft_hz=shaft) for hz, shaft in builds if abs(hz / shaft / (2450 / 21.3) - 1) > 0.01]
    held = library(ours=auv())
    # Some have its shaft rate, or its carrier where it has a sideband.
    assert sum(bool(names(held, *[spectrum(each)] * 3)[-1]) for each in others) <= len(others) / 15


def test_the_right_one_of_sixty_is_found():
    rng = np.random.default_rng(1)
    craft_tones = [dict(zip(rng.uniform(70, 2700, 9), rng.uniform(8, 30, 9), strict=True)) for _ in range(59)]
    held = library(ours=auv(), **{str(number): each for number, each in enumerate(craft_tones)})
    assert names(held, spectrum(auv(0.86, 1.002))) == ["ours"]
    for number in range(0, 59, 12):
        assert names(held, spectrum({1.15 * hz: db for hz, db in craft_tones[number].items()})) == [str(number)]


def test_a_sites_lines_in_the_signature_name_neither_the_site_nor_a_stranger_there():
    held = library(ours=auv() | SITE)
    assert names(held, *[spectrum(SITE)] * 8)[-1] is None
    assert names(held, *[spectrum(SITE | auv(carrier_hz=1900, shaft_hz=12))] * 8)[-1] is None


def test_lines_that_were_there_before_the_pass_are_not_learnt():
    before = [spectrum(SITE | HUM)] * 8
    learnt = signature(before + [spectrum(SITE | HUM | auv(doppler=1 - n / 4000)) for n in range(12)], "pass", NOW)
    assert sorted(hz for hz, _, _ in learnt.lines) == pytest.approx(sorted(auv()), rel=0.003)


def test_hum_and_one_tone_cannot_be_learnt():
    with pytest.raises(InputError, match=r"1 steady line.*closer"):
        signature([spectrum(HUM | {733.0: 30})] * 5, "pass.wav", NOW)


def test_a_name_goes_when_another_craft_takes_over_the_contact():
    heard = names(library(ours=auv()), *[spectrum(auv())] * 10, *[spectrum(auv(carrier_hz=1900, shaft_hz=12))] * 6)
    assert (heard[9], heard[-1]) == ("ours", None)


def test_peaks_give_each_tones_frequency_and_level_and_noise_gives_none():
    rng = np.random.default_rng(2)
    last = spectra_of([craft.sound(auv(), 20, rng)], 8000)[-1]
    hz, levels_db = np.array(sorted(zip(last.peaks_hz, last.levels_db, strict=True))).T
    assert hz == pytest.approx(sorted(auv()), abs=0.3)
    assert levels_db == pytest.approx([db - 1.5 for _, db in sorted(auv().items())], abs=2.5)  # a Hann bin is 1.5 Hz
    assert [each.peaks_hz for each in spectra_of([craft.sound({}, 20, rng)], 8000)] == [()] * 5


def test_each_formed_beam_is_recognised_apart():
    rng = np.random.default_rng(3)
    samples = np.column_stack([craft.sound(each, 12, rng) for each in (auv(carrier_hz=1900, shaft_hz=12), auv(1.15))])
    beams = Beams(time=START, platform="a", rate_hz=8000, samples=samples, bearings_deg=(10, 90), tracks=("x", "y"))
    pipeline = Pipeline()
    pipeline.recognise_by(Matcher(library(ours=auv())))
    last = [each for each in pipeline.detect([beams]) if isinstance(each, Scan)][-1]
    assert [each.known_as for each in last.observations] == [None, "ours"]
