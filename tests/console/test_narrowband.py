"""Lines, lobes and contacts that share a bearing, in a real Chromium."""

from dataclasses import replace
from math import log

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import look, on_plan, pixel
from halocline.events import Line, Scan
from live import SHIP, START, VEHICLE, plotted, scan

SURFACE, UNDERWATER, PANEL = [0x62, 0xB6, 0xEA], [0xFF, 0x70, 0x66], [0x0B, 0x11, 0x18]
LINES = [
    (120.0, 30.0, 100.0, "ship"),
    (400.0, 40.0, 100.0, "ship"),
    (404.0, 2.0, 100.0, "auv"),
    (16000.0, 37.0, 100.0, "auv"),
    (43000.0, 10.0, 250.0, None),
    (50.0, 20.0, None, None),
]


@pytest.fixture
def show(still, send):
    """Sends scans, each of which the front end follows with the display that a function makes of its second."""
    front_end = still.service.worker.pipeline.front_end
    step = front_end.step

    def show(scans, display):
        def with_displays(events, wanted):
            made = step(events, wanted)
            return made + [display(each.time - START) for each in made if isinstance(each, Scan)]

        front_end.step = with_displays
        send(scans)

    return show


def one_beam(seconds=20, bearing_deg=100.0):
    return [scan(second, ship=(bearing_deg, SHIP), auv=(bearing_deg, VEHICLE)) for second in range(seconds)]


def on_picture(page, hz, bearing_deg=None, strip_share=0.5, top_hz=50e3):
    """The axis runs from 50 Hz, and the strip is 64 pixels wide."""
    box = page.locator("#narrowband").bounding_box()
    width, height = int(box["width"]), int(box["height"])
    x = width - 58 - 64 * (1 - strip_share) if bearing_deg is None else 16 + (width - 152) * bearing_deg / 360
    return {"x": x, "y": 29 + (height - 58) * (1 - log(hz / 50) / log(top_hz / 50))}


def click(page, canvas, at):
    """Gives the id of the contact that is then selected."""
    page.locator(canvas).click(position=at)
    return look(page, "state.pinned && state.contact.id")


def test_the_picture_marks_each_line_by_bearing_and_frequency_in_its_contacts_colour(page, show):
    show(one_beam(), lambda second: plotted(second, *LINES))
    expect(page.locator("#detail-id")).to_have_text("alpha-2")
    assert not any("lines=true" in address for address in page.addresses)
    page.keyboard.press("w")
    note = page.locator("#narrowband-note")
    expect(note).to_have_text("6 lines, true bearing")
    expect(page.locator("#waterfall")).to_be_hidden()

    assert pixel(page, "#narrowband", on_picture(page, 120, 100)) == SURFACE
    assert pixel(page, "#narrowband", on_picture(page, 16000, 100)) == UNDERWATER
    assert pixel(page, "#narrowband", on_picture(page, 404, 100)) == UNDERWATER  # on top of a louder line
    assert pixel(page, "#narrowband", on_picture(page, 400, 104.5)) == SURFACE
    for at, words in [
        (on_picture(page, 16000, 100), "16000.0 Hz · 37 dB · 100° · alpha-2"),
        (on_picture(page, 43000, 250), "43000.0 Hz · 10 dB · 250° · no contact"),
        (on_picture(page, 50), "50.0 Hz · 20 dB · no contact"),
    ]:
        page.locator("#narrowband").hover(position=at)
        expect(note).to_have_text(words)

    assert not click(page, "#narrowband", on_picture(page, 43000, 250))
    assert click(page, "#narrowband", on_picture(page, 120, 100)) == "alpha-1"
    assert click(page, "#narrowband", on_picture(page, 16000, 100)) == "alpha-2"
    assert [click(page, "#narrowband", on_picture(page, 402, 100)) for _ in range(2)] == ["alpha-1", "alpha-2"]
    page.get_by_role("button", name="Waterfall").click()
    expect(page.locator("#waterfall")).to_be_visible()


