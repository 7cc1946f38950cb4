"""Limits on what any client may take, refused before a route sees it."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from halocline.api.context import Json
from halocline.wire.checks import MAX_FRAME_BYTES

MAX_BODY_BYTES = 64 << 10  # of anything but ingest
MAX_CLIENTS = {"senders": 128, "readers": 512}  # apart, so that no crowd of consoles can lock out a feed


@dataclass(slots=True)
class ClientCount:
    limit: int
    taken: int = 0


def client_counts() -> dict[str, ClientCount]:
    return {kind: ClientCount(limit) for kind, limit in MAX_CLIENTS.items()}


class Limits:
    def __init__(self, app: ASGIApp, clients: dict[str, ClientCount]) -> None:
        self._app, self._clients = app, clients

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        sending = scope["path"].startswith("/ingest")
        if scope["type"] == "http":
            receive = _bounded(scope, receive, MAX_FRAME_BYTES if sending else MAX_BODY_BYTES)
            if not sending:
                return await self._app(scope, receive, send)
        kind = "senders" if sending else "readers"
        clients = self._clients[kind]
        if clients.taken >= clients.limit:
            refusal = Json(
                {"detail": f"The service has its limit of {clients.limit} {kind}."}, 503, {"Retry-After": "5"}
            )
            return await refusal(scope, receive, send)
        clients.taken += 1
        try:
            await self._app(scope, receive, send)
        finally:
            clients.taken -= 1


def _bounded(scope: Scope, receive: Receive, limit: int) -> Receive:
    declared, size = int(Headers(scope=scope).get("content-length", 0)), 0

    async def bounded() -> Message:
        nonlocal size
        if declared <= limit:
            message = await receive()
            if (size := size + len(message.get("body", b""))) <= limit:
                return message
        raise HTTPException(413, f"The body is over the limit of {limit} bytes. Send it in parts.")

    return bounded
