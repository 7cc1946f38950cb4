"""Runs the examples in the pages on sources, against files and devices that the test makes for them."""

import asyncio
import os
import re
import socket
import tty
from contextlib import ExitStack
from pathlib import Path

import pytest

from feeds.making import NOON, configure, halocline, noise, only, record, report, rmc, sentence
from feeds.wiring import following, free_port, in_loop, sound_cards, until
from halocline import config
from halocline.config import scheme
from halocline.events import Fault, Pose, Sound, VesselReport
from halocline.feeds.audio.filename_times import find_start
from halocline.feeds.recorded import recorded
from manual import DOCS, examples

HOW_TO = ("check", "ais", "navigation", "audio-files", "live-audio")
PAGES = ("reference/config", *(f"how-to/{page}" for page in HOW_TO))
LINES = f"{rmc(NOON)}\r\n{sentence('$HEHDT,70,T')}\r\n"


def blocks(language):
    return examples(language, *PAGES)


def write_files(folder, channels):
    for name in (f"audio/{NOON:.0f}_20260601T120000Z.wav", "recordings/20260601T120000Z.wav", "REC_0001.wav"):
        record(folder, name, noise(5, channels))
    record(folder, "REC_0002.wav", noise(5))
    record(folder, "dive7_01062026-140000.wav", noise(5))
    record(folder / "six-channels", NOON, noise(5, 6))
    (folder / "receivers").mkdir()
    (folder / "receivers/north.nmea").write_text(report(NOON, mmsi=2))
    (folder / "ais.nmea").write_text(report(NOON))
    (folder / "export.csv").write_text("MMSI,Timestamp,Lat,Lon\n3,01/06/2026 14:00:00,54,7")
    (folder / "vts.csv").write_text(f"MMSI,Time,Y,X,SOG\n4,{NOON},54,7,5")
    (folder / "nav.nmea").write_text(LINES)
    (folder / "track.csv").write_text(blocks("csv")[0])


class Devices(ExitStack):
    """Puts a device on the loopback or on a pseudo-terminal in place of each address of an example."""

    def __init__(self, payload):
        super().__init__()
        self.payload, self.senders, self.addresses = payload, [], {}

    def stand_in(self, found):
        if found[0] not in self.addresses:
            self.addresses[found[0]] = getattr(self, found[1])(self.payload(len(self.addresses) + 1))
        return self.addresses[found[0]]

    def tcp(self, data):
        server = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(5)
        loop = asyncio.get_running_loop()
        loop.run_in_executor(None, lambda: self.enter_context(server.accept()[0]).sendall(data))
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"

    def udp(self, data):
        port, sender = free_port(socket.SOCK_DGRAM), self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self.senders.append(lambda: sender.sendto(data[:48_000], ("127.0.0.1", port)))
        return f"udp://127.0.0.1:{port}"

    def serial(self, data):
        master, slave = os.openpty()
        tty.setraw(slave)
        self.callback(os.close, master), self.callback(os.close, slave)
        self.senders.append(lambda: os.write(master, data))
        return f"serial://{os.ttyname(slave)}"

    def standard_input(self, path):
        self.callback(os.close, saved := os.dup(0))
        self.callback(os.dup2, saved, 0)
        os.dup2(self.enter_context(path.open("rb")).fileno(), 0)


@pytest.mark.parametrize("example", blocks("toml"), ids=range(len(blocks("toml"))))
@in_loop
async def test_each_source_of_an_example_is_heard(example, tmp_path, monkeypatch):
    write_files(tmp_path, 4 if "elements_m" in example else 1)
    silence = bytes(48_000 * 12 * 2)
    sound_cards(tmp_path, monkeypatch)
    (tmp_path / "UMC404.card").write_bytes(silence)
    (tmp_path / "raw").write_bytes(silence)
    with Devices(lambda count: silence if "pcm" in example else f"{LINES}{report(mmsi=count)}\r\n".encode()) as devices:
        devices.standard_input(tmp_path / "raw")
        settings = configure(tmp_path, None, re.sub(r'(tcp|udp|serial)://[^"?]+', devices.stand_in, example))
        wanted = {(VesselReport, log.source) for log in settings.ais}
        for platform in settings.platforms:
            wanted |= {(Pose, log.source) for log in platform.nav} | (
                {(Pose, "config")} if platform.position else set()
            )
            wanted |= {(Sound, ", ".join(platform.audio))} if platform.audio else set()
        async with following(settings) as events:
            events += recorded(settings)
            await until(
                lambda: all(any(event.source == source for event in only(kind, events)) for kind, source in wanted),
                lambda: [send() for send in devices.senders],
            )
    assert wanted
    assert [fault for fault in only(Fault, events) if fault.reason not in ("duplicate", "disconnected")] == []
    assert all(0 <= sound.time - NOON < 10 for sound in only(Sound, events) if not scheme(sound.source))


@pytest.mark.parametrize("command", "".join(blocks("sh")).splitlines())
def test_each_command_runs(command, tmp_path):
    write_files(tmp_path, 4)
    configure(tmp_path, None, blocks("toml")[0])
    done = halocline(*command.split()[1:], cwd=tmp_path)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stdout + done.stderr


def test_the_names_that_the_manual_lists_are_read():
    names = re.findall(r"(?m)^\|.*\| `(\S+\.wav)` \|$", (DOCS / "how-to/audio-files.md").read_text())
    assert len(names) == 6
    assert all(find_start(Path(name)) for name in names)


def test_the_manual_has_every_key():
    manual = (DOCS / "reference/config.md").read_text()
    keys = {key for table in config.Table.__subclasses__() for key in table.known()}
    assert [key for key in sorted(keys) if not re.search(rf"[`\[ ]{key}(`| =|\])", manual)] == []
