"""What an agent has cost, whether or not it answered."""

from dataclasses import dataclass

from ratchet.models.agent import AgentConfig
from ratchet.models.change import Effort
from ratchet.workspace.errors import RatchetError


@dataclass(frozen=True)
class Spent:
    model: str | None = None
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    """The SDK's estimate, which the budget is held to."""
    priced: bool = True
    """Whether that estimate is whole, and rests on a price that the SDK knows."""
    seconds: float = 0

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(
            model=other.model or self.model,
            turns=self.turns + other.turns,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            dollars=self.dollars + other.dollars,
            priced=self.priced and other.priced,
            seconds=self.seconds + other.seconds,
        )

    def exhausts(self, budget: AgentConfig) -> str | None:
        """The limit that has been reached, by its key in `[agent]`."""
        return next(
            (key for key in ("dollars", "turns", "seconds") if getattr(self, key) >= getattr(budget, key)), None
        )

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


class AgentError(RatchetError):
    """An agent gave no answer. `spent` is what that cost."""

    spent = Spent()


class Interrupted(AgentError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("Interrupted: the agent was stopped, and nothing was changed.")
