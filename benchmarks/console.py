"""The console with 100 contacts, 1,000 vessels and a coast: the cost of a redraw, and its memory over an hour of data.

Scans and AIS go through a real service into a real Chromium. The spectra are random, as sound for 100 contacts would
only measure the service. Times are the CPU time of the page's thread, which with no GPU also paints the canvases.
"""

import json
import logging
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from serving import SHIP, START, VEHICLE, check, eventually

from browser import LAPTOP, chromium, look
from halocline import Client
from halocline.events import Display, Observation, Scan, VesselDetails, VesselReport
from live import hosted

CONTACTS, VESSELS = 100, 1000
MINUTES = 60
LIFE_S = 600
"""Each contact ends after this long, and a new one takes its place."""
LAT, LON = 48.4, -125.1
FRAME_MS = 16.0
REDRAWS = 60

rng = np.random.default_rng(0)
places = rng.uniform(-0.05, 0.05, (VESSELS, 2)) * [1, 1.5] + [LAT, LON]
noise_db = rng.exponential(2, (CONTACTS + 60, 3800)).astype(np.float32)

# Every view, with new beliefs and bearings for every contact.
REDRAW = """async () => {
    const { state, changed } = await import("./js/state.js");
    for (const contact of state.picture.contacts) {
        const { surface, underwater, uncertain } = contact.belief;
        contact.belief = { surface: uncertain, underwater, uncertain: surface };
        contact.bearing_deg = (contact.bearing_deg + 1) % 360;
    }
    changed(...Object.keys(state));
    console.timeStamp("redraw");
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def second(n):
    for index in range(n % 60, VESSELS, 60):
        vessel = {"time": START + n, "mmsi": 316_000_000 + index}
        lat, lon = places[index]
        yield VesselReport(
            lat=lat, lon=lon, sog_kn=1 + index % 5, cog_deg=(index * 7 + 180 * (n // 60)) % 360, **vessel
        )
        if n < 60:
            yield VesselDetails(name=f"VESSEL {index}", **vessel)
    observations = []
    for index in range(CONTACTS):
        mass = VEHICLE if index % 20 == 0 else (0.1, 0.1, 0.8) if index % 5 == 0 else SHIP
        observations.append(
            Observation(
                track=f"{index}.{(n + index * LIFE_S // CONTACTS) // LIFE_S}",
                masses={"lofar": mass, "demon": mass},
                bearing_deg=(3.6 * index + 8 * np.sin(n / 100 + index)) % 360,
                bearing_sd_deg=1.0,
                shaft_hz=3.2,
                blades=4,
            )
        )
    yield Scan(time=START + n, platform="alpha", lat=LAT, lon=LON, heading_deg=0.0, observations=observations)


def coastline(folder):
    """A rough island of 100,000 points, in view."""
    angles = np.linspace(0, 2 * np.pi, 100_000)
    radii = 0.05 + sum(0.03 / lobes * np.sin(lobes * angles) for lobes in (3, 17, 101, 997))
    ring = np.c_[LON + 0.1 + radii * np.cos(angles), LAT + radii * np.sin(angles)]
    path = folder / "coast.geojson"
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring.tolist()]}))
    return path


def with_displays(step):
    def stepped(events, display=False):
        for event in step(events, display):
            yield event
            if isinstance(event, Scan):
                level_db = noise_db[int(event.time) % 60 :][:CONTACTS]
                yield Display(
                    time=event.time,
                    platform=event.platform,
                    waterfall_db=level_db[0, :360],
                    tracks=tuple(each.track for each in event.observations),
                    lofar_db=level_db,
                    lofar_step_hz=1.0,
                    demon_db=level_db[:, :1000],
                    demon_step_hz=0.25,
                    sound=np.zeros((CONTACTS, 8000), np.float32),
                )

    return stepped


def frames_ms(trace):
    """From a Chromium trace, the cost of the frame after each mark: scripts, canvases, style, layout and paint."""
    events = json.loads(trace)["traceEvents"]
    marks = [event for event in events if event["name"] == "TimeStamp"]
    frames = [e for e in events if e["name"] == "ProxyMain::BeginMainFrame" and e["pid"] == marks[0]["pid"]]
    after = (min((e for e in frames if e["ts"] > mark["ts"]), key=lambda e: e["ts"]) for mark in marks)
    return [frame["tdur"] / 1000 for frame in after]


def memory(tools):
    """Megabytes of objects and of buffers, and nodes."""
    for _ in range(2):
        tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")
    return (heap["usedSize"] + heap["backingStorageSize"]) / 1e6, tools.send("Memory.getDOMCounters")["nodes"]


def main():
    with (
        TemporaryDirectory() as data,
        hosted(Path(data), coastline=coastline(Path(data))) as server,
        Client(server.url) as client,
        chromium() as browser,
    ):
        front_end = server.service.worker.pipeline.front_end
        front_end.step = with_displays(front_end.step)
        page = browser.new_page(viewport=LAPTOP)
        tools = page.context.new_cdp_session(page)
        page.goto(server.url)

        held = []
        for minute in range(1, MINUTES + 1):
            client.send(event for n in range(60 * minute - 60, 60 * minute) for event in second(n))
            client.flush()
            eventually(lambda last=START + 60 * minute - 1: look(page, "state.rows.at(-1)?.time") == last, 120)
            if minute % 5 == 0:
                page.keyboard.press("Shift+A")
                held.append(memory(tools))
                print(f"after {minute} min: {held[-1][0]:.1f} MB, {held[-1][1]} nodes", flush=True)

        page.get_by_role("button", name="15 min").click()
        page.mouse.move(0, 0)
        for key in "+" * 20 + "-" * 8:  # a range of 8 km
            page.keyboard.press(key)
        browser.start_tracing(page=page, categories=["devtools.timeline", "cc"])
        for n in range(60 * MINUTES, 60 * MINUTES + REDRAWS):
            client.send(second(n))
            client.flush()
            page.evaluate(REDRAW)
        costs_ms = frames_ms(browser.stop_tracing())
        shown = page.locator("#contact-count, #plan-note").all_inner_texts()

    median_ms, slow_ms = statistics.median(costs_ms), np.quantile(costs_ms, 0.9)
    check(shown == [f"{VESSELS} of {VESSELS} vessels", str(CONTACTS)], "the page shows every vessel and contact")
    check(median_ms < FRAME_MS, f"a redraw of every view takes {median_ms:.1f} ms; nine in ten, {slow_ms:.1f} ms")
    early, late = np.median(held[3:6], axis=0), np.median(held[-3:], axis=0)  # the waterfall is full from 15 min
    check((late < 1.1 * early).all(), f"memory is {early[0]:.1f} MB at 20-30 min, and {late[0]:.1f} MB at 50-60 min")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # every alarm is logged, and this scene raises hundreds
    main()
