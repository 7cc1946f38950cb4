"""What clients ask of the present beside its picture. The engine answers when live, and a stored second in a replay."""

from collections import Counter
from dataclasses import dataclass
from typing import Protocol

from typing_extensions import TypedDict

from halocline.engine.explanation import Working
from halocline.engine.feed_alarms import Missing
from halocline.engine.fuser import Vessel
from halocline.events import LineSpectrum
from halocline.picture import stamp
from halocline.runtime.health import FeedHealth, Health, PlatformHealth, platform_health
from halocline.runtime.pipeline import Pipeline

Places = dict[str, tuple[float | None, float | None]]


class Vessels(TypedDict):
    time: str | None
    vessels: list[Vessel]


class Platforms(TypedDict):
    platforms: list[PlatformHealth]
    feeds: list[FeedHealth]
    missing: list[Missing]


class Situation(Protocol):
    """Ask it on the worker's thread, but for `platforms`."""

    def working(self, contact_id: str) -> Working | None: ...

    def line_spectra(self, contact_id: str) -> list[LineSpectrum]:
        """The last of a contact that is held, from which it can be learnt."""

    def traffic(self, platform: str | None) -> Vessels:
        """The vessels at the time of a platform, or of the picture."""

    def vessels(self, time: float) -> list[Vessel]: ...

    def places(self) -> Places:
        """Each platform's latitude and longitude at its last scan."""

    def platforms(self, shed: Counter[str]) -> Platforms: ...


@dataclass(frozen=True, slots=True)
class EngineSituation:
    pipeline: Pipeline
    health: Health
    now: float

    def working(self, contact_id: str) -> Working | None:
        return self.pipeline.engine.fuser.working(contact_id) or self.pipeline.thin_link.working(contact_id)

    def line_spectra(self, contact_id: str) -> list[LineSpectrum]:
        platform = contact_id.rpartition("-")[0]
        station = self.pipeline.engine.stations.get(platform)
        if station and station.scan:
            for contact, observation in zip(station.contacts, station.scan.observations, strict=False):
                if contact["id"] == contact_id:
                    return self.pipeline.front_end.recogniser.spectra(platform, observation.track)
        return []

    def traffic(self, platform: str | None) -> Vessels:
        time = self.pipeline.engine.traffic_time(platform)
        return Vessels(time=None, vessels=[]) if time is None else Vessels(time=stamp(time), vessels=self.vessels(time))

    def vessels(self, time: float) -> list[Vessel]:
        return self.pipeline.engine.fuser.vessels(time)

    def places(self) -> Places:
        stations = self.pipeline.engine.stations.items()
        return {name: (each.scan.lat, each.scan.lon) for name, each in stations if each.scan}

    def platforms(self, shed: Counter[str]) -> Platforms:
        engine = self.pipeline.engine
        feeds = self.health.feeds(self.now, shed)
        listed = [platform_health(*each, engine.now, feeds) for each in engine.stations.copy().items()]
        return Platforms(platforms=listed, feeds=feeds, missing=engine.feeds.missing(engine.now))
