"""The shore around a place, for a plan."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from typing_extensions import TypedDict

from halocline.api.context import Json
from halocline.coastline.outline import Coastline, Shape

router = APIRouter(tags=["picture"])


class Shapes(TypedDict):
    shapes: list[Shape]


@router.get("/coastline", response_model=Shapes)
def coastline(
    request: Request,
    lat: Annotated[float, Query(ge=-90, le=90)],
    lon: Annotated[float, Query(ge=-180, le=360)],
    range_m: Annotated[float, Query(ge=10, le=2e6)],
) -> Json:
    """The config's `coastline`, cut to a square that reaches `range_m` from a place, in at most 20,000 points."""
    held: Coastline | None = request.app.state.coastline
    return Json(Shapes(shapes=held.around(lat, lon, range_m) if held else []))
