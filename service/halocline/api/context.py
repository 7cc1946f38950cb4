"""What every route needs: the service, and the one serialiser."""

from typing import Annotated, Any

from fastapi import Depends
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


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return serialise(content)


class Problem(TypedDict):
    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Documents the ways in which a route refuses."""
    return {status: {"model": Problem} for status in statuses}
