"""From sound at the hydrophones to the grams on a touch screen, and to the samples that the speaker is given."""

import re
import time
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import waves
from browser import SMALLEST, drawn, look, strict_page, words
from halocline import Client
from halocline.events import Platform
from live import START, eventually, hosted, raise_alarm, stop_clock

SECONDS = 30
RING = tuple((0.4 * np.cos(angle), 0.4 * np.sin(angle), 0) for angle in np.arange(6) * np.pi / 3)
SHIP_DEG, OTHER_DEG = 70, 220
SHIP_HZ, OTHER_HZ = (2310, 2322, 2480, 2700), 1130
SHAFT_HZ, BLADES = 3.0, 5
TOP_HZ = 0.45 * waves.RATE
SPEAKER_HZ = 16_000
# The browser's own mixer, rendering to memory in place of a sound card.
SPEAKER = f"""window.AudioContext = class extends OfflineAudioContext {{
    constructor() {{
        super(1, {3 * SPEAKER_HZ}, {SPEAKER_HZ});
        window.speaker = this;
    }}
    resume() {{}}
}};
const {{ start }} = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (when) {{
    window.queuedS = (window.queuedS ?? 0) + 1;
    start.call(this, when);
}};"""
RENDER = "async () => [...(await speaker.startRendering()).getChannelData(0)].join()"


def sea(seconds=SECONDS + 10):
    """A ship with a propeller and four tones, and another source with one."""
    phase = 2 * np.pi * SHAFT_HZ * np.arange(seconds * waves.RATE) / waves.RATE
    beat = 1 + sum((0.4 if harmonic == BLADES else 0.12) * np.cos(harmonic * phase) for harmonic in range(1, 7))
    ship = beat * waves.hiss(seconds, 8, 1) + sum(waves.tone(seconds, hz, 38 - n) for n, hz in enumerate(SHIP_HZ))
    other = waves.hiss(seconds, 8, 2) + waves.tone(seconds, OTHER_HZ, 38)
    arrivals = (waves.wave(each, RING, waves.towards(deg)) for each, deg in ((ship, SHIP_DEG), (other, OTHER_DEG)))
    return waves.sea(seconds, waves.steady(), RING) + sum(arrivals)


SEA = sea()


def sound(platform, first, last, channels=slice(None)):
    heard = waves.audio(SEA[first * waves.RATE : last * waves.RATE, channels])
    return replace(heard, time=START + first, platform=platform)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("sound")) as server, Client(server.url) as server.client:
        stop_clock(server)
        for platform, elements_m, channels in (("array", RING, slice(None)), ("single", (), slice(1))):
            pose = replace(waves.NORTH[0], time=START, platform=platform)
            declared = Platform(time=START, platform=platform, elements_m=elements_m)
            server.client.send([declared, pose, sound(platform, 0, SECONDS, channels)])
        server.client.flush()
        yield server


@pytest.fixture(scope="module")
def page(browser, server):
    with strict_page(browser, has_touch=True) as page:
        page.add_init_script(SPEAKER)
        page.set_viewport_size(SMALLEST[1])
        page.goto(server.url)
        yield page


def select_ship(page):
    page.get_by_role("option", name=f"{SHIP_DEG:03}°").first.tap()
    eventually(lambda: look(page, "state.spectra.length") > 10)


def drag(page, canvas, from_x, to_x):
    """With a finger."""
    box, touches = page.locator(canvas).bounding_box(), page.context.new_cdp_session(page)
    steps = [("touchStart", from_x), ("touchMove", (from_x + to_x) / 2), ("touchMove", to_x), ("touchEnd", None)]
    for second, (kind, x) in enumerate(steps, -len(steps)):  # slowly, or the next tap would only end a fling
        points = [] if x is None else [{"x": box["x"] + x, "y": box["y"] + box["height"] / 2}]
        event = {"type": kind, "touchPoints": points, "timestamp": time.time() + second / 4}
        touches.send("Input.dispatchTouchEvent", event)


def line_numbers(page):
    """Those over LOFAR, from left to right."""
    numbers = [(at["x"], int(text)) for text, at in words(page, "#lofar").items() if at["y"] < 12]
    return [hz for _, hz in sorted(numbers)]


def picture(page, canvas):
    """Shape (rows, columns, 3)."""
    script = """(canvas) => [canvas.width, canvas.getContext("2d").getImageData(0, 0, canvas.width, 99).data.join()]"""
    drawn(page)
    width, values = page.locator(canvas).evaluate(script)
    return np.array(values.split(","), int).reshape(-1, width, 4)[..., :3]


def rendered(page):
    return np.array(page.evaluate(RENDER).split(","), float)


def level_db(samples, hz):
    spectrum = abs(np.fft.rfft(samples * np.hanning(len(samples))))
    return 20 * np.log10(spectrum[round(hz * len(samples) / SPEAKER_HZ)])


