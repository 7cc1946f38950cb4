"""`halocline-models evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting
from halocline_models.cli import _echo

command = typer.Typer()
command.command("echo")(_echo.evaluate)


@command.callback(invoke_without_command=True)
def fusion(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="Where to write report.html and report.json.")] = Path(
        "halocline-data/evaluation"
    ),
    work: Annotated[Path, typer.Option(help="Keeps every trial, so that a stopped run goes on.")] = Path(
        "halocline-data/trials"
    ),
    quick: Annotated[bool, typer.Option("--quick", help="A few short trials, to see that it runs.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, max=60, help="Processes. Left out, one for each core.")] = None,
    lofar: Annotated[Path | None, typer.Option(help="A model to use in place of the bundled one.")] = None,
    demon: Annotated[Path | None, typer.Option(help="A model to use in place of the bundled one.")] = None,
) -> None:
    """Measures fusion on seeded simulations: the paper's experiments, whole missions, and noise alone."""
    if context.invoked_subcommand:
        for name in context.params:
            if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
                raise InputError(f"--{name} comes before `{context.invoked_subcommand}`, whose options go after it.")
        return
    from halocline_models.evaluation import report
    from halocline_models.evaluation.runner import Cache, Runner
    from halocline_models.evaluation.settings import FULL, QUICK
    from halocline_models.evaluation.study import study
    from halocline_models.processes import processes

    refuse_overwriting([out / "report.html", out / "report.json"], filter(None, (lofar, demon)))
    cache = Cache.of(work, lofar, demon)
    out.mkdir(parents=True, exist_ok=True)
    with processes(jobs or (1 if quick else None)) as pool, terminal.progress() as progress:
        found = study(Runner(cache, progress, pool), QUICK if quick else FULL)
    path = report.write(found, out)
    if quick:
        typer.echo("This was a quick run, whose figures mean nothing.")
    else:
        for target in found.targets:
            typer.echo(f"{'met' if target.met else 'NOT MET':8}{target.aim}: {target.measured}")
        for data, gain, finding in report.findings(found):
            typer.echo(f"{data:32}{gain:28}{finding}")
    typer.echo(f"Wrote {path} and {path.with_suffix('.json')}")
