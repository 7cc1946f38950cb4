"""How fast AIS lines reach tracks, beside bare pyais, and how memory grows with the size of a log.

python benchmarks/ais.py speed [LOG...]
python benchmarks/ais.py memory [MEGABYTES...]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import numpy as np
import pyais
import soundfile

from halocline.engine.fuser import Fuser
from halocline.events import AisHeard, VesselDetails, VesselReport
from halocline.feeds.nmea.reader import NmeaReader
from halocline.feeds.nmea.sentences import LINE, checksum

SOUND_START = 1_780_315_200  # 2026-06-01T12:00:00Z
VESSELS = 300
REPORT_S = 10
LINE_BYTES = 66
REPEATS = 7
ARMOUR = bytes([*range(48, 88), *range(96, 120)])


def traffic(start: int) -> Iterator[bytes]:
    """Simulated type 1 reports with tag blocks, 30 a second, of vessels that steam slowly north and south."""
    for number in count():
        vessel, now = number % VESSELS, start + number * REPORT_S // VESSELS
        lat, lon = 52 + abs(now % 20_000 - 10_000) * 2e-5, 3.5 + vessel / VESSELS
        course = 1800 * (now % 20_000 < 10_000)
        bits = 0
        fields = (1, 244_000_000 + vessel, 43, round(lon * 6e5), round(lat * 6e5), course, now % 60, 0)
        for value, width in zip(fields, (6, 32, 22, 29, 27, 12, 15, 25), strict=True):
            bits = bits << width | value
        body = b"AIVDM,1,1,,A,%s,0" % bytes(ARMOUR[bits >> shift & 63] for shift in range(162, -1, -6))
        yield b"\\c:%d*%02X\\!%s*%02X\n" % (now, checksum(b"c:%d" % now), body, checksum(body))


def cpu_s(work: Callable[[], object]) -> float:
    begin = time.process_time()
    work()
    return time.process_time() - begin


def speed(name: str, data: bytes) -> None:
    """pyais is handed each sentence bare, and checks no checksum, reads no time and joins no fragments."""
    found = [match for match in map(LINE.match, data.splitlines()) if match and b"VDM," in match[2] and match[3]]
    bare = [b"!%s*%s" % (match[2], match[3]) for match in found]

    def decode() -> None:
        for sentence in bare:
            with suppress(Exception):
                pyais.decode(sentence)

    def read(to_tracks: bool) -> None:
        reader, fuser = NmeaReader("benchmark"), Fuser()
        for at in range(0, len(data), 1 << 16):
            events = reader.read(data[at : at + (1 << 16)])
            for event in events if to_tracks else ():
                if isinstance(event, VesselReport | VesselDetails | AisHeard) and event.time > 0:
                    fuser.take(event)

    rounds = [(cpu_s(decode), cpu_s(lambda: read(False)), cpu_s(lambda: read(True))) for _ in range(REPEATS)]
    peer_s, events_s, tracks_s = np.min(rounds, axis=0)
    print(
        f"{name}: pyais.decode {len(bare) / peer_s:,.0f} lines/s; to events {peer_s / events_s:.2f} times its speed; "
        f"to tracks {peer_s / tracks_s:.2f} times"
    )


def memory(megabytes: int) -> None:
    """Replays ten seconds of noise at the end of a log that is shuffled in blocks, each in a process of its own."""
    lines = megabytes * 1_000_000 // LINE_BYTES
    hours = lines / VESSELS * REPORT_S / 3600
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soundfile.write(folder / "20260601T120000Z.wav", np.random.default_rng(0).normal(0, 0.01, 80_000), 8000)
        source = islice(traffic(SOUND_START + 10 - round(hours * 3600)), lines)
        with (folder / "ais.nmea").open("wb") as log:
            while block := list(islice(source, 200_000)):
                random.Random(0).shuffle(block)
                log.writelines(block)
        platform = '[[platform]]\nid = "a"\naudio = "20260601T120000Z.wav"\nposition = { lat = 52, lon = 4 }'
        (folder / "all.toml").write_text(f'ais = "ais.nmea"\nais_keep_h = {hours + 1}\n{platform}')
        (folder / "day.toml").write_text(f'ais = "ais.nmea"\n{platform}')
        programs = {
            "every line read and sorted": "from halocline.config import load; from halocline.feeds.recorded import *\n"
            "for _ in recorded(load('all.toml')): pass",
            "whole replay, keeping 24 h": "import halocline\nfor _ in halocline.replay('day.toml'): pass",
        }
        for what, program in programs.items():
            # The kernel's own high-water mark: the one in rusage starts from the size of this process.
            report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
            before = os.times().children_user
            peak_kb = int(subprocess.check_output([sys.executable, "-c", program + report], cwd=folder))
            spent_s = os.times().children_user - before
            print(f"{megabytes} MB, {hours:.1f} h, {what}: peak {peak_kb / 1000:.0f} MB, {spent_s:.0f} s", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["memory"]:
        for size in sys.argv[2:] or ("200", "1000"):
            memory(int(size))
    else:
        speed("simulated", b"".join(islice(traffic(SOUND_START), 50_000)))
        for path in map(Path, sys.argv[2:]):
            speed(path.name, path.read_bytes())
