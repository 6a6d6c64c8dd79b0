"""Gets replies: from the cache, or else from the model, several at a time and within the budget."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import uniform
from typing import TYPE_CHECKING

from ratchet.prompts.budget import RESUME, Budget, Cost, StoppedError, cost
from ratchet.prompts.config import ModelConfig
from ratchet.prompts.data import digest
from ratchet.prompts.replies import CallError, Replies, Reply, Request
from ratchet.prompts.results import Spend
from ratchet.prompts.seams import Seam
from ratchet.workspace import progress
from ratchet.workspace.errors import RatchetError, SetupError
from ratchet.workspace.files import sha256

if TYPE_CHECKING:
    from ratchet.prompts.runners import Call

FAILED_SHARE = 0.02
FALSE_STARTS = 3
WORKERS = 8
FIRST_WAIT, LONGEST_WAIT = 0.5, 600


class ModelChangedError(StoppedError):
    """The same name now stands for another model, so the replies so far cannot be compared with new ones."""


def identity(model: ModelConfig, function: Seam | None) -> dict[str, str]:
    """All that a reply depends on besides the request. What could be private is here as a digest."""
    return {
        "provider": f"{function.name} {function.digest[:16]}" if function else model.protocol or "",
        "endpoint": digest((model.base_url or "").rstrip("/"))[:16],
        "model": model.name,
        "sampling": f"temperature {model.temperature}, max_tokens {model.max_tokens}",
        "system text": digest(model.system)[:16],
        "request options": digest(model.options)[:16],
    }


@dataclass
class _Count:
    asked: int = 0
    failed: int = 0


class Caller:
    def __init__(self, model: ModelConfig, function: Seam | None, replies: Replies, budget: Budget) -> None:
        self.model, self.function, self.budget = model, function, budget
        self.replies, self._identity = replies, digest(identity(model, function))
        self.reported: str = replies.get(self._identity) or ""
        """The model that answered last. A cached reply from any other is not used."""
        self._known: dict[str, str] = {}
        self._cached = 0
        self._on_train = _Count()

    @property
    def spend(self) -> Spend:
        spent = self.budget.spent
        return Spend(
            calls=spent.calls,
            cached=self._cached,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost_usd=round(spent.dollars, 6) if self.model.price else None,
        )

    @property
    def has_replies(self) -> bool:
        return bool(self._known)

    def cached(self, request: Request) -> str | None:
        key = self._key(request)
        return self._known[key] if key in self._known else self._stored(key)

    def missing(self, requests: Iterable[Request]) -> list[Request]:
        return [request for request in dict.fromkeys(requests) if self.cached(request) is None]

    def ask(self, requests: Sequence[Request], work: str, *, private: bool = False) -> list[str | None]:
        """A reply for each request, or None where the call failed. With `private`, no error quotes the server."""
        keys, missing = list(map(self._key, requests)), {}
        for key, request in zip(keys, requests, strict=True):
            if key not in self._known:
                if (stored := self._stored(key)) is None:
                    missing[key] = request
                else:
                    self._known[key], self._cached = stored, self._cached + 1
        # One stage of a search is too small to take a share of. The holdout counts alone, lest an outage cost a look.
        count = _Count() if private else self._on_train
        count.asked += len(set(keys))
        if missing:
            _Batch(self, missing, count, work, private).run()
        return [self._known.get(key) for key in keys]

    def keep(self, key: str, reply: Reply) -> None:
        self.replies.put(key, reply)
        if reply.model != self.reported:
            was, self.reported = self.reported, reply.model
            self.replies.put(self._identity, reply.model)
            if self._known:
                self._known.clear()
                raise ModelChangedError(
                    f"The reported model has changed from {was} to {reply.model}, and their scores are never pooled.",
                    "run it again to measure both prompts anew, or name a fixed version of the model",
                )
        self._known[key] = reply.text

    def _stored(self, key: str) -> str | None:
        reply = Reply(*found) if (found := self.replies.get(key)) else None
        return reply.text if reply and reply.model == self.reported else None

    def _key(self, request: Request) -> str:
        parts = self._identity, " ".join(image.sha256 for image in request.images), request.text
        return sha256("\n".join(parts).encode(errors="surrogatepass"))


class _Batch:
    """On any reason to stop, the calls in flight finish and are cached, since they are paid for."""

    def __init__(self, caller: Caller, missing: Mapping[str, Request], count: _Count, work: str, private: bool) -> None:
        self._caller, self._missing, self._count, self._work, self._private = caller, missing, count, work, private
        self._done = 0
        self._paused_until = 0.0
        self._stop: RatchetError | None = None

    def run(self) -> None:
        # A run that the cache answers needs neither of these, and they take longer than all else in it.
        import asyncio

        from ratchet.prompts.runners import connect

        model, function = self._caller.model, self._caller.function
        # Nothing says that the user's own function is safe in threads.
        workers, queue = model.concurrency or (1 if function else WORKERS), iter(self._missing.items())

        async def everything() -> None:
            async with connect(model, function, workers) as call:
                await asyncio.gather(*(self._worker(call, queue) for _ in range(workers)))

        asyncio.run(everything())
        if self._stop:
            raise self._stop

    async def _worker(self, call: "Call", queue: Iterator[tuple[str, Request]]) -> None:
        try:
            for key, request in queue:
                if self._stop:
                    return
                if reply := await self._with_retries(call, request):
                    self._caller.keep(key, reply)
                self._done += 1
                progress.report(self._work, self._done / len(self._missing))
        except RatchetError as error:
            self._stop = self._stop or error

    async def _with_retries(self, call: "Call", request: Request) -> Reply | None:
        from asyncio import sleep

        model, budget, ready = self._caller.model, self._caller.budget, 0.0
        estimated = cost(model, request)
        for attempt in range(model.retries + 1):
            while (wait := max(ready, self._paused_until) - time.monotonic()) > 0 and not self._stop:
                budget.require(Cost(), wait)
                await sleep(min(wait, 1))
            if self._stop:
                return None
            budget.charge(estimated)
            try:
                reply = await call(request)
            except CallError as error:
                budget.correct(estimated, Cost(calls=1))
                failure = error
            else:
                budget.correct(estimated, cost(model, request, reply))
                return reply
            if not failure.retry:
                break
            if failure.wait is None:
                ready = time.monotonic() + FIRST_WAIT * 2**attempt * uniform(0.75, 1.25)
            elif failure.wait > LONGEST_WAIT:
                raise StoppedError(f"{failure.cause}, and asks for a wait of {failure.wait:,.0f} s.", RESUME)
            else:
                # The limit is on the account, so every worker waits.
                self._paused_until = max(self._paused_until, time.monotonic() + failure.wait)
        self._give_up(failure)
        return None

    def _give_up(self, failure: CallError) -> None:
        count = self._count
        count.failed += 1
        why = failure.cause + (f": {failure.said}" if failure.said and not self._private else "")
        if failure.hopeless or failure.unreachable:
            raise SetupError(f"{why}.", "check the server, the model's name and the key; a rerun resumes")
        if count.failed > FAILED_SHARE * count.asked or (count.failed >= FALSE_STARTS and not self._caller.has_replies):
            step = RESUME if failure.retry else "mend the candidate, row or setting that it refuses; a rerun resumes"
            raise StoppedError(f"Over {FAILED_SHARE:.0%} of the calls failed, so there is no verdict. {why}.", step)
