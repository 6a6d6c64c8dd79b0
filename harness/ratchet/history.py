"""What the receipts add up to."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from ratchet import pending
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.models.change import Action, Effort
from ratchet.receipts import store
from ratchet.receipts.issuing import without_values
from ratchet.receipts.statement import Receipt, Status
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Totals(Frozen):
    """What one accepted change took, with the attempts that failed first."""

    attempts: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    seconds: float


class Entry(Frozen):
    id: str
    status: Status | Literal["pending"]
    at: datetime
    action: Action
    name: str
    proposer: Effort
    gap: Gap
    reasons: list[Reason] = []
    """The judge's."""
    reason: str | None = None
    """A person's."""
    totals: Totals | None = None


class Log(Frozen):
    attempts: list[Entry]
    """The newest first."""


class Overview(Frozen):
    """A workspace and its history, with no partner value."""

    name: str
    commit: str
    fields: list[str]
    evaluation: Evaluation
    unscored: bool
    """The sources are not at hand, so the evaluation is that of the last receipts."""
    receipts: list[Receipt]


def overview(workspace: Workspace) -> Overview:
    from ratchet.adapters.schema import load_schema
    from ratchet.adapting import scoring

    receipts, config = store.every(workspace), load_config(workspace.disk)
    try:
        evaluation, unscored = without_values(scoring.score(workspace, None)), False
    except RatchetError:
        scored = {
            name: score for one in store.landed(receipts) if one.after for name, score in one.after.sources.items()
        }
        if not scored:
            raise
        evaluation, unscored = Evaluation(sources=scored).of(sorted(config.sources)), True
    return Overview(
        name=workspace.root.name,
        commit=workspace.repo.head().commit,
        fields=[field for path in config.schemas for field in load_schema(workspace.disk, path).fields],
        evaluation=evaluation,
        unscored=unscored,
        receipts=receipts,
    )


def log(workspace: Workspace, name: str | None) -> Log:
    receipts = store.every(workspace)
    by_id = {receipt.id: receipt for receipt in receipts}
    shared = ("id", "action", "name", "proposer", "gap")
    entries = [
        Entry(
            **{key: getattr(receipt, key) for key in (*shared, "status", "at", "reasons")},
            reason=receipt.decision.reason if receipt.decision else None,
            totals=totals(receipt, by_id) if receipt.status == "approved" else None,
        )
        for receipt in receipts
    ]
    for attempt in (change.attempt for change in pending.waiting(workspace)):
        entries.append(Entry(**{key: getattr(attempt, key) for key in shared}, status="pending", at=attempt.agreed.at))
    return Log(attempts=[entry for entry in reversed(entries) if name in (None, entry.name)])


def totals(receipt: Receipt, by_id: Mapping[str, Receipt]) -> Totals:
    efforts = [receipt.spent, *(by_id[one].spent for one in receipt.failed_first if one in by_id)]
    costs = [effort.cost_usd for effort in efforts if effort.cost_usd is not None]
    sums = {key: sum(getattr(one, key) for one in efforts) for key in Totals.model_fields if key != "cost_usd"}
    return Totals(cost_usd=sum(costs) if costs else None, **sums)
