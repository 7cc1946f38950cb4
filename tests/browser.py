"""A real Chromium on the console, for the tests, the benchmark and the README's picture."""

import os
import shutil
from contextlib import contextmanager
from math import cos, radians, sin
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1180}
SMALLEST = ({"width": 1366, "height": 641}, {"width": 1024, "height": 768}, {"width": 768, "height": 1024})
PATIENCE_MS = 60_000
PIXEL = """(canvas, [x, y]) =>
    [...canvas.getContext("2d").getImageData(x * devicePixelRatio, y * devicePixelRatio, 1, 1).data].slice(0, 3)"""
# Each canvas keeps the words of its last drawing, and where the middle of each stands.
NOTE_WORDS = """{
    const { fillRect, fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillRect = function (x, y, width, height) {
        if (width === this.canvas.width && height === this.canvas.height) this.canvas.words = {};
        fillRect.call(this, x, y, width, height);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const { width } = this.measureText(text);
        const middle = x + { left: width / 2, center: 0, right: -width / 2 }[this.textAlign];
        const at = this.getTransform().transformPoint({ x: middle, y });
        this.canvas.words[text] = { x: at.x, y: at.y, width };
        fillText.call(this, text, x, y);
    };
}"""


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


@contextmanager
def strict_page(browser, **options):
    """It fails on an error in a script, and on a request to anywhere but the one service."""
    errors, addresses = [], []
    with browser.new_context(viewport=LAPTOP, **options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(NOTE_WORDS)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.addresses = addresses
        yield page
    assert errors == []
    assert len({urlsplit(address).netloc for address in addresses if not address.startswith(("data:", "blob:"))}) == 1


def drawn(page):
    """Waits for what is due to be drawn."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))")


def words(page, canvas):
    """What is written on a canvas of a `strict_page`, each with its `x`, `y` and `width`."""
    drawn(page)
    return page.locator(canvas).evaluate("(canvas) => canvas.words ?? {}")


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
