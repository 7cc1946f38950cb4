"""How the service and its feeds are doing, for people, for supervisors and for Prometheus."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.registry import Collector
from typing_extensions import TypedDict

from halocline.api.context import Json, Live, problems
from halocline.api.limits import ClientCount
from halocline.picture import LABELS, Profile
from halocline.runtime.service import STALLED_S, Service
from halocline.runtime.situation import Platforms
from halocline.runtime.worker import Worker
from halocline.store.sqlite import StoreError

VERSION = version("halocline")
RECENT_S = 10.0

router = APIRouter(tags=["status"])


class Health(TypedDict):
    status: Literal["ok", "degraded", "stalled"]
    ready: bool
    problems: list[str]
    version: str
    profile: Profile
    provider: str


@router.get("/health", response_model=Health, responses={503: {"model": Health}})
async def health(service: Live) -> Json:
    """200 while the engine turns, even with a full disk or in overload, which make it `degraded`. Needs no token."""
    ready, troubles = time.monotonic() - service.stepped < STALLED_S, service.worker.problems(RECENT_S)
    answer = Health(
        status="stalled" if not ready else "degraded" if troubles else "ok",
        ready=ready,
        problems=troubles,
        version=VERSION,
        profile=service.config.profile,
        provider=service.worker.classifier.provider,
    )
    return Json(answer, 200 if ready else 503)


@router.get("/platforms")
async def platforms(service: Live) -> Platforms:
    """Each platform, and the health of each feed: age, rate, rejects by reason, gaps and clock offset."""
    return service.worker.situation.platforms(service.queue.shed)


@router.delete("/platforms/{id}", status_code=204, responses=problems(404, 409, 507))
async def retire(id: str, service: Live) -> None:
    """Retires a silent platform. It is expected again once it is heard, or at a restart if the config names it."""

    def mark(worker: Worker) -> None:
        station = worker.pipeline.engine.stations.get(id)
        if station is None:
            raise HTTPException(404, f"There is no platform {id!r}.")
        if not station.stale:
            raise HTTPException(409, f"{id} is still sending. Stop it first.")
        if worker.database.error:
            raise StoreError(worker.database.error)
        station.retired = True

    await service.call(mark)
    await service.settle()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request, service: Live) -> PlainTextResponse:
    """In Prometheus's text format."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(service, await platforms(service), request.app.state.clients))
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def __init__(self, service: Service, status: Platforms, clients: dict[str, ClientCount]) -> None:
        self._service, self._status, self._clients = service, status, clients

    def collect(self) -> Iterator[Metric]:
        service, feeds, stations = self._service, self._status["feeds"], self._status["platforms"]
        picture = service.broadcast.picture
        labels = Counter(contact["label"] for contact in picture["contacts"])
        events = {(feed["source"], kind): count for feed in feeds for kind, count in feed["events"].items()}
        rejects = {(feed["source"], why): count for feed in feeds for why, count in feed["rejects"].items()}

        yield _metric("events_total", "Events taken.", events, "source", "kind")
        yield _metric("rejects_total", "Input refused or mended.", rejects, "source", "reason")
        yield _metric("shed_total", "Events shed in overload.", {(f["source"],): f["shed"] for f in feeds}, "source")
        yield _metric("gaps_total", "Gaps in sound.", {(f["source"],): f["gaps"] for f in feeds}, "source")
        yield _metric(
            "feed_age_seconds", "Since its last event.", {(f["source"],): f["age_s"] for f in feeds}, "source"
        )
        yield _metric(
            "scan_age_seconds", "Since its last scan.", {(p["id"],): p["age_s"] for p in stations}, "platform"
        )
        yield _metric("contacts", "Contacts held.", {(label,): labels[label] for label in LABELS}, "label")
        yield _metric("pictures_total", "Pictures drawn.", {(): picture["sequence"]})
        yield _metric("alarms_total", "Alarms raised.", {(): service.worker.alarms.raised})
        yield _metric("clients", "Connected.", {(kind,): each.taken for kind, each in self._clients.items()}, "kind")
        yield _metric("backlog_bytes", "Work that waits, as bytes of sound.", {(): service.queue.weight})
        yield _metric("busy_seconds_total", "Time spent processing. At a rate of 1 it is full.", {(): service.busy_s})
        yield _metric("problems", "Problems that /health names.", {(): len(service.worker.problems(RECENT_S))})


def _metric(name: str, meaning: str, values: Mapping[Any, float | None], *labels: str) -> Metric:
    name = f"halocline_{name}"
    metric = Metric(name.removesuffix("_total"), meaning, "counter" if name.endswith("_total") else "gauge")
    for key, value in values.items():
        if value is not None:
            metric.add_sample(name, dict(zip(labels, key, strict=True)), value)
    return metric
