"""Which of a source's files were used, and how, and which were left."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from halocline.errors import InputError

MAX_LISTED = 40  # names in one list


class Irrelevant(InputError):
    """A file that is known to hold something else. Beside files that can be read, it is left with no fault."""


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


class Inventory:
    """Files of which the same is said are listed together."""

    def __init__(self) -> None:
        self._used: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._left: defaultdict[str, list[str]] = defaultdict(list)

    def use(self, name: str, notes: Iterable[str]) -> None:
        """The notes give the file's format, and then its columns."""
        self._used[tuple(dict.fromkeys(notes))].append(name)

    def leave(self, name: str, why: str) -> None:
        """`why` follows on from the file's name, as in "is a picture."."""
        self._left[why].append(name)

    def lines(self) -> Iterator[str]:
        for notes, names in self._used.items():
            yield f"Used {listed(names)}" + (f": {notes[0]}" if notes else "")
            yield from (f"  {note}" for note in notes[1:])
        for why, names in self._left.items():
            yield f"Left {listed(names)}: {'each' if len(names) > 1 else 'it'} {why}"
