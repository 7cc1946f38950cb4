"""The recent past as a console draws it: each platform's waterfall and lines, and each contact's spectra."""

import asyncio
import zlib
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import Any, TypeVar

import numpy as np

from halocline.arrays import Floats
from halocline.engine.engine import Results
from halocline.events import Display, PlottedLine, Scan
from halocline.picture import Contact, serialise

WATERFALL_ROWS = 900  # a quarter of an hour
ROW_CONTACTS = 128  # more tracks than this on one waterfall cannot be told apart
PLOTTED_LINES = 1024  # of one platform
GRAM_ROWS = 120
MAX_GRAMS = 128  # contacts whose spectra are kept while nobody looks: about 50 MB
GRAM_CELLS = 1000  # as many as a screen can show
FINE_CELLS = 8192  # for zooming in
MAX_FINE_GRAMS = 16  # with more contacts, only those that are looked at have fine spectra: a megabyte each
OWN_TRACK_STEP_S = 10.0
OWN_TRACK_POINTS = 2160  # six hours
SOUND_ROWS = 4  # a client who is further behind than this skips ahead

FLOOR_DB = -2.0
WATERFALL_STEP_DB = 0.125  # a faint contact stands a fraction of a decibel over the background
SPECTRUM_STEP_DB = 0.25


@dataclass(slots=True)
class Entry:
    number: int
    """Rises through all entries, even when time goes back."""
    time: float


@dataclass(slots=True)
class Row(Entry):
    """One second of a platform."""

    lat: float | None
    lon: float | None
    relative: bool
    contacts: bytes
    """Each one's id, bearing, label and darkness, as deflated JSON: a tenth of the memory that objects take."""
    matched: set[int]
    levels: bytes
    """A cell for each degree, or none for a platform that forms no beams."""
    spectrum: tuple[float, bytes] | None
    """The step in hertz and the cells of LOFAR, for a platform that has one hydrophone."""
    vessels: list[tuple[int, float, float]] | None = None
    """MMSI, bearing and range of the matched and the nearest on AIS, once a client has needed them."""


@dataclass(slots=True)
class LinesRow(Entry):
    """The newest second of a platform's lines."""

    relative: bool
    lines: Sequence[PlottedLine]
    ids: dict[str, str]
    """Of the contacts, by track."""


@dataclass(slots=True)
class SpectraRow(Entry):
    """One second of a contact. Each spectrum is its step in hertz and its cells."""

    parts: dict[str, tuple[float, bytes]]
    sound: Floats | None


@dataclass(slots=True)
class OwnTrackPoint(Entry):
    lat: float
    lon: float


E = TypeVar("E", bound=Entry)

KEPT = {"rows": WATERFALL_ROWS, "lines": 1, "own_tracks": OWN_TRACK_POINTS, "grams": GRAM_ROWS}
"""How many entries of each kind the buffer has of one platform or contact."""
Placed = tuple[str, str, Any]
"""An entry, after its kind and the id of its platform or contact."""


