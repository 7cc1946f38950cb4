"""`halocline-models train`."""

import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer

from halocline import terminal
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting
from halocline_models.cli import _echo

command = typer.Typer(help="Trains models and exports them to ONNX.", no_args_is_help=True)
command.command("echo")(_echo.train)
command.command("echo-bundled")(_echo.train_bundled)


@command.command()
def passive(
    out: Annotated[Path, typer.Option(help="Where to write lofar.onnx, demon.onnx and lines.onnx.")] = Path(
        "halocline-data/models"
    ),
    data: Annotated[
        list[Path] | None,
        typer.Option(help="Holds surface/, underwater/, uncertain/, electric/ or combustion/ sound. May be repeated."),
    ] = None,
    work: Annotated[Path, typer.Option(help="Keeps every step, so that a stopped run goes on.")] = Path(
        "halocline-data/training"
    ),
    site: Annotated[Path | None, typer.Option("--from", help="Fine-tune on this set, which `harvest` cut.")] = None,
    base: Annotated[
        Path | None, typer.Option(help="With --from, the folder of the models to start from.", show_default="bundled")
    ] = None,
    scenes: Annotated[
        int | None,
        typer.Option(min=400, max=50_000, help="Each gives about 15 examples.", show_default="10,000; 400 with --from"),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, show_default="10; 100 with --from")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    network: Annotated[Literal["compact", "paper"], typer.Option(help="paper is its Table 2.")] = "compact",
    schedule: Annotated[Literal["cosine", "paper"], typer.Option(help="paper is its Section 3.3.")] = "cosine",
    device: Literal["auto", "cuda", "cpu"] = "auto",
    jobs: Annotated[
        int | None, typer.Option(min=1, max=60, help="Processes that render scenes. Left out, one for each core.")
    ] = None,
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Also score on sites and vehicles left out of training.")
    ] = False,
) -> None:
    """Trains the passive networks on simulated sound, mixed with your recordings, or tunes them to a site."""
    from halocline_models.passive import recordings, validation
    from halocline_models.passive.run import TrainingRun
    from halocline_models.passive.training import PassiveRecipe
    from halocline_models.site import finetune

    found = recordings.find(data or [])
    if site:
        if cross_validate or (network, schedule) != ("compact", "cosine"):
            raise InputError(
                "--from keeps its models' network, and takes no --network, --schedule or --cross-validate."
            )
        recipe = PassiveRecipe(scenes or finetune.SCENES, epochs or finetune.EPOCHS, seed)
        with terminal.progress() as progress:
            summary = finetune.learn(site, base, found, out, work, recipe, device, progress)
        typer.echo(summary)
        return
    if base:
        raise InputError("--base names the models to fine-tune, so it needs --from.")
    refuse_overwriting([out / f"{name}.onnx" for name in ("lofar", "demon", "lines")], (each.path for each in found))
    if not found:
        typer.echo("No --data: models that were trained only on simulated sound often mistake real sound.", err=True)
    out.mkdir(parents=True, exist_ok=True)
    with terminal.progress() as progress:
        recipe = PassiveRecipe(scenes or PassiveRecipe.scenes, epochs or PassiveRecipe.epochs, seed, network, schedule)
        run = TrainingRun(work, found, recipe, device, progress, jobs)
        if cross_validate:
            validation.require_sites(run.folds)
        written = [shutil.copy(path, out) for path in run.build().values()]
        scored = validation.cross_validate(run) if cross_validate else []
    typer.echo("\n".join(f"Wrote {path}" for path in written))
    if scored:
        typer.echo(validation.report(scored))
