"""Sends requests several at a time, with retries and within the budget."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import uniform

from ratchet.prompts.clients.budget import CallCost, RunBudget, actual_cost, estimated_cost
from ratchet.prompts.clients.messages import ModelCallError, ModelReply, ModelRequest, SendRequest
from ratchet.prompts.clients.runners import connect
from ratchet.prompts.errors import RESUME, PromptRunError
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.user_functions import UserFunction
from ratchet.workspace import progress
from ratchet.workspace.errors import RatchetError

DEFAULT_WORKERS = 8
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 600


@dataclass
class RequestBatch:
    """Either callback may stop the batch with a `RatchetError`. The calls in flight are paid for, so they finish."""

    model: ModelConfig
    budget: RunBudget
    requests: Sequence[ModelRequest]
    progress_label: str
    on_reply: Callable[[ModelRequest, ModelReply], None]
    on_failure: Callable[[ModelCallError], None]
    """Called for a request that has no retry left."""
    _done: int = 0
    _paused_until: float = 0
    _error: RatchetError | None = None

    def run(self, runner: UserFunction | None) -> None:
        asyncio.run(self._run_workers(runner))
        if self._error:
            raise self._error

    async def _run_workers(self, runner: UserFunction | None) -> None:
        # The user's own function may not be safe in threads.
        workers = self.model.concurrency or (1 if runner else DEFAULT_WORKERS)
        queue = iter(self.requests)
        async with connect(self.model, runner, workers) as send:
            await asyncio.gather(*(self._work(send, queue) for _ in range(workers)))

    async def _work(self, send: SendRequest, queue: Iterator[ModelRequest]) -> None:
        try:
            for request in queue:
                if self._error:
                    return
                if reply := await self._send_with_retries(send, request):
                    self.on_reply(request, reply)
                self._done += 1
                progress.report(self.progress_label, self._done / len(self.requests))
        except RatchetError as error:
            self._error = self._error or error

    async def _send_with_retries(self, send: SendRequest, request: ModelRequest) -> ModelReply | None:
        estimated = estimated_cost(self.model, request)
        retry_at = 0.0
        for attempt in range(self.model.retries + 1):
            await self._wait_until(retry_at)
            if self._error:
                return None
            self.budget.charge(estimated)
            try:
                reply = await send(request)
            except ModelCallError as error:
                self.budget.correct(estimated, CallCost(calls=1))
                failure = error
            else:
                self.budget.correct(estimated, actual_cost(self.model, request, reply))
                return reply
            if not failure.retry:
                break
            if failure.wait is None:
                retry_at = time.monotonic() + FIRST_WAIT_SECONDS * 2**attempt * uniform(0.75, 1.25)
            else:
                self._pause_all_workers(failure.wait, failure.cause)
        self.on_failure(failure)
        return None

    async def _wait_until(self, moment: float) -> None:
        while (seconds := max(moment, self._paused_until) - time.monotonic()) > 0 and not self._error:
            self.budget.require(CallCost(), seconds)
            await asyncio.sleep(min(seconds, 1))

    def _pause_all_workers(self, seconds: float, cause: str) -> None:
        """A rate limit is on the whole account, so it is not enough for one worker to wait."""
        if seconds > MAX_WAIT_SECONDS:
            raise PromptRunError(f"{cause}, and asks for a wait of {seconds:,.0f} s.", RESUME)
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
