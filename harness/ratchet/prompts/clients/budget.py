"""What a run may spend. A call is charged before it is made, so calls in flight count."""

import math
import time

from ratchet.prompts.clients.costs import CallCost
from ratchet.prompts.config import BudgetLimits
from ratchet.prompts.errors import RESUME, PromptRunError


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

    def describe(self) -> str:
        return ", ".join(f"{limit:,} {unit}" for unit, limit in self.limits if limit) or "no limit on calls"

    def has_room(self, cost: CallCost) -> bool:
        return self._limit_crossed_by(cost) is None

    def require(self, cost: CallCost) -> None:
        """Stop the run unless the budget has room for this cost."""
        if crossed := self._limit_crossed_by(cost):
            raise self._exhausted(*crossed)
        self.require_time(0)

    def require_time(self, seconds: float) -> None:
        if self.limits.seconds and time.monotonic() - self._started + seconds > self.limits.seconds:
            raise self._exhausted(self.limits.seconds, "seconds")

    def charge(self, cost: CallCost) -> None:
        self.require(cost)
        self.spent += cost

    def correct(self, estimated: CallCost, actual: CallCost) -> None:
        """Replace an estimate that was charged with what the call really cost."""
        self.spent += actual - estimated

    def _limit_crossed_by(self, cost: CallCost) -> tuple[float, str] | None:
        if not self.is_limited:
            return None
        total = self.spent + self.reserved + cost
        for unit, limit, used in (
            ("calls", self.limits.calls, total.calls),
            ("tokens", self.limits.tokens, total.input_tokens + total.output_tokens),
            ("dollars", self.limits.dollars, total.dollars),
        ):
            if limit is not None and used > limit:
                return limit, unit
        return None

    def _exhausted(self, limit: float, unit: str) -> PromptRunError:
        budget = f"The budget of {limit:,} {unit}"
        if self.reserved.calls and unit != "seconds":
            budget += f", less what {self.reserved.calls:,} calls on the holdout would take,"
        remedy = "raise the budget or lower max_tokens" if unit in ("tokens", "dollars") else "raise the budget"
        next_step = RESUME if self.spent.calls else f"{remedy}; --dry-run shows what it takes"
        return PromptRunError(f"{budget} has run out after {self.spent.calls:,} calls.", next_step)
