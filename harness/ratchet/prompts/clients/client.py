"""Gets replies from the cache, and asks the models for those that it lacks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.costs import CallCost, priced, request_tokens
from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import (
    IncompleteReplyError,
    ModelCallError,
    ModelReply,
    ModelRequest,
    ReplyCutError,
    TokenUsage,
)
from ratchet.prompts.digests import json_digest
from ratchet.prompts.errors import RESUME, ModelChangedError, PromptRunError
from ratchet.prompts.results import MAX_FAILED_SHARE, ModelSpend
from ratchet.workspace.errors import SetupError

MAX_FAILURES_WITHOUT_A_REPLY = 3
ASSUMED_REPLY_TOKENS = 256
REPLY_HEADROOM = 1.5


@dataclass(frozen=True)
class Stage:
    """The part of a run that some calls belong to."""

    label: str
    look: str = ""
    """The id of the look, if the calls are on the holdout. It uses no reply from outside that look."""
    is_trial: bool = False
    """Whether the calls are for candidates on train, so that an incomplete reply counts against one alone."""


@dataclass
class _FailureCount:
    requests: int = 0
    failures: int = 0


class ModelClient:
    def __init__(self, cache: ReplyCache, budget: RunBudget) -> None:
        self.cache = cache
        self.budget = budget
        self._replies: dict[str, dict[str, ModelReply]] = defaultdict(dict)
        """The replies that this run has used, by their endpoint's key and then by their own."""
        self._reported: dict[str, str] = {}
        self._cache_hits = 0
        self._is_priced = False
        self._train_failures = _FailureCount()

    @property
    def spend(self) -> ModelSpend:
        spent = self.budget.spent
        return ModelSpend(
            calls=spent.calls,
            cached=self._cache_hits,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost_usd=round(spent.dollars, 6) if self._is_priced else None,
        )

    def reported_model(self, endpoint: Endpoint) -> str:
        """Return the server's name for the model that answered last. A cached reply from any other is not used."""
        if endpoint.cache_key not in self._reported:
            self._reported[endpoint.cache_key] = self.cache.get(endpoint.cache_key) or ""
        return self._reported[endpoint.cache_key]

    def cached_reply(self, request: ModelRequest) -> ModelReply | None:
        return self._look_up(request.endpoint, _key(request))

    def expected_cost(self, requests: Iterable[ModelRequest]) -> CallCost:
        """Estimate the calls that the cache cannot spare. A reply is taken to be longer than those seen so far."""
        uncached = [request for request in dict.fromkeys(requests) if self.cached_reply(request) is None]
        reply_tokens = {endpoint: self._reply_tokens(endpoint) for endpoint in {one.endpoint for one in uncached}}
        total = CallCost()
        for request in uncached:
            usage = TokenUsage(request_tokens(request), reply_tokens[request.endpoint])
            total += priced(usage, request.endpoint.config.price)
        return total

    def ask(
        self, requests: Sequence[ModelRequest], stage: Stage, is_readable: Callable[[str], bool] | None = None
    ) -> list[ModelReply | None]:
        """Return a reply for each request, or None where the call failed. The calls are made in this order."""
        keys = [_key(request) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        missing = [request for key, request in distinct.items() if not self._look_up(request.endpoint, key)]
        self._is_priced |= any(request.endpoint.config.price for request in requests)
        # One stage of a search is too small to take a share of, so all of train has one count. The holdout has its
        # own, so that an outage there stops the run instead of losing the look.
        count = _FailureCount() if stage.look else self._train_failures
        count.requests += len(distinct)
        if missing:
            # Importing asyncio takes longer than all of a run that the cache answers.
            from ratchet.prompts.clients.batch import RequestBatch  # noqa: PLC0415

            on_failure = partial(self._count_failure, count, stage)
            RequestBatch(self.budget, missing, stage.label, self._store_reply, on_failure, is_readable).run()
        return [self._replies[request.endpoint.cache_key].get(key) for key, request in zip(keys, requests, strict=True)]

    def forget_replies(self) -> None:
        """Drop from the cache every reply that this run has used, so that the next run asks again."""
        for replies in self._replies.values():
            for key in replies:
                self.cache.put(key, None)

    def _look_up(self, endpoint: Endpoint, key: str) -> ModelReply | None:
        replies = self._replies[endpoint.cache_key]
        if key not in replies and (stored := self.cache.get(key)):
            reply = ModelReply.from_stored(stored)
            if reply.model == self.reported_model(endpoint):
                replies[key] = reply
                self._cache_hits += 1
        return replies.get(key)

    def _reply_tokens(self, endpoint: Endpoint) -> int:
        seen = [reply.usage.output for reply in self._replies[endpoint.cache_key].values() if reply.usage]
        tokens = math.ceil(fmean(seen) * REPLY_HEADROOM) if seen else ASSUMED_REPLY_TOKENS
        return min(tokens, endpoint.config.token_limit)

    def _store_reply(self, request: ModelRequest, reply: ModelReply) -> None:
        endpoint = request.endpoint
        replies = self._replies[endpoint.cache_key]
        key = _key(request)
        self.cache.put(key, reply)
        previous_model = self.reported_model(endpoint)
        if reply.model != previous_model:
            self._reported[endpoint.cache_key] = reply.model
            self.cache.put(endpoint.cache_key, reply.model)
            if replies:
                replies.clear()
                raise ModelChangedError(
                    f"The reported model has changed from {previous_model} to {reply.model}, and their scores are "
                    "never pooled.",
                    "run it again to measure both prompts anew, or name a fixed version of the model",
                )
        replies[key] = reply

    def _count_failure(self, count: _FailureCount, stage: Stage, failure: ModelCallError) -> None:
        """Count a failed call, and stop the run if there is no point in going on."""
        if stage.is_trial and isinstance(failure, IncompleteReplyError):
            return
        count.failures += 1
        cause = failure.cause
        # The server's words may quote the request, and no error may quote the holdout.
        if failure.detail and not stage.look:
            cause += f": {failure.detail}"
        if failure.remedy:
            raise SetupError(f"{cause}.", failure.remedy)
        never_answered = count.failures >= MAX_FAILURES_WITHOUT_A_REPLY and not any(self._replies.values())
        if never_answered or count.failures > MAX_FAILED_SHARE * count.requests:
            raise PromptRunError(
                f"{stage.label}: over {MAX_FAILED_SHARE:.0%} of the calls failed, so there is no verdict. {cause}.",
                _next_step(failure),
            )


def _next_step(failure: ModelCallError) -> str:
    """An incumbent that cannot answer cannot be compared with anything, so its cure needs adopting."""
    if isinstance(failure, ReplyCutError):
        return "raise max_tokens; for the committed model, commit that and ratchet adopt"
    if isinstance(failure, IncompleteReplyError):
        return "run it again; if the committed prompt always fails so, mend it, commit that and ratchet adopt"
    return RESUME if failure.retry else "fix the candidate, row or setting that is at fault; a rerun resumes"


def _key(request: ModelRequest) -> str:
    images = [image.sha256 for image in request.images]
    return json_digest(request.endpoint.cache_key, request.occasion, request.is_chat, images, request.messages)
