"""Posts each alarm to the user's URL, in order, and keeps trying while that is down."""

import logging
from functools import partial

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_exponential

from halocline.picture import serialise
from halocline.runtime.service import Service
from halocline.runtime.worker import Worker
from halocline.store.alarms import Alarm

TIMEOUT_S = 10.0
FIRST_RETRY_S = 1.0
LAST_RETRY_S = 60.0
_REFUSALS = (400, 413, 415, 422)  # the receiver objects to this one alarm, and would for ever

log = logging.getLogger(__name__)


async def deliver(url: str, service: Service, sent: int) -> None:
    """Runs for ever, from the alarm after `sent`. Its place is stored, so a restart skips none."""
    backoff = wait_exponential(FIRST_RETRY_S, max=LAST_RETRY_S)
    retrying = AsyncRetrying(retry=retry_if_result(bool), wait=backoff, before_sleep=_warn)
    async with httpx.AsyncClient(timeout=TIMEOUT_S, headers={"Content-Type": "application/json"}) as http:
        while True:
            await service.call(partial(_store_place, sent=sent))
            while sent >= service.worker.alarms.last_id or not (alarm := service.worker.alarms.following(sent)):
                await service.broadcast.news()
            await retrying(_post, http, url, alarm)
            sent = alarm["id"]


def _store_place(worker: Worker, sent: int) -> None:
    worker.database.set_counter("webhook", sent)


async def _post(http: httpx.AsyncClient, url: str, alarm: Alarm) -> str | None:
    """What went wrong, if it is worth another try. It never holds the URL, which often holds a secret."""
    try:
        # Chat services show the field `text`.
        response = await http.post(url, content=serialise({**alarm, "text": alarm["message"]}))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return type(error).__name__
    if response.status_code in _REFUSALS:
        log.error("The webhook refused an alarm with status %d.", response.status_code, extra={"alarm": alarm["id"]})
        return None
    return None if response.is_success else f"status {response.status_code}"


def _warn(state: RetryCallState) -> None:
    *_, alarm = state.args
    failure = state.outcome and state.outcome.result()
    log.warning(
        "The webhook failed (%s). Next try in %.0f s.", failure, state.upcoming_sleep, extra={"alarm": alarm["id"]}
    )
