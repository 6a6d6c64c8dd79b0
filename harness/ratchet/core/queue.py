"""All that waits for a person: the pending changes with their gain, doubts and cost, and the remarks."""

from ratchet.core import pending, remarks
from ratchet.core.change import AnyChange
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.remarks import Remarks
from ratchet.core.track import get_track
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class QueuedChange(Frozen):
    id: str
    action: str
    name: str
    proposer: str
    gain: str
    warnings: int
    questions: int
    findings: int
    waivers: list[str]
    cost_usd: float | None
    """This includes the attempts on its subject that did not land. It is null if no price is known."""


class Queue(Frozen):
    """Its figures are those of each change's last evaluation."""

    queue: list[QueuedChange]
    remarks: list[Remarks]


def load_queue(workspace: Workspace) -> Queue:
    changes = sorted(pending.load_all(workspace), key=lambda change: (change.attempt.agreed.at, change.attempt.name))
    history = store.load_all(workspace) if changes else []
    return Queue(queue=[_queued(change, history) for change in changes], remarks=remarks.load_all(workspace))


def describe_gain(change: AnyChange) -> str:
    return get_track(change.attempt.track).views.describe_gain(change.attempt, change.evidence)


def _queued(change: AnyChange, history: list[Receipt]) -> QueuedChange:
    attempt = change.attempt
    efforts = [attempt.proposer, *(failed.total_effort() for failed in store.failed_first(history, attempt))]
    costs = [effort.cost_usd for effort in efforts if effort.cost_usd is not None]
    lack = change.evidence.lack()
    return QueuedChange(
        id=attempt.id,
        action=attempt.action,
        name=attempt.name,
        proposer=attempt.proposer.kind,
        gain=describe_gain(change),
        warnings=len(change.evidence.warning_keys()),
        questions=len(attempt.proposal.questions) + (lack.questions if lack else 0),
        findings=len(attempt.advice.findings) if attempt.advice else 0,
        waivers=change.waivers,
        cost_usd=sum(costs) if costs else None,
    )
