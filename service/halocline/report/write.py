"""What `halocline report` does."""

import shutil
from collections.abc import Iterator
from datetime import date
from math import isfinite
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from halocline.cluster.chunks import ALL_TIME
from halocline.cluster.workers import Workers
from halocline.config import Config, ConfigSource, config_file, load, name_of
from halocline.config.memory import PlatformInMemory
from halocline.errors import InputError
from halocline.feeds.audio.formats import is_audio
from halocline.feeds.clock_diagnosis import Span
from halocline.feeds.logs.external_sort import in_order
from halocline.feeds.timestamps import parse_time
from halocline.overwriting import refuse_overwriting
from halocline.picture import stamp
from halocline.report import exhibits
from halocline.report.findings import findings
from halocline.report.from_files import Files
from halocline.report.from_history import HISTORY, DataFolder
from halocline.report.from_recording import Recording
from halocline.report.mission import Mission, Progress
from halocline.report.page import Report, write_page
from halocline.report.selections import write_selections
from halocline.report.survey import Survey
from halocline.report.tables import PassageRow, UnheardRow, passage_row, unheard_row, write_levels, write_rows
from halocline.report.tracks import write_tracks
from halocline.report.traffic import HEARING_M, follow_traffic
from halocline.runtime.inputs import config_inputs, input_files
from halocline.runtime.processes import check_workers
from halocline.runtime.replay import is_recording, load_mission

Time = float | str | date
FILES = ("report.html", "passages.csv", "unheard.csv", "levels.csv", "percentiles.csv", "tracks.geojson")
NEAR_M = 5000.0
SCRATCH = ".halocline-report-"


def write_report(
    source: ConfigSource,
    out: str | PathLike[str],
    *,
    since: Time | None = None,
    until: Time | None = None,
    near_m: float = NEAR_M,
    thorough: bool = False,
    recording: ConfigSource | None = None,
    workers: int | None = None,
    dask: str | None = None,
    keep: str | PathLike[str] | None = None,
    progress: Progress = lambda doing, share: None,
) -> Report:
    """Writes a report into the folder `out`. The keywords are the options of `halocline report`.

    `source` is a config, audio files, a recording from `serve --record`, or a service's data folder.
    """
    out = Path(out)
    span = _span(since, until)
    if not 0 <= near_m <= HEARING_M:
        raise InputError(f"Vessels are followed to {HEARING_M:,.0f} m. Give --near-m from 0 to that.")
    check_workers(workers)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder, which gets {FILES[0]} and the tables.")
    paths = [out / name for name in FILES]
    spread_over: Workers = dask or workers
    source = _resolved(source)
    refuse_overwriting(paths, _inputs(source))
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    for left in out.glob(f"{SCRATCH}*"):  # by a run that was killed
        shutil.rmtree(left)
    try:
        with TemporaryDirectory(prefix=SCRATCH, dir=out) as scratch:
            survey = Survey(span, Path(scratch))
            mission: Mission
            if isinstance(source, Config):
                if recording:
                    raise InputError("--recording gives sound to a service's data folder. A config names its own.")
                folder = Path(keep or out / "slices")
                if any(isinstance(platform, PlatformInMemory) for platform in source.platforms):
                    folder, spread_over = Path(scratch), 1  # arrays have no name to resume by, and are not sent about
                mission = Files(source, span, folder, thorough, spread_over)
            else:
                mission, spread_over = _of_service(source, recording, span, bool(dask or keep), Path(scratch)), 1
            report = _write(mission, survey, out, near_m, spread_over, progress)
        if isinstance(mission, Files) and not keep:
            mission.archive.remove()
        return report
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _write(mission: Mission, survey: Survey, out: Path, near_m: float, workers: Workers, progress: Progress) -> Report:
    ais = in_order(mission.read(survey, progress))
    if not survey.logs:
        bounds = zip(("from", "until"), survey.span, ALL_TIME, strict=True)
        asked = "".join(f" {word} {stamp(time)}" for word, time, unbounded in bounds if time != unbounded)
        raise InputError(f"There is no sound and no contact{asked}, so there is nothing to report.")
    progress("Following vessels", 0)
    traffic = follow_traffic(ais, survey.logs)
    progress("Joining passages", 0)
    found = [findings(each, traffic[each.platform]) for each in survey.logs]
    ordered = sorted(((passage, each) for each in found for passage in each.passages), key=lambda pair: pair[0].first)
    for number, (passage, _) in enumerate(ordered, 1):
        passage.number = number
    passages = [passage_row(*pair) for pair in ordered]
    unheard = [unheard_row(u, each.log.platform) for each in found for u in each.unheard if u.closest.range_m <= near_m]

    page, passages_csv, unheard_csv, levels_csv, percentiles_csv, tracks = (out / name for name in FILES)
    write_rows(passages_csv, PassageRow.__annotations__, (row.values() for row in passages))
    write_rows(unheard_csv, UnheardRow.__annotations__, (row.values() for row in unheard))
    write_levels(levels_csv, percentiles_csv, survey.logs)
    write_tracks(tracks, found, near_m)
    write_selections(out, found)
    shown = exhibits.exhibits(mission, exhibits.chosen([passage for passage, _ in ordered]), workers, progress)
    progress("Drawing the page", 0)
    resumed = mission.archive.resumed if isinstance(mission, Files) else 0
    report = Report(page, passages, unheard, near_m, survey.faults.take(), resumed)
    write_page(report, found, mission, shown)
    return report


