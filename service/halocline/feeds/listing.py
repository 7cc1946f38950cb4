"""Which files have come into a folder or left it, at a cost that does not grow with the files that stay.

It polls, since network drives tell nobody of changes.
"""

import heapq
import os
from dataclasses import dataclass
from pathlib import Path

from halocline.feeds.paths import natural

NAMES_PER_LOOK = 500
"""Not every file system dates a folder anew when a file comes. So all is listed again, at this mean rate."""
FOLDER_NAMES = 20
"""Opening a folder takes as long as listing so many names."""
RECENT_FOLDERS = 32
"""Of the subfolders, only those that changed last have their dates checked at each look."""


@dataclass(slots=True)
class _Folder:
    names: set[str]
    changed_ns: int = -1
    settled: bool = False
    """It was listed twice with this date, so no file came within the same tick of the clock."""


class Listing:
    """A folder and its subfolders. Hidden files are left out."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders = {root: _Folder(set())}
        self._recent = [root]
        self._looks_to_sweep = 0

    def changes(self) -> tuple[list[Path], list[Path]]:
        """The files that are new, in order, and the paths that are gone. A missing folder is an OSError."""
        if not self._root.is_dir():
            raise OSError("the folder does not exist")
        sweep = self._looks_to_sweep <= 0
        self._looks_to_sweep -= 1
        added: list[Path] = []
        removed: list[Path] = []
        due = list(self._folders if sweep else self._recent)
        listed = False
        for path in due:  # which grows by the subfolders that are found
            folder = self._folders.get(path)
            if folder is None or (names := _names(path, folder, sweep)) is None:
                continue
            listed = True
            for name in folder.names - names:
                removed += self._forget(path / name)
            for new in (path / name for name in names - folder.names if not name.startswith(".")):
                if new.is_dir():
                    self._folders[new] = _Folder(set())
                    due.append(new)
                else:
                    added.append(new)
            folder.names = names
        if listed:
            recent = heapq.nlargest(RECENT_FOLDERS, self._folders, key=lambda path: self._folders[path].changed_ns)
            self._recent = list(dict.fromkeys([self._root, *recent]))
        if sweep:
            names_listed = sum(FOLDER_NAMES + len(folder.names) for folder in self._folders.values())
            self._looks_to_sweep = names_listed // NAMES_PER_LOOK
        return sorted(added, key=natural), removed

    def _forget(self, path: Path) -> list[Path]:
        folder = self._folders.pop(path, None)
        return [gone for name in folder.names for gone in self._forget(path / name)] if folder else [path]


def _names(path: Path, folder: _Folder, sweep: bool) -> set[str] | None:
    """None if the folder has not changed, or cannot be read now."""
    try:
        changed_ns = path.stat().st_mtime_ns
        same = changed_ns == folder.changed_ns
        if same and folder.settled and not sweep:
            return None
        names = set(os.listdir(path))  # noqa: PTH208 - a Path for each name would take ten times as long
    except OSError:
        return None
    folder.changed_ns = changed_ns
    folder.settled = same
    return names
