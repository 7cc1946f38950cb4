"""Follows the tutorial from top to bottom, and compares what it shows with what is printed."""

import re
import subprocess
import sys

import httpx
import pytest

from feeds.making import halocline
from live import eventually, spawned
from manual import DOCS, FENCED

FREE = re.compile(r"alpha-\d+|\d\d:\d\d:\d\d +\d+ s|LOFAR and DEMON favour|;.*")
"""What a better detector or network may change: ids, times of first detection, and the sources that a reason cites."""
TOKEN = re.compile(r"\d+\.\d+|\d+°|\w+")
BELIEF_TOLERANCE = 0.25
BEARING_TOLERANCE_DEG = 3


def same_token(shown, printed):
    measured = re.compile(r"\d+\.\d+|\d+°")
    if not (measured.fullmatch(shown) and measured.fullmatch(printed)):
        return shown == printed
    value = float(shown.rstrip("°"))
    tolerance = BELIEF_TOLERANCE if value <= 1 else BEARING_TOLERANCE_DEG
    return abs(value - float(printed.rstrip("°"))) <= tolerance


def same_line(shown, printed):
    """The shown words and numbers are printed in that order, perhaps among others."""
    remaining = iter(TOKEN.findall(printed))
    return all(any(same_token(token, each) for each in remaining) for token in TOKEN.findall(FREE.sub("", shown)))


def assert_shows(done, shown):
    printed = done.stdout + done.stderr
    assert done.returncode == 0, printed
    for line in shown.splitlines():
        assert any(same_line(line, each) for each in printed.splitlines()), f"{line!r} is not in:\n{printed}"


def assert_demo_tells_its_story(folder):
    with spawned("demo", "--speed", 0, cwd=folder) as demo, httpx.Client(base_url=demo.url, trust_env=False) as http:
        assert "<title>" in http.get("/").text
        eventually(lambda: {"underwater", "dark"} <= set(re.findall(r'"kind":"(\w+)"', http.get("/alarms").text)), 120)
        history = http.get("/history/states").text
    assert "POLAR DAWN" in history
    assert "CAPE LARK" in history


def test_the_tutorial_does_what_it_shows(tmp_path):
    blocks = FENCED.findall((DOCS / "tutorial.md").read_text())
    assert {language for language, _ in blocks} == {"console", "python", "text", "toml"}
    for language, block in blocks:
        if language == "console":
            for command, shown in re.findall(r"(?ms)^\$ halocline ([^\n]+)\n(.*?)(?=^\$|\Z)", block):
                arguments = command.split()
                if arguments == ["demo"]:
                    assert_demo_tells_its_story(tmp_path)
                else:
                    assert_shows(halocline(*arguments, cwd=tmp_path), shown)
        elif language == "python":
            script = subprocess.run([sys.executable, "-c", block], cwd=tmp_path, capture_output=True, text=True)
        elif language == "text":
            assert_shows(script, block)
        else:  # The reader edits the config that the last command wrote.
            config = tmp_path / arguments[-1]
            assert config.exists()
            config.write_text(block)


@pytest.mark.parametrize(
    ("printed", "same"),
    [
        ("alpha-7  12:00:22  39 s  231°  underwater  0.02  0.93  0.05", True),
        ("alpha-4  12:00:25  36 s  240°  underwater  0.00  1.00  0.00", False),
        ("alpha-4  12:00:25  36 s  230°  underwater  0.10  0.60  0.30", False),
        ("alpha-4  12:00:25  36 s  230°  uncertain   0.00  1.00  0.00", False),
    ],
)
def test_small_changes_pass_and_wrong_results_do_not(printed, same):
    assert same_line("alpha-4  12:00:25  36 s  230°  underwater  0.00  1.00  0.00", printed) == same
