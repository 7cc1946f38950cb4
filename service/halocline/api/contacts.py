"""The current picture, by request and as a stream."""

import hashlib
import time
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Response, WebSocket
from pydantic import BaseModel, ConfigDict, Field

from halocline.api import sockets
from halocline.api.context import Json, Live, problems
from halocline.engine.explanation import Working
from halocline.picture import Annotation, Contact, Label, Picture, serialise, stamp
from halocline.runtime.service import Service
from halocline.runtime.situation import Vessels
from halocline.runtime.worker import Worker
from halocline.store.remarks import MAX_NOTE, joined
from halocline.wire import geojson

router = APIRouter(tags=["picture"])


class ContactWorking(Contact, Working):
    pass


class Remark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label: Label | None = None
    note: str = Field("", max_length=MAX_NOTE)
    known: bool = Field(False, description="A known contact raises no more alarms.")


class Edit(Remark):
    """What is left out stays as it is."""

    note_was: str | None = Field(
        None, max_length=MAX_NOTE, description="The note that was edited. If someone has changed it since, both stay."
    )


@router.get("/contacts", response_model=Picture, responses={304: {"description": "Not changed since that ETag."}})
async def contacts(
    service: Live,
    platform: str | None = None,
    label: Label | None = None,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """The current picture. `platform` chooses among contacts and noise, and `label` among contacts."""
    picture = service.broadcast.picture
    body = service.broadcast.text.encode()
    if platform or label:
        chosen = (each for each in picture["contacts"] if platform in (None, each["platform"]))
        labelled = [each for each in chosen if label in (None, each["label"])]
        noise = [each for each in picture["noise"] if platform in (None, each["platform"])]
        body = serialise({**picture, "contacts": labelled, "noise": noise})
    headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:20]}"'}
    if headers["ETag"] in if_none_match or if_none_match == "*":
        return Response(status_code=304, headers=headers)
    return Response(body, media_type="application/json", headers=headers)


@router.get(
    "/contacts.geojson",
    response_class=Response,
    responses={200: {"content": {"application/geo+json": {}}}, **problems(404)},
)
async def contacts_geojson(service: Live) -> Response:
    """The current picture for a GIS: lines of bearing, and a point for each contact that has a position."""
    if not service.config.outputs.geojson:
        raise HTTPException(404, "GeoJSON is off. Set `geojson = true` under [outputs] in the config.")

    def look(worker: Worker) -> bytes:
        return serialise(geojson.collection(worker.picture["contacts"], worker.situation.places()))

    return Response(await service.call(look), media_type="application/geo+json")


@router.get("/contacts/{id}", response_model=ContactWorking, responses=problems(404))
async def contact(id: str, service: Live) -> Json:
    """One current contact with its working: each source's mass, weight and distance, AIS candidates, and lines."""

    def look(worker: Worker) -> Json | None:
        shown = worker.contact(id)
        return Json({**(worker.situation.working(id) or {}), **shown}) if shown else None

    if found := await service.call(look):
        return found
    raise HTTPException(404, f"No contact {id!r} is held now. For one that has ended, see /contacts/{{id}}/history.")


@router.put("/contacts/{id}/operator", response_model=Annotation, responses=problems(400, 404, 507))
async def annotate(id: str, remark: Remark, service: Live) -> Annotation | None:
    """Sets the operator's label and note on a contact, current or past, and on the others of its cross-fix."""
    return await _annotate(service, id, lambda _: _stamped(remark))


@router.patch("/contacts/{id}/operator", responses=problems(400, 404, 409, 507))
async def edit(id: str, change: Edit, service: Live) -> Annotation | None:
    """Changes only the fields that are given, so that no console undoes another. Null if nothing is left."""

    def edited(before: Annotation | None) -> Annotation | None:
        remark = Remark(label=before["label"], note=before["note"], known=before["known"]) if before else Remark()
        given = change.model_dump(exclude_unset=True, exclude={"note_was"})
        if "note" in given and change.note_was not in (None, remark.note):
            given["note"] = joined([remark.note, change.note], change.note_was or "")
            if len(given["note"]) > MAX_NOTE:
                raise HTTPException(409, f"Someone has changed the note, and both would exceed {MAX_NOTE} characters.")
        remark = remark.model_copy(update=given)
        return _stamped(remark) if remark.label or remark.note or remark.known else None

    return await _annotate(service, id, edited)


@router.delete("/contacts/{id}/operator", status_code=204, responses=problems(404, 507))
async def withdraw(id: str, service: Live) -> None:
    """Removes the operator's label and note."""
    await _annotate(service, id, lambda _: None)


def _stamped(remark: Remark) -> Annotation:
    return Annotation(label=remark.label, note=remark.note, known=remark.known, time=stamp(time.time()))


async def _annotate(
    service: Service, contact_id: str, edit: Callable[[Annotation | None], Annotation | None]
) -> Annotation | None:
    try:
        return await service.change(lambda worker: worker.annotate(contact_id, edit))
    except KeyError:
        raise HTTPException(404, f"There is no contact {contact_id!r}.") from None


@router.get("/vessels", response_model=Vessels)
async def vessels(service: Live, platform: str | None = None) -> Json:
    """AIS vessels at the time of `platform` or of the picture or, while no platform is fresh, of the last message."""
    return await service.call(lambda worker: Json(worker.situation.traffic(platform)))


@router.websocket("/stream")
async def stream(
    socket: WebSocket, service: Live, cursor: Annotated[int | None, Query(ge=0)] = None, updates: bool = False
) -> None:
    await sockets.accept(socket, [(b"alarm-cursor", b"%d" % service.broadcast.alarm_cursor)])
    await sockets.race(
        sockets.send_all(socket, service.broadcast.follow(cursor, updates)), sockets.until_closed(socket)
    )
