"""What a run may spend. A call is charged before it is made, so calls in flight count."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from ratchet.prompts.clients.messages import ModelReply, ModelRequest
from ratchet.prompts.config import BudgetLimits
from ratchet.prompts.errors import RESUME, PromptRunError
from ratchet.prompts.model_config import ModelConfig

BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1600


@dataclass(frozen=True)
class CallCost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0

    def __add__(self, other: "CallCost") -> "CallCost":
        return CallCost(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
        )

    def __sub__(self, other: "CallCost") -> "CallCost":
        return self + other * -1

    def __mul__(self, times: int) -> "CallCost":
        return CallCost(self.calls * times, self.input_tokens * times, self.output_tokens * times, self.dollars * times)


def estimate_tokens(text: str) -> int:
    return 1 + len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def estimated_cost(model: ModelConfig, request: ModelRequest) -> CallCost:
    """Return an estimate that errs high, for a call that has not been made."""
    return _priced(model, _request_tokens(model, request), model.max_tokens)


def estimated_total(model: ModelConfig, requests: Iterable[ModelRequest]) -> CallCost:
    return sum((estimated_cost(model, request) for request in requests), CallCost())


def actual_cost(model: ModelConfig, request: ModelRequest, reply: ModelReply) -> CallCost:
    """Return the cost of a call, estimating any count of tokens that the reply does not report."""
    sent = _request_tokens(model, request) if reply.input_tokens is None else reply.input_tokens
    received = estimate_tokens(reply.text) if reply.output_tokens is None else reply.output_tokens
    return _priced(model, sent, received)


def _request_tokens(model: ModelConfig, request: ModelRequest) -> int:
    return estimate_tokens(model.system + request.text) + TOKENS_PER_IMAGE * len(request.images)


def _priced(model: ModelConfig, sent: int, received: int) -> CallCost:
    dollars = (sent * model.price.input + received * model.price.output) / 1e6 if model.price else 0
    return CallCost(1, sent, received, dollars)


class RunBudget:
    def __init__(self, limits: BudgetLimits) -> None:
        self.limits = limits
        self.is_limited = limits != BudgetLimits()
        self.spent = CallCost()
        self.reserved = CallCost()
        """What is set aside for the look at the holdout. The search cannot spend it."""
        self._started = time.monotonic()

    def restart_clock(self) -> None:
        self._started = time.monotonic()

    @property
    def calls_left(self) -> float:
        return (self.limits.calls or math.inf) - (self.spent + self.reserved).calls

    @property
    def dollars_left(self) -> float:
        return (self.limits.dollars or math.inf) - (self.spent + self.reserved).dollars

    def require(self, cost: CallCost, seconds: float = 0) -> None:
        """Stop the run unless the budget has room for this cost and this much time."""
        total = self.spent + self.reserved + cost
        for unit, limit, used in (
            ("calls", self.limits.calls, total.calls),
            ("tokens", self.limits.tokens, total.input_tokens + total.output_tokens),
            ("dollars", self.limits.dollars, total.dollars),
            ("seconds", self.limits.seconds, time.monotonic() - self._started + seconds),
        ):
            if limit is not None and used > limit:
                raise self._exhausted(limit, unit)

    def charge(self, cost: CallCost) -> None:
        self.require(cost)
        self.spent += cost

    def correct(self, estimated: CallCost, actual: CallCost) -> None:
        """Replace an estimate that was charged with what the call really cost."""
        self.spent += actual - estimated

    def _exhausted(self, limit: float, unit: str) -> PromptRunError:
        budget = f"The budget of {limit:,} {unit}"
        if self.reserved.calls and unit != "seconds":
            budget += f", less what {self.reserved.calls:,} calls on the holdout would take,"
        next_step = RESUME if self.spent.calls else "raise the budget; --dry-run shows what the climb takes"
        return PromptRunError(f"{budget} has run out after {self.spent.calls:,} calls.", next_step)
