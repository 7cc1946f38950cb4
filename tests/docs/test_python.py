"""Runs the examples of the Python reference."""

import doctest
import re
import runpy
import subprocess
import sys

import matplotlib

import halocline
from live import hosted
from manual import DOCS, ROOT, examples


def example_with(text):
    (example,) = [block for block in examples("python", "reference/python") if text in block]
    return example


def test_the_fusion_examples_give_what_they_show():
    failed, tried = doctest.testfile(str(DOCS / "reference/python.md"), module_relative=False)
    assert (failed, tried > 0) == (0, True)


def test_the_client_example_sends_sound_that_is_accepted(tmp_path, capsys):
    with hosted(tmp_path) as server:
        exec(example_with("halocline.Client").replace("http://127.0.0.1:8000", server.url), {})
    refused, picture = capsys.readouterr().out.splitlines()
    assert (refused, "'time': '2" in picture) == ("[]", True)


def test_the_simulator_example_puts_the_tug_on_its_bearing():
    names = {}
    exec(example_with("halocline.simulator"), names)
    assert round(next(names["truth"](names["mission"])).bearing_deg) == 45


def test_the_notebook_finds_and_names_the_simulated_ships():
    matplotlib.use("agg")
    names = runpy.run_path(str(ROOT / "examples/notebook.py"))
    assert names["heard"]["label"] == "surface"
    assert set(names["contacts"].dropna(subset="mmsi").label) == {"surface"}
    assert set(names["contacts"].mmsi.dropna()) == set(names["truth"].mmsi.dropna()) != set()
    assert names["error_deg"].median() < 3


def test_the_reference_has_every_public_name_and_each_loads():
    page = (DOCS / "reference/python.md").read_text()
    assert [name for name in halocline.__all__ if not re.search(rf"[`.]{name}[`(]", page)] == []
    assert all(getattr(halocline, name).__doc__ for name in halocline.__all__)


def test_neither_the_import_nor_the_help_loads_anything_heavy():
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from halocline.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert {"numpy", "pyarrow", "halocline.cli.replay"} & set(done.stdout.split()) == {"halocline.cli.replay"}
