"""A warning that a person has approved a source over is still shown, but it is no gap."""

from collections.abc import Collection

from ratchet.adapters.config import TRACK_NAME
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.evidence import warning_key
from ratchet.core.receipts import store
from ratchet.workspace.files import Files


def without_accepted_warnings(
    head: Files, name: str, score: SourceScore, asked_about: Collection[str] = ()
) -> SourceScore:
    """The warnings on the fields in `asked_about` are kept, because the person has come back to them."""
    if not score.warnings:
        return score
    accepted: set[str] = set()
    for receipt in store.landed(store.load_committed(head)):
        if receipt.decision is None or receipt.status != "approved":
            continue
        # A source's own receipt lists all its warnings, so one that went away and has come back is a gap again.
        if receipt.track == TRACK_NAME and receipt.name == name:
            accepted.clear()
        accepted.update(receipt.decision.over_warnings)
    warnings = [
        warning
        for warning in score.warnings
        if warning.field in asked_about or warning_key(name, warning.field, warning.kind) not in accepted
    ]
    return score.model_copy(update={"warnings": warnings})
