from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_known_craft(tmp_path_factory):
    """Keeps the user's own library out of every test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HALOCLINE_LIBRARY", str(tmp_path_factory.mktemp("library") / "library.json"))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public recordings and missions that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public recordings and missions in ../shared, which are not part of the project")
    return folder
