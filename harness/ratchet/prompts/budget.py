"""What a run may spend. A call is charged before it is made, so calls in flight count."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

from ratchet.prompts.config import Limits, ModelConfig
from ratchet.prompts.replies import Reply, Request
from ratchet.workspace.errors import RatchetError

BYTES_A_TOKEN = 3
IMAGE_TOKENS = 1600
RESUME = "run it again to go on from here; the incumbent stays, and no reply is paid for twice"


class StoppedError(RatchetError):
    """The run ends without a verdict, and a rerun resumes it."""


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
        )

    def __mul__(self, times: int) -> "Cost":
        return Cost(self.calls * times, self.input_tokens * times, self.output_tokens * times, self.dollars * times)


def cost(model: ModelConfig, request: Request, reply: Reply | None = None) -> Cost:
    """Until there is a reply, an estimate that errs high."""
    sent, received = (reply.input_tokens, reply.output_tokens) if reply else (None, model.max_tokens)
    if sent is None:
        sent = tokens(model.system + request.text) + IMAGE_TOKENS * len(request.images)
    if received is None:
        received = tokens(reply.text if reply else "")
    dollars = (sent * model.price.input + received * model.price.output) / 1e6 if model.price else 0
    return Cost(1, sent, received, dollars)


def estimate(model: ModelConfig, requests: Iterable[Request]) -> Cost:
    return sum((cost(model, request) for request in requests), Cost())


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.spent = Cost()
        self.reserved = Cost()
        """For the look at the holdout. The search cannot touch it."""
        self.limited = limits != Limits()
        self._started = time.monotonic()

    def start(self) -> float:
        """The time that a person takes to agree to the scope is not the run's."""
        self._started = time.monotonic()
        return self._started

    @property
    def left(self) -> tuple[float, float]:
        """The calls and the dollars that the search may still use."""
        used = self.spent + self.reserved
        return (self.limits.calls or math.inf) - used.calls, (self.limits.dollars or math.inf) - used.dollars

    def require(self, more: Cost, seconds: float = 0) -> None:
        limits, total = self.limits, self.spent + self.reserved + more
        for unit, limit, used in (
            ("calls", limits.calls, total.calls),
            ("tokens", limits.tokens, total.input_tokens + total.output_tokens),
            ("dollars", limits.dollars, total.dollars),
            ("seconds", limits.seconds, time.monotonic() - self._started + seconds),
        ):
            if limit is not None and used > limit:
                kept = f", less what {self.reserved.calls:,} calls on the holdout would take," * bool(
                    self.reserved.calls and unit != "seconds"
                )
                step = RESUME if self.spent.calls else "raise the budget; --dry-run shows what the climb takes"
                raise StoppedError(
                    f"The budget of {limit:,} {unit}{kept} has run out after {self.spent.calls:,} calls.", step
                )

    def charge(self, more: Cost) -> None:
        self.require(more)
        self.spent += more

    def correct(self, estimated: Cost, actual: Cost) -> None:
        self.spent += actual + estimated * -1


def tokens(text: str) -> int:
    return 1 + len(text.encode(errors="replace")) // BYTES_A_TOKEN
