"""Writes a config again with some keys changed. Its comments and all its other keys stay as they are."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from halocline.atomic import atomic_write
from halocline.config import Config, normal_key, scheme, target
from halocline.errors import InputError

HEADER = "# Written by `halocline calibrate`.\n"


def check_out(out: Path) -> None:
    """Raises unless `out` is new, or a config that an earlier calibration wrote."""
    out = out.resolve()
    if not out.exists():
        return
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name the file to write, as in {out / 'calibrated.toml'}.")
    with out.open("rb") as file:
        first_line = file.readline(200)
    if first_line and first_line.strip() != HEADER.strip().encode():
        raise InputError(f"{out} exists, and no calibration wrote it. Give --out another name, or remove it first.")


def rewrite(source: Path, out: Path, changes: dict[str, dict[str, Any]], config: Config) -> None:
    """`changes` holds the keys to set, by platform id."""
    document = tomlkit.parse(source.read_text(encoding="utf-8-sig"))
    tables = next(value for key, value in document.items() if normal_key(key) in ("platform", "platforms"))
    for platform, table in zip(config.platforms, tables if isinstance(tables, list) else [tables], strict=True):
        spelled = {normal_key(key): key for key in table}
        for key, value in changes.get(platform.id, {}).items():
            table[spelled.get(key, key)] = value
    if source.parent.resolve() != out.parent.resolve():
        _anchor_paths(document, source.parent.resolve())
    with atomic_write(out) as draft:
        draft.write_text(HEADER + tomlkit.dumps(document).removeprefix(HEADER), encoding="utf-8")


def _anchor_paths(document: tomlkit.TOMLDocument, folder: Path) -> None:
    """Makes paths absolute. A string is a path if that leaves the config's meaning as it was."""
    plain = document.unwrap()
    meaning = Config.model_validate(plain, context={"folder": folder})
    for *route, key in list(_strings(plain)):
        holder = reduce(getitem, route, plain)
        given = holder[key]
        holder[key] = _anchored(given, folder)
        with suppress(ValidationError):
            if holder[key] != given and Config.model_validate(plain, context={"folder": folder}) == meaning:
                reduce(getitem, route, document)[key] = holder[key]
        holder[key] = given


def _strings(node: Any) -> Iterator[tuple[Any, ...]]:
    """The keys and indices that lead to each string."""
    if isinstance(node, str):
        yield ()
    elif isinstance(node, dict | list):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            yield from ((key, *route) for route in _strings(value))


def _anchored(source: str, folder: Path) -> str:
    """A path as it reads from anywhere. A live source stays as it is."""
    source = source.strip()
    if scheme(source) == "watch":
        return f"watch:{_anchored(target(source), folder)}"
    if scheme(source) or source == "-" or source.startswith("~"):
        return source
    return Path(folder, source.replace("\\", "/")).as_posix()
