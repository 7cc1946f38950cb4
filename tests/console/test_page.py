"""The console in a real Chromium, against a real service."""

import itertools
import re
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browser import LAPTOP, TABLET, look
from halocline import Client
from halocline.events import VesselDetails, VesselReport
from live import SHIP, START, VEHICLE, encounter, eventually, hosted, scan

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def server(tmp_path):
    with hosted(tmp_path) as server:
        yield server


@contextmanager
def feeding(server, second=lambda n: encounter(1, first=n), past=40, token=None):
    """Sends some of the past, and then keeps the platform alive."""
    done = threading.Event()

    def go_on():
        for n in itertools.count(past):
            if done.wait(0.5):
                return
            client.send(second(n))

    with Client(server.url, token) as client:
        client.send(event for n in range(past) for event in second(n))
        client.flush()
        thread = threading.Thread(target=go_on)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def red_pixels(page, canvas):
    """Where a canvas has the colour of underwater, as shares of its width and height."""
    script = """(canvas) => {
        const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const red = [...Array(width * height).keys()].filter((n) => data[4 * n] > data[4 * n + 1] + 120);
        return red.map((n) => [(n % width) / width, n / width / height]);
    }"""
    return page.locator(canvas).evaluate(script)


def symbol_y(page):
    """On the plan, an underwater contact's symbol is the widest red thing. A bearing's line is a pixel or two."""
    rows = [round(y, 2) for _, y in red_pixels(page, "#plan")]
    return max(rows, key=rows.count, default=0)


def test_an_empty_service_says_how_to_connect_a_feed_until_one_comes(page, server):
    page.goto(server.url)
    expect(page.locator("#welcome")).to_be_visible()
    expect(page.locator("#welcome")).to_contain_text(f"halocline feed mission.toml --to {server.url}")
    with feeding(server):
        expect(page.locator("#welcome")).to_be_hidden()
        expect(page.get_by_role("option")).to_have_text([re.compile("alpha-2.*Underwater.*200°"), re.compile("040°")])
        expect(page.locator("#link")).to_have_text("Live")


def test_selection_follows_the_most_urgent_contact_until_the_operator_picks_one(page, server):
    selected = page.locator("#detail-id")
    with feeding(server):
        page.goto(server.url)
        expect(selected).to_have_text("alpha-2")
        expect(page.locator("#sources th")).to_have_text(["LOFAR", "DEMON", "AIS"])
        expect(page.locator("#sources tr").last).to_contain_text("abstains")
        expect(page.locator("#reason")).to_contain_text("underwater")
        expect(page.locator(".age").first).to_have_text(re.compile(r"0:[345]\d|[1-9]:\d\d"))

        page.get_by_role("option", name="alpha-1").click()
        expect(selected).to_have_text("alpha-1")
        page.keyboard.press("Escape")
        expect(selected).to_have_text("alpha-2")
        page.keyboard.press("ArrowDown")
        expect(page.get_by_role("option", selected=True)).to_contain_text("alpha-1")

        box, (x, y) = page.locator("#waterfall").bounding_box(), red_pixels(page, "#waterfall")[-1]
        page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
        expect(selected).to_have_text("alpha-2")
    assert not any("sound=true" in address for address in page.addresses)


def test_the_last_of_many_contacts_is_reached_by_scrolling_and_by_key(page, server):
    with feeding(server, lambda n: [scan(n, **{f"ship{k}": (6.0 * k, SHIP) for k in range(60)})], past=10):
        page.goto(server.url)
        expect(page.locator("#contact-count")).to_have_text("60")
        for _ in range(25):
            page.keyboard.press("ArrowDown")
        expect(page.get_by_role("option", selected=True, name="alpha-26")).to_be_in_viewport(ratio=0.9)
        page.locator("#contacts").hover()
        page.mouse.wheel(0, 5000)
        expect(page.locator("#contact-alpha-60")).to_be_in_viewport(ratio=0.9)


