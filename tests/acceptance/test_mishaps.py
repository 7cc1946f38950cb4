"""One mission through kills, restarts, full disks, damaged files, clock steps and doubled senders, in a seeded order.

Its history and alarms must equal those of an undisturbed run, but for what a reported damage has destroyed.
The scans and AIS are scripted, and reach a service in a process of its own through a real outbox.
A limit on the size of the service's files fails its writes as a full disk would, with another error number.
"""

import logging
import math
import multiprocessing
import random
import shutil
import socket
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from threading import Event

import pytest
from geographiclib.geodesic import Geodesic

from faulty import serve
from halocline import Client
from halocline.errors import InputError
from halocline.events import Scan, VesselDetails, VesselReport
from halocline.onboard import forwarding
from halocline.onboard.outbox import NAME, Outbox
from halocline.store import recording
from live import SHIP, START, VEHICLE, eventually, hosted, scan

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

STRETCH_S = 45  # of the mission, for each mishap
RANGE_M = 4000
SPEED_M_S = 2.0  # abeam
PAGE = 4096
FULL_BYTES = 8192
ALARMS = {"sound_dead_s": 600}  # so that a slow machine raises none, while a clock step of hours would
REPORTS = {"disk_full", "damaged", "platform_in_use"}


def mission(rng, seconds):
    """The events of each second. Two ships on AIS and a vehicle fade and return. Others come and go.

    Each craft has a line of its own. Without one, whether it takes over an old alarm can turn on a tenth of a degree.
    """

    def bearing_deg(lane, second):
        return 70 * lane + math.degrees(math.atan2(SPEED_M_S * second, RANGE_M))

    def reports(second):
        for lane in (0, 1):
            at = Geodesic.WGS84.Direct(48.4, -125.1, bearing_deg(lane, second), math.hypot(SPEED_M_S * second, RANGE_M))
            motion = {"lat": at["lat2"], "lon": at["lon2"], "sog_kn": SPEED_M_S / 0.5144, "cog_deg": 70 * lane + 90}
            yield VesselReport(time=START + second, mmsi=316_000_000 + lane, **motion)

    tracks = [{} for _ in range(seconds)]
    lines_hz = {}
    for lane in range(5):
        first = rng.randrange(60)
        while first < seconds:
            mass = VEHICLE if lane == 2 or (lane == 3 and rng.random() < 0.5) else SHIP
            offset_deg = rng.uniform(0, 30) if lane > 2 else 0
            lines_hz[f"{lane}.{first}"] = 100 * 1.1 ** (lane if lane <= 2 else len(lines_hz) + 3)
            last = min(first + rng.randrange(90, 400), seconds)
            for second in range(first, last):
                tracks[second][f"{lane}.{first}"] = bearing_deg(lane, second) + offset_deg + rng.gauss(0, 0.3), mass
            first = last + rng.randrange(5, 60)
    events = [[*(reports(n) if n % 10 == 0 else ()), scan(n, **tracks[n])] for n in range(seconds)]
    for observation in (each for second in events for each in second[-1].observations):
        observation.tonals_hz = (lines_hz[observation.track],)
    names = [VesselDetails(time=START - 300, mmsi=316_000_000 + lane, name=f"FERRY {lane}") for lane in (0, 1)]
    events[0][:0] = [*names, *(each for second in range(-300, 0, 10) for each in reports(second))]
    return events


