"""The report on any span of the history."""

import shutil
from collections.abc import Iterator
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from halocline.api.context import Live, Span, problems
from halocline.config import Config
from halocline.errors import InputError
from halocline.runtime.replay import is_recording

router = APIRouter(tags=["history"])

SCRATCH = ".report-"

_writing = Lock()
"""A report takes a core and a copy of the history, and the engine must keep up meanwhile."""


def remove_leftovers(data: Path) -> None:
    """A service that was killed while it wrote a report has left a copy of its history."""
    for folder in data.glob(f"{SCRATCH}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _scratch(service: Live) -> Iterator[Path]:
    """In the data folder, since the system's own may lie in memory."""
    with TemporaryDirectory(prefix=SCRATCH, dir=service.worker.database.file.path.parent) as folder:
        yield Path(folder)


@router.get(
    "/report",
    response_class=Response,
    responses={200: {"content": {"text/html": {}, "application/zip": {}}}, **problems(404, 409, 507)},
)
def report(
    request: Request,
    service: Live,
    span: Span,
    scratch: Annotated[Path, Depends(_scratch)],
    format: Annotated[Literal["html", "zip"], Query(description="The page, or the page with its tables.")] = "html",
) -> Response:
    """What `halocline report` makes of this service's history, and of the sound that it records or replays."""
    from halocline.report.write import write_report  # it loads Matplotlib

    since, until = span
    if since >= until:
        raise HTTPException(404, "The span is empty: its end must come after its start.")
    player = request.app.state.player
    if player and not player.is_read:  # sound that has no contacts yet would seem to be empty sea
        until = min(until, player.read_until)
    recording: Config | Path | None = request.app.state.recording
    if isinstance(recording, Path) and not is_recording(recording):
        recording = None
    if not _writing.acquire(blocking=False):
        raise HTTPException(409, "Another report is being written. Ask again when it is done.")
    try:
        file = write_report(
            service.worker.database.file.path,
            scratch / "report",
            since=since,
            until=until if isfinite(until) else None,
            recording=recording,
            workers=1,
        ).page
        if format == "zip":
            file = Path(shutil.make_archive(str(file.parent), "zip", file.parent))
    except InputError as error:
        raise HTTPException(404, str(error)) from None
    except OSError as error:
        raise HTTPException(507, f"The report cannot be written: {error}.") from None
    finally:
        _writing.release()
    return FileResponse(file, filename=f"halocline-report.{format}")
