"""What is stored: past contacts and their states."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from typing_extensions import TypedDict

from halocline.api.context import MAX_NUMBER, MAX_PAGE, Json, Live, problems
from halocline.picture import Label
from halocline.store.export import as_csv, as_geojson
from halocline.store.history import PastContact, Search, State

Format = Literal["json", "csv", "geojson"]
Limit = Annotated[int | None, Query(ge=1, le=MAX_PAGE, description="For JSON it defaults to the most; else to all.")]

_EXPORTS = {"csv": (as_csv, "text/csv"), "geojson": (as_geojson, "application/geo+json")}
_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {media_type: {} for _, media_type in _EXPORTS.values()}}}

router = APIRouter(tags=["history"])


class States(TypedDict):
    states: list[State]
    more: bool
    """Ask again with a greater `offset` for the rest."""


class PastContacts(TypedDict):
    contacts: list[PastContact]
    more: bool


async def _search(
    since: Annotated[datetime | None, Query(description="ISO 8601, in UTC unless it says otherwise.")] = None,
    until: datetime | None = None,
    platform: str | None = None,
    label: Label | None = None,
    limit: Limit = None,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> Search:
    search = Search(platform=platform, label=label, limit=limit or -1, offset=offset)
    if since:
        search.since = since.replace(tzinfo=since.tzinfo or UTC).timestamp()
    if until:
        search.until = until.replace(tzinfo=until.tzinfo or UTC).timestamp()
    return search


Asked = Annotated[Search, Depends(_search)]


@router.get("/contacts/{id}/history", response_model=States, responses=_FILES | problems(404))
def contact_history(id: str, service: Live, search: Asked, format: Format = "json") -> Response:
    """A contact's stored states, oldest first: one at each change, and one every 10 s."""
    if not service.worker.history.knows(id):
        raise HTTPException(404, f"There is no contact {id!r} in the history.")
    search.id = id
    return states(service, search, format)


@router.get("/history", response_model=PastContacts, responses=_FILES)
def past_contacts(service: Live, search: Asked, format: Format = "json") -> Response:
    """Contacts held in a span, newest first, each in its last stored state. `label` finds any that had it then."""
    return _answer("contacts", service.worker.history.contacts, search, format)


@router.get("/history/states", response_model=States, responses=_FILES)
def states(service: Live, search: Asked, format: Format = "json") -> Response:
    """Every stored state in a span, contact by contact."""
    return _answer("states", service.worker.history.states, search, format)


def _answer(name: str, find: Callable[[Search], Iterator[State]], search: Search, format: Format) -> Response:
    if format == "json":
        size = MAX_PAGE if search.limit < 0 else search.limit
        found = list(find(replace(search, limit=size + 1)))
        return Json({name: found[:size], "more": len(found) > size})
    export, media_type = _EXPORTS[format]
    headers = {"Content-Disposition": f'attachment; filename="halocline-{name}.{format}"'}
    return StreamingResponse(export(find(search)), media_type=media_type, headers=headers)
