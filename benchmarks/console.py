"""The console with 100 contacts and 1,000 vessels: the cost of a redraw, and its memory over an hour of data.

Scans and AIS go through a real service into a real Chromium. The spectra are random, as sound for 100 contacts would
only measure the service. Times are the CPU time of the page's thread, which with no GPU also paints the canvases.
"""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from serving import SHIP, START, VEHICLE, check, eventually

from browser import LAPTOP, chromium, look
from halocline import Client
from halocline.events import Display, Observation, Scan, VesselDetails, VesselReport
from live import hosted

CONTACTS, VESSELS = 100, 1000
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


def thread_ms(tools):
    return 1000 * next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "ThreadTime")


def memory(tools):
    """Megabytes of objects and of buffers, and nodes."""
    for _ in range(2):
        tools.send("HeapProfiler.collectGarbage")
    heap = tools.send("Runtime.getHeapUsage")
    return (heap["usedSize"] + heap["backingStorageSize"]) / 1e6, tools.send("Memory.getDOMCounters")["nodes"]


def main(minutes=60):
    with (
        TemporaryDirectory() as data,
        hosted(Path(data)) as server,
        Client(server.url) as client,
        chromium() as browser,
    ):
        onboard = server.service.worker.engine.onboard
        onboard.step = with_displays(onboard.step)
        page = browser.new_page(viewport=LAPTOP)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        page.goto(server.url)

        held = {}
        for minute in range(1, minutes + 1):
            client.send(event for n in range(60 * minute - 60, 60 * minute) for event in second(n))
            client.flush()
            eventually(lambda last=START + 60 * minute - 1: look(page, "state.rows.at(-1)?.time") == last, 120)
            if minute % 20 == 0:
                held[minute] = memory(tools)
                print(f"after {minute} min: {held[minute][0]:.1f} MB, {held[minute][1]} nodes", flush=True)
            if minute % 5 == 0:
                page.keyboard.press("Shift+A")

        page.get_by_role("button", name="15 min").click()
        page.mouse.move(0, 0)
        costs_ms = []
        for n in range(60 * minutes, 60 * minutes + REDRAWS):
            client.send(second(n))
            client.flush()
            time.sleep(0.2)
            began = thread_ms(tools)
            page.evaluate(REDRAW)
            costs_ms.append(thread_ms(tools) - began)
        shown = look(page, "[state.picture.contacts.length, state.vessels.length]")
        print(f"{shown[0]} contacts; the plan shows {page.locator('#plan-note').inner_text()}")

    median_ms, slow_ms = statistics.median(costs_ms), np.quantile(costs_ms, 0.9)
    check(shown == [CONTACTS, VESSELS], "the page holds every contact and vessel")
    check(median_ms < FRAME_MS, f"a redraw of every view takes {median_ms:.1f} ms; nine in ten, {slow_ms:.1f} ms")
    (first_mb, first_nodes), (last_mb, last_nodes) = held[20], held[minutes]
    check(last_mb < 1.1 * first_mb and last_nodes < 1.1 * first_nodes, "memory is flat once the buffers are full")


if __name__ == "__main__":
    main()