class Voyage:
    """A sender and a service, and what has been done to them."""

    def __init__(self, folder, rng):
        self.folder = folder
        self.rng = rng
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(["halocline.api.host", "onnxruntime"])
        self.clock_offset_s = self.processes.RawValue("d")
        self.reserved = socket.socket()  # the port stays ours while the service is down
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.port = self.reserved.getsockname()[1]
        self.client = Client(f"http://127.0.0.1:{self.port}")
        self.threads = ThreadPoolExecutor(1)
        self.seen = {}
        self.expected_reports = set()
        self.lost_pages = []
        self.lost_scans = set()
        self.start()
        self.start_sender()

    def start(self, file_bytes=None):
        config = {"alarms": ALARMS, "service": {"data": self.folder / "data", "record": self.folder / "tape"}}
        arguments = config, self.port, self.clock_offset_s, file_bytes
        self.service = self.processes.Process(target=serve, args=arguments, daemon=True)
        self.service.start()
        eventually(self.is_up, 120)

    def is_up(self):
        assert self.service.is_alive()
        try:
            return self.client.get("/health")
        except ConnectionError:
            return False

    def stop(self, kill):
        self.look_at_alarms()
        self.service.kill() if kill else self.service.terminate()
        self.service.join()
        assert kill or self.service.exitcode == 0

    def look_at_alarms(self):
        alarms = self.client.get("/alarms")["alarms"]
        for alarm in alarms:
            said = alarm["kind"], alarm["time"]
            assert self.seen.setdefault(alarm["id"], said) == said, "an id was used again"
        return alarms

    def start_sender(self):
        def send(outbox, stop):
            with closing(Client(self.client.url, quiet=True)) as client:
                forwarding.forward(outbox, client, stop, lambda: False)

        self.outbox = Outbox(self.folder / "outbox")
        self.stopping = Event()
        self.sending = self.threads.submit(send, self.outbox, self.stopping)

    def stop_sender(self):
        self.stopping.set()
        self.sending.result()
        self.outbox.close()

    def deliver(self, events=()):
        self.outbox.store(events, {})
        eventually(lambda: self.sending.done() or not self.outbox.oldest(1))
        assert not self.sending.done(), self.sending.result()

    def limit(self, file_bytes):
        import resource

        resource.prlimit(self.service.pid, resource.RLIMIT_FSIZE, (file_bytes, resource.RLIM_INFINITY))

    def fill_disk(self, events):
        """The picture goes on, and nothing leaves the outbox."""
        self.limit(FULL_BYTES)
        self.outbox.store(events, {})
        self.await_picture(events)
        assert len(self.outbox.oldest(10_000)) == len(events)
        self.expected_reports.add("disk_full")

    def await_picture(self, events):
        eventually(lambda: (shown := self.client.picture()["time"]) and seconds(shown) == events[-1].time)

    def zero(self, path, choose):
        data = path.read_bytes()
        start = self.rng.choice([at for at in range(0, len(data), PAGE) if choose(at, data[at : at + PAGE])])
        with path.open("r+b") as file:
            file.seek(start)
            file.write(bytes(len(data[start : start + PAGE])))
        return data[start : start + PAGE]

    def close(self):
        self.stop_sender()
        self.service.kill()
        self.service.join()
        self.threads.shutdown()
        self.client.close()
        self.reserved.close()


def killed(voyage, events):
    voyage.outbox.store(events, {})
    time.sleep(voyage.rng.uniform(0, 0.08))
    voyage.stop(kill=True)
    voyage.start()


def restarted(voyage, events):
    voyage.outbox.store(events, {})
    voyage.stop(kill=False)
    voyage.start()


def full_disk(voyage, events):
    """For longer than the service's memory lasts."""
    voyage.fill_disk(events)
    voyage.limit(-1)


def restarted_on_a_full_disk(voyage, events, kill=False):
    voyage.fill_disk(events)
    raised = voyage.look_at_alarms()
    voyage.stop(kill)
    voyage.start(FULL_BYTES)
    assert {each["id"] for each in voyage.look_at_alarms()} >= {each["id"] for each in raised}
    voyage.await_picture(events)
    voyage.limit(-1)


def killed_on_a_full_disk(voyage, events):
    restarted_on_a_full_disk(voyage, events, kill=True)


def damaged_history(voyage, events):
    """The first page, or one of past states. Without those of alarms or last scans, the rest could not be equal."""
    voyage.deliver(events)
    voyage.stop(kill=False)
    page = voyage.zero(voyage.folder / "data/history.sqlite", lambda at, page: not at or is_of_states(page))
    voyage.lost_pages.append(page)
    voyage.start()
    assert voyage.client.get("/history/states")["states"]
    voyage.expected_reports.add("damaged")
    eventually(lambda: any("history.sqlite.damaged" in each["message"] for each in voyage.look_at_alarms()))


