"""Checks of a real service under mishap and load. For the long form: pytest tests/acceptance --full-size -s"""

import pytest


def pytest_addoption(parser):
    parser.addoption("--full-size", action="store_true", help="run the acceptance checks at the documented sizes")


@pytest.fixture
def full_size(request):
    return request.config.getoption("--full-size")
