"""`[agent]` in the config: the model that proposes, and what it may spend."""

from pydantic import PositiveFloat, PositiveInt

from ratchet.models import Frozen


class AgentConfig(Frozen):
    model: str | None = None
    attempts: PositiveInt = 3
    turns: PositiveInt = 30
    seconds: PositiveFloat = 600
    dollars: PositiveFloat = 1
