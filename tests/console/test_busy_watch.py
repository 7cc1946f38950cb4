"""One busy picture on a touch screen, read at each of the smallest sizes."""

import json
import re
from dataclasses import replace

import pytest
from geographiclib.geodesic import Geodesic
from playwright.sync_api import expect

from browser import SMALLEST, drawn, look, on_plan, pixel, strict_page, words
from halocline import Client
from halocline.events import Line, VesselDetails, VesselReport
from live import SHIP, START, VEHICLE, eventually, hosted, noisy, scan, stop_clock

SECONDS = 100
HEARD, UNHEARD = "NORTHERN VENTURE III", "SILENT LADY"
NOTE = "Two divers and a scooter seen from the RIB at the harbour mouth, heading out along the breakwater. Police told."
LAND = {"night": [0x22, 0x27, 0x1F], "day": [0xF1, 0xEA, 0xD2]}
VAGUE = (0.1, 0.1, 0.8)
# Text that its box cuts off at the side, and boxes that should never need to scroll. The list only hints at a note.
CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility() && getComputedStyle(each).overflowX !== "visible")
    .filter((each) => !(each.matches(".what span") && each.textContent.includes("divers")))
    .filter((each) => each.scrollWidth > each.clientWidth + 1
        || (each.matches(".panel, .detail *") && !each.matches(".rows") && each.scrollHeight > each.clientHeight + 1))
    .map((each) => `${each.tagName}.${each.className} ${each.textContent.trim().slice(0, 40)}`)"""


def place(bearing_deg, range_m, start=(48.4, -125.1)):
    end = Geodesic.WGS84.Direct(*start, bearing_deg, range_m)
    return end["lat2"], end["lon2"]


def heard_ship(second):
    """It starts 1.6 km north of alpha, and runs east at 6 m/s."""
    return place(90, 6 * (second - 90), place(0, 1600))


def ais(second):
    for mmsi, name, (lat, lon), sog_kn in ((1, HEARD, heard_ship(second), 11.7), (2, UNHEARD, place(296, 11_000), 0)):
        vessel = {"time": START + second, "mmsi": 316_000_000 + mmsi}
        yield VesselDetails(name=name, ship_type=60 + 10 * mmsi, length_m=180, **vessel)
        yield VesselReport(lat=lat, lon=lon, sog_kn=sog_kn, cog_deg=90, **vessel)
    for mmsi in range(3, 8):
        lat, lon = place(140 + mmsi, 15_000)
        yield VesselReport(time=START + second, mmsi=316_000_000 + mmsi, lat=lat, lon=lon, sog_kn=0, cog_deg=0)


def scans(second):
    """Alpha hears a ship on AIS, a dark ship, a vehicle on one side or the other, and one that bravo fixes too."""
    ship_deg = Geodesic.WGS84.Inverse(48.4, -125.1, *heard_ship(second))["azi1"] % 360
    tracks = {"auv": (180.0, VEHICLE), "ship": (ship_deg, SHIP), "dark": (280.0, SHIP), "either": (38.0, VEHICLE)}
    alpha = noisy(scan(second, **tracks, **{f"vague {n}": (200.0 + 8 * n, VAGUE) for n in range(6)}))
    bravo = scan(second, "bravo", auv=(225.0, VEHICLE))
    bravo.lon += 0.0135  # 1 km east
    auv, ship, _, either, *_ = alpha.observations
    auv.tonals_hz = bravo.observations[0].tonals_hz = (412.0, 824.0, 1236.0)
    either.mirror_deg = 142.0
    ship.shaft_hz, ship.blades = 12.25, 5
    ship.lines = (Line(frequency_hz=16000.3, level_db=37.1, wander_hz=0.07, age_s=95),)
    yield from (replace(each, source=each.platform) for each in (alpha, bravo))


@pytest.fixture(scope="module")
def watch(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("watch")
    shore = [place(bearing_deg, 1300)[::-1] for bearing_deg in (100, 130)]
    land = {"type": "Polygon", "coordinates": [[*shore, [-124, 48], [-124, 48.3], shore[0]]]}
    (folder / "coast.geojson").write_text(json.dumps(land))
    with (
        hosted(folder, coastline=folder / "coast.geojson") as server,
        Client(server.url) as client,
        strict_page(browser, has_touch=True) as page,
    ):
        stop_clock(server)
        client.send(event for second in range(-600, 0, 10) for event in ais(second))
        client.send(event for second in range(SECONDS) for event in (*ais(second), *scans(second)))
        client.flush()
        server.service.worker.health._feeds["alpha"].rejects["miswired"] = 1
        server.http.put("/contacts/alpha-2/operator", json={"note": NOTE}).raise_for_status()
        page.goto(server.url)
        expect(page.locator("#vessels li")).to_have_count(7)
        eventually(lambda: look(page, "state.bearings.length") >= 10)
        yield page


@pytest.fixture(params=SMALLEST, ids=lambda size: "{width}x{height}".format(**size))
def page(watch, request):
    watch.set_viewport_size(request.param)
    watch.keyboard.press("Escape")
    drawn(watch)
    return watch


def on_chart(page, bearing_deg, range_m):
    """Of a plan whose range is 2 km."""
    box = page.locator("#plan").bounding_box()
    return on_plan(page, bearing_deg, (min(box["width"], box["height"]) // 2 - 20) * range_m / 2000)


def test_nothing_is_cut_off_and_the_ais_list_stays_beside_ten_contacts(page):
    expect(page.locator("#contact-count")).to_have_text("10")
    expect(page.locator("#alarms li").first).to_contain_text(re.compile(r"LOFAR and DEMON favour underwater; \w+"))
    assert page.evaluate(CUT_OFF) == []
    page.locator("#vessels").get_by_role("button", name=HEARD).tap()
    expect(page.locator("#demon-note")).to_have_text("12.25 Hz · 735 rpm · 5 blades")
    expect(page.locator("#note")).to_have_value(NOTE)
    expect(page.locator("#line-rows tr")).to_have_count(1)
    assert page.evaluate(CUT_OFF) == []
    page.keyboard.press("Escape")
    for part in ("#alarms li", "#contacts li", "#vessels li:nth-child(2)", "#lofar", "#sources", "#known", "#health"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=0.99)
    seek = "(seek) => { seek.parentElement.hidden = false; return seek.getBoundingClientRect().height; }"
    assert page.locator("#seek").evaluate(seek) >= 36
    page.locator("#replay").evaluate("(bar) => { bar.hidden = true; }")


def test_the_plan_fits_what_is_heard_and_names_it_over_the_shore_by_night_and_by_day(page):
    written = words(page, "#plan")
    assert {"Range 2 km", f"2 {HEARD}", "alpha", "bravo"} <= written.keys()
    for text in (f"2 {HEARD}", "alpha", "bravo"):
        x, y, width = written[text].values()
        dark = [on_chart(page, 280, range_m) for range_m in range(500, 2000, 50)]
        assert all(abs(at["x"] - x) > width / 2 or abs(at["y"] - y) > 8 for at in dark), text
    for palette in ("night", "day"):
        assert pixel(page, "#plan", on_chart(page, 113, 1750)) == LAND[palette]
        assert pixel(page, "#plan", on_chart(page, 113, 750)) != LAND[palette]
        page.keyboard.press("d")
        drawn(page)


def test_only_a_matched_ship_is_named_along_a_track_on_the_waterfall(page):
    written = words(page, "#waterfall")
    dark_x = 16 + (page.locator("#waterfall").bounding_box()["width"] - 74) * 280 / 360
    expect(page.locator("#contact-alpha-3")).to_contain_text("Dark ship")
    assert HEARD in written
    assert all(abs(at["x"] - dark_x) > 30 for text, at in written.items() if text in (HEARD, UNHEARD))


def test_a_contact_gives_its_position_and_error_and_leaves_a_trail(watch):
    watch.keyboard.press("Escape")
    expect(watch.locator("#motion")).to_contain_text(re.compile(r"Position 48°23\.4\d\d′N 125°06\.00\d′W ± \d+ m × \d"))
    watch.locator("#plan").tap(position=on_chart(watch, 2, 1600))
    expect(watch.locator("#detail-facts")).to_contain_text(f"AIS {HEARD}, cargo")
    expect(watch.locator("#motion")).to_contain_text("Course 090° Speed 11.7 kn")

    def bluest(seconds):
        lines = [Geodesic.WGS84.Inverse(48.4, -125.1, *heard_ship(second)) for second in seconds]
        pixels = [pixel(watch, "#plan", on_chart(watch, each["azi1"], each["s12"])) for each in lines]
        return max(blue - red for red, _, blue in pixels)

    eventually(lambda: bluest(range(35, 55, 2)) > 60)
    assert bluest(range(-60, -40, 4)) < 30


def test_a_tap_on_an_ais_row_gives_the_ships_particulars_and_finds_it_on_the_plan(watch):
    watch.locator("#vessels").get_by_role("button", name=UNHEARD).tap()
    card = watch.locator("#vessels li", has_text=UNHEARD)
    expect(card).to_contain_text("Type tanker Length 180 m Speed 0.0 kn Position 48°26.59")
    expect(card).to_be_in_viewport(ratio=0.95)
    assert {UNHEARD, "Range 15 km"} <= words(watch, "#plan").keys()
    watch.keyboard.press("Escape")
    assert "Range 2 km" in words(watch, "#plan")


def test_both_sides_of_a_line_array_are_given_wherever_its_bearing_is(watch):
    expect(watch.locator("#contact-alpha-4 .bearing")).to_have_text("038° or 142°")
    alarm = watch.locator("#alarms li", has_text="Underwater · alpha-4")
    expect(alarm).to_contain_text(re.compile(r"12:00:\d\d · 038° \(ambiguous, or 142°\) at 12:01:\d\d · LOFAR"))
    alarm.locator("p").tap()
    expect(watch.locator("#detail-facts")).to_contain_text("038° ± 1.0° or 142°")


def test_a_platforms_faults_and_noise_are_listed_and_help_explains_the_terms(watch):
    expect(watch.locator("#health")).to_contain_text(re.compile(r"alpha\s*miswired array"))
    watch.locator("#feeds-open").tap()
    alpha = watch.locator("#platform-rows tr").first
    for fact in ("48°24.000′N 125°06.000′W", "Compass bias", "calibrate", "Own noise 180°", "Noise sector 350°"):
        expect(alpha).to_contain_text(fact)
    watch.keyboard.press("Escape")
    watch.locator("#help-open").tap()
    assert {"LOFAR", "DEMON", "Weight", "Conflict"} <= set(watch.locator("#help dt").all_inner_texts())
    watch.keyboard.press("Escape")
