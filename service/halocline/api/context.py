"""What every route needs: the service, and the one serialiser."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Depends, Query
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from typing_extensions import TypedDict

from halocline.picture import serialise
from halocline.runtime.service import Service

MAX_PAGE = 10_000
MAX_NUMBER = 2**53  # SQLite and JavaScript both hold it


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Live = Annotated[Service, Depends(_service)]


async def _span(
    since: Annotated[datetime | None, Query(description="ISO 8601, in UTC unless it says otherwise.")] = None,
    until: datetime | None = None,
) -> tuple[float, float]:
    return _seconds(since) if since else 0.0, _seconds(until) if until else math.inf


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


Span = Annotated[tuple[float, float], Depends(_span)]


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return serialise(content)


class Problem(TypedDict):
    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Documents the ways in which a route refuses."""
    return {status: {"model": Problem} for status in statuses}
