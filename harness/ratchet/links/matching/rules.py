"""The part of `links.toml` that says how records are compared."""

from typing import Annotated, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from ratchet.links.matching.signs import SIGNS
from ratchet.workspace.models import Frozen

Weight = Annotated[FiniteFloat, Field(ge=-1000, le=1000)]


class Comparison(Frozen):
    """How the records of two sources are compared. To find duplicates in one source, name it twice."""

    sources: tuple[str, str]
    cut: float = Field(ge=0, le=1)
    """Two records are linked only if their score is above this. So a cut of 1 links nothing."""
    provisional: bool = False
    """Whether the cut is an estimate, which waits for a person's answers."""
    unrelated: bool = False
    """Whether the cut is 1 because no answer found a match. Then it is looked at again when the data changes."""
    base: Weight = 0
    """The log-odds of a match before any sign is counted."""
    record: Weight = 0
    """The weight of the words and letters that two records share, in any of the fields in `weights`."""
    rivals: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    """For each source, the share that a pair loses of the log-odds of its best rival from that source."""
    weights: dict[str, dict[str, Weight]]
    """For each field, the weight of each sign that two values are alike."""

    @field_validator("weights")
    @classmethod
    def _check_signs(cls, weights: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        for field, signs in weights.items():
            if unknown := sorted(signs.keys() - SIGNS.keys()):
                raise ValueError(f"{field} has the unknown sign {unknown[0]!r}; the signs are {', '.join(SIGNS)}")
        return weights

    @model_validator(mode="after")
    def _check_rivals(self) -> Self:
        if unknown := sorted(self.rivals.keys() - set(self.sources)):
            raise ValueError(f"rivals names {unknown[0]!r}, which is not one of the two sources")
        return self


class MatchRules(Frozen):
    duplicates: list[str] = []
    """The sources that may hold an entity twice."""
    compare: list[Comparison] = []
