"""The routes, the console's page and the guards, put together."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.requests import HTTPConnection

from halocline.api import (
    access,
    alarms,
    coastline,
    contacts,
    display,
    history,
    ingest,
    library,
    limits,
    playback,
    report,
    status,
)
from halocline.api.context import Json
from halocline.runtime.service import Service
from halocline.store.sqlite import StoreError

CONSOLE = Path(__file__).parents[1] / "console"
ROUTERS = (
    contacts.router,
    coastline.router,
    alarms.router,
    history.router,
    report.router,
    library.router,
    ingest.router,
    status.router,
    access.router,
    display.router,
    playback.router,
)

DESCRIPTION = """Surface, underwater or uncertain: a belief for each sonar contact.

Three WebSockets stand beside these routes.

- `/stream` sends the current picture, then each new one, and alarms. `?cursor=N` resumes the alarms.
- `/ingest` takes a protobuf `halocline.v1.Frame` in each binary message.
- `/display` sends what a console draws, in binary messages: `?platform=ID` gives the waterfall,
  `?platform=ID&lines=true` the lines, `?contact=ID` the spectra, and `?contact=ID&sound=true` the beam's sound."""

_DOCS_FILES = [f"/docs/files/{name}" for name in ("swagger-ui-bundle.js", "swagger-ui.css", "favicon.png")]
_PUBLIC = ("/", "/health", "/session", "/docs", "/openapi.json", *_DOCS_FILES)


class _Bearer(HTTPBearer):
    """Only declares the token to OpenAPI. The Guard checks it."""

    async def __call__(self, request: HTTPConnection) -> None:
        return None


def create_app(service: Service, policy: access.Policy, mission: access.Mission) -> FastAPI:
    app = FastAPIOffline(
        title="Halocline",
        version=status.VERSION,
        description=DESCRIPTION,
        redoc_url=None,
        static_url="/docs/files",
        dependencies=[Security(_Bearer(scheme_name="token"))] if policy.tokens else [],
        exception_handlers={StoreError: _disk_full, RequestValidationError: _invalid},
    )
    app.state.service, app.state.policy, app.state.clients = service, policy, limits.client_counts()
    app.state.mission = mission
    app.state.player = None
    app.state.recording = service.config.service.record
    for router in ROUTERS:
        app.include_router(router)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse to run
    app.frontend("/", directory=CONSOLE, fallback=None, check_dir=False)
    page = (f"/{path.relative_to(CONSOLE).as_posix()}" for path in CONSOLE.rglob("*") if path.is_file())

    app.add_middleware(limits.Limits, clients=app.state.clients)
    app.add_middleware(access.Guard, policy=policy, public={*_PUBLIC, *page})
    if policy.origins:
        every = {"allow_methods": ["*"], "allow_headers": ["*"], "expose_headers": ["ETag"]}
        app.add_middleware(CORSMiddleware, allow_origins=list(policy.origins), **every)  # type: ignore[arg-type]
    return app


async def _disk_full(request: Request, error: StoreError) -> Json:
    return Json({"detail": f"Nothing was changed. {error}"}, 507)


async def _invalid(request: Request, error: RequestValidationError) -> Json:
    """As FastAPI's own, but it does not echo the input, which may be a token or no valid text."""
    details = [{"loc": each["loc"], "msg": each["msg"], "type": each["type"]} for each in error.errors()]
    return Json({"detail": details}, 422)
