"""Where `replay --out` writes each mission's pictures."""

from pathlib import Path

from halocline.errors import InputError
from halocline.offline.picture_files import STDOUT, WRITERS, check_file, format_of


def destinations(missions: list[Path], out: Path | None, suffix: str | None) -> list[tuple[Path, Path | None]]:
    """Each mission with its file. Several get one each in the folder `out`, named as their configs or folders are."""
    if suffix and (out is None or len(missions) == 1):
        raise InputError(f"--format is for several missions and their --out folder. For one, give --out FILE.{suffix}.")
    if out is None:
        return [(path, None) for path in missions]
    if len(missions) == 1:
        check_file(out)
        return [(missions[0], out)]
    if not out.is_dir() and (out == STDOUT or out.exists() or format_of(out) in WRITERS):
        raise InputError(f"With several missions --out names a folder, which gets a file for each. {out} is none.")
    whole = [path.resolve() for path in missions]
    for names in [path.name.removesuffix(".toml") for path in whole], [path.parent.name for path in whole]:
        if len(set(names)) == len(missions):
            return [(path, out / f"{name}.{suffix or 'jsonl'}") for path, name in zip(missions, names, strict=True)]
    raise InputError("Two of the missions would write the same file. Give their configs or folders different names.")
