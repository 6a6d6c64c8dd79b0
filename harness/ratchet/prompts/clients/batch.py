"""Sends requests in their order, several at a time, with retries and within the budget."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from random import uniform

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.costs import CallCost, highest_cost, priced, usage_of
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import LostReplyError, ModelCallError, ModelReply, ModelRequest, SendRequest
from ratchet.prompts.clients.runners import connect
from ratchet.prompts.errors import RESUME, PromptRunError
from ratchet.workspace import progress
from ratchet.workspace.errors import RatchetError

FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 600
POLL_SECONDS = 0.005


@dataclass
class RequestBatch:
    """Either callback may stop the batch with a `RatchetError`. The calls in flight are paid for, so they finish."""

    budget: RunBudget
    requests: Sequence[ModelRequest]
    progress_label: str
    on_reply: Callable[[ModelRequest, ModelReply], None]
    on_failure: Callable[[ModelCallError], None]
    """Called for a request that has no retry left."""
    is_readable: Callable[[str], bool] | None = None
    """A reply that this refuses is a failed call."""
    _done: int = 0
    _in_flight: int = 0
    _paused_until: float = 0
    _error: RatchetError | None = None

    def run(self) -> None:
        asyncio.run(self._run_workers())
        if self._error:
            raise self._error

    async def _run_workers(self) -> None:
        endpoints = list(dict.fromkeys(request.endpoint for request in self.requests))
        # Two models share one queue, so that neither gets ahead of the other.
        workers = min(endpoint.workers for endpoint in endpoints)
        queue = iter(self.requests)
        async with AsyncExitStack() as stack:
            senders = {endpoint: await stack.enter_async_context(connect(endpoint)) for endpoint in endpoints}
            await asyncio.gather(*(self._work(senders, queue) for _ in range(workers)))

    async def _work(self, senders: Mapping[Endpoint, SendRequest], queue: Iterator[ModelRequest]) -> None:
        try:
            for request in queue:
                if self._error:
                    return
                if reply := await self._send_with_retries(senders[request.endpoint], request):
                    self.on_reply(request, reply)
                self._done += 1
                progress.report(self.progress_label, self._done / len(self.requests))
        except RatchetError as error:
            self._error = self._error or error

    async def _send_with_retries(self, send: SendRequest, request: ModelRequest) -> ModelReply | None:
        highest = highest_cost(request)
        retry_at = 0.0
        for attempt in range(request.endpoint.config.retries + 1):
            await self._wait_until(retry_at)
            # The calls in flight are charged the most that they could cost, so there may be room once they end.
            while self._in_flight and not self.budget.has_room(highest):
                await asyncio.sleep(POLL_SECONDS)
            if self._error:
                return None
            try:
                return await self._send_once(send, request, highest)
            except ModelCallError as error:
                failure = error
            if not failure.retry:
                break
            if failure.wait is None:
                retry_at = time.monotonic() + FIRST_WAIT_SECONDS * 2**attempt * uniform(0.75, 1.25)
            else:
                self._pause_all_workers(failure.wait, failure.cause)
        self.on_failure(failure)
        return None

    async def _send_once(self, send: SendRequest, request: ModelRequest, highest: CallCost) -> ModelReply:
        price = request.endpoint.config.price
        self.budget.charge(highest)
        self._in_flight += 1
        started = time.perf_counter()
        try:
            reply = await send(request)
        except LostReplyError:
            raise  # Its cost is not known, so the highest stays charged.
        except ModelCallError as error:
            self.budget.correct(highest, priced(error.usage, price) if error.usage else CallCost(calls=1))
            raise
        finally:
            self._in_flight -= 1
        seconds = round(time.perf_counter() - started, 4)
        usage = usage_of(request, reply)
        self.budget.correct(highest, priced(usage, price))
        if self.is_readable and not self.is_readable(reply.text):
            raise ModelCallError(f"{request.endpoint.describe()} did not answer in the form asked for", reply.text)
        return reply._replace(usage=usage, seconds=seconds)

    async def _wait_until(self, moment: float) -> None:
        while (seconds := max(moment, self._paused_until) - time.monotonic()) > 0 and not self._error:
            self.budget.require_time(seconds)
            await asyncio.sleep(min(seconds, 1))

    def _pause_all_workers(self, seconds: float, cause: str) -> None:
        """A rate limit is on the whole account, so it is not enough for one worker to wait."""
        if seconds > MAX_WAIT_SECONDS:
            raise PromptRunError(f"{cause}, and asks for a wait of {seconds:,.0f} s.", RESUME)
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
