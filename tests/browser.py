"""A real Chromium on the console, for the tests, the benchmark and the README's picture."""

import os
import shutil
from contextlib import contextmanager
from math import cos, radians, sin
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}
PATIENCE_MS = 60_000
PIXEL = """(canvas, [x, y]) =>
    [...canvas.getContext("2d").getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data].slice(0, 3)"""


class NoChromiumError(Exception):
    pass


@contextmanager
def chromium():
    """The one that $HALOCLINE_CHROMIUM names, or one on the PATH, or Playwright's own."""
    on_path = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        path = os.environ.get("HALOCLINE_CHROMIUM") or next(on_path, playwright.chromium.executable_path)
        if not Path(path).exists():
            raise NoChromiumError("needs Chromium: install it, or name it in $HALOCLINE_CHROMIUM")
        browser = playwright.chromium.launch(executable_path=path)
        try:
            yield browser
        finally:
            browser.close()


def look(page, expression):
    """Evaluates a JavaScript expression in which `state` is all that the page knows."""
    return page.evaluate(f"async () => {{ const {{ state }} = await import('./js/state.js'); return {expression}; }}")


def pixel(page, canvas, at):
    """Its red, green and blue."""
    return page.locator(canvas).evaluate(PIXEL, [at["x"], at["y"]])


def on_plan(page, bearing_deg, pixels):
    box = page.locator("#plan").bounding_box()
    east, north = pixels * sin(radians(bearing_deg)), pixels * cos(radians(bearing_deg))
    return {"x": box["width"] // 2 + east, "y": box["height"] // 2 - 2 - north}
