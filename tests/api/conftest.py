import pytest

from halocline import Client
from live import hosted


@pytest.fixture
def server(tmp_path):
    with hosted(tmp_path / "data") as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client
