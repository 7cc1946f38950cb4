"""The display socket: waterfall rows, lines, spectra and sound, in the binary format of docs/reference/formats.md."""

import asyncio
import json
import struct
import zlib
from collections.abc import AsyncIterator
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, WebSocket

from halocline.api import sockets
from halocline.api.context import Json, Live
from halocline.arrays import Floats
from halocline.engine.explanation import known
from halocline.geodesy import inverse
from halocline.picture import serialise
from halocline.runtime.display_buffer import FLOOR_DB, SPECTRUM_STEP_DB, WATERFALL_STEP_DB, Row
from halocline.runtime.service import Service
from halocline.runtime.worker import Worker

VERSION = 1
VESSELS_STEP_S = 10  # a vessel's bearing is near enough a straight line for this long
NEAREST_VESSELS = 24
MAX_RANGE_M = 25_000.0  # few ships are detected from further off
SOUND_RMS = 0.1  # of full scale, which leaves 20 dB for peaks

Name = Annotated[str | None, Query(max_length=100)]

router = APIRouter()


class DisplayStreams:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._buffer = service.display

    async def of_platform(self, platform: str) -> AsyncIterator[bytes]:
        for name, points in list(self._buffer.own_tracks.items()):
            yield pack("wake", platform=name, fixes=[(fix.time, fix.lat, fix.lon) for fix in points])
        step = None
        async for rows in self._buffer.follow(self._buffer.rows, platform):
            due = []
            for row in rows:
                yield _row(platform, row)
                if row.spectrum:
                    yield _spectra("spectrum", {"lofar": row.spectrum}, platform=platform, time=row.time)
                if step != (step := row.time // VESSELS_STEP_S):
                    due.append(row)
            for row in reversed(due):  # the newest are wanted first
                if row.vessels is None:
                    row.vessels = await self._vessels(row)
                yield pack("vessels", platform=platform, time=row.time, vessels=row.vessels)

    async def of_lines(self, platform: str) -> AsyncIterator[bytes]:
        async for (row,) in self._buffer.follow(self._buffer.lines, platform):
            lines = [
                (
                    known(each.frequency_hz, 1),
                    known(each.level_db, 1),
                    known(each.bearing_deg, 1),
                    row.ids.get(each.track or ""),
                )
                for each in row.lines
            ]
            yield pack("lines", platform=platform, time=row.time, relative=row.relative, lines=lines)

    async def of_contact(self, contact: str, sound: bool, fine: bool) -> AsyncIterator[bytes]:
        worker = self._service.worker
        if not (sound or worker.contact(contact)) and (
            gram := await asyncio.to_thread(worker.evidence.log.gram, contact)
        ):
            for time, spectra in gram.spectra():
                yield _spectra("spectra", spectra, contact=contact, time=time, step_s=gram.step_s)
        with self._buffer.selected(contact):
            past = self._buffer.grams.get(contact)
            sent = past[-1].number if past else 0
            async for seconds in self._buffer.follow(self._buffer.grams, contact):
                for second in seconds:
                    if not sound:
                        parts = {name: each for name, each in second.parts.items() if fine or name != "lofar_fine"}
                        yield _spectra("spectra", parts, contact=contact, time=second.time)
                    elif second.number > sent and (samples := second.sound) is not None:
                        yield pack("sound", _pcm(samples), contact=contact, time=second.time, rate_hz=len(samples))

    async def _vessels(self, row: Row) -> list[tuple[int, float, float]]:
        lat, lon = row.lat, row.lon
        if lat is None or lon is None or row.relative:
            return []

        def look(worker: Worker) -> list[tuple[int, float, float]]:
            vessels = worker.situation.vessels(row.time)
            lats, lons = (np.array([each[key] for each in vessels], float) for key in ("lat", "lon"))
            range_m, bearing_deg = inverse(lat, lon, lats, lons)
            matched = np.array([each["mmsi"] in row.matched for each in vessels], bool)
            return [
                (vessels[index]["mmsi"], round(float(bearing_deg[index]), 1) % 360, round(float(range_m[index]), 0))
                for index in np.lexsort((range_m, ~matched))[:NEAREST_VESSELS]
                if matched[index] or range_m[index] <= MAX_RANGE_M
            ]

        return await self._service.call(look)


@router.websocket("/display")
async def display(
    socket: WebSocket,
    service: Live,
    platform: Name = None,
    contact: Name = None,
    sound: bool = False,
    lines: bool = False,
    fine: bool = False,
) -> None:
    streams = DisplayStreams(service)
    if platform and not contact and not sound:
        messages = streams.of_lines(platform) if lines else streams.of_platform(platform)
    elif contact and not platform and not lines:
        messages = streams.of_contact(contact, sound, fine)
    else:
        detail = (
            "Ask for one thing: ?platform=ID for its waterfall, ?platform=ID&lines=true,"
            " ?contact=ID for spectra, or ?contact=ID&sound=true."
        )
        await socket.send_denial_response(Json({"detail": detail}, 400))
        return
    await sockets.accept(socket)
    await sockets.race(sockets.send_all(socket, messages), sockets.until_closed(socket))


def pack(kind: str, body: bytes = b"", **header: object) -> bytes:
    """The version and the header's length, the header in JSON, padded so that the body is aligned, and the body."""
    text = serialise({"type": kind, **header})
    text += b" " * (-len(text) % 4)
    return struct.pack("<II", VERSION, len(text)) + text + body


def _row(platform: str, row: Row) -> bytes:
    scale = {"floor_db": FLOOR_DB, "step_db": WATERFALL_STEP_DB}
    contacts = json.loads(zlib.decompress(row.contacts))
    return pack("row", row.levels, platform=platform, time=row.time, relative=row.relative, contacts=contacts, **scale)


def _spectra(kind: str, spectra: dict[str, tuple[float, bytes]], **header: object) -> bytes:
    parts = [{"name": name, "step_hz": step_hz, "cells": len(cells)} for name, (step_hz, cells) in spectra.items()]
    body = b"".join(cells for _, cells in spectra.values())
    return pack(kind, body, **header, parts=parts, floor_db=FLOOR_DB, step_db=SPECTRUM_STEP_DB)


def _pcm(sound: Floats) -> bytes:
    """Sensors are uncalibrated, so each second is brought to one loudness."""
    gain = SOUND_RMS / (float(sound.std(dtype=float)) or 1.0)
    return bytes((np.clip(sound * gain, -1, 1) * 32767).astype("<i2"))
