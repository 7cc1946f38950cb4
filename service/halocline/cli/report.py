from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import Cores


def command(
    source: Annotated[
        Path, Argument(help="A config, audio files of one hydrophone, a `serve --record` folder, or a data folder.")
    ],
    out: Annotated[Path, Option(help="The folder for report.html and the tables.")] = Path("report"),
    since: Annotated[str | None, Option(metavar="TIME", help="As in 2026-06-01 or 2026-06-01T12:00Z.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="A time with no zone is UTC.")] = None,
    near_m: Annotated[float, Option(help="List the vessels that came so near and were not heard.")] = 5000,
    thorough: Annotated[
        bool, Option("--thorough", help="Classify every second of one hydrophone, and not ten in each minute.")
    ] = False,
    recording: Annotated[Path | None, Option(help="With a data folder: its `--record` folder, or its config.")] = None,
    workers: Cores = None,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Listen on the cluster of this Dask scheduler.")] = None,
    keep: Annotated[Path | None, Option(help="Keep what was heard in this folder, for later reports.")] = None,
) -> None:
    """Write a mission's passages, levels and selection tables, and a page to hand on."""
    import time

    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import show_faults
    from halocline.report.page import headline
    from halocline.report.write import write_report

    began = time.monotonic()
    with terminal.progress() as bar:
        task = bar.add_task("Finding the files", total=None)
        report = write_report(
            source,
            out,
            since=since,
            until=until,
            near_m=near_m,
            thorough=thorough,
            recording=recording,
            workers=workers,
            dask=dask,
            keep=keep,
            progress=lambda doing, share: bar.update(task, description=doing, total=1, completed=share),
        )
    show_faults(report.faults, Console(stderr=True))
    resumed = f" {report.resumed} slices were from an earlier run." if report.resumed else ""
    print(headline(report))
    print(f"Wrote {report.page} and its tables in {time.monotonic() - began:.1f} s.{resumed}")
