import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from halocline.runtime import spreading
from halocline.runtime.processes import Process, WorkerDiedError
from halocline.runtime.spreading import spread
from live import eventually

UNGUARDED = """
import time
from functools import partial
from halocline.runtime.processes import Process
worker = Process(partial, time.sleep)
worker.ready.result()
worker.call("__call__", 600)
print("ready", flush=True)
time.sleep(600)
"""


def test_a_worker_keeps_its_object_and_gives_back_its_errors():
    with closing(Process(list, "ab")) as worker:
        worker.call("append", "c")
        assert isinstance(worker.call("index", "z").exception(), ValueError)
        assert worker.call("copy").result() == ["a", "b", "c"]


def test_every_call_says_why_the_object_could_not_be_made():
    with closing(Process(int, "one")) as worker, pytest.raises(ValueError, match="'one'"):
        worker.call("bit_length").result()


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_busy_worker_ends_with_a_script_that_has_no_main_guard(tmp_path, name):
    (tmp_path / "script.py").write_text(UNGUARDED)
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=-1, stderr=-1, text=True) as parent:
        assert parent.stdout.readline() == "ready\n"
        parent.send_signal(getattr(signal, name))
        _, said = parent.communicate(timeout=30)  # the worker holds this standard error open for as long as it lives
    assert said.count("Traceback") == (name == "SIGINT")


def leaving_the_rest(count):
    """Items, and a `here` that keeps this process busy until a worker has drawn the last."""
    drawn = []
    items = (drawn.append(number) or number for number in range(count))
    return items, lambda item: eventually(lambda: len(drawn) == count) and "here"


def test_results_come_in_order_whichever_process_made_them(monkeypatch):
    monkeypatch.setattr(spreading, "PATIENCE_S", 0.01)
    items, here = leaving_the_rest(4)
    assert list(spread(str, items, 4, 2, here)) == ["here", "1", "2", "3"]


def test_a_death_is_an_error_after_the_results_before_it(monkeypatch):
    monkeypatch.setattr(spreading, "PATIENCE_S", 0.01)
    items, here = leaving_the_rest(2)
    results = spread(os._exit, items, 2, 2, here)
    assert next(results) == "here"
    with pytest.raises(WorkerDiedError, match="status 1"):
        next(results)


def test_a_short_job_starts_no_worker(monkeypatch):
    started = []
    monkeypatch.setattr(spreading, "PATIENCE_S", 600)
    monkeypatch.setattr(spreading, "Process", lambda *given: started.append(given))
    assert list(spread(time.sleep, [0.01] * 3, 3, 8)) == [None] * 3
    assert not started
