"""The library as it is stored: one JSON file, which can be copied to a vehicle, and changed while it is in use."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from halocline.atomic import atomic_write
from halocline.errors import InputError
from halocline.events import MAX_PEAKS, LineSpectrum
from halocline.wire.checks import check_field

FORMAT: Final = "halocline-library"
VERSION: Final = 1
MAX_CRAFT = 1000
MAX_SIGNATURES = 8
"""Of one craft. The oldest gives way to a new one."""
MAX_BYTES = 64 << 20
"""A full library has about half of this."""
LOCK_S = 5.0
"""Another program's change takes a fraction of this."""

log = logging.getLogger(__name__)


def _checked(name: str) -> str:
    check_field("known_as", name)
    return name


Hz = Annotated[float, Field(ge=1, le=384_000)]


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class Signature(_Entry):
    """A craft's lines in one pass."""

    learnt: datetime
    source: str
    """The name of the file, or the id of the contact."""
    band_hz: Hz
    lines: list[tuple[Hz, Annotated[float, Field(ge=-1000, le=1000)], Annotated[float, Field(gt=0, le=384_000)]]] = (
        Field(min_length=1, max_length=MAX_PEAKS)
    )
    """Frequency in Hz, level in dB over the noise, and the frequency's deviation in Hz. The strongest come first."""

    @property
    def spectrum(self) -> LineSpectrum:
        hz, levels_db, errors_hz = zip(*self.lines, strict=True)
        return LineSpectrum(band_hz=self.band_hz, peaks_hz=hz, levels_db=levels_db, errors_hz=errors_hz)


class Craft(_Entry):
    alarm: bool = True
    """False for a craft that raises none, such as one's own AUV."""
    signatures: list[Signature] = Field(max_length=MAX_SIGNATURES)


class ListedSignature(TypedDict):
    learnt: str
    source: str
    lines: int


class Listed(TypedDict):
    """A craft as users see it."""

    name: str
    alarm: bool
    signatures: list[ListedSignature]


class UnknownCraftError(InputError):
    pass


class Library(_Entry):
    format: Literal["halocline-library"] = FORMAT
    version: Literal[1] = VERSION
    craft: dict[Annotated[str, AfterValidator(_checked)], Craft] = Field(default_factory=dict, max_length=MAX_CRAFT)

    def add(self, name: str, signature: Signature) -> list[Signature]:
        """Returns the signatures that gave way to it."""
        check_name(name)
        if name not in self.craft and len(self.craft) >= MAX_CRAFT:
            raise InputError(
                f"The library is full, with {MAX_CRAFT} craft. Prune it with `halocline library --remove`."
            )
        craft = self.craft.setdefault(name, Craft(signatures=[]))
        others = [each for each in craft.signatures if each.lines != signature.lines]
        every = [*others, signature]
        craft.signatures = every[-MAX_SIGNATURES:]
        return every[:-MAX_SIGNATURES]

    def named(self, name: str) -> Craft:
        if name not in self.craft:
            raise UnknownCraftError(f"The library has no craft {name!r}. `halocline library` lists those that it has.")
        return self.craft[name]

    def remove(self, name: str) -> None:
        self.named(name)
        del self.craft[name]

    def listed(self, name: str) -> Listed:
        craft = self.named(name)
        signatures = [
            ListedSignature(learnt=f"{each.learnt:%Y-%m-%d}", source=each.source, lines=len(each.lines))
            for each in craft.signatures
        ]
        return Listed(name=name, alarm=craft.alarm, signatures=signatures)


def check_name(name: str) -> None:
    try:
        _checked(name)
    except InputError:
        raise InputError("A craft's name has 1 to 64 characters on one line, with no space at either end.") from None


def location(configured: Path | None = None) -> Path:
    """The config's `library`, or else $HALOCLINE_LIBRARY, or else the user's own."""
    usual = os.path.expanduser("~/.halocline/library.json")  # noqa: PTH111, for Path's raises where there is no home
    return configured or Path(os.environ.get("HALOCLINE_LIBRARY") or usual)


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. It is empty while there is none."""
    if not os.path.exists(path):  # noqa: PTH110, for Path's raises where the folder may not be read
        return ()
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def read(path: Path) -> Library:
    """A library that has no file yet is empty."""
    if not stamp(path):
        return Library()
    advice = "Name another file, or restore it from a copy."
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is no library of craft, which is a file of at most 64 MB. {advice}")
    try:
        given = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or given.get("format") != FORMAT:
        raise InputError(f"{path} is no library of craft. {advice}")
    if given.get("version") != VERSION:
        raise InputError(f"{path} is a library of version {given.get('version')}, not {VERSION}. Upgrade Halocline.")
    try:
        return Library.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}. {advice}") from None


def read_or_empty(path: Path) -> Library:
    """For a run, which must listen even if its library is damaged. With no craft known, no alarm is silenced."""
    try:
        return read(path)
    except (InputError, OSError) as error:
        log.warning("No craft will be recognised. %s", error)
        return Library()


@contextmanager
def changing(path: Path) -> Iterator[Library]:
    """Gives the library, and stores it as the block leaves it. No other program's change is lost."""
    from filelock import FileLock, Timeout  # slow to load, and most runs only read

    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_S):
            library = read(path)
            yield library
            with atomic_write(path) as draft:
                draft.write_text(library.model_dump_json() + "\n", encoding="utf-8")
    except Timeout:
        raise InputError(f"Another program is changing {path}. Try again.") from None
