from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from halocline.cli._options import BindHost, BindPort, Cores
from halocline.cli._picture_files import destinations
from halocline.errors import InputError
from halocline.offline.picture_files import STDOUT, picture_writer
from halocline.overwriting import refuse_overwriting
from halocline.picture import Profile

if TYPE_CHECKING:
    from halocline.engine.engine import Results
    from halocline.runtime.replay import Progress


def command(
    config: Annotated[
        list[Path], Argument(help="Configs that name recorded files, or folders from `serve --record`: one a mission.")
    ],
    out: Annotated[
        Path | None,
        Option(help="A .jsonl, .csv or .parquet file; - is standard output. For several missions, a folder."),
    ] = None,
    format: Annotated[
        Literal["jsonl", "csv", "parquet"] | None, Option(help="Of the files in that folder.", show_default="jsonl")
    ] = None,
    profile: Annotated[Profile | None, Option(help="How evidence is fused.", show_default="the config's")] = None,
    serve: Annotated[bool, Option("--serve", help="Show it in the console, with pause, speed and seek.")] = False,
    host: BindHost = "127.0.0.1",
    port: BindPort = 8000,
    dask: Annotated[str | None, Option(metavar="ADDRESS", help="Listen on the cluster of this Dask scheduler.")] = None,
    slice_s: Annotated[int, Option(min=10, max=86_400, help="With --dask: seconds of sound in each task.")] = 3600,
    keep: Annotated[Path | None, Option(help="With --dask: keep the scans in this folder, for later replays.")] = None,
    workers: Cores = None,
) -> None:
    """Run recorded files flat out: one picture for each second of data."""
    if serve and out:
        raise InputError("Give --serve or --out, not both: a replay that can seek has no one order of pictures.")
    if serve and (dask or len(config) > 1):
        raise InputError("--serve shows one mission, in one process. Give one config, and leave out --dask.")
    if keep and not dask:
        raise InputError("--keep holds the scans that a cluster has made. Give --dask ADDRESS as well.")
    if serve:
        from halocline.api.replay_host import ReplayHost
        from halocline.runtime import logging_setup

        logging_setup.configure()
        ReplayHost(config[0], profile, host, port).run()
        return

    from halocline.runtime.inputs import input_files
    from halocline.runtime.parallel_replay import play

    missions = destinations(config, out, format)
    refuse_overwriting((file for _, file in missions if file and file != STDOUT), input_files(*config))
    if dask:
        _on_cluster(missions, profile, dask, slice_s, keep, out)
    else:
        for path, file in missions:
            _run(partial(play, path, profile, workers=workers), file, f" of {path}" * (len(config) > 1))


def _on_cluster(
    missions: list[tuple[Path, Path | None]],
    profile: Profile | None,
    address: str,
    slice_s: int,
    keep: Path | None,
    out: Path | None,
) -> None:
    from rich.console import Console

    from halocline import terminal
    from halocline.cluster.replay import open_archive
    from halocline.runtime.replay import play_mission

    beside = out if out and out != STDOUT and not out.is_char_device() and not out.is_symlink() else "halocline"
    archive, configs = open_archive([path for path, _ in missions], profile, keep or Path(f"{beside}.slices"), slice_s)
    with terminal.progress() as bar:
        task = bar.add_task(f"Listening to {archive.total} slices", total=1)
        archive.process(address, lambda share: bar.update(task, completed=share))
    Console(stderr=True, highlight=False).print(f"{archive.total} slices, {archive.resumed} from an earlier run.")
    for config, (path, file) in zip(configs, missions, strict=True):
        _run(partial(play_mission, config, archive.events(config)), file, f" of {path}" * (len(missions) > 1))
    if not keep:
        archive.remove()


def _run(play: "Callable[[Progress], Iterator[Results]]", out: Path | None, whose: str) -> None:
    import time

    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import show_contacts, show_faults
    from halocline.offline.tables import Summary
    from halocline.runtime.replay import troubles
    from halocline.wire.receipt import Tally

    summary, faults, began = Summary(), Tally(), time.monotonic()
    with picture_writer(out) as write, terminal.progress() as bar:
        task = bar.add_task("Reading the logs", total=None)
        for results in play(lambda share: bar.update(task, description="Replaying", total=1, completed=share)):
            faults.count(troubles(results))
            for picture in results.pictures:
                summary.add(picture)
                write(picture)
    console = Console(stderr=out == STDOUT, highlight=False)
    show_contacts(summary.held.values(), console)
    console.print(f"{summary.pictures} pictures{whose} in {time.monotonic() - began:.1f} s.", markup=False)
    show_faults(faults.take(), Console(stderr=True))
