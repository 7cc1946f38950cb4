from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from browser import LAPTOP, PATIENCE_MS, NoChromiumError, chromium
from halocline import Client
from live import hosted


@pytest.fixture(scope="module")
def browser():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(chromium())
        except NoChromiumError as error:
            pytest.skip(str(error))


@pytest.fixture
def page(browser):
    """Every test also fails on an error in a script, and on a request to anywhere but the one service."""
    errors, addresses = [], []
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.addresses = addresses
        yield page
    assert errors == []
    assert len({urlsplit(address).netloc for address in addresses if not address.startswith(("data:", "blob:"))}) == 1


@pytest.fixture
def still(page, tmp_path):
    """A service whose console is open. Its clock stands still, so that nothing goes stale."""
    with hosted(tmp_path) as server:
        now = server.service.worker.clock()
        server.service.worker.clock = lambda: now
        page.goto(server.url)
        yield server


@pytest.fixture
def send(still):
    """Sends scans to it."""
    with Client(still.url) as client:

        def send(scans):
            client.send(scans)
            client.flush()

        yield send
