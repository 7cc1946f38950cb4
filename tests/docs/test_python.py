"""Runs the examples of the Python reference."""

import doctest

from live import hosted
from manual import DOCS, examples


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
