"""Gets replies from the cache, and asks the model for those that it lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.messages import ModelCallError, ModelReply, ModelRequest
from ratchet.prompts.digests import json_digest, short_digest
from ratchet.prompts.errors import RESUME, ModelChangedError, PromptRunError
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.results import ModelSpend
from ratchet.prompts.user_functions import UserFunction
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import sha256

MAX_FAILED_SHARE = 0.02
MAX_FAILURES_WITHOUT_A_REPLY = 3


def model_identity(model: ModelConfig, runner: UserFunction | None) -> dict[str, str]:
    """Return all that a reply depends on besides the request. Whatever could be private is given as a digest."""
    return {
        "provider": f"{runner.name} {runner.digest[:16]}" if runner else model.protocol or "",
        "endpoint": short_digest((model.base_url or "").rstrip("/")),
        "model": model.name,
        "sampling": f"temperature {model.temperature}, max_tokens {model.max_tokens}",
        "system text": short_digest(model.system),
        "request options": short_digest(model.options),
    }


@dataclass
class _FailureCount:
    requests: int = 0
    failures: int = 0


class ModelClient:
    def __init__(self, model: ModelConfig, runner: UserFunction | None, cache: ReplyCache, budget: RunBudget) -> None:
        self.model = model
        self.cache = cache
        self.budget = budget
        self._runner = runner
        self._identity = json_digest(model_identity(model, runner))
        self._replies: dict[str, str] = {}
        """The replies that this run has used, by their keys in the cache."""
        self._cache_hits = 0
        self._train_failures = _FailureCount()

    @cached_property
    def reported_model(self) -> str:
        """The model that answered last, by the server's name for it. A cached reply from any other is not used."""
        return self.cache.get(self._identity) or ""

    @property
    def spend(self) -> ModelSpend:
        spent = self.budget.spent
        return ModelSpend(
            calls=spent.calls,
            cached=self._cache_hits,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost_usd=round(spent.dollars, 6) if self.model.price else None,
        )

    def cached_reply(self, request: ModelRequest) -> str | None:
        key = self._key(request)
        return self._replies[key] if key in self._replies else self._read_cache(key)

    def uncached(self, requests: Iterable[ModelRequest]) -> list[ModelRequest]:
        """Return each distinct request that would need a call."""
        return [request for request in dict.fromkeys(requests) if self.cached_reply(request) is None]

    def ask(self, requests: Sequence[ModelRequest], progress_label: str, *, holdout: bool = False) -> list[str | None]:
        """Return a reply for each request, or None where the call failed."""
        keys = [self._key(request) for request in requests]
        missing = {}
        for key, request in zip(keys, requests, strict=True):
            if key in self._replies:
                continue
            if (reply := self._read_cache(key)) is None:
                missing[key] = request
            else:
                self._replies[key] = reply
                self._cache_hits += 1
        # One stage of a search is too small to take a share of, so all of train has one count. The holdout has its
        # own, so that an outage there stops the run instead of losing the look.
        count = _FailureCount() if holdout else self._train_failures
        count.requests += len(set(keys))
        if missing:
            # Importing asyncio takes longer than all of a run that the cache answers.
            from ratchet.prompts.clients.batch import RequestBatch  # noqa: PLC0415

            on_failure = partial(self._count_failure, count, holdout=holdout)
            batch = RequestBatch(
                self.model, self.budget, list(missing.values()), progress_label, self._store_reply, on_failure
            )
            batch.run(self._runner)
        return [self._replies.get(key) for key in keys]

    def _store_reply(self, request: ModelRequest, reply: ModelReply) -> None:
        key = self._key(request)
        self.cache.put(key, reply)
        previous_model = self.reported_model
        if reply.model != previous_model:
            self.reported_model = reply.model
            self.cache.put(self._identity, reply.model)
            if self._replies:
                self._replies.clear()
                raise ModelChangedError(
                    f"The reported model has changed from {previous_model} to {reply.model}, and their scores are "
                    "never pooled.",
                    "run it again to measure both prompts anew, or name a fixed version of the model",
                )
        self._replies[key] = reply.text

    def _count_failure(self, count: _FailureCount, failure: ModelCallError, *, holdout: bool) -> None:
        """Count a failed call, and stop the run if there is no point in going on."""
        count.failures += 1
        cause = failure.cause
        # The server's words may quote the request, and no error may quote the holdout.
        if failure.detail and not holdout:
            cause += f": {failure.detail}"
        if failure.misconfigured:
            raise SetupError(f"{cause}.", "check the server, the model's name and the key; a rerun resumes")
        never_answered = count.failures >= MAX_FAILURES_WITHOUT_A_REPLY and not self._replies
        if never_answered or count.failures > MAX_FAILED_SHARE * count.requests:
            raise PromptRunError(
                f"Over {MAX_FAILED_SHARE:.0%} of the calls failed, so there is no verdict. {cause}.",
                RESUME if failure.retry else "fix the candidate, row or setting that it refuses; a rerun resumes",
            )

    def _read_cache(self, key: str) -> str | None:
        stored = self.cache.get(key)
        if not stored:
            return None
        reply = ModelReply(*stored)
        return reply.text if reply.model == self.reported_model else None

    def _key(self, request: ModelRequest) -> str:
        images = " ".join(image.sha256 for image in request.images)
        return sha256(f"{self._identity}\n{images}\n{request.text}".encode(errors="surrogatepass"))
