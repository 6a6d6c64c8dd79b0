"""Each check votes for or against a warning on a field. This module counts the votes."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.workspace.models import Frozen


class EvidenceLevel(IntEnum):
    """What a vote rests on, from the weakest evidence to the strongest."""

    SOURCE_ALONE = 1
    DISTRIBUTIONS = 2
    LINKED_RECORDS = 3
    STATED_UNIT = 4
    """A header, a rule or the schema gives the unit. Sources that merely agree may share one mistake."""


class Vote(Frozen):
    """One check's opinion on whether a field should get a warning of one kind."""

    field: str
    kind: str
    level: EvidenceLevel
    message: str | None
    """The text of the warning, or None if the evidence shows that the field does not have this problem."""
    values: list[str] = []
    records: int | None = None


class VoteList(Frozen):
    """The votes of one check, as the cache stores them."""

    votes: list[Vote]


def decide_warnings(fields: Iterable[str], votes: Sequence[Vote]) -> list[FieldWarning]:
    """Return the warnings that win their vote, in the order of `fields`."""
    grouped: dict[str, dict[str, list[Vote]]] = {field: {} for field in fields}
    for vote in votes:
        grouped[vote.field].setdefault(vote.kind, []).append(vote)
    warnings: list[FieldWarning] = []
    for votes_by_kind in grouped.values():
        by_kind = {kind: warning for kind, group in votes_by_kind.items() if (warning := _majority_warning(group))}
        if "wrong-column" in by_kind or "wrong-unit" in by_kind:
            by_kind.pop("unconfirmed", None)  # It would add nothing.
        warnings += by_kind.values()
    return warnings


def _majority_warning(votes: Sequence[Vote]) -> FieldWarning | None:
    """Count only the votes with the strongest evidence, and return a warning if most of them ask for it.

    So a source that one peer agrees with is not blamed when another peer differs.
    """
    top_level = max(vote.level for vote in votes)
    counted = [vote for vote in votes if vote.level == top_level]
    in_favour = [vote for vote in counted if vote.message]
    if 2 * len(in_favour) <= len(counted):
        return None
    return FieldWarning(**in_favour[0].model_dump(exclude={"level"}))
