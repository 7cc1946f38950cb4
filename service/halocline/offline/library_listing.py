"""What `halocline library` does. It loads none of the signal processing."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from halocline.library import file
from halocline.library.file import Listed


def known_craft(
    library: str | PathLike[str] | None = None,
    *,
    remove: str | Iterable[str] = (),
    no_alarm: str | Iterable[str] = (),
    alarm: str | Iterable[str] = (),
) -> list[Listed]:
    """Lists the library as `halocline library --json` does, after removing, silencing or unsilencing those named."""
    path = library_path(library)
    if remove or no_alarm or alarm:
        with file.changing(path) as changed:
            for name in _names(no_alarm):
                changed.named(name).alarm = False
            for name in _names(alarm):
                changed.named(name).alarm = True
            for name in _names(remove):
                changed.remove(name)
    held = file.read(path)
    return [held.listed(name) for name in held.craft]


def library_path(library: str | PathLike[str] | None) -> Path:
    return file.location(Path(library) if library else None)


def _names(names: str | Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
