"""The library of known craft: listed, added to and pruned. The service follows its file, whoever changes it."""

import asyncio
import logging
from collections.abc import Callable
from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from halocline.api.context import Live, problems
from halocline.errors import InputError
from halocline.library import file
from halocline.library.file import Library, Listed, UnknownCraftError
from halocline.library.learning import signature
from halocline.library.recognition import Matcher
from halocline.runtime.service import Service

LOOK_S = 2.0
"""The file is looked at this often."""

log = logging.getLogger(__name__)
router = APIRouter(tags=["library"])


class Listing(TypedDict):
    craft: list[Listed]


class Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=64)
    alarm: bool | None = Field(None, description="False for a craft that is to raise none. A new craft raises them.")


class Setting(BaseModel):
    model_config = ConfigDict(extra="forbid")

    alarm: bool


@router.get("/library")
async def library(service: Live) -> Listing:
    """The craft that contacts may be known as."""
    held = service.worker.pipeline.front_end.recogniser.matcher.library
    return Listing(craft=[held.listed(name) for name in held.craft])


@router.post("/contacts/{id}/learn", responses=problems(400, 404, 409, 507))
async def learn(id: str, lesson: Lesson, service: Live) -> Listed:
    """Adds the last two minutes of a current contact to the library, under a new name or one that is there."""
    spectra = await service.call(lambda worker: worker.situation.line_spectra(id) if worker.contact(id) else None)
    if spectra is None:
        raise HTTPException(404, f"No contact {id!r} is held now.")
    if not spectra:
        raise HTTPException(409, f"{id} has given no line spectrum. It is too new, or its sender gives none.")

    def add(library: Library) -> None:
        library.add(lesson.name, signature(spectra, id, datetime.now(UTC)))
        if lesson.alarm is not None:
            library.named(lesson.name).alarm = lesson.alarm

    return (await _change(service, add)).listed(lesson.name)


@router.patch("/library/{name:path}", responses=problems(400, 404, 409, 507))
async def set_alarm(name: str, setting: Setting, service: Live) -> Listed:
    """Says whether a craft raises alarms."""

    def set_it(library: Library) -> None:
        library.named(name).alarm = setting.alarm

    return (await _change(service, set_it)).listed(name)


@router.delete("/library/{name:path}", status_code=204, responses=problems(404, 409, 507))
async def remove(name: str, service: Live) -> None:
    """Removes a craft with all its signatures."""
    await _change(service, lambda library: library.remove(name))


async def follow_file(service: Service) -> None:
    """Takes up what `halocline learn` or a copy has put there. A file that cannot be read changes nothing."""
    path = file.location(service.config.library)
    seen = None
    while True:
        try:
            stamp = await asyncio.to_thread(file.stamp, path)
            if stamp != seen:
                seen = stamp
                await _use(service, await asyncio.to_thread(file.read, path))
        except (InputError, OSError) as error:
            log.warning("The library stays as it was. %s", error)
        await asyncio.sleep(LOOK_S)


async def _change(service: Service, edit: Callable[[Library], None]) -> Library:
    def store() -> Library:
        with file.changing(file.location(service.config.library)) as library:
            edit(library)
        return library

    try:
        changed = await asyncio.to_thread(store)
    except UnknownCraftError as error:
        raise HTTPException(404, str(error)) from None
    except InputError as error:
        raise HTTPException(409, str(error)) from None
    except OSError as error:
        raise HTTPException(507, f"The library cannot be written: {error}. Name another with `library`.") from None
    await _use(service, changed)
    return changed


async def _use(service: Service, library: Library) -> None:
    matcher = await asyncio.to_thread(Matcher, library)
    await service.call(lambda worker: worker.pipeline.recognise_by(matcher))
