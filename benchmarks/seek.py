"""How long a seek takes in a real Chromium, once a mission has been read: python benchmarks/seek.py [CONFIG]

Without a config it takes a recording of three hours of scans and AIS, which is quick to read, and gives each scan the
random spectra and beams of an 8 kHz array. A seek runs by the clock, from the hand on the seek bar until the page has
drawn the picture, the whole waterfall and the selected contact's gram.
"""

import logging
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from serving import SHIP, START, VEHICLE, check, scan

from browser import LAPTOP, chromium
from halocline.engine.frontend import FrontEnd
from halocline.events import Display, Scan, VesselReport
from live import replayed, write_recording

MISSION_S = 3 * 3600
CONTACTS, VESSELS = 5, 30
LIFE_S = 1200
"""Each contact ends after this long, and a new one takes its place."""
SEEKS = 20
GOAL_S = 2.0

rng = np.random.default_rng(0)
noise = rng.exponential(2, (CONTACTS + 60, 8000)).astype(np.float32)

SEEK = """async (time) => {
    const { state, isHeld } = await import("./js/state.js");
    (await import("./js/selection.js")).release();
    const frame = () => new Promise(requestAnimationFrame);
    const began = performance.now();
    const slider = Object.assign(document.getElementById("seek"), { valueAsNumber: time });
    slider.dispatchEvent(new Event("change"));
    const shown = () =>
        Date.parse(state.picture.time) === 1000 * time &&
        state.rows.at(-1)?.time === time &&
        (!state.contact || (isHeld() ? state.spectra.at(-1)?.time === time : state.spectra.length));
    while (!shown() && performance.now() - began < 30_000) await frame();
    await frame();
    return [(performance.now() - began) / 1000, state.picture.contacts.length];
}"""


def events():
    for n in range(MISSION_S):
        vessel = n % VESSELS
        yield VesselReport(time=START + n, mmsi=316_000_000 + vessel, lat=48.3 + vessel / 150, lon=-125.0, sog_kn=0)
        tracks = {
            f"{index}.{(n + index * LIFE_S // CONTACTS) // LIFE_S}": (
                (70 * index + n / 50) % 360,
                SHIP if index else VEHICLE,
            )
            for index in range(CONTACTS)
        }
        yield scan(n, **tracks)


def with_displays(front_end, events, display=False, step=FrontEnd.step):
    for event in step(front_end, events, display):
        yield event
        if isinstance(event, Scan):
            rows = noise[int(event.time) % 60 :][:CONTACTS]
            yield Display(
                time=event.time,
                platform=event.platform,
                waterfall_db=rows[0, :360],
                tracks=tuple(each.track for each in event.observations),
                lofar_db=rows[:, :3800],
                lofar_step_hz=1.0,
                demon_db=rows[:, :1000],
                demon_step_hz=0.25,
                sound=rows,
            )


def main(folder, config=None):
    if not config:
        config = write_recording(folder / "mission", events())
        FrontEnd.step = with_displays
    began_s = time.process_time()
    with replayed(config, folder, patience_s=3600) as replay, chromium() as browser:
        start, end = replay.player.tape.start, replay.player.end
        print(f"read {end - start} s at {(end - start) / (time.process_time() - began_s):.0f} times real time")
        print(f"stored {replay.service.worker.situation.reel.size / 1e6:.0f} MB")
        page = browser.new_page(viewport=LAPTOP)
        page.goto(replay.url)
        page.get_by_text("Replay paused").wait_for()
        page.evaluate(SEEK, start + 60)  # which chooses the platform
        points = [end - 1, start + 10, *rng.integers(start + 10, end, SEEKS - 2).tolist()]
        began_s = time.process_time()
        took_s, contacts = zip(*(page.evaluate(SEEK, point) for point in points), strict=True)
        cost_s = (time.process_time() - began_s) / SEEKS
    print(f"{min(contacts)} to {max(contacts)} contacts; a seek costs the service {cost_s:.2f} s of CPU time")
    check(max(took_s) < GOAL_S, f"a seek takes {statistics.median(took_s):.2f} s; the slowest, {max(took_s):.2f} s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
