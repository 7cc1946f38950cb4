"""The ways in: protobuf frames, plain NMEA and thin-link packets."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, WebSocket, status
from starlette.requests import ClientDisconnect, HTTPConnection

from halocline.api import sockets
from halocline.api.context import Json, Live, problems
from halocline.api.playback import refuse_in_replay
from halocline.config import Offset
from halocline.events import Event, Fault, Packet
from halocline.feeds.nmea.ingest import PostedNmea
from halocline.picture import serialise
from halocline.runtime.claims import Connection
from halocline.runtime.service import Service
from halocline.wire import frames
from halocline.wire.checks import MAX_TEXT, PLATFORM_ID
from halocline.wire.receipt import NOT_STORED, Receipt, Report, Tally

INLINE_BYTES = 16 << 10  # a larger frame is decoded off the event loop
FAULTS_S = 1.0  # the least time between two unasked receipts

Source = Annotated[str | None, Query(max_length=MAX_TEXT, description="The feed's name on /platforms.")]

log = logging.getLogger(__name__)
router = APIRouter(tags=["ingest"], dependencies=[Depends(refuse_in_replay)], responses=problems(409))


def _posted(media_type: str, refused: str | None = None) -> dict[str, Any]:
    """Documents a route that takes a raw body and answers with a receipt. `refused` says what its 400 means."""
    meanings = {507: "It is in the picture, but the disk is full.", 400: refused}
    receipts = {status: {"model": Receipt, "description": text} for status, text in meanings.items() if text}
    binary = {} if media_type.startswith("text") else {"format": "binary"}
    body = {"required": True, "content": {media_type: {"schema": {"type": "string", **binary}}}}
    return {
        "response_model": Receipt,
        "responses": {**problems(413, 503), **receipts},
        "openapi_extra": {"requestBody": body},
    }


@router.post("/ingest", **_posted("application/octet-stream", "No event of the frame was taken."))
async def post_frame(request: Request, service: Live, source: Source = None) -> Json:
    """Takes one `halocline.v1.Frame`, and answers once it is processed and stored."""
    name = _name(request, source)
    events = (await _decode(await _read(request), name)).events
    refused = bool(events) and all(isinstance(each, Fault) and each.reason in frames.REFUSALS for each in events)
    return _answer(await _deliver(service, name, events), refused)


@router.post("/ingest/nmea", **_posted("text/plain"))
async def post_nmea(
    request: Request,
    service: Live,
    platform: Annotated[
        str | None, Query(pattern=f"^{PLATFORM_ID}$", description="Whose position and heading the lines carry.")
    ] = None,
    source: Source = None,
    variation_deg: Annotated[
        float | None, Query(ge=-180, le=180, description="Added to magnetic headings. By default, the config's.")
    ] = None,
    clock_offset_s: Annotated[Offset, Query(description="Added to every time that the lines give.")] = 0.0,
) -> Json:
    """Takes whole NMEA lines. A line with no time of its own takes its time of arrival; a bad one costs no other."""
    lines = PostedNmea(
        time=time.time(),
        source=_name(request, source),
        lines=await _read(request),
        platform=platform,
        variation_deg=variation_deg,
        clock_offset_s=clock_offset_s,
    )
    return _answer(await _deliver(service, lines.source, [lines]))


@router.post("/ingest/packet", **_posted("application/octet-stream", "It is no packet, or a damaged one."))
async def post_packet(request: Request, service: Live, source: Source = None) -> Json:
    """Takes one thin-link packet, however late, in any order, and any number of times."""
    packet = Packet(time=time.time(), source=_name(request, source), data=await _read(request))
    receipt = await _deliver(service, packet.source, [packet])
    return _answer(receipt, any(each["reason"] == "bad_packet" for each in receipt["faults"]))


@router.websocket("/ingest")
async def socket_frames(socket: WebSocket, service: Live, source: Source = None) -> None:
    """Frames are read no faster than they are processed. Only one that asks is acknowledged; faults are always told."""
    name, tally, news, count = _name(socket, source), Tally(), asyncio.Event(), 0

    def on_faults(faults: list[Fault]) -> None:
        tally.count(faults)
        news.set()

    async def faults() -> AsyncIterator[str]:
        while await news.wait():
            news.clear()
            if tally:
                yield serialise(Receipt(type="faults", frame=count, faults=tally.take())).decode()
                await asyncio.sleep(FAULTS_S)

    connection = Connection()
    await sockets.accept(socket)
    # Apart from the reading, so that a sender that never reads, or leaves at once, still has all its frames taken.
    teller = asyncio.create_task(sockets.send_all(socket, faults()))
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            count += 1
            if message.get("bytes") is None:
                text = "Frames are binary protobuf messages. Plain NMEA goes to POST /ingest/nmea."
                frame = frames.Frame([Fault(time=time.time(), source=name, reason="bad_frame", message=text)], False)
            else:
                frame = await _decode(message["bytes"], name)
            await service.submit(frame.events, on_faults, connection)
            if frame.acknowledge:
                await sockets.send(socket, serialise(await _settled(service, name, count, tally)).decode())
        connection.finished = message.get("code") == status.WS_1000_NORMAL_CLOSURE
    except asyncio.CancelledError:  # only by a service that stops, which would else log a traceback
        log.info("%s still had frames waiting, which are not acknowledged.", name)
    finally:
        connection.closed = True
        teller.cancel()


def _name(connection: HTTPConnection, source: str | None) -> str:
    return source or f"{connection.scope['path']} from {connection.client.host if connection.client else 'a client'}"


async def _read(request: Request) -> bytes:
    try:
        return await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None


async def _decode(data: bytes, source: str) -> frames.Frame:
    if len(data) <= INLINE_BYTES:
        return frames.decode(data, source, time.time())
    return await asyncio.to_thread(frames.decode, data, source, time.time())


async def _deliver(service: Service, source: str, events: list[Event]) -> Receipt:
    tally = Tally()
    await service.submit(events, tally.count)
    return await _settled(service, source, 1, tally)


async def _settled(service: Service, source: str, frame: int, tally: Tally) -> Receipt:
    if not (cause := await service.settle()):
        return Receipt(type="ack", frame=frame, faults=tally.take())
    message = f"The service shows what it is sent, but cannot store it, so keep it. {cause}"
    report = Report(reason=NOT_STORED, source=source, platform=None, count=1, message=message)
    return Receipt(type="unstored", frame=frame, faults=[report, *tally.take()])


def _answer(receipt: Receipt, refused: bool = False) -> Json:
    return Json(receipt, 400 if refused else 200 if receipt["type"] == "ack" else 507)
