"""`halocline-models train echo`, `train echo-bundled` and `evaluate echo`."""

import json
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from halocline import terminal
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting

Table = StrEnum("Table", "methods imbalance rho transforms separability depth")
Sea = Annotated[
    Literal["paper", "coloured", "clear"],
    typer.Option(help="paper: -25 dB SNR in white noise. coloured: the same in sea noise. clear: -10 dB, white."),
]
Backbone = Annotated[str, typer.Option(help="A ResNet on the model hub, or a folder with its model.safetensors.")]
Scale = Annotated[
    Literal["small", "paper"], typer.Option(help="paper has 224-pixel images and a wide auto-encoder, for a GPU.")
]
Work = Annotated[Path, typer.Option(help="Keeps every step, so that a stopped run goes on.")]
Seed = Annotated[int, typer.Option(min=0, max=2**24)]
Device = Literal["auto", "cuda", "cpu"]

WORK = Path("halocline-data/training")
RESNET_18 = "timm/resnet18.a1_in1k"
RESNET_50 = "timm/resnet50.a1_in1k"


def train(
    out: Annotated[Path, typer.Option(help="Where to write echo.onnx and report.json.")],
    data: Annotated[
        Path | None, typer.Option(help="A subfolder of WAV files for each class. Left out, echoes are simulated.")
    ] = None,
    ping: Annotated[
        Path | None, typer.Option(help="The ping that was sent, as a WAV file. Left out, a linear sweep is looked for.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Test on one fold, not five, and write that model.")] = False,
    sea: Sea = "clear",
    backbone: Backbone = RESNET_18,
    scale: Scale = "small",
    epochs: Annotated[int, typer.Option(min=1)] = 15,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Trains a classifier of active-sonar echoes with LiT-INN and BETL, and compares it with plain fine-tuning."""
    from halocline.classify.echo import labels_table
    from halocline.sonar.matched_filter import Ping
    from halocline_models.device import choose
    from halocline_models.echo import data as sets
    from halocline_models.echo import evaluation, recipes, tables, training

    if ping and not data:
        raise InputError("--ping goes with --data. Simulated echoes have their own.")
    inputs = [*(sets.audio_in(data) if data else []), *([ping] if ping else [])]
    refuse_overwriting([out / training.MODEL, out / training.REPORT], [*inputs, *Path(backbone).glob("*.safetensors")])
    settings, recipe = recipes.scaled(scale, backbone, epochs, seed)
    echoes = sets.read(data) if data else sets.simulated(sets.COUNTS["4.04"], evaluation.SEAS[sea], seed)
    sent = Ping(*sets.read_record(ping)[:2]) if ping else None if data else sets.PAPER_PING
    out.mkdir(parents=True, exist_ok=True)
    with terminal.progress() as progress:
        task = progress.add_task("Training", total=len(recipes.METHODS) * (1 if quick else sets.FOLDS) + 1)
        report = training.train(
            echoes, sent, settings, recipe, quick, out, choose(device), partial(progress.advance, task)
        )

    low_hz, high_hz = report["settings"]["band_hz"]
    found = f"matched to a ping of {report['ping_s'] * 1000:.0f} ms" if report["ping_s"] else "with no ping"
    typer.echo(f"Read {len(echoes.truth)} echoes from {low_hz:,.0f} to {high_hz:,.0f} Hz, {found}.")
    typer.echo(f"On {report['tested']} that were held out:\n")
    scores = ("macro_f1", "g_mean", "errors")
    rows = [
        {"method": title} | {key: report[method][key] for key in scores} for method, title in recipes.METHODS.items()
    ]
    typer.echo(tables.markdown(rows))
    typer.echo(f"\nWrote {out / training.MODEL} and {out / training.REPORT}.")
    if unknown := [name for name in echoes.classes if name not in echoes.labels]:
        typer.echo(
            f"To serve it, say in the config which classes are surface and underwater:\n\n{labels_table(unknown)}"
        )


def train_bundled(
    out: Annotated[Path, typer.Option(help="Where to write echo.onnx.")],
    work: Work = WORK,
    echoes: Annotated[int, typer.Option(min=500, max=1_000_000)] = 12_000,
    epochs: Annotated[int, typer.Option(min=1)] = 16,
    seed: Seed = 0,
) -> None:
    """Rebuilds the small echo model that comes with the service, from simulated echoes."""
    from halocline_models.echo import bundled

    out.mkdir(parents=True, exist_ok=True)
    with terminal.progress() as progress:
        task = progress.add_task("Simulating and training", total=2 + echoes // bundled.SHARD)
        bundled.build(echoes, epochs, seed, work, out / "echo.onnx", partial(progress.advance, task))
    typer.echo(f"Wrote {out / 'echo.onnx'}")


def evaluate(
    out: Annotated[Path, typer.Option(help="Where to write the report and its figures.")] = Path(
        "halocline-data/evaluation/echo"
    ),
    table: Annotated[list[Table] | None, typer.Option(help="Make only this table. May be repeated.")] = None,
    sea: Sea = "clear",
    folds: Annotated[int, typer.Option(min=1, max=5, help="Run only the first so many of the five.")] = 5,
    work: Work = WORK,
    backbone: Backbone = RESNET_18,
    deep_backbone: Backbone = RESNET_50,
    scale: Scale = "small",
    epochs: Annotated[int, typer.Option(min=1)] = 5,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Repeats the LiT-INN and BETL paper's tables on simulated echoes, in five folds."""
    from halocline_models.device import choose
    from halocline_models.echo import evaluation, recipes, tables

    weights = [file for name in (backbone, deep_backbone) for file in Path(name).glob("*.safetensors")]
    refuse_overwriting([out / "report.json", *out.resolve().glob("*.png")], weights)
    settings, recipe = recipes.scaled(scale, backbone, epochs, seed)
    evaluator = evaluation.EchoEvaluation(work, recipe, deep_backbone, settings, choose(device), folds)
    out.mkdir(parents=True, exist_ok=True)
    report = {}
    for name in dict.fromkeys(each.value for each in table or Table):
        runs = evaluation.runs(sea)[name]
        with terminal.progress() as progress:
            advance = partial(progress.advance, progress.add_task(name, total=len(runs) * folds))
            report[name] = tables.table(name, {run: evaluator.outcome(run, advance) for run in runs}, out)
        typer.echo(f"## {name}\n\n{tables.markdown(report[name])}\n")
        (out / "report.json").write_text(json.dumps({"format": 1, "folds": folds, "tables": report}, indent=2) + "\n")
    typer.echo(f"Wrote report.json and the figures to {out}.")