def _resolved(source: ConfigSource) -> Config | Path:
    """A config, or else the path of a recording or a data folder. Audio files alone are one hydrophone."""
    if not isinstance(source, str | PathLike):
        return load_mission(source, None)
    path = Path(source)
    if path.name == HISTORY and path.is_file():
        return path.parent
    has_config = path.is_dir() and config_file(path).exists()
    if not has_config and ((path / HISTORY).is_file() or is_recording(path)):
        return path
    if path.exists() and not has_config and (path.is_dir() or is_audio(path)):
        return load({"platform": [{"id": "hydrophone", "audio": path.absolute()}]})
    return load_mission(path.absolute(), None)


def _inputs(source: Config | Path) -> Iterator[Path]:
    if isinstance(source, Config):
        yield from config_inputs(source)
    elif (source / HISTORY).is_file():
        yield source / HISTORY
    else:
        yield from input_files(source)


def _of_service(path: Path, recording: ConfigSource | None, span: Span, for_files: bool, scratch: Path) -> Mission:
    if for_files:
        raise InputError(f"{name_of(path)} is a service's, and is read in one process. Leave out --dask and --keep.")
    if not (path / HISTORY).is_file():
        if recording:
            raise InputError(f"--recording gives sound to a service's data folder, and {path} is a recording itself.")
        return Recording(path)
    if recording is not None and (not isinstance(recording, str | PathLike) or Path(recording).suffix == ".toml"):
        return DataFolder(path, Files(load_mission(recording, None), span, scratch, False, 1), scratch)
    if recording and not is_recording(Path(recording)):
        advice = "Give the folder that `serve --record` wrote to, or the config whose files were fed."
        raise InputError(f"{recording} holds no MCAP files. {advice}")
    sound = recording or next((each for each in (path, *sorted(path.iterdir())) if is_recording(each)), None)
    return DataFolder(path, Recording(Path(sound)) if sound else None, scratch)


def _span(since: Time | None, until: Time | None) -> Span:
    start = ALL_TIME[0] if since is None else _time(since)
    end = ALL_TIME[1] if until is None else _time(until)
    if start >= end:
        raise InputError(f"--since is {stamp(start)}, which is not before --until, {stamp(end)}.")
    return start, end


def _time(given: Time) -> float:
    """A date alone is its midnight, and a time with no zone is UTC."""
    text = given.isoformat() if isinstance(given, date) else str(given)
    time = parse_time(text) or parse_time(f"{text} 00:00:00")
    if isinstance(given, int | float) and isfinite(given):
        time = min(max(given, ALL_TIME[0]), ALL_TIME[1])
    if time is None:
        raise InputError(f'"{text}" is no time. Write it as 2026-06-01 or 2026-06-01T12:00:00Z.')
    return time
