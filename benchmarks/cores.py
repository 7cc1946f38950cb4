"""Each job by the clock, on one core and on two: python benchmarks/cores.py [SCALE [JOB...]]

The commands run with their defaults, and their start is timed too. Only their CPU affinity differs, or for Dask the
number of workers. It needs Linux, and a machine that is otherwise idle. SCALE multiplies the length of the sound.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

from serving import HALOCLINE, check, spawned

from halocline import Client
from halocline.simulator import folder
from halocline.simulator.scenarios import scenario

MISSION_S = 600
BURSTS = 30
BURST_S = 120
CYCLE_S = 600


def simulated(scratch, name, duration_s):
    return folder.write(scenario(name, duration_s=round(duration_s)), scratch / name)


def mooring(scratch, bursts):
    """One hydrophone at 48 kHz, whose recorder hears the same in each cycle."""
    mission = scenario("one-hydrophone", duration_s=BURST_S)
    config = folder.write(replace(mission, carrier=replace(mission.carrier, rate_hz=48_000)), scratch / "mooring")
    for number, path in enumerate(sorted(config.parent.glob("audio/*"))):
        for burst in range(1, bursts):
            start = datetime.fromtimestamp(mission.start + burst * CYCLE_S + number * folder.FILE_S, UTC)
            path.with_name(f"REC_{start:%Y%m%dT%H%M%SZ}{path.suffix}").hardlink_to(path)
    return config


@contextmanager
def pinned(cores):
    """Processes that are started meanwhile keep it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(cores, *arguments):
    """The seconds that a command takes, and what it prints."""
    with pinned(cores):
        began = time.monotonic()
        printed = subprocess.run([HALOCLINE, *map(str, arguments)], check=True, capture_output=True).stdout
        return time.monotonic() - began, printed


def replay(config, cores):
    return run(cores, "replay", config, "--out", "-")


def classify(config, cores):
    return run(cores, "classify", config.parent / "audio", "--json")


def report(config, cores):
    out = config.parent / f"report {cores}"
    spent_s, _ = run(cores, "report", config, "--thorough", "--out", out)
    return spent_s, [path.read_bytes() for path in sorted(out.glob("*.csv"))]


def service(config, cores):
    """The sender shares the service's cores."""
    here = config.parent / f"service {cores}"
    here.mkdir()
    with pinned(cores), spawned("serve", cwd=here) as server, Client(server.url) as client:
        spent_s, _ = run(cores, "feed", config, "--to", server.url, "--speed", 0)
        return spent_s, [(each["id"], each["bearing_deg"], each["belief"]) for each in client.picture()["contacts"]]


def dask(config, workers):
    """The workers have loaded the code. They, the scheduler and the command share two cores."""
    from distributed import Client, LocalCluster

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with pinned(2), LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster:
        with Client(cluster) as client:
            client.run(exec, "import halocline.cluster.archive")
        options = "--dask", cluster.scheduler_address, "--slice-s", CYCLE_S, "--keep", config.parent / f"{workers}"
        return run(2, "replay", config, "--out", "-", *options)


def ceiling(config):
    """The speed-up of two replays that share nothing but the machine, each on a core of its own."""
    command = [HALOCLINE, "replay", config, "--workers", "1", "--out", "-"]
    spent_s = []
    for count in (1, 2):
        began = time.monotonic()
        for process in [subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) for _ in range(count)]:
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, command)
        spent_s.append(time.monotonic() - began)
    return 2 * spent_s[0] / spent_s[1]


def main(scratch, scale, names):
    two = simulated(scratch, "two-platforms", scale * MISSION_S)
    moored = mooring(scratch, max(round(scale * BURSTS), 2))
    jobs = {
        "replay, two platforms": partial(replay, two),
        "replay, duty-cycled mooring": partial(replay, moored),
        "classify, many files": partial(classify, moored),
        "report, duty-cycled mooring": partial(report, moored),
        "service, two platforms": partial(service, two),
        "Dask, duty-cycled mooring": partial(dask, moored),
    }
    print("| Job | One core, s | Two cores, s | Speed-up | Same results |")
    print("| --- " * 5 + "|")
    same = []
    for name, job in jobs.items():
        if not names or any(each in name for each in names):
            (one_s, alone), (two_s, spread) = job(1), job(2)
            same.append(bool(alone) and alone == spread)
            print(f"| {name} | {one_s:.1f} | {two_s:.1f} | {one_s / two_s:.2f} | {same[-1]} |", flush=True)
    print(f"Two replays that share nothing: {ceiling(two):.2f}")
    check(all(same), "two cores give the results of one")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), float(sys.argv[1]) if sys.argv[1:] else 1, sys.argv[2:])
