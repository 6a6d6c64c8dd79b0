"""What an agent has cost, whether or not it answered."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ratchet.core.change import Effort
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import RatchetError

ASSUMED_PRICE = 15e-6
"""The dollars for a token whose cost is not known. Most are input, for which this is high."""


@dataclass(frozen=True)
class Usage:
    model: str | None = None
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    """The SDK's estimate, which the budget is held to."""
    priced: bool = True
    """Whether that estimate is whole, and rests on a price that the SDK knows."""
    seconds: float = 0
    unreported_tokens: int = 0
    """The tokens for which the SDK has given no cost, because it is still running or was stopped first."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            model=other.model or self.model,
            turns=self.turns + other.turns,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            dollars=self.dollars + other.dollars,
            priced=self.priced and other.priced,
            seconds=self.seconds + other.seconds,
            unreported_tokens=self.unreported_tokens + other.unreported_tokens,
        )

    @property
    def charge(self) -> float:
        """The dollars to take from a budget that other cycles share."""
        return self.dollars + self.unreported_tokens * ASSUMED_PRICE

    def reached_limit(self, budget: AgentConfig) -> str | None:
        """Return the key in `[agent]` of the limit that has been reached, if one has."""
        for key in ("dollars", "turns", "seconds"):
            if getattr(self, key) >= getattr(budget, key):
                return key
        return None

    @property
    def effort(self) -> Effort:
        return Effort(
            kind="claude",
            model=self.model,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cost_usd=round(self.dollars, 6) if self.priced else None,
            seconds=round(self.seconds, 2),
        )


class Stopwatch:
    """Adds up the time for which Ratchet itself is at work. Agents that share its event loop wait meanwhile."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        before, started = self.seconds, time.monotonic()
        try:
            yield
        finally:
            self.seconds = before + time.monotonic() - started


class Account:
    """What the agents that share a budget have used of it. The time that `busy` counts for others is not theirs."""

    def __init__(self, config: AgentConfig, earlier: Usage = Usage(), busy: Stopwatch | None = None) -> None:
        self.config = config
        self.meters: list[Callable[[], Usage]] = []
        """Each gives what one conversation has used so far."""
        self._earlier = earlier
        self._busy = busy or Stopwatch()
        self._own_work = Stopwatch()
        self._started = self._now()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Charge these agents, and no others, for work that holds up the event loop."""
        with self._busy.running(), self._own_work.running():
            yield

    def _now(self) -> float:
        return time.monotonic() - self._busy.seconds + self._own_work.seconds

    @property
    def usage(self) -> Usage:
        total = sum((meter() for meter in self.meters), self._earlier)
        return replace(total, seconds=self._earlier.seconds + self._now() - self._started)

    def require_some_left(self) -> None:
        if limit := self.usage.reached_limit(self.config):
            raise BudgetError(limit, self.config)


class AgentError(RatchetError):
    """An agent gave no answer.

    `summary` is in our own words and goes into a receipt. `detail` is what the API or the agent said, and does not.
    """

    usage = Usage()
    """What the failure cost."""

    def __init__(self, summary: str, next_step: str = "", detail: str = "") -> None:
        super().__init__(f"{summary}: {detail}" if detail else f"{summary}.", next_step)
        self.summary = f"{summary}."


class BudgetError(AgentError):
    def __init__(self, limit: str, budget: AgentConfig) -> None:
        cause = f"The agent's budget was spent before it had an answer ({limit} = {getattr(budget, limit):g})"
        super().__init__(cause, f"raise {limit} under [agent] in ratchet.toml, and commit that")
        self.limit = limit


class RequestError(AgentError):
    """The API refused what one cycle sent. Other cycles may fare better."""


class ServiceError(AgentError):
    """The model could not be reached, so no other cycle would fare better."""

    def __init__(self, summary: str, next_step: str, detail: str = "", *, may_pass: bool = False) -> None:
        super().__init__(summary, next_step, detail)
        self.may_pass = may_pass


class AgentInterruptedError(AgentError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("Interrupted: the agent was stopped, and nothing was changed")