def test_a_contact_is_inside_the_plan_only_when_its_range_is_known(page, server):
    ranges_m = [None]

    def second(n):
        south = scan(n, auv=(180.0, VEHICLE))
        south.observations[0].range_m = ranges_m[-1]
        return [south]

    with feeding(server, second):
        page.goto(server.url)
        eventually(lambda: symbol_y(page) > 0.94)
        ranges_m.append(1000.0)
        expect(page.locator("#motion")).to_contain_text("1 km")
        eventually(lambda: 0.7 < symbol_y(page) < 0.85)


def test_a_target_that_two_platforms_fix_is_drawn_where_their_bearings_cross(page, server):
    def second(n):
        alpha, bravo = scan(n, auv=(180.0, VEHICLE)), scan(n, "bravo", auv=(225.0, VEHICLE))
        bravo.lon += 0.0135  # 1 km east, so the bearings cross 1 km south of alpha
        for each in (alpha, bravo):
            each.observations[0].tonals_hz = (412.0, 824.0, 1236.0)
        return [alpha, bravo]

    with feeding(server, second):
        page.goto(server.url)
        expect(page.locator("#detail-facts")).to_contain_text("Same as bravo-2")
        eventually(lambda: 0.7 < symbol_y(page) < 0.85)


def test_an_alarm_is_acknowledged_for_everyone(page, server):
    with feeding(server):
        page.goto(server.url)
        expect(page.locator("#alarms li")).to_contain_text("Underwater · alpha-2")
        expect(page).to_have_title("(1) Halocline")
        page.get_by_role("button", name="Acknowledge", exact=True).click()
        expect(page.locator("#alarm-count")).to_have_text("all acknowledged")
        assert server.http.get("/alarms").json()["alarms"][0]["acknowledged"]
        page.reload()
        expect(page.locator("#alarms li")).to_have_attribute("data-open", "false")
        expect(page).to_have_title("Halocline")


def test_a_label_and_a_note_reach_the_service_and_typing_sets_off_no_shortcut(page, server):
    with feeding(server):
        page.goto(server.url)
        expect(page.locator("#detail-id")).to_have_text("alpha-2")
        page.keyboard.press("3")
        page.keyboard.press("n")
        page.keyboard.type("a diver, 1 or 2")
        page.keyboard.press("Enter")
        expect(page.locator("#saved")).to_have_text("Saved")
        remark = server.http.get("/contacts/alpha-2").json()["operator"]
        assert (remark["label"], remark["note"]) == ("uncertain", "a diver, 1 or 2")
        expect(page.locator("#alarm-count")).to_have_text("1 open")


