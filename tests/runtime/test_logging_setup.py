import json
import subprocess
import sys
import time
from datetime import datetime

import pytest

PROGRAM = """
import logging, pathlib
from halocline.runtime.logging_setup import configure
configure()
try:
    1 / 0
except ZeroDivisionError:
    logging.getLogger("halocline.x").exception("%d Hz", 50, extra={"file": pathlib.Path("a.wav"), "color_message": ""})
"""


def test_a_log_line_is_one_json_object_with_its_extra_fields():
    (text,) = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr.splitlines()
    line = json.loads(text)
    assert datetime.fromisoformat(line.pop("time")).timestamp() == pytest.approx(time.time(), abs=60)
    assert "ZeroDivisionError" in line.pop("exception")
    assert line == {"level": "error", "logger": "halocline.x", "message": "50 Hz", "file": "a.wav"}
    assert '"level":"error"' in text