def test_a_contact_gives_its_snr_and_its_level(page):
    select_ship(page)
    expect(page.locator("#detail-facts")).to_contain_text(re.compile(r"SNR \d+ dB Level -\d\d dB re full scale"))


def test_lofar_numbers_its_lines_in_order_and_zooms_in_on_two_that_lie_close_above_a_kilohertz(page):
    select_ship(page)
    assert line_numbers(page) == sorted(line_numbers(page)) != []
    for _ in range(3):
        page.locator("#band").get_by_role("button", name="Narrower band").tap()
    assert line_numbers(page)[0] == pytest.approx(2310, abs=12)
    gram = picture(page, "#lofar")[60].sum(axis=1)
    middle, per_hz = len(gram) / 2, len(gram) / (TOP_HZ / 27)
    first, between, second = (gram[round(middle + off_hz * per_hz)] for off_hz in (0.5, 6.5, 12.5))
    assert min(first, second) > between + 200

    drag(page, "#lofar", len(gram) - 5, 5)
    assert line_numbers(page) == [2480]
    page.locator("#band").get_by_role("button", name="All").tap()
    assert "3k" in words(page, "#lofar")


def test_a_finger_on_the_blade_cursor_moves_the_shaft_rate_in_proportion(page):
    select_ship(page)
    note = page.locator("#demon-note")
    expect(note).to_have_text("3.00 Hz · 180 rpm · 5 blades")
    blade_x = words(page, "#demon")["5"]["x"]
    drag(page, "#demon", blade_x + 2, 1.5 * blade_x)
    expect(note).to_have_text(re.compile(r"4\.[45]\d Hz · 2\d\d rpm · 5 blades"))
    page.locator("#demon-reset").tap()
    expect(note).to_contain_text("3.00 Hz")


def test_a_track_stands_out_from_its_own_band_by_night_and_by_day(page):
    select_ship(page)
    for _ in ("night", "day"):
        row = picture(page, "#waterfall")[45]
        x = round(16 + (len(row) - 74) * OTHER_DEG / 360)
        luminance = (row[x - 3 : x + 4] / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05
        assert luminance.max() / luminance.min() > 3  # the contrast that WCAG asks of a graphic
        page.keyboard.press("d")


def test_one_hydrophone_has_a_spectrogram_in_place_of_bearings(page):
    page.locator("#platforms").get_by_role("button", name="single").tap()
    expect(page.locator("#spectrogram")).to_be_visible()
    expect(page.locator("#waterfall")).to_be_hidden()
    eventually(lambda: look(page, "state.spectrogram.length") > 20)
    row = picture(page, "#spectrogram")[40, 16:-58].sum(axis=1)
    assert TOP_HZ * row[: len(row) // 2].argmax() / len(row) == pytest.approx(OTHER_HZ, abs=15)
    page.locator("#platforms").get_by_role("button", name="array").tap()
    expect(page.locator("#waterfall")).to_be_visible()


def test_listening_plays_the_contacts_own_beam_with_no_gap(page, server):
    page.reload()
    page.evaluate("localStorage.setItem('halocline.chime', 'off')")
    select_ship(page)
    with page.expect_websocket(lambda socket: "sound=true" in socket.url):
        page.locator("#listen").tap()
    for second in range(SECONDS, SECONDS + 10):
        server.client.send([sound("array", second, second + 1)])
        server.client.flush()
        if page.evaluate("window.queuedS >= 2"):
            break
    beam = rendered(page)[SPEAKER_HZ // 2 : 2 * SPEAKER_HZ + SPEAKER_HZ // 4]
    assert level_db(beam, SHIP_HZ[0]) > level_db(beam, OTHER_HZ) + 15
    assert 0.03 < beam.reshape(-1, 100).std(axis=1).min() < abs(beam).max() < 1


@pytest.mark.parametrize(
    ("setting", "kind", "notes_hz"),
    [("on", "miswired", [587, 784]), ("on", "underwater", [1175, 880, 587]), ("off", "underwater", [])],
)
def test_a_new_alarm_chimes_by_its_urgency_unless_that_is_turned_off(page, server, setting, kind, notes_hz):
    for alarm in server.http.get("/alarms").json()["alarms"]:
        server.http.post(f"/alarms/{alarm['id']}/acknowledge")
    page.evaluate(f"localStorage.setItem('halocline.chime', '{setting}')")
    page.reload()
    page.locator("h1").tap()
    raise_alarm(server, kind, f"It chimes {setting}.")
    expect(page.locator("#alarm-count")).to_have_text("1 open")
    onsets = rendered(page)[: 3 * SPEAKER_HZ // 5].reshape(3, -1)[:, : SPEAKER_HZ // 10]
    heard_hz = [10 * abs(np.fft.rfft(each)).argmax() for each in onsets if each.std() > 0.05]
    assert heard_hz == pytest.approx(notes_hz, abs=10)
