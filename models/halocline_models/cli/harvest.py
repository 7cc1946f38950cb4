"""`halocline-models harvest`."""

from pathlib import Path
from typing import Annotated

import typer

from halocline import terminal
from halocline.errors import InputError
from halocline.overwriting import refuse_overwriting
from halocline.picture import LABELS

DATA = Path("halocline-data")


def command(
    recordings: Annotated[
        list[Path], typer.Argument(exists=True, help="Folders or files from `serve --record`, or mission configs.")
    ],
    out: Annotated[Path, typer.Option(help="The labelled set, which is added to.")] = DATA / "site",
    data: Annotated[
        Path | None,
        typer.Option(
            envvar="HALOCLINE_DATA", help="The service's folder, with operators' labels.", show_default=str(DATA)
        ),
    ] = None,
) -> None:
    """Cuts labelled clips from recordings: confirmed AIS matches as surface, and operators' labels as given."""
    from halocline.runtime.inputs import input_files
    from halocline_models.site.annotations import OperatorLabels
    from halocline_models.site.harvest import SHORTEST_CLIP_S, harvest

    refuse_overwriting(out.resolve().glob("*/*/*.wav"), input_files(*recordings))  # a relabelled clip is deleted
    if data is None and (DATA / "history.sqlite").exists():
        data = DATA
    if data is None:
        typer.echo("No history: only AIS gives labels. For operators' labels, name its folder with --data.", err=True)
    with terminal.progress() as progress:
        paths = list(progress.track(harvest(recordings, OperatorLabels(data), out), description="Cutting clips"))
    if not paths:
        raise InputError(
            f"Nothing to harvest: no contact with an AIS name or an operator's label sounds for {SHORTEST_CLIP_S} s. "
            "The recordings must hold sound, and not only scans or packets."
        )
    for label in LABELS:
        folders = [path.parent for path in paths if path.parent.parent.name == label]
        typer.echo(f"{label:<11}{len(folders):>5} clips in {len(set(folders))} groups")
    typer.echo(f"Wrote {out}. Next: halocline-models train passive --from {out}")
