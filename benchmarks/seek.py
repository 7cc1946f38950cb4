"""How long a seek takes in a real Chromium, once a mission has been read: python benchmarks/seek.py [CONFIG]

Without a config it simulates three hours of a glider among ships. A seek runs by the clock, from the hand on the seek
bar until the page has the picture, the whole waterfall and the selected contact's gram, and has drawn them.
"""

import logging
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from serving import check

from browser import LAPTOP, chromium
from halocline.simulator.folder import write
from halocline.simulator.scenarios import scenario
from live import replayed

MISSION_S = 3 * 3600
SEEKS = 20
GOAL_S = 2.0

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


def main(folder, config=None):
    config = config or write(scenario("open-sea", duration_s=MISSION_S), folder / "mission")
    began_s = time.process_time()
    with replayed(config, folder, patience_s=3600) as replay, chromium() as browser:
        start, end = replay.player.tape.start, replay.player.end
        print(f"read {end - start} s at {(end - start) / (time.process_time() - began_s):.0f} times real time")
        print(f"stored {replay.service.worker.situation.reel.size / 1e6:.0f} MB")
        page = browser.new_page(viewport=LAPTOP)
        page.goto(replay.url)
        page.get_by_text("Replay paused").wait_for()
        page.evaluate(SEEK, start + 60)  # which chooses the platform
        points = [end - 1, start + 10, *np.random.default_rng(0).integers(start + 10, end, SEEKS - 2).tolist()]
        began_s = time.process_time()
        took_s, contacts = zip(*(page.evaluate(SEEK, point) for point in points), strict=True)
        cost_s = (time.process_time() - began_s) / SEEKS
    print(f"{min(contacts)} to {max(contacts)} contacts; a seek costs the service {cost_s:.2f} s of CPU time")
    check(max(took_s) < GOAL_S, f"a seek takes {statistics.median(took_s):.2f} s; the slowest, {max(took_s):.2f} s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
