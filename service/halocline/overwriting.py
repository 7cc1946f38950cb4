"""No command writes over a file that it reads."""

from collections.abc import Iterable
from pathlib import Path

from halocline.errors import InputError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raises an InputError if an output is one of the inputs, under any name. Call it before anything is written."""
    existing = {_identity(path): path for path in outputs}
    existing.pop(None, None)
    if not existing:  # the inputs may take long to list
        return
    for source in inputs:
        if output := existing.get(_identity(source)):
            raise InputError(f"Writing {output} would destroy {source}, which this command reads. Write elsewhere.")


def _identity(path: Path) -> tuple[int, int] | None:
    """What all links to a file, and all spellings of its path, have in common. None if there is no such file."""
    if not path.exists():
        path = path.resolve()  # `new/../log` is `log`, once the command has made the folder `new`
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
