"""Makes the README's picture, docs/console.png, from the demo as it runs."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from browser import LAPTOP, chromium, look
from live import eventually, spawned

SHOWN_S = 62
"""The first minute's story has been told."""

with TemporaryDirectory() as folder, chromium() as browser, spawned("demo", "--speed", 2, cwd=Path(folder)) as demo:
    page = browser.new_page(viewport=LAPTOP, device_scale_factor=1.5)
    page.goto(demo.url)
    page.keyboard.press("Escape")
    eventually(lambda: look(page, "state.rows.length") >= SHOWN_S, 180)
    page.screenshot(path=Path(__file__).with_name("console.png"))
