"""What `halocline simulate` does: a scenario with a user's settings, written as a mission's folder."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from halocline.errors import InputError
from halocline.feeds.audio.audio_file import open_audio
from halocline.simulator import folder, scenarios
from halocline.simulator.scene import Mission, Recording

LONGEST_RECORDING_S = 120
"""Of a ship's recording, this much is looped."""
RATES_HZ = (2000, 384_000)


def simulate(
    scenario: str,
    out: str | PathLike[str],
    *,
    seed: int = 0,
    seconds: int | None = None,
    start: str | datetime = "2026-06-01T12:00Z",
    rate_hz: int | None = None,
    ships: Sequence[str | PathLike[str]] = (),
) -> Path:
    """Writes sound, AIS, navigation and the truth into the new folder `out`, and returns the config's path.

    `ships` are recordings to use as the ships' sound.
    """
    return folder.write(mission_of(scenario, seed, seconds, start, rate_hz, ships), Path(out))


def mission_of(
    scenario: str,
    seed: int,
    seconds: int | None,
    start: str | datetime,
    rate_hz: int | None,
    ships: Sequence[str | PathLike[str]],
) -> Mission:
    recordings = [_recording(Path(path)) for path in ships]
    if seconds is None:
        seconds = min(scenarios.usual_duration_s(scenario, seed), scenarios.DURATION_S)
    mission = scenarios.scenario(scenario, seed, duration_s=seconds, start=_utc(str(start)), ships=recordings)
    return mission if rate_hz is None else _at_rate(mission, rate_hz)


def _at_rate(mission: Mission, rate_hz: int) -> Mission:
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise InputError(f"The sample rate is {rate_hz} Hz. The simulator makes {RATES_HZ[0]} to {RATES_HZ[1]} Hz.")
    partner = mission.partner and _at_rate(mission.partner, rate_hz)
    return replace(mission, carrier=replace(mission.carrier, rate_hz=rate_hz), partner=partner)


def _recording(path: Path) -> Recording:
    audio = open_audio(path)
    if audio.duration_s < 2:
        raise InputError(f"{path} lasts {audio.duration_s:.1f} s. A ship's recording must last at least 2 s.")
    samples = np.concatenate([block[:, 0] for block in islice(audio.blocks(), LONGEST_RECORDING_S)])
    return Recording(samples, audio.rate_hz)


def _utc(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f'The start "{text}" is not an ISO 8601 time, such as 2026-06-01T12:00:00Z.') from None
    if not 2000 <= moment.year < 2069:
        raise InputError(f"The start is in {moment.year}, but NMEA's two-digit years reach from 2000 to 2068.")
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