def is_of_states(page):
    return page[0] in (2, 10) and b"LOFAR" in page


def damaged_recording(voyage, events):
    voyage.deliver(events)
    voyage.stop(kill=True)
    newest = max((voyage.folder / "tape").glob("*.mcap"))
    voyage.zero(newest, lambda at, page: b"listen " in page)
    voyage.start()
    voyage.expected_reports.add("damaged")
    eventually(lambda: any(newest.name in each["message"] for each in voyage.look_at_alarms()))
    assert list(recording.read(newest))


def damaged_outbox(voyage, events):
    """A scan in the middle of which no target comes or goes, as its loss would move that moment."""
    voyage.stop_sender()
    scans = [each for each in events if isinstance(each, Scan)]
    names = [[each.track for each in one.observations] for one in scans]
    steady = [n for n in range(1, len(scans) - 1) if names[n - 1] == names[n] == names[n + 1]]
    lost = scans[voyage.rng.choice(steady)]
    with closing(Outbox(voyage.folder / "outbox")) as outbox:
        outbox.store(events, {})
        serial = outbox.oldest(10_000)[events.index(lost)].serial
    with closing(sqlite3.connect(voyage.folder / "outbox" / NAME)) as database, database:
        database.execute("UPDATE events SET event = zeroblob(99) WHERE serial = ?", [serial])
    voyage.lost_scans.add(lost.time)
    voyage.expected_reports.add("damaged")
    voyage.start_sender()


def lost_acknowledgement(voyage, events):
    """The sender comes back with an outbox that holds what has been delivered."""
    voyage.stop_sender()
    with closing(Outbox(voyage.folder / "outbox")) as outbox:
        outbox.store(events, {})
    shutil.copy(voyage.folder / "outbox" / NAME, voyage.folder / NAME)
    voyage.start_sender()
    voyage.deliver()
    voyage.stop_sender()
    shutil.move(voyage.folder / NAME, voyage.folder / "outbox" / NAME)
    voyage.start_sender()


def doubled_sender(voyage, events):
    middle = len(events) // 2
    voyage.deliver(events[:middle])
    others = [scan(each.time - START + 0.5, other=(5.0, VEHICLE)) for each in events if isinstance(each, Scan)]
    with closing(Outbox(voyage.folder / f"double {events[0].time}")) as outbox, Client(voyage.client.url) as client:
        outbox.store(others, {})
        with pytest.raises(InputError, match="Two senders use the platform id alpha"):
            forwarding.forward(outbox, client, Event(), lambda: True)
        assert len(outbox.oldest(10_000)) == len(others)
    voyage.expected_reports.add("platform_in_use")
    voyage.deliver(events[middle:])


def service_clock_steps(voyage, events):
    voyage.deliver(events)
    for step_s in voyage.rng.sample([7200, -7200], 2):
        voyage.clock_offset_s.value += step_s
        with Client(voyage.client.url) as client:
            client.flush()  # which waits for a tick


def sender_clock_jumps(voyage, events):
    at = voyage.rng.randrange(len(events) // 3, len(events) - 1)
    absurd = replace(events[-1], time=voyage.rng.choice([0.0, 4e9]))
    voyage.deliver([*events[:at], absurd, *events[at:]])


MISHAPS = (
    *(killed, restarted, full_disk, restarted_on_a_full_disk, killed_on_a_full_disk, damaged_history),
    *(damaged_recording, damaged_outbox, lost_acknowledgement, doubled_sender, service_clock_steps, sender_clock_jumps),
)


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def stored(client):
    page = client.get("/history/states")
    assert not page["more"]
    return page["states"], client.get("/alarms")["alarms"][::-1]


def stored_ais(folder):
    with closing(sqlite3.connect(folder / "history.sqlite")) as database:
        return set(database.execute("SELECT * FROM ais"))


def undisturbed(folder, events):
    """The contacts of each second, the history and the alarms."""
    held = {}
    with hosted(folder, alarms=ALARMS) as server, Client(server.url) as client:
        server.service.subscribers.append(lambda results: held.update((s.time, each) for s, each in results.scans))
        client.send(each for second in events for each in second)
        assert not client.flush()
        return held, *stored(client)


def verdict(state):
    return state["label"], state["vessel"], state["dark"]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(1, 5) if metafunc.config.getoption("--full-size") else [0])


