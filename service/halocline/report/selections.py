"""Passages as Raven selection tables and Audacity labels, timed from the start of the original files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from halocline.atomic import atomic_write
from halocline.feeds.audio.audio_array import AudioArray
from halocline.feeds.audio.audio_file import AudioFile
from halocline.report.findings import Findings
from halocline.report.passage import Passage
from halocline.terminal import printable
from halocline.wire import spreadsheet

FOLDER = "selections"
RAVEN = ".Table.1.selections.txt"
AUDACITY = ".labels.txt"
RAVEN_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin Path", "Begin File", "File Offset (s)", "Annotation", "Passage", "MMSI", "Name"),
)
SHORTEST_S = 1.0


class Selection(NamedTuple):
    file: AudioFile
    offset_s: float
    duration_s: float
    passage: Passage


def write_selections(out: Path, found: list[Findings]) -> None:
    """A table and labels for each file that holds a passage, and one table for all of a platform's such files."""
    _remove_earlier(out / FOLDER)
    for each in found:
        by_file: dict[Path, list[Selection]] = defaultdict(list)
        for selection in _selections(each):
            by_file[selection.file.path].append(selection)
        if not by_file:
            continue
        lengths_s = {
            file.path: (file.first_frame + file.frames) / file.rate_hz for s in each.log.segments for file in s.present
        }
        folder = out / FOLDER / each.log.platform
        unique = len({path.stem for path in by_file}) == len(by_file)
        sequence = []
        elapsed_s = 0.0
        for number, (path, selections) in enumerate(by_file.items(), 1):
            stem = path.stem if unique else f"{path.stem}.{number}"
            _write(folder / f"{stem}{RAVEN}", _raven((selection, 0.0) for selection in selections))
            _write(folder / f"{stem}{AUDACITY}", map(_audacity, selections))
            sequence += [(selection, elapsed_s) for selection in selections]
            elapsed_s += lengths_s[path]
        _write(out / FOLDER / f"{each.log.platform}{RAVEN}", _raven(sequence))


def _remove_earlier(folder: Path) -> None:
    """An earlier report's tables would be taken for this one's. An analyst's own have other columns, and stay."""
    for table in list(folder.rglob(f"*{RAVEN}")):
        if table.read_bytes().splitlines()[:1] == ["\t".join(RAVEN_COLUMNS).encode()]:
            table.unlink()
            table.with_name(table.name.removesuffix(RAVEN) + AUDACITY).unlink(missing_ok=True)


def _selections(found: Findings) -> Iterator[Selection]:
    """Of an array with a file for each channel, in the first."""
    spans = np.array([(each.first, each.last) for each in found.passages]).reshape(-1, 2)
    for segment in found.log.segments:
        file = segment.present[0]
        within_s = spans.clip(segment.start, segment.end) - segment.start
        for row in np.flatnonzero(np.diff(within_s)[:, 0] >= SHORTEST_S) if not isinstance(file, AudioArray) else ():
            begin_s, end_s = within_s[row].tolist()
            yield Selection(file, file.first_frame / file.rate_hz + begin_s, end_s - begin_s, found.passages[row])


def _raven(selections: Iterable[tuple[Selection, float]]) -> Iterator[Iterable[object]]:
    """Each selection comes with the time at which its file begins in Raven's sequence of files."""
    yield RAVEN_COLUMNS
    for number, ((file, offset_s, duration_s, passage), start_s) in enumerate(selections, 1):
        vessel = passage.vessel or {"mmsi": "", "name": None}
        begin_s = start_s + offset_s
        yield (
            *(number, "Spectrogram 1", 1, f"{begin_s:.3f}", f"{begin_s + duration_s:.3f}", "0.0", file.rate_hz / 2),
            *(file.path.absolute(), file.path.name, f"{offset_s:.3f}", passage.kind, passage.number, vessel["mmsi"]),
            spreadsheet.cell(str(vessel["name"] or "").replace('"', "'")),
        )


def _audacity(selection: Selection) -> Iterable[object]:
    return f"{selection.offset_s:.6f}", f"{selection.offset_s + selection.duration_s:.6f}", selection.passage.title


def _write(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Neither program reads quotes, so a tab or a line break within a cell becomes a space."""
    with atomic_write(path) as draft:
        draft.write_text("".join("\t".join(printable(str(cell)) for cell in row) + "\n" for row in rows), "utf-8")
