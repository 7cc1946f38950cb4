"""The controls of `halocline replay --serve`."""

from fastapi import APIRouter, HTTPException, Request
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection
from typing_extensions import TypedDict

from halocline.api.context import problems
from halocline.picture import stamp
from halocline.runtime.playback.player import Player

router = APIRouter(tags=["replay"])


class Playback(TypedDict):
    start: str
    end: str
    time: str
    seeking: str | None
    """A point that was sought, and is not yet shown. It is shown once it has been read."""
    read_until: str
    speed: float
    paused: bool
    ended: bool


class Controls(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    paused: bool | None = None
    speed: float | None = Field(None, ge=0.1, le=100, description="Times real time.")
    time: AwareDatetime | None = Field(None, description="The point to seek.")


@router.get("/replay")
async def playback(request: Request) -> Playback | None:
    """Where the replay stands, or null if the service is live."""
    player: Player | None = request.app.state.player
    return _playback(player) if player else None


@router.patch("/replay", responses=problems(400, 409))
async def control(request: Request, controls: Controls) -> Playback:
    """Pauses, resumes, sets the speed or seeks, for every client."""
    player: Player | None = request.app.state.player
    if not player:
        raise HTTPException(409, "This service is live. Start a replay with `halocline replay CONFIG --serve`.")
    player.set(controls.paused, controls.speed, controls.time.timestamp() if controls.time else None)
    return _playback(player)


async def refuse_in_replay(connection: HTTPConnection) -> None:
    if connection.app.state.player:
        raise HTTPException(409, "This is a replay, which takes no data. Start a service with `halocline serve`.")


def _playback(player: Player) -> Playback:
    return Playback(
        start=stamp(player.tape.start),
        end=stamp(player.end),
        time=stamp(player.time),
        seeking=None if player.target is None else stamp(player.target),
        read_until=stamp(player.read_until),
        speed=player.speed,
        paused=player.paused,
        ended=player.ended,
    )
