"""`halocline simulate`"""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.errors import InputError

LONGEST_RECORDING_S = 120
"""Of a ship's recording, this much is looped."""


def command(
    scenario: Annotated[str | None, typer.Argument(help="The family of mission. Leave it out to list them.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the mission.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Each seed is another sea, array and traffic.")] = 0,
    seconds: Annotated[int | None, typer.Option(help="How long the sound lasts: 180, or 120 to 180 if rough.")] = None,
    start: Annotated[str, typer.Option(help="When it begins: ISO 8601, in UTC unless it says.")] = "2026-06-01T12:00Z",
    rate_hz: Annotated[int | None, typer.Option(min=2000, max=384_000, help="Sample rate, if not the usual.")] = None,
    ship: Annotated[list[Path] | None, typer.Option(help="A recording to use as a ship's sound. Repeatable.")] = None,
) -> None:
    """Write a simulated mission: sound, AIS, navigation, a config and the truth."""
    from itertools import islice

    import numpy as np

    from halocline.feeds.audio.audio_file import open_audio
    from halocline.simulator import folder, scenarios
    from halocline.simulator.scene import Recording

    if scenario is None:
        for name, (story, _) in scenarios.SCENARIOS.items():
            typer.echo(f"{name:17}{story}")
        return
    recordings = []
    for path in ship or []:
        audio = open_audio(path)
        if audio.duration_s < 2:
            raise InputError(f"{path} lasts {audio.duration_s:.1f} s. A ship's recording must last at least 2 s.")
        samples = np.concatenate([block[:, 0] for block in islice(audio.blocks(), LONGEST_RECORDING_S)])
        recordings.append(Recording(samples, audio.rate_hz))
    if seconds is None:
        seconds = min(scenarios.usual_duration_s(scenario, seed), scenarios.DURATION_S)
    mission = scenarios.scenario(scenario, seed, duration_s=seconds, start=_utc(start), ships=recordings)
    if out is None:
        raise InputError(f"Say where to write the mission: halocline simulate {scenario} --out DIR")
    if rate_hz:
        partner = mission.partner and replace(
            mission.partner, carrier=replace(mission.partner.carrier, rate_hz=rate_hz)
        )
        mission = replace(mission, carrier=replace(mission.carrier, rate_hz=rate_hz), partner=partner)
    with terminal.progress() as bar:
        task = bar.add_task(f"Simulating {scenario}", total=seconds)
        config = folder.write(mission, out, lambda: bar.advance(task))
    routes = [target.route for target in mission.targets]  # a target that both platforms hear has one route
    routes += [each.route for each in (mission.partner.targets if mission.partner else ()) if each.route not in routes]
    typer.echo(f"{mission.story}\nWrote {seconds} s. Targets: {len(routes)}. AIS vessels: {len(mission.vessels)}.")
    unused = len(recordings) - sum(isinstance(target.voice, Recording) for target in mission.targets)
    if unused:
        typer.echo(f"This mission has too few ships for {unused} of the recordings.")
    typer.echo(f"Run it with: halocline replay {config}")


def _utc(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f'--start "{text}" is not an ISO 8601 time, such as 2026-06-01T12:00:00Z.') from None
    if not 2000 <= moment.year < 2069:
        raise InputError(f"--start is in {moment.year}, but NMEA's two-digit years reach from 2000 to 2068.")
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
