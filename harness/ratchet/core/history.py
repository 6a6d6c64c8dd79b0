"""What the receipts add up to."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from ratchet.core import pending
from ratchet.core.change import Attempt, Effort
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt, ReceiptStatus
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Totals(Frozen):
    """What one accepted change took, together with the attempts that failed first."""

    attempts: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    seconds: float


class LogEntry(Frozen):
    id: str
    status: ReceiptStatus | Literal["pending"]
    at: datetime
    action: str
    name: str
    proposer: Effort
    gap: Gap
    reasons: list[Reason] = []
    """Why the judge refused."""
    reason: str | None = None
    """Why a person decided as they did."""
    totals: Totals | None = None


class Log(Frozen):
    attempts: list[LogEntry]
    """The newest comes first."""


def log(workspace: Workspace, name: str | None) -> Log:
    receipts = store.load_all(workspace)
    by_id = {receipt.id: receipt for receipt in receipts}
    entries = []
    for receipt in receipts:
        decided = {
            "reasons": receipt.reasons,
            "reason": receipt.decision.reason if receipt.decision else None,
            "totals": totals(receipt, by_id) if receipt.status == "approved" else None,
        }
        entries.append(_entry(receipt, receipt.status, receipt.at).model_copy(update=decided))
    for change in pending.load_all(workspace):
        entries.append(_entry(change.attempt, "pending", change.attempt.agreed.at))
    return Log(attempts=[entry for entry in reversed(entries) if name is None or entry.name == name])


def totals(receipt: Receipt, by_id: Mapping[str, Receipt]) -> Totals:
    failed_first = [by_id[receipt_id] for receipt_id in receipt.failed_first if receipt_id in by_id]
    efforts = [attempt.total_effort() for attempt in (receipt, *failed_first)]
    costs = [effort.cost_usd for effort in efforts if effort.cost_usd is not None]
    return Totals(
        attempts=sum(effort.attempts for effort in efforts),
        input_tokens=sum(effort.input_tokens for effort in efforts),
        output_tokens=sum(effort.output_tokens for effort in efforts),
        cost_usd=sum(costs) if costs else None,
        seconds=sum(effort.seconds for effort in efforts),
    )


def _entry(attempt: Attempt | Receipt, status: ReceiptStatus | Literal["pending"], at: datetime) -> LogEntry:
    return LogEntry(
        id=attempt.id,
        status=status,
        at=at,
        action=attempt.action,
        name=attempt.name,
        proposer=attempt.proposer,
        gap=attempt.gap,
    )
