"""`[agent]` in the config: the model that proposes, what it is sent, and what it may spend."""

from pydantic import Field, PositiveInt

from ratchet.workspace.models import Frozen


class AgentConfig(Frozen):
    """Turns, seconds and dollars are totals over all the attempts of a cycle."""

    model: str | None = None
    attempts: PositiveInt = 3
    turns: PositiveInt = 30
    seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    dollars: float = Field(default=1, gt=0, allow_inf_nan=False)
    records: PositiveInt = 40
    """How many records of a delivery are sent."""

    def describe(self) -> str:
        attempts = f"{self.attempts} attempt{'s' * (self.attempts > 1)}"
        return f"${self.dollars:g}, {self.turns} turns and {self.seconds:g} s in all, over at most {attempts}"
