"""What the proposer of an adapter was unsure of. Each guess is a warning until a person settles it."""

from typing import Literal

from pydantic import Field

from ratchet.workspace.models import Frozen

Topic = Literal["column", "default", "lookup", "sign", "constant", "key", "rows", "cases", "reading"]


class Guess(Frozen):
    """One `[[guesses]]` table of an adapter. It changes no value, and holds no text of the proposer's or partner's."""

    field: str
    about: Topic
    probability: float | None = Field(default=None, ge=0, le=1)
    """How likely the choice is to be right, where that has been calibrated."""
