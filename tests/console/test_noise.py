"""Own noise, sectors of noise and the bearing rate, in a real Chromium."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from browser import on_plan, pixel
from live import SHIP, noisy, scan


def on_axis(page, bearing_deg):
    box = page.locator("#waterfall").bounding_box()
    return {"x": 16 + (box["width"] - 74) * bearing_deg / 360, "y": box["height"] - 24}


def brightness(page, canvas, at):
    return sum(pixel(page, canvas, at))


def test_noise_is_drawn_at_its_bearing_is_named_under_the_pointer_and_is_no_contact(page, send):
    send(noisy(scan(second)) for second in range(5))
    expect(page.locator("#waterfall-note")).to_have_text("true bearing")
    for canvas, at, words in [
        ("#plan", on_plan(page, 180, 26), "Own noise 180° · 1.9 m away · 21 dB"),
        ("#plan", on_plan(page, 10, 80), "Noise sector 350° · 60° wide"),
        ("#plan", on_plan(page, 30, 80), "0 of 0 vessels"),
        ("#waterfall", on_axis(page, 180), "Own noise 180° · 1.9 m away · 21 dB"),
        ("#waterfall", on_axis(page, 10), "Noise sector 350° · 60° wide"),
    ]:
        page.locator(canvas).hover(position=at)
        expect(page.locator(f"{canvas}-note")).to_have_text(words)
    page.locator("#waterfall").hover(position=on_axis(page, 100))
    expect(page.locator("#waterfall-note")).to_contain_text("100° at")

    assert brightness(page, "#plan", on_plan(page, 180, 26)) > brightness(page, "#plan", on_plan(page, 90, 26)) + 100
    assert brightness(page, "#plan", on_plan(page, 340, 45)) > brightness(page, "#plan", on_plan(page, 40, 45)) + 20
    clear = brightness(page, "#waterfall", on_axis(page, 40))
    assert min(brightness(page, "#waterfall", on_axis(page, deg)) for deg in (10, 340)) > clear + 100
    expect(page.locator("#contacts-none")).to_be_visible()


def test_noise_from_the_bow_is_on_the_waterfall_but_not_on_a_plan_with_north_up(page, send):
    send(replace(noisy(scan(second)), relative=True, heading_deg=None) for second in range(5))
    expect(page.locator("#waterfall-note")).to_have_text("from the bow")
    page.locator("#waterfall").hover(position=on_axis(page, 180))
    expect(page.locator("#waterfall-note")).to_contain_text("Own noise 180°R")
    assert brightness(page, "#plan", on_plan(page, 180, 26)) == brightness(page, "#plan", on_plan(page, 90, 26))


@pytest.mark.parametrize(("rate_deg_s", "words"), [(0.1, "right 6.0°/min"), (-0.05, "left 3.0°/min"), (0, "Steady")])
def test_a_contacts_detail_gives_its_bearing_rate(page, send, rate_deg_s, words):
    send(scan(second, ship=(40 + rate_deg_s * second, SHIP)) for second in range(40))
    expect(page.locator("#detail-facts")).to_contain_text(words)
