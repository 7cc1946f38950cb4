"""A config as a Python dict. It has the file's keys, and may hold sound, AIS and navigation in place of their paths."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from os import PathLike, fspath
from typing import Any

import numpy as np
from pydantic import Field, InstanceOf, TypeAdapter, ValidationError

from halocline.config.clips import Clip, clip
from halocline.config.contents import content, is_column, is_text
from halocline.config.schema import Config, Log, PlatformConfig, Start, normal_key
from halocline.errors import InputError

CLIP_KEYS = ("samples", "rate_hz", "start")

_START: TypeAdapter[datetime] = TypeAdapter(Start)


class LogInMemory(Log):
    content: bytes = Field(repr=False)
    """What a file of it would hold."""


class PlatformInMemory(PlatformConfig):
    clips: tuple[tuple[datetime, InstanceOf[Clip]], ...] = Field(repr=False)
    """Each with the time of its first sample."""


def from_mapping(given: Mapping[str, Any]) -> Config:
    """Data gives way to a name such as `<ais 1>` while the keys are checked. Messages call it by that name."""
    held = _HeldData()
    config = Config.model_validate(held.named(given))
    platforms = tuple(map(held.platform, config.platforms))
    return config.model_copy(update={"ais": held.logs(config.ais), "platforms": platforms})


class _HeldData:
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._clips: dict[str, tuple[tuple[datetime, Clip], ...]] = {}
        self._counts: Counter[str] = Counter()

    def named(self, value: Any) -> Any:
        """In the types that TOML has, with a name in the place of data. A key whose value is None is left out."""
        if isinstance(value, Mapping):
            return {str(key): self._entry(str(key), each) for key, each in value.items() if each is not None}
        if isinstance(value, np.datetime64):
            return value.astype("datetime64[us]").item()
        if isinstance(value, PathLike):
            return fspath(value)
        if hasattr(value, "__array__"):
            return np.asarray(value).tolist()
        return [self.named(each) for each in value] if isinstance(value, list | tuple | range) else value

    def logs(self, logs: tuple[Log, ...]) -> tuple[Log, ...]:
        return tuple(
            LogInMemory.model_construct(**dict(log), content=self._contents[log.source])
            if log.source in self._contents
            else log
            for log in logs
        )

    def platform(self, platform: PlatformConfig) -> PlatformConfig:
        platform = platform.model_copy(update={"nav": self.logs(platform.nav)})
        if not platform.audio or platform.audio[0] not in self._clips:
            return platform
        if platform.start:
            raise InputError(f'Platform "{platform.id}" has `start`, which is for files. Put it beside the `samples`.')
        return PlatformInMemory.model_construct(**dict(platform), clips=self._clips[platform.audio[0]])

    def _entry(self, key: str, value: Any) -> Any:
        kind = normal_key(key)
        if kind == "audio" and not all(map(_is_path, _listed(value))):
            return self._audio(value)
        if kind in ("ais", "nav"):
            return [self._log(kind, each) for each in _sources(value)]
        return self.named(value)

    def _name(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"<{kind} {self._counts[kind]}>"

    def _audio(self, value: Any) -> str:
        name = self._name("audio")
        if not all(isinstance(each, Mapping) and set(each) == set(CLIP_KEYS) for each in _listed(value)):
            raise InputError(
                'Give sound as `"audio": {"samples": array, "rate_hz": 48000, "start": "2026-06-01T12:00:00Z"}`, '
                "or as a list of such dicts, each with just those keys."
            )
        self._clips[name] = tuple(
            (self._start(each["start"]), clip(each["samples"], each["rate_hz"])) for each in _listed(value)
        )
        return name

    def _start(self, given: object) -> datetime:
        try:
            return _START.validate_python(self.named(given))
        except ValidationError:
            advice = 'Give a datetime, seconds since 1970, or text such as "2026-06-01T12:00:00Z".'
            raise InputError(f"The samples' `start` is {repr(given)[:80]}, which is no time. {advice}") from None

    def _log(self, kind: str, value: Any) -> Any:
        if _is_path(value):
            return self.named(value)
        if _is_settings(value):
            return self.named({**value, "source": self._log(kind, value["source"])})
        name = self._name(kind)
        try:
            self._contents[name] = content(value, parquet=kind == "ais")
        except InputError as error:
            raise InputError(f"{name} {error}.") from None
        return name


def _listed(value: Any) -> list[Any] | tuple[Any, ...]:
    return value if isinstance(value, list | tuple) else [value]


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike) and not is_text(value)


def _is_settings(value: object) -> bool:
    """A source with its settings, of which one may be misspelt. A row has a time and at least one more column."""
    return isinstance(value, Mapping) and "source" in value and len(value.keys() - Log.known()) < 2


def _sources(value: Any) -> list[Any] | tuple[Any, ...]:
    """A list is one source if it holds that source's lines or rows."""
    value = list(value) if isinstance(value, Iterator) else value
    items = _listed(value)
    if not items or items is not value:
        return items
    first = items[0]
    if isinstance(first, Mapping):
        of_columns = 2 * sum(map(is_column, first.values())) > len(first)
        return items if of_columns or _is_settings(first) else [items]
    lines = all(isinstance(each, str | bytes) for each in items) and any(map(is_text, items))
    return [items] if lines or hasattr(first, "_asdict") else items
