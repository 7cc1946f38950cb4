"""Range, course and closest approach, in a real Chromium."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from browser import words
from halocline.events import VesselReport
from legs import CROSSER, scans
from live import SHIP, START, eventually, scan


def test_the_detail_advises_a_turn_and_then_gives_the_range_and_the_plan_draws_the_ellipse(page, send):
    page.evaluate("""() => {
        const { ellipse } = CanvasRenderingContext2D.prototype;
        CanvasRenderingContext2D.prototype.ellipse = function (x, y, minor, major, ...rest) {
            window.drawn = major / minor;
            ellipse.call(this, x, y, minor, major, ...rest);
        };
    }""")
    legs = list(scans([CROSSER], step_s=5, line_hz=1500, doppler=True))
    send(legs[:13])
    advice = r"For a range, hold this course for \d+ s, then turn 1\d\d° to starboard, onto 24\d°"
    expect(page.locator("#motion")).to_have_text(re.compile(advice))
    assert page.evaluate("window.drawn") is None

    send(legs[13:])
    found = r"Range 9\d0 m ± \d+ m by motion analysis Course (09|10)\d° Speed [56]\.\d kn Closest .* in "
    expect(page.locator("#motion")).to_have_text(re.compile(found))
    page.wait_for_function("() => window.drawn > 1.2")
    eventually(lambda: any(re.fullmatch(r"CPA \d+ m", text) for text in words(page, "#plan")))

    send([replace(legs[-1], time=legs[-1].time + 1, observations=[])])
    page.reload()
    expect(page.locator("#clock-time")).not_to_be_empty()
    page.keyboard.press("h")
    page.locator("#history-contacts tr").click()
    ended = r"Closest \d+ m at \d\d:\d\d:\d\d Position \d+°.*′[NS] .* ± \d+ m × \d+ m"
    expect(page.locator("#motion")).to_contain_text(re.compile(ended))


def test_a_line_arrays_ship_is_listed_on_the_side_that_ais_gives_as_soon_as_the_page_opens(page, send):
    def heard(second):
        yield VesselReport(time=START + second, mmsi=316_000_001, lat=48.4, lon=-125.08, sog_kn=0, cog_deg=0)
        ship = scan(second, ship=(270.0, SHIP))
        ship.observations[0].mirror_deg = 90.0
        yield ship

    send(event for second in range(0, 200, 4) for event in heard(second))
    page.add_init_script("setTimeout = () => 0")  # no look-up is made a second time
    page.reload()
    expect(page.locator("#contacts li")).to_contain_text(re.compile("MMSI 316000001.*090° or 270°"))
    expect(page.locator("#vessels li")).to_have_count(1)
