"""What the proposer of an adapter was unsure of. Each guess is a warning until a person settles it."""

from typing import Literal, get_args

from pydantic import Field

from ratchet.workspace.models import Frozen

Topic = Literal["column", "default", "lookup", "sign", "constant", "key", "rows", "cases", "reading"]
TABLE_TOPICS: tuple[Topic, ...] = ("key", "rows")
"""Such a guess is recorded on a field, but is not about its rule."""
RULE_TOPICS: tuple[Topic, ...] = tuple(topic for topic in get_args(Topic) if topic not in TABLE_TOPICS)
TOPICS_OF_OPTIONS: dict[str, tuple[Topic, ...]] = {
    **dict.fromkeys(("column", "columns", "constant"), ("column", "default", "constant")),
    **dict.fromkeys(("sign", "minus", "plus"), ("sign",)),
    **dict.fromkeys(("scale", "unit", "extract", "formats", "decimal"), ("reading",)),
    "cases": ("sign", "cases"),
    "lookup": ("lookup",),
}
"""The guesses that a person settles by setting an option. `--map` sets `column`."""


class Guess(Frozen):
    """One `[[guesses]]` table of an adapter. It changes no value, and holds no text of the proposer's or partner's."""

    field: str
    about: Topic
    probability: float | None = Field(default=None, ge=0, le=1)
    """How likely the choice is to be right, where that has been calibrated."""
