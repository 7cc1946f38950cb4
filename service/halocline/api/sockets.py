"""The life of a WebSocket that mostly sends."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

SEND_S = 60.0  # a client that takes nothing for this long is dropped


async def accept(socket: WebSocket, headers: Iterable[tuple[bytes, bytes]] = ()) -> None:
    """A browser gives its token as the subprotocols ["bearer", token], and must be answered with the first."""
    await socket.accept("bearer" if "bearer" in socket.scope.get("subprotocols", ()) else None, headers)


async def send(socket: WebSocket, message: str | bytes) -> bool:
    """False if the client has gone, or takes nothing."""
    try:
        async with asyncio.timeout(SEND_S):
            await socket.send({"type": "websocket.send", "text" if isinstance(message, str) else "bytes": message})
    except (WebSocketDisconnect, RuntimeError, TimeoutError):  # the second, once either end has begun to close
        return False
    return True


async def send_all(socket: WebSocket, messages: AsyncIterator[str | bytes]) -> None:
    async for message in messages:
        if not await send(socket, message):
            return


async def until_closed(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def race(*work: Coroutine[Any, Any, None]) -> None:
    """Runs a socket's halves until one ends. A handler that only sent would never see its client go."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            with suppress(WebSocketDisconnect):
                task.result()
    finally:
        for task in tasks:
            task.cancel()
