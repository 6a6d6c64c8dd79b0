"""What an agent has cost, whether or not it answered."""

from dataclasses import dataclass

from ratchet.core.change import Effort
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import RatchetError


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

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            model=other.model or self.model,
            turns=self.turns + other.turns,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            dollars=self.dollars + other.dollars,
            priced=self.priced and other.priced,
            seconds=self.seconds + other.seconds,
        )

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


class AgentError(RatchetError):
    """An agent gave no answer.

    `summary` is in our own words and goes into a receipt. `detail` is what the API or the agent said, and does not.
    """

    usage = Usage()
    """What the failure cost."""

    def __init__(self, summary: str, next_step: str = "", detail: str = "") -> None:
        super().__init__(f"{summary}: {detail}" if detail else f"{summary}.", next_step)
        self.summary = f"{summary}."


class AgentInterruptedError(AgentError):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__("Interrupted: the agent was stopped, and nothing was changed")
