"""Who may read and write. One guard stands before every HTTP request and WebSocket, so no route can forget it."""

import ipaddress
import logging
import os
import secrets
import socket
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter, Body, HTTPException, Request
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from typing_extensions import TypedDict

from halocline.api.context import Json, problems
from halocline.config import ServiceSettings
from halocline.errors import InputError

Level = Literal["none", "read", "write"]

TOKEN_VARIABLES: dict[Level, str] = {"write": "HALOCLINE_TOKEN", "read": "HALOCLINE_READ_TOKEN"}
LEAST_TOKEN = 16
COOKIE_S = 90 * 86400

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Policy:
    tokens: dict[Level, str]
    """Empty when none is needed."""
    hosts: frozenset[str]
    origins: frozenset[str]
    cookie: str
    """Browsers share cookies between the ports of a host, so each service names its own."""
    places: dict[Level, str]
    """Where each token is kept: a variable, or a file of the data folder."""

    def level(self, token: str) -> Level:
        if not self.tokens:
            return "write"
        given = token.strip().encode(errors="replace")
        return next(
            (level for level, own in self.tokens.items() if secrets.compare_digest(own.encode(), given)), "none"
        )

    def level_of(self, connection: HTTPConnection) -> Level:
        kind, _, token = connection.headers.get("authorization", "").partition(" ")
        offered: list[str] = connection.scope.get("subprotocols", [])
        if kind.lower() != "bearer":
            token = offered[1] if offered[:1] == ["bearer"] and offered[1:] else connection.cookies.get(self.cookie, "")
        return self.level(token)

    def knows_host(self, header: str) -> bool:
        """Rebinding needs a name, so a bare address is safe wherever a token is asked."""
        name = _host_name(header)
        return name in self.hosts or is_loopback(name) or (bool(self.tokens) and _address(name) is not None)


def policy(settings: ServiceSettings, host: str, port: int, data: Path) -> Policy:
    """A service that others can reach needs tokens. Those that are missing are made, and are never shown."""
    hosts = {_host_name(each.rpartition("://")[2]) for each in settings.allowed_hosts}
    if not is_loopback(host):
        hosts |= {host.lower(), socket.gethostname().lower(), f"{socket.gethostname().lower()}.local"}
    tokens: dict[Level, str] = {}
    places: dict[Level, str] = {}
    if not all(map(is_loopback, hosts)) or any(map(os.environ.get, TOKEN_VARIABLES.values())):
        for level, variable in TOKEN_VARIABLES.items():
            path = data / f"{level}.token"
            if not os.environ.get(variable) and not path.exists():
                with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    print(secrets.token_hex(20), file=file)
                log.info("The new %s token is in %s.", level, path)
            tokens[level] = (os.environ.get(variable) or path.read_text(encoding="utf-8-sig")).strip()
            places[level] = f"${variable}" if os.environ.get(variable) else f"the data folder's {path.name}"
            if len(tokens[level]) < LEAST_TOKEN or not tokens[level].isascii():
                where = f"${variable}" if os.environ.get(variable) else path
                raise InputError(f"The token in {where} needs {LEAST_TOKEN} ASCII characters or more. Or remove it.")
        if tokens["read"] == tokens["write"]:
            raise InputError("The read-only token is the same as the read-write one. Change either.")
    origins = frozenset(each.lower().rstrip("/") for each in settings.allowed_origins)
    return Policy(tokens, frozenset(hosts - {""}), origins, f"halocline_{port}", places)


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


class Guard:
    def __init__(self, app: ASGIApp, policy: Policy, public: Collection[str]) -> None:
        """`public` are the paths that hold no data, and so need no token."""
        self._app, self._policy, self._public = app, policy, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin", "").lower()
        if not self._policy.knows_host(host):
            return Json({"detail": f"The host {host!r} is not known here. Add it with --allow-host."}, 400)
        if origin and origin.partition("://")[2] != host and origin not in self._policy.origins:
            return Json({"detail": f"Pages from {origin!r} are not allowed. Add that with --allow-origin."}, 403)
        path, method = connection.scope["path"], connection.scope.get("method", "GET")
        if path in self._public or (method == "OPTIONS" and origin):
            return None
        level = self._policy.level_of(connection)
        if level == "none":
            places = " or ".join(self._policy.places.values())
            detail = f"This service needs a token, as `Authorization: Bearer TOKEN`. It is in {places}."
            return Json({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if level == "read" and (method not in ("GET", "HEAD") or path.startswith("/ingest")):
            return Json({"detail": "This token is read-only."}, 403)
        return None


class Mission(TypedDict):
    name: str | None
    """Of a replay or a demo."""
    key: str
    """Differs between data folders. Ids and alarms that were learnt under another key mean nothing here."""
    kept: bool
    """False if history and remarks go when the service stops."""


class Session(TypedDict):
    access: Level
    token_required: bool
    token_places: dict[Level, str]
    """Where the service has each token, in words."""
    mission: Mission | None
    """Null without access."""


router = APIRouter(tags=["access"])


@router.get("/session")
async def session(request: Request) -> Session:
    """What this client may do."""
    return _session(request, request.app.state.policy.level_of(request))


@router.post("/session", responses=problems(400, 401))
async def sign_in(request: Request, response: Response, token: Annotated[str, Body(embed=True)]) -> Session:
    """Puts a token into a cookie that scripts cannot read, which then serves WebSockets too."""
    rules: Policy = request.app.state.policy
    if (level := rules.level(token)) == "none":
        raise HTTPException(401, "That is not one of this service's tokens.")
    if rules.tokens:
        secure = request.url.scheme == "https"
        response.set_cookie(
            rules.cookie, rules.tokens[level], COOKIE_S, httponly=True, secure=secure, samesite="strict"
        )
    return _session(request, level)


@router.delete("/session", status_code=204)
async def sign_out(request: Request, response: Response) -> None:
    response.delete_cookie(request.app.state.policy.cookie)


def _session(request: Request, level: Level) -> Session:
    rules: Policy = request.app.state.policy
    mission = None if level == "none" else request.app.state.mission
    return Session(access=level, token_required=bool(rules.tokens), token_places=rules.places, mission=mission)
