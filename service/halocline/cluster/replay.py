"""What `halocline replay --dask` does."""

from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from halocline.cluster.archive import Archive
from halocline.cluster.chunks import cut
from halocline.config import Config, ConfigSource
from halocline.config.memory import PlatformInMemory
from halocline.errors import InputError
from halocline.picture import Picture, Profile
from halocline.runtime.replay import is_recording, load_mission, pictures_of, play_mission

SLICES_S = (10, 86_400)


def replay_on_cluster(
    config: ConfigSource,
    address: str,
    profile: Profile | None = None,
    *,
    slice_s: int = 3600,
    keep: str | PathLike[str] | None = None,
) -> Iterator[Picture]:
    """As `replay`, with the sound processed on the cluster of a Dask scheduler, `slice_s` seconds to a task.

    An interrupted replay goes on from the scans in the folder halocline.slices, which is removed at the end. With
    `keep`, they are in that folder, and stay there for later replays.
    """
    archive, [settings] = open_archive([config], profile, Path(keep or "halocline.slices"), slice_s)
    archive.process(address, lambda share: None)
    yield from pictures_of(play_mission(settings, archive.events(settings), lambda share: None))
    if not keep:
        archive.remove()


def open_archive(
    missions: Sequence[ConfigSource], profile: Profile | None, folder: Path, slice_s: int
) -> tuple[Archive, list[Config]]:
    if not SLICES_S[0] <= slice_s <= SLICES_S[1]:
        raise InputError(f"A slice lasts from {SLICES_S[0]} to {SLICES_S[1]} s, and not {slice_s}.")
    configs = [_load(mission, profile) for mission in missions]
    return Archive(configs, folder, partial(cut, chunk_s=slice_s)), configs


def _load(mission: ConfigSource, profile: Profile | None) -> Config:
    if isinstance(mission, str | PathLike):
        if is_recording(Path(mission)):
            raise InputError(f"{mission} is from `serve --record`, and replays in one process. Leave out --dask.")
        mission = Path(mission).absolute()
    config = load_mission(mission, profile)
    if any(isinstance(platform, PlatformInMemory) for platform in config.platforms):
        raise InputError("A cluster's workers read sound from files. Give their paths, or use `halocline.replay`.")
    return config
