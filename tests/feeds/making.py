"""Lines, recordings and configs for the tests of feeds."""

import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyais
import soundfile
import typer
from pyais.util import checksum
from typer.testing import CliRunner

from halocline.config import Log, PlatformConfig, load
from halocline.events import Fault, Sound
from halocline.feeds.logs.reader import read_log
from halocline.feeds.nmea.reader import NmeaReader
from halocline.feeds.recorded import recorded

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()
GLIDER = "elements_m = [[0.6, 0, 0], [0, 0.35, 0], [-0.6, 0, 0], [0, -0.35, 0]]"


def written(time, pattern="%Y%m%dT%H%M%SZ"):
    return datetime.fromtimestamp(time, UTC).strftime(pattern)


def sentence(body):
    return f"{body}*{checksum(body[1:].encode()):02X}"


def tag(text):
    return f"\\{text}*{checksum(text.encode()):02X}\\"


def ais(kind=1, mmsi=244_000_001, talker="AIVDM", **fields):
    """The sentences of one message, as pyais encodes it."""
    fields = {"lat": 54.5, "lon": 7.25, "speed": 12.0, "course": 90.0} | fields
    encoded = pyais.encode_dict({"type": kind, "mmsi": mmsi, **fields})
    return [sentence("!" + talker + line[6:-3]) for line in encoded]


def report(time=None, **fields):
    return ("" if time is None else tag(f"c:{time:.0f}")) + ais(**fields)[0]


def rmc(time, status="A", tail=",,,A"):
    day, clock = written(time, "%d%m%y"), written(time, "%H%M%S.00")
    return sentence(f"$GPRMC,{clock},{status},5430.000,N,00715.000,E,0.8,100.5,{day}{tail}")


def read(*lines, platform=None, arrival=None, **options):
    return NmeaReader("test", platform, **options).read("".join(line + "\r\n" for line in lines).encode(), arrival)


def navigated(path, platform=None, **source):
    return list(read_log(Log(source=str(path), **source), PlatformConfig(id="alpha", **platform or {})))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def reasons(events):
    return Counter(fault.reason for fault in only(Fault, events))


def noise(seconds, channels=1, rate_hz=2000, seed=0):
    """Exact in 16 bits, so that lossless formats must give it back bit for bit."""
    counts = np.random.default_rng(seed).integers(-8000, 8000, (round(seconds * rate_hz), channels))
    return (counts / 32768).astype(np.float32)


def record(folder, name, samples, rate_hz=2000, **options):
    """`name` may be a start time."""
    path = Path(folder, name if isinstance(name, str) else f"REC_{written(name)}.wav")
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, **options)
    return path


def cut_header(path, length=0):
    """Leaves a WAV as a recorder does that loses power."""
    data = bytearray(path.read_bytes())
    at = data.index(b"data")
    data[4:8], data[at + 4 : at + 8] = bytes(4), length.to_bytes(4, "little")
    path.write_bytes(data)


def configure(folder, platform='audio = "audio"', top=""):
    path = Path(folder, "mission.toml")
    path.write_text(f'{top}\n[[platform]]\nid = "alpha"\n{platform}\n' if platform is not None else top)
    return load(path)


def replayed(folder, platform='audio = "audio"', top=""):
    return list(recorded(configure(folder, platform, top)))


def samples_of(events):
    return np.concatenate([sound.samples for sound in only(Sound, events)])


def run(module, *arguments):
    app = typer.Typer()
    app.command()(module.command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def halocline(*arguments, **options):
    command = [sys.executable, "-c", "from halocline.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
