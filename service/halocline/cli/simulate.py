"""`halocline simulate`"""

from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.errors import InputError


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
    from halocline.offline.simulation import mission_of
    from halocline.simulator import folder, scenarios
    from halocline.simulator.scene import Recording

    if scenario is None:
        for name, (story, _) in scenarios.SCENARIOS.items():
            typer.echo(f"{name:17}{story}")
        return
    mission = mission_of(scenario, seed, seconds, start, rate_hz, ship or [])
    seconds = mission.duration_s
    if out is None:
        raise InputError(f"Say where to write the mission: halocline simulate {scenario} --out DIR")
    with terminal.progress() as bar:
        task = bar.add_task(f"Simulating {scenario}", total=seconds)
        config = folder.write(mission, out, lambda: bar.advance(task))
    routes = [target.route for target in mission.targets]  # a target that both platforms hear has one route
    routes += [each.route for each in (mission.partner.targets if mission.partner else ()) if each.route not in routes]
    typer.echo(f"{mission.story}\nWrote {seconds} s. Targets: {len(routes)}. AIS vessels: {len(mission.vessels)}.")
    unused = len(ship or []) - sum(isinstance(target.voice, Recording) for target in mission.targets)
    if unused:
        typer.echo(f"This mission has too few ships for {unused} of the recordings.")
    typer.echo(f"Run it with: halocline replay {config}")
