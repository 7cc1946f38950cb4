"""Writes a mission as the files that a recorder, a receiver and a navigator would have left."""

import csv
import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import soundfile

from halocline.errors import InputError
from halocline.events import Audio, Echo, Nmea
from halocline.picture import stamp
from halocline.simulator import active_sonar
from halocline.simulator.mission import AIS_SOURCE, AUDIO_SOURCE, NAV_SOURCE, Truth, events, mooring, truth
from halocline.simulator.scene import Mission

FILE_S = 60
MOST_FLAC_CHANNELS = 8
ECHO_COLUMNS = ("time", "file", "ping", "relative_bearing_deg", "bearing_sd_deg", "range_m")


def write(mission: Mission, folder: Path, advance: Callable[[], object] = lambda: None) -> Path:
    """Calls `advance` for each second of sound, and returns the config, which is written last."""
    place = folder.resolve()
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise InputError(f"{folder} is already there, and is not an empty folder. Name a new one, or remove it first.")
    (folder / AUDIO_SOURCE).mkdir(parents=True)
    echoes: list[tuple[object, ...]] = []
    with ExitStack() as files, ExitStack() as recorder:
        names = [AIS_SOURCE] if mission.carrier.moored else [AIS_SOURCE, NAV_SOURCE]
        logs = {name: files.enter_context((folder / name).open("wb")) for name in names}
        for event in events(replace(mission, partner=None)):
            if isinstance(event, Nmea):
                logs[event.source].write(event.lines)
            elif isinstance(event, Echo):
                echoes.append(_write_echo(event, folder, len(echoes) + 1))
            elif isinstance(event, Audio):
                second = round(event.time - mission.start)
                if second % FILE_S == 0 or not mission.carrier.records_at(second - 1):
                    recorder.close()
                    audio_file = recorder.enter_context(_open_audio_file(folder / AUDIO_SOURCE, event))
                audio_file.write(event.samples)
                advance()
    if mission.carrier.ping_s:
        with (folder / active_sonar.SOURCE).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([ECHO_COLUMNS, *echoes])
    _write_truth(mission, folder / "truth.csv")
    if mission.partner:
        write(mission.partner, folder / mission.partner.carrier.id)
    config = folder / "mission.toml"
    config.write_text(_config(mission), encoding="utf-8")
    return config


def _open_audio_file(folder: Path, audio: Audio) -> soundfile.SoundFile:
    channels = audio.samples.shape[1]
    suffix = "flac" if channels <= MOST_FLAC_CHANNELS else "wav"
    path = folder / f"REC_{datetime.fromtimestamp(audio.time, UTC):%Y%m%dT%H%M%SZ}.{suffix}"
    return soundfile.SoundFile(path, "w", int(audio.rate_hz), channels, "PCM_24")


def _write_echo(echo: Echo, folder: Path, number: int) -> tuple[object, ...]:
    """Gives its row of ECHO_COLUMNS."""
    name = f"echoes/{number:05}.wav"
    ping = "echoes/ping.wav"
    if number == 1:
        (folder / ping).parent.mkdir()
        soundfile.write(folder / ping, echo.ping, int(echo.rate_hz), "FLOAT")
    soundfile.write(folder / name, echo.samples, int(echo.rate_hz))
    return stamp(echo.time), name, ping, round(echo.bearing_deg, 2), echo.bearing_sd_deg, round(echo.range_m)


def _write_truth(mission: Mission, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(Truth._fields)
        for row in truth(mission):
            bearing = "" if row.bearing_deg is None else f"{round(row.bearing_deg, 2) % 360:.2f}"
            table.writerow([stamp(row.time), row.target, row.kind, row.mmsi, bearing, round(row.range_m)])


def _config(mission: Mission) -> str:
    lines = [f"# {line}" for line in f"Simulated, with seed {mission.seed}. {mission.story}".splitlines()]
    lines += [f'ais = ["{AIS_SOURCE}"]', *_platform(mission)]
    if mission.partner:
        lines += _platform(mission.partner, f"{mission.partner.carrier.id}/")
    return "\n".join(lines) + "\n"


def _platform(mission: Mission, folder: str = "") -> list[str]:
    carrier = mission.carrier
    lines = ["", "[[platform]]", f'id = "{carrier.id}"', f'audio = "{folder}{AUDIO_SOURCE}"']
    if carrier.moored:
        pose = mooring(mission, mission.start)
        place = f"lat = {pose.lat:.7f}, lon = {pose.lon:.7f}, depth_m = {pose.depth_m:.1f}"
        lines.append(f"position = {{ {place}, heading_deg = {pose.heading_deg:.2f} }}")
    else:
        lines.append(f'nav = "{folder}{NAV_SOURCE}"')
    if carrier.ping_s:
        lines.append(f'echoes = "{folder}{active_sonar.SOURCE}"')
    if carrier.elements_m:
        lines.append(f"elements_m = {json.dumps(carrier.elements_m)}")
    lines.append(f"sound_speed_m_s = {mission.stated_sound_speed_m_s}")
    return lines
