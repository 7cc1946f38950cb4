"""Listing and acknowledging alarms. New ones go out on the stream."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query
from typing_extensions import TypedDict

from halocline.api.context import MAX_NUMBER, MAX_PAGE, Live, problems
from halocline.engine.alarms import PRIORITY
from halocline.store.alarms import Alarm

AlarmId = Annotated[int, Path(ge=0, le=MAX_NUMBER)]

router = APIRouter(tags=["alarms"])


class Alarms(TypedDict):
    alarms: list[Alarm]
    cursor: int
    """Resumes /stream from this answer."""


@router.get("/alarms")
def alarms(
    service: Live,
    acknowledged: bool | None = None,
    priority: Annotated[int | None, Query(ge=1, le=max(PRIORITY.values()))] = None,
    before: Annotated[int | None, Query(ge=0, le=MAX_NUMBER, description="Only ids below this, for paging.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 1000,
) -> Alarms:
    """Alarms, newest first."""
    log = service.worker.alarms
    return Alarms(cursor=log.cursor, alarms=log.latest(limit, before, acknowledged, priority))


@router.post("/alarms/{id}/acknowledge", responses=problems(404, 507))
async def acknowledge(id: AlarmId, service: Live) -> Alarm:
    """Acknowledges an alarm for every client. Doing so again changes nothing."""
    return await _set_acknowledged(service, id, True)


@router.delete("/alarms/{id}/acknowledge", responses=problems(404, 507))
async def reopen(id: AlarmId, service: Live) -> Alarm:
    """Takes an acknowledgement back, so that the alarm is open again."""
    return await _set_acknowledged(service, id, False)


async def _set_acknowledged(service: Live, id: int, acknowledged: bool) -> Alarm:
    if alarm := await service.change(lambda worker: worker.alarms.acknowledge(id, acknowledged)):
        return alarm
    raise HTTPException(404, f"There is no alarm {id}.")
