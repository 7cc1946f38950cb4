"""What is stored: past contacts with their states and evidence, and all alarms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from typing_extensions import TypedDict

from halocline.api.context import MAX_NUMBER, MAX_PAGE, Json, Live, Span, problems
from halocline.engine.alarms import Kind
from halocline.picture import Label
from halocline.store.alarm_search import find_alarms
from halocline.store.alarms import Alarm
from halocline.store.evidence import Evidence
from halocline.store.export import CONTACT_COLUMNS, STATE_COLUMNS, alarms_as_csv, as_csv, as_geojson
from halocline.store.history import PastContact, Search, State

MAX_QUERY = 200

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


class PastAlarms(TypedDict):
    alarms: list[Alarm]
    more: bool


async def _search(
    span: Span,
    platform: str | None = None,
    q: Annotated[str, Query(max_length=MAX_QUERY, description="Words that must all be found, in either case.")] = "",
    limit: Limit = None,
    offset: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> Search:
    return Search(platform=platform, text=q, since=span[0], until=span[1], limit=limit or -1, offset=offset)


async def _contact_search(
    search: Annotated[Search, Depends(_search)],
    label: Label | None = None,
    dark: Annotated[bool, Query(description="Only dark ships.")] = False,
    remarked: Annotated[bool, Query(description="Only contacts with an operator's label, note or flag.")] = False,
) -> Search:
    return replace(search, label=label, dark=dark, remarked=remarked)


Asked = Annotated[Search, Depends(_contact_search)]


@router.get("/contacts/{id}/history", response_model=States, responses=_FILES | problems(404))
def contact_history(id: str, service: Live, search: Asked, format: Format = "json") -> Response:
    """A contact's stored states, oldest first: one at each change, and one every 10 s."""
    if not service.worker.history.knows(id):
        raise HTTPException(404, f"There is no contact {id!r} in the history.")
    search.id = id
    return states(service, search, format)


@router.get("/contacts/{id}/evidence", response_model=Evidence, responses=problems(404))
def evidence(id: str, service: Live) -> Json:
    """A contact's working as it was when it was last heard. `/display?contact=ID` has an ended contact's gram."""
    if found := service.worker.evidence.log.working(id):
        return Json(found)
    raise HTTPException(404, f"No evidence on {id!r} is stored.")


@router.get("/history", response_model=PastContacts, responses=_FILES)
def past_contacts(service: Live, search: Asked, format: Format = "json") -> Response:
    """Contacts held in a span, newest first, each in its last stored state. `label` finds any that had it then.

    `q` looks in the id, the note, the names and MMSIs of its vessels, and `known_as`.
    """
    return _answer("contacts", service.worker.history.contacts, CONTACT_COLUMNS, search, format)


@router.get("/history/states", response_model=States, responses=_FILES)
def states(service: Live, search: Asked, format: Format = "json") -> Response:
    """Every stored state in a span, contact by contact."""
    return _answer("states", service.worker.history.states, STATE_COLUMNS, search, format)


@router.get("/history/alarms", response_model=PastAlarms, responses={200: {"content": {"text/csv": {}}}})
def past_alarms(
    service: Live,
    search: Annotated[Search, Depends(_search)],
    kind: Kind | None = None,
    acknowledged: bool | None = None,
    format: Literal["json", "csv"] = "json",
) -> Response:
    """Alarms that stood at some time in a span, newest first. `q` looks in the message and the contact's note."""
    find = partial(find_alarms, service.worker.database, kind=kind, acknowledged=acknowledged)
    if format == "json":
        return _page("alarms", find, search)
    return download(alarms_as_csv(find(search)), "alarms.csv", "text/csv")


def download(content: Iterable[bytes], name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="halocline-{name}"'}
    return StreamingResponse(content, media_type=media_type, headers=headers)


def _answer(
    name: str, find: Callable[[Search], Iterator[State]], columns: Sequence[str], search: Search, format: Format
) -> Response:
    if format == "json":
        return _page(name, find, search)
    export, media_type = _EXPORTS[format]
    return download(export(find(search), columns), f"{name}.{format}", media_type)


def _page(name: str, find: Callable[[Search], Iterable[object]], search: Search) -> Json:
    size = MAX_PAGE if search.limit < 0 else search.limit
    found = list(find(replace(search, limit=size + 1)))
    return Json({name: found[:size], "more": len(found) > size})
