from contextlib import ExitStack

import pytest

from browser import NoChromiumError, chromium, strict_page
from halocline import Client
from live import hosted, stop_clock


@pytest.fixture(scope="package")
def browser():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(chromium())
        except NoChromiumError as error:
            pytest.skip(str(error))


@pytest.fixture
def page(browser):
    with strict_page(browser) as page:
        yield page


@pytest.fixture
def still(page, tmp_path):
    """A service whose console is open. Its clock stands still, so that nothing goes stale."""
    with hosted(tmp_path) as server:
        stop_clock(server)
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
