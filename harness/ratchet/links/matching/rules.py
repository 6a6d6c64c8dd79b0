"""The part of `links.toml` that says how records are compared."""

from pydantic import Field

from ratchet.workspace.models import Frozen


class Comparison(Frozen):
    """How the records of two sources are compared. To find duplicates in one source, name it twice."""

    sources: tuple[str, str]
    cut: float = Field(ge=0, le=1)
    """Two records are linked only if their score is above this. So a cut of 1 links nothing."""
    provisional: bool = False
    """Whether the cut is an estimate, which waits for a person's answers."""
    weights: dict[str, dict[str, float]]
    """For each field, the weight of each sign that two values are alike."""


class MatchRules(Frozen):
    duplicates: list[str] = []
    """The sources that may hold an entity twice."""
    compare: list[Comparison] = []
