"""What `merge` reports."""

from ratchet.workspace.models import Frozen


class MergeResult(Frozen):
    output: str
    receipt: str | None
    """The receipt that approved the rules. It is null under `--pending`, and under `--unapproved` if there is none."""
    sources: dict[str, int]
    """How many records each source gave."""
    entities: int
    """The merged records that were written."""
    merged: int
    """The entities that have two records or more."""
    quarantined: int
    """The entities whose merged record breaks the schema."""
    quarantine: str | None
    new_entities: int
    retired_entities: int
    """The earlier values of `_entity` that are gone because their records have joined other entities."""
    defused: int
    """The cells of a CSV that got a leading apostrophe."""
    notes: list[str]