def test_a_vessels_name_stays_text(page, server):
    def second(n):
        vessel = {"time": START + n, "mmsi": 316000001}
        report = VesselReport(lat=48.42, lon=-125.1 + n * 8e-5, sog_kn=11.5, cog_deg=90, **vessel)
        return [VesselDetails(name=MARKUP, **vessel), report, scan(n, ship=(n * 0.152, SHIP))]

    page.on("dialog", lambda dialog: pytest.fail("the name ran as a script"))
    with feeding(server, second, past=90):
        server.http.put("/contacts/alpha-1/operator", json={"note": MARKUP}).raise_for_status()
        page.goto(server.url)
        for where in ("#contacts", "#detail-facts", "#reason"):
            expect(page.locator(where)).to_contain_text(MARKUP)
        expect(page.locator("#note")).to_have_value(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_a_lost_connection_shows_and_mends_with_the_past_filled_in(page, server):
    sockets, down = [], []

    def relay(socket):
        if down:
            socket.close()
        else:
            sockets.append((socket, socket.connect_to_server()))

    page.route_web_socket(re.compile(".*"), relay)
    with feeding(server):
        page.goto(server.url)
        expect(page.locator("#link")).to_have_text("Live")
        eventually(lambda: look(page, "state.rows.length") >= 40)
        down.append(True)
        for pair in sockets:
            for end in pair:
                end.close()
        expect(page.locator("#banner")).to_contain_text("Connection lost")
        server.http.post("/alarms/1/acknowledge").raise_for_status()
        last = look(page, "state.rows.at(-1).time")
        page.wait_for_timeout(1500)
        assert look(page, "state.rows.at(-1).time") == last

        down.clear()
        expect(page.locator("#banner")).to_be_hidden()
        expect(page.locator("#alarm-count")).to_have_text("all acknowledged")
        eventually(lambda: look(page, "state.rows.at(-1).time") > last + 4)
        times = look(page, "state.rows.map((row) => row.time)")
        assert times == [START + n for n in range(len(times))]


def test_a_waterfall_from_before_a_restart_does_not_look_fresh(page, tmp_path):
    with hosted(tmp_path) as server, feeding(server):
        page.goto(server.url)
        eventually(lambda: look(page, "state.rows.length"))
    with hosted(tmp_path, urlsplit(server.url).port) as server:
        expect(page.locator("#banner")).to_contain_text("started afresh")
        with feeding(server):
            expect(page.locator("#link")).to_have_text("Live")


def test_a_pulled_cable_shows_though_no_socket_closes(page, server):
    with feeding(server):
        page.goto(server.url)
        expect(page.locator("#link")).to_have_text("Live")
        page.route("**/platforms", lambda route: route.abort())
        expect(page.locator("#banner")).to_contain_text("Connection lost")
        page.unroute("**/platforms")
        expect(page.locator("#link")).to_have_text("Live")


def test_a_silent_platform_is_stale_while_another_goes_on(page, server):
    with feeding(server, lambda n: encounter(1, first=n) + encounter(n < 40, "bravo", n)):
        page.goto(server.url)
        page.locator("#platforms").get_by_role("button", name="bravo").click()
        expect(page.locator("#detail-id")).to_have_text("bravo-4")
        expect(page.locator("#banner")).to_contain_text("Nothing from bravo")
        expect(page.locator("#health")).to_contain_text(re.compile(r"bravo\s*no sound for"))
        page.keyboard.press("p")
        expect(page.locator("#banner")).to_be_hidden()
        expect(page.locator("#detail-id")).to_have_text("alpha-2")


def test_a_token_signs_in_and_a_read_only_one_changes_nothing(page, tmp_path, monkeypatch):
    monkeypatch.setenv("HALOCLINE_TOKEN", "write-token-for-a-test")
    monkeypatch.setenv("HALOCLINE_READ_TOKEN", "read-token-for-a-test")

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()

    with hosted(tmp_path) as server, feeding(server, token="write-token-for-a-test"):
        page.goto(server.url)
        expect(page.locator("#sign-in")).to_contain_text("$HALOCLINE_READ_TOKEN")
        expect(page.locator("#sign-in")).not_to_contain_text(".token")
        sign_in("a guess")
        expect(page.locator("#sign-in-error")).to_contain_text("not one of this service's tokens")
        sign_in("read-token-for-a-test")
        expect(page.locator("#link")).to_have_text("Live · read-only")
        expect(page.locator(".acknowledge")).to_be_disabled()
        expect(page.locator("#note")).to_be_disabled()
        expect(page.locator("#remark")).not_to_contain_text("Your")
        page.get_by_role("button", name="Sign out").click()
        sign_in("write-token-for-a-test")
        expect(page.locator(".acknowledge")).to_be_enabled()
    assert not any("token" in address for address in page.addresses)


def test_every_panel_is_in_view_on_a_laptop_and_a_tablet_and_the_palette_is_remembered(page, server):
    with feeding(server):
        page.goto(server.url)
        for size in (LAPTOP, TABLET, {"width": 1024, "height": 768}):
            page.set_viewport_size(size)
            for part in ("#waterfall", "#plan", "#lofar", "#note", "#alarms li", "#contact-alpha-1", "#health"):
                expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("d")
        page.reload()
        expect(page.locator(".plan")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_api_page_needs_no_internet(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/contacts", exact=True).first).to_be_visible()
    expect(page.get_by_text("/display", exact=True)).to_be_visible()