@pytest.mark.timeout(900)
def test_history_and_alarms_equal_those_of_an_undisturbed_run(tmp_path, seed, full_size, monkeypatch, caplog):
    caplog.set_level(logging.CRITICAL, "halocline")
    monkeypatch.setattr(forwarding, "RETRY_S", (0.05, 0.1))
    monkeypatch.setattr(forwarding, "POLL_S", 0.02)
    monkeypatch.setattr(forwarding, "BATCH", 20)
    rng = random.Random(seed)
    mishaps = rng.sample(MISHAPS * (3 if full_size else 1), len(MISHAPS) * (3 if full_size else 1))
    plan = [Voyage.deliver, *mishaps, Voyage.deliver]
    events = mission(rng, STRETCH_S * len(plan))
    held, true_states, true_alarms = undisturbed(tmp_path / "undisturbed", events)

    with closing(Voyage(tmp_path, rng)) as voyage:
        for number, mishap in enumerate(plan):
            print(f"{STRETCH_S * number} s: {mishap.__name__}")
            mishap(voyage, [each for second in events[STRETCH_S * number :][:STRETCH_S] for each in second])
            voyage.deliver()
        states, alarms = stored(voyage.client)

    # Ids skip numbers after a crash, so contacts are paired by their bearings. Each must have kept one id throughout.
    twins = {
        (each["id"], seconds(each["time"])): min(
            held[seconds(each["time"])], key=lambda true: abs(true["bearing_deg"] - each["bearing_deg"])
        )
        for each in states
    }
    pairs = {(name, twin["id"]) for (name, _), twin in twins.items()}
    true_id = dict(pairs)
    assert len(pairs) == len(true_id) == len(set(true_id.values()))

    worst = 0.0
    for state in states:
        twin = twins[state["id"], seconds(state["time"])]
        assert verdict(state) == verdict(twin), (state, twin)
        worst = max(worst, *(abs(state["belief"][name] - twin["belief"][name]) for name in twin["belief"]))
    assert worst < 0.05

    present = {(true_id[name], moment) for name, moment in twins}
    missing = {(each["id"], seconds(each["time"])) for each in true_states} - present
    for _, moment in missing:
        on_lost_page = any(int(moment).to_bytes(4) in page for page in voyage.lost_pages)
        assert on_lost_page or moment in voyage.lost_scans, moment - START

    assert stored_ais(tmp_path / "data") == stored_ais(tmp_path / "undisturbed")

    def facts(alarm, name):
        return alarm["kind"], alarm["time"], name(alarm["contact"]), alarm["count"], alarm["ended"]

    of_contacts = [each for each in alarms if each["kind"] not in REPORTS]
    assert [facts(each, true_id.get) for each in of_contacts] == [facts(each, str) for each in true_alarms]
    assert {each["kind"] for each in true_alarms} >= {"underwater", "dark"}
    assert {each["kind"] for each in alarms} & REPORTS == voyage.expected_reports
    assert {each["id"]: (each["kind"], each["time"]) for each in alarms}.items() >= voyage.seen.items()
    print(
        f"{len(mishaps)} mishaps, {len(true_id)} contacts, {len(true_alarms)} alarms. Of {len(true_states)} states, "
        f"{len(missing)} were destroyed, and the rest differ by up to {worst:.3f}. "
        f"Reports: {dict(Counter(each['kind'] for each in alarms if each['kind'] in REPORTS))}"
    )