class DisplayBuffer:
    """Call it from the event loop. Clients read at their own pace from what is kept, so a slow one costs nothing."""

    def __init__(self) -> None:
        self.rows: dict[str, deque[Row]] = {}
        self.lines: dict[str, deque[LinesRow]] = {}
        self.own_tracks: dict[str, deque[OwnTrackPoint]] = {}
        self.grams: dict[str, deque[SpectraRow]] = {}
        self._held: dict[str, set[str]] = {}
        self._selected: Counter[str] = Counter()
        self._numbers = count(1)
        self._news = asyncio.Event()

    def take(self, results: Results) -> None:
        displays = {(each.platform, each.time): each for each in results.displays}
        for scan, contacts in results.scans:
            self._hold(scan.platform, {contact["id"] for contact in contacts})
            if scan.observations and not contacts:
                continue  # the platform fell silent, and this is its last scan again
            display = displays.get((scan.platform, scan.time))
            self._add_row(scan, contacts, display)
            ids = {each.track: contact["id"] for each, contact in zip(scan.observations, contacts, strict=False)}
            self._add_lines(scan, ids, display)
            if display:
                self._add_spectra(scan, ids, display)
        if results.scans:
            self._announce()

    def made_of(self, results: Results) -> list[Placed]:
        """Takes the results, and gives the entries that came of them."""
        before = next(self._numbers)
        self.take(results)
        kept = ((kind, name, entries) for kind in KEPT for name, entries in getattr(self, kind).items())
        return [(kind, name, entry) for kind, name, entries in kept for entry in _after(entries, before)]

    def put(self, placed: list[Placed], held: set[str], afresh: bool) -> None:
        """Takes entries that another buffer has made, and the ids of the contacts that are held."""
        for kind in KEPT if afresh else ():
            getattr(self, kind).clear()
        for ended in self.grams.keys() - held:
            del self.grams[ended]
        for kind, name, entry in placed:
            entry.number = next(self._numbers)
            self._add(kind, name, entry)
        self._announce()

    @property
    def selection(self) -> list[str]:
        return list(self._selected)

    def keep(self, platforms: set[str]) -> None:
        """Forgets every other platform."""
        for platform in self._held.keys() - platforms:
            self._hold(platform, set())
            for kept in (self.rows, self.lines, self.own_tracks, self._held):
                kept.pop(platform, None)

    async def follow(self, kept: dict[str, deque[E]], key: str) -> AsyncIterator[list[E]]:
        """The past of one platform or contact, then what is new, oldest first."""
        sent = 0
        while True:
            if fresh := _after(kept.get(key, deque()), sent):
                sent = fresh[-1].number
                yield fresh
            else:
                await self._news.wait()

    @contextmanager
    def selected(self, contact_id: str) -> Iterator[None]:
        """A selected contact's sound is kept, and its spectra however many other contacts there are."""
        self._selected[contact_id] += 1
        try:
            yield
        finally:
            self._selected -= Counter([contact_id])

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def _add(self, kind: str, name: str, entry: Entry) -> None:
        """Keeps the entries in order of time: after a reset, the later ones are dropped."""
        entries = getattr(self, kind).setdefault(name, deque(maxlen=KEPT[kind]))
        while entries and entries[-1].time >= entry.time:
            entries.pop()
        entries.append(entry)
        if kind == "grams" and len(entries) > SOUND_ROWS:
            entries[-1 - SOUND_ROWS].sound = None

    def _hold(self, platform: str, ids: set[str]) -> None:
        for ended in self._held.get(platform, ids) - ids:
            self.grams.pop(ended, None)
        self._held[platform] = ids

    def _add_row(self, scan: Scan, contacts: list[Contact], display: Display | None) -> None:
        tracks = [(each["id"], each["bearing_deg"], each["label"], each["dark"]) for each in contacts[:ROW_CONTACTS]]
        power_db = display.waterfall_db if display else None
        levels = b"" if power_db is None else _cells(power_db, WATERFALL_STEP_DB)
        matched = {each["vessel"]["mmsi"] for each in contacts if each["vessel"]}
        packed = zlib.compress(serialise(tracks), level=1)
        blind = power_db is None and all(each["bearing_deg"] is None for each in contacts)
        spectrum = _pooled(display.lofar_db[0], display.lofar_step_hz) if display and blind and display.tracks else None
        row = Row(next(self._numbers), scan.time, scan.lat, scan.lon, scan.relative, packed, matched, levels, spectrum)
        self._add("rows", scan.platform, row)
        own_track = self.own_tracks.get(scan.platform)
        if (
            scan.lat is not None
            and scan.lon is not None
            and not (own_track and 0 <= scan.time - own_track[-1].time < OWN_TRACK_STEP_S)
        ):
            self._add("own_tracks", scan.platform, OwnTrackPoint(row.number, scan.time, scan.lat, scan.lon))

    def _add_lines(self, scan: Scan, ids: dict[str, str], display: Display | None) -> None:
        """A platform that sends scans has no display, so only its contacts' own lines are known."""
        of_contacts = (
            PlottedLine(
                frequency_hz=line.frequency_hz, level_db=line.level_db, bearing_deg=each.bearing_deg, track=each.track
            )
            for each in scan.observations
            for line in each.lines
        )
        lines = list(islice(display.lines if display else of_contacts, PLOTTED_LINES))
        self._add("lines", scan.platform, LinesRow(next(self._numbers), scan.time, scan.relative, lines, ids))

    def _add_spectra(self, scan: Scan, ids: dict[str, str], display: Display) -> None:
        for index, track in enumerate(display.tracks):
            contact_id = ids.get(track)
            selected = contact_id in self._selected
            if contact_id is None or not (selected or contact_id in self.grams or len(self.grams) < MAX_GRAMS):
                continue
            parts = spectra_of(display, index)
            if selected or len(self.grams) < MAX_FINE_GRAMS:
                parts["lofar_fine"] = _pooled(display.lofar_db[index], display.lofar_step_hz, FINE_CELLS)
            sound = display.sound[index].copy() if selected else None
            self._add("grams", contact_id, SpectraRow(next(self._numbers), scan.time, parts, sound))


def spectra_of(display: Display, index: int) -> dict[str, tuple[float, bytes]]:
    """Of one of its tracks."""
    lofar_db = display.lofar_db[index]
    return {
        "lofar": _pooled(lofar_db, display.lofar_step_hz),
        "lofar_low": _pooled(lofar_db[:GRAM_CELLS], display.lofar_step_hz),
        "demon": _pooled(display.demon_db[index, :GRAM_CELLS], display.demon_step_hz),
    }


def _after(entries: deque[E], number: int) -> list[E]:
    return list(takewhile(lambda entry: entry.number > number, reversed(entries)))[::-1]


def _pooled(level_db: Floats, step_hz: float, most_cells: int = GRAM_CELLS) -> tuple[float, bytes]:
    """Each cell is the greatest of its bins, so that no narrow line is lost."""
    bins = -(-len(level_db) // most_cells)
    whole = level_db[: len(level_db) // bins * bins]
    return step_hz * bins, _cells(np.maximum.reduce([whole[first::bins] for first in range(bins)]), SPECTRUM_STEP_DB)


def _cells(level_db: Floats, step_db: float) -> bytes:
    steps = (level_db - FLOOR_DB) / step_db + 0.5
    return np.fmin(np.fmax(steps, 0), 255).astype(np.uint8).tobytes()  # unlike clip, these turn NaN into 0
