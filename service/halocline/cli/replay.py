from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import BindHost, BindPort
from halocline.errors import InputError
from halocline.picture import Profile


def command(
    config: Annotated[Path, Argument(help="A config that names recorded files, or a folder from `serve --record`.")],
    out: Annotated[Path | None, Option(help="Write the pictures here as JSON Lines; - is standard output.")] = None,
    profile: Annotated[Profile | None, Option(help="How evidence is fused.", show_default="the config's")] = None,
    serve: Annotated[bool, Option("--serve", help="Show it in the console, with pause, speed and seek.")] = False,
    host: BindHost = "127.0.0.1",
    port: BindPort = 8000,
) -> None:
    """Run recorded files flat out: one picture for each second of data."""
    if serve and out:
        raise InputError("Give --serve or --out, not both: a replay that can seek has no one order of pictures.")
    if serve:
        from halocline.cli._player import serve_replay

        serve_replay(config, profile, host, port)
        return

    import time

    from rich.console import Console

    from halocline import terminal
    from halocline.cli._summary import Summary, output, show_faults
    from halocline.picture import serialise
    from halocline.runtime.replay import play
    from halocline.wire.receipt import Tally

    summary, faults, began = Summary(), Tally(), time.monotonic()
    with output(out) as file, terminal.progress() as bar:
        task = bar.add_task("Replaying", total=1)
        for results in play(config, profile, lambda share: bar.update(task, completed=share)):
            faults.count(results.faults)
            for picture in results.pictures:
                summary.add(picture)
                if file:
                    file.write(serialise(picture) + b"\n")
    console = Console(stderr=out == Path("-"), highlight=False)
    summary.show(console)
    console.print(f"{summary.pictures} pictures in {time.monotonic() - began:.1f} s.")
    show_faults(faults.take(), Console(stderr=True))
