"""Work that is kept on disk, so that a stopped run goes on. Its name covers the code, so stale work is never used."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import halocline
from halocline.atomic import atomic_write

Result = TypeVar("Result")

PACKAGES = (Path(halocline.__file__).parent, Path(__file__).parent)


def key(*inputs: object, ignoring: tuple[str, ...] = ()) -> str:
    """Names the work that today's code makes of `inputs`, each of which must show all of itself in its repr.

    `ignoring` lists files and folders, within either package, that cannot affect the work.
    """
    return hashlib.sha256(repr((inputs, _code_digest(PACKAGES, ignoring))).encode()).hexdigest()[:16]


def cached(path: Path, make: Callable[[], Result]) -> Result:
    """What `make` gives, from `path` if an earlier run left it there."""
    if not path.exists():
        made = pickle.dumps(make())
        with atomic_write(path) as draft:
            draft.write_bytes(made)
    result: Result = pickle.loads(path.read_bytes())
    return result


def file_digest(path: Path) -> str:
    """How the file's SHA-256 begins."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


@cache
def _code_digest(packages: tuple[Path, ...], ignoring: tuple[str, ...]) -> list[str]:
    return [
        file_digest(path)
        for package in packages
        for path in sorted(package.rglob("*.py"))
        if not any(path.is_relative_to(package / name) for name in ignoring)
    ]