def test_on_one_hydrophone_each_contact_has_a_column(page, show):
    lines = [(400.0, 20.0, None, "ship"), (400.0, 20.0, None, "auv")]
    show(one_beam(bearing_deg=None), lambda second: plotted(second, *lines))
    page.get_by_role("button", name="Narrowband").click()
    expect(page.locator("#narrowband-note")).to_contain_text("2 lines")
    expect(page.locator("#detail-verdict")).to_contain_text("Underwater")
    right = on_picture(page, 400, strip_share=1, top_hz=5000)
    auv, ship = (right | {"x": right["x"] - back} for back in (54, 18))
    assert [pixel(page, "#narrowband", at) for at in (ship, auv)] == [SURFACE, UNDERWATER]
    assert [click(page, "#narrowband", at) for at in (ship, auv)] == ["alpha-1", "alpha-2"]


def test_two_contacts_on_one_bearing_can_both_be_seen_and_chosen_on_the_waterfall_and_the_plan(page, send):
    send(one_beam())
    expect(page.locator("#detail-verdict")).to_contain_text("Underwater")
    expect(page.locator("#waterfall-note")).to_have_text("true bearing")
    x = 16 + (page.locator("#waterfall").bounding_box()["width"] - 74) * 100 / 360
    heads = [{"x": x + side, "y": 11} for side in (7, -7)]
    assert [pixel(page, "#waterfall", at) for at in heads] == [SURFACE, UNDERWATER]
    assert [click(page, "#waterfall", at) for at in heads] == ["alpha-1", "alpha-2"]
    box = page.locator("#plan").bounding_box()
    rim = min(box["width"], box["height"]) / 2
    along = [on_plan(page, deg, rim - back) for deg in (100, 105) for back in (12, 10, 8)]
    for colour, contact in [(SURFACE, "alpha-1"), (UNDERWATER, "alpha-2")]:
        at = next(at for at in along if pixel(page, "#plan", at) == colour)
        assert click(page, "#plan", at) == contact


def test_a_contacts_lobes_are_listed_and_drawn_and_its_lines_are_in_a_table(page, send):
    scans = [scan(second, auv=(342.0, VEHICLE)) for second in range(15)]
    for each in scans:
        each.observations[0].lobes_deg = (282.0, 75.0)
        each.observations[0].lines = (
            Line(frequency_hz=16000.3, level_db=37.1, wander_hz=0.07, age_s=95),
            Line(frequency_hz=32000.6, level_db=12.0, wander_hz=0.14, age_s=400),
        )
    send(scans)
    expect(page.locator("#alarms")).to_contain_text("342° (ambiguous, or 282°, 075°)")
    expect(page.locator("#detail-facts")).to_contain_text("Bearing 342° ± 1.0° or 282°, 075°")
    expect(page.locator("#contacts .bearing")).to_have_text("342°?")
    expect(page.locator("#contacts .what")).to_contain_text("or 282°, 075°")
    cells = ["16000.3", "37", "0.07", "95 s", "32000.6", "12", "0.14", "7 min"]
    expect(page.locator("#line-rows td")).to_have_text(cells)

    width = page.locator("#waterfall").bounding_box()["width"] - 74
    for bearing_deg, drawn in [(342, True), (282, True), (75, True), (200, False)]:
        assert (pixel(page, "#waterfall", {"x": 16 + width * bearing_deg / 360, "y": 11}) != PANEL) == drawn
        assert (pixel(page, "#plan", on_plan(page, bearing_deg, 105)) != PANEL) == drawn


def test_a_contacts_sound_plays_at_96_khz(page, show):
    sound = np.sin(2 * np.pi * 1000 * np.arange(96_000, dtype=np.float32) / 96_000)[None]
    spectra = dict.fromkeys(("lofar_db", "demon_db"), np.zeros((1, 2000), np.float32))

    def display(second):
        return replace(plotted(second), tracks=("auv",), sound=sound, **spectra)

    show([scan(0, auv=(10.0, VEHICLE))], display)
    page.evaluate("() => { AudioBufferSourceNode.prototype.start = function () { window.played = this.buffer; }; }")
    with page.expect_websocket(lambda socket: "sound=true" in socket.url):
        page.locator("#listen").click()
    for second in range(1, 100):
        show([scan(second, auv=(10.0, VEHICLE))], display)
        if played := page.evaluate("() => window.played && [played.sampleRate, played.duration]"):
            break
    assert played == [96_000, 1]
