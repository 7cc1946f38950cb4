"""The files that a run over a config or a recording reads."""

from collections.abc import Iterator
from pathlib import Path

from halocline.classify.model import BUNDLED
from halocline.config import Config, config_file, load, scheme
from halocline.feeds import echoes
from halocline.feeds.audio.catalogue import listed
from halocline.feeds.audio.filename_times import SIDECAR
from halocline.feeds.logs.reader import feeds, is_log
from halocline.feeds.paths import find_files
from halocline.library.file import location
from halocline.runtime.replay import is_recording


def input_files(*paths: Path) -> Iterator[Path]:
    """Each of `paths` is a config, a mission's folder, or a file or folder from `serve --record`."""
    for path in paths:
        if is_recording(path):
            from halocline.store import recording  # MCAP and Protobuf are slow to load

            for settings, files in recording.runs(path):
                yield from files
                yield from model_files(Config.model_validate_json(settings["config"]))
        else:
            yield config_file(path)
            yield from config_inputs(load(path))


def config_inputs(config: Config) -> Iterator[Path]:
    yield from model_files(config)
    yield from _data_files(config)


def model_files(config: Config) -> Iterator[Path]:
    """With the library of known craft."""
    yield location(config.library)
    yield from BUNDLED.glob("*.onnx")
    yield from (value for _, value in config.models if isinstance(value, Path))


def _data_files(config: Config) -> Iterator[Path]:
    if config.coastline:
        yield config.coastline
    for log, _ in feeds(config):
        if not scheme(log.source):
            yield from find_files(log.source, is_log)
    for file in sound_files(config):
        yield file
        yield file.with_suffix(SIDECAR)


def sound_files(config: Config) -> Iterator[Path]:
    """With those of echoes."""
    for platform in config.platforms:
        if platform.recorded:
            yield from listed(platform)[0]
        if platform.echoes:
            yield platform.echoes
        for detection in echoes.detections(platform):
            yield from filter(None, (detection.file, detection.ping))
