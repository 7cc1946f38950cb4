"""Posts each alarm to the user's URL, and keeps trying while that is down. They go in order, underwater ones first."""

import asyncio
import logging
from contextlib import suppress

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_exponential

from halocline.engine.alarms import PRIORITY
from halocline.picture import serialise
from halocline.runtime.service import Service
from halocline.runtime.worker import Worker
from halocline.store.alarms import Alarm

TIMEOUT_S = 10.0
FIRST_RETRY_S = 1.0
LAST_RETRY_S = 60.0
URGENT = PRIORITY["underwater"]
_REFUSALS = (400, 413, 415, 422)  # the receiver objects to this one alarm, and would for ever

log = logging.getLogger(__name__)


class Webhook:
    """Its place among the alarms is stored, so a restart skips none."""

    def __init__(self, url: str, service: Service) -> None:
        self._url = url
        self._service = service
        self._alarms = service.worker.alarms
        stored = service.worker.database.counter("webhook")
        self._sent = self._alarms.last_id if stored is None else stored
        """Every alarm up to this id has been delivered."""
        self._urgent_sent = service.worker.database.counter("webhook_urgent") or 0
        """So has every urgent one up to this."""
        self._trying_urgent = False

    async def deliver(self) -> None:
        """Runs for ever."""
        backoff = wait_exponential(FIRST_RETRY_S, max=LAST_RETRY_S)
        retrying = AsyncRetrying(retry=retry_if_result(bool), wait=backoff, sleep=self._rest, before_sleep=_warn)
        async with httpx.AsyncClient(timeout=TIMEOUT_S, headers={"Content-Type": "application/json"}) as http:
            while True:
                await self._service.call(self._store_place)
                await retrying(self._post_next, http)

    async def _post_next(self, http: httpx.AsyncClient) -> str | None:
        while self._sent >= self._alarms.last_id or not (alarm := self._urgent() or self._alarms.following(self._sent)):
            await self._service.broadcast.news()
        self._trying_urgent = alarm["priority"] == URGENT
        went_ahead = self._trying_urgent and alarm["id"] <= self._urgent_sent
        if not went_ahead and (failure := await _post(http, self._url, alarm)):
            return f"{failure}, on alarm {alarm['id']}"
        if self._trying_urgent and not went_ahead:
            self._urgent_sent = alarm["id"]
        else:
            self._sent = alarm["id"]
        return None

    def _urgent(self) -> Alarm | None:
        return self._alarms.following(max(self._sent, self._urgent_sent), URGENT)

    async def _rest(self, seconds: float) -> None:
        """Between two tries. An urgent alarm does not wait out the rest of a lesser one."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    newest = self._alarms.last_id
                    if not self._trying_urgent and self._urgent():
                        return
                    while self._alarms.last_id == newest:
                        await self._service.broadcast.news()

    def _store_place(self, worker: Worker) -> None:
        worker.database.set_counter("webhook", self._sent)
        worker.database.set_counter("webhook_urgent", self._urgent_sent)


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
    failure = state.outcome and state.outcome.result()
    log.warning("The webhook failed (%s). Next try in %.0f s.", failure, state.upcoming_sleep)
