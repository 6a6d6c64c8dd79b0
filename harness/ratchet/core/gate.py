"""The acceptance gate: a change waits here for a person, and leaves with a receipt."""

import shlex
from dataclasses import replace

from ratchet.core import landing, pending, remarks
from ratchet.core.change import Answer, AnyChange
from ratchet.core.evaluation import evaluate_again
from ratchet.core.receipts import store
from ratchet.core.receipts.issuing import issue
from ratchet.core.receipts.receipt import Decision, ReceiptStatus, serialize
from ratchet.core.staleness import is_stale, new_warnings
from ratchet.core.track import get_track
from ratchet.workspace.errors import EvidenceError, InputError
from ratchet.workspace.files import encoded
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def submit(workspace: Workspace, change: AnyChange) -> None:
    """Let a change that passed wait, in place of any earlier one for its subject. A refused one leaves its receipt."""
    with workspace.locked():
        if change.status == "refused":
            pending.update_refs(workspace, _refs_to_close(workspace, change, "refused"))
            return
        _replace(workspace, pending.for_subject(workspace, change.attempt), change)
        remarks.clear(workspace, change.attempt)


def submit_in_place_of(workspace: Workspace, expected: str | None, change: AnyChange) -> bool:
    """Let a change that passed wait, unless its subject's pending change is no longer the one with this id.

    Nobody has read the subject's remarks, so they stay.
    """
    with workspace.locked():
        earlier = pending.for_subject(workspace, change.attempt)
        if (earlier.attempt.id if earlier else None) != expected:
            return False
        _replace(workspace, earlier, change)
    return True


def review(workspace: Workspace, wanted: str | None) -> AnyChange:
    """Return a pending change with its evidence as of now. From here on, approval is bound to that evidence."""
    stored = pending.find(workspace, wanted)
    current = evaluate_again(workspace, workspace.repo.head(), stored)
    if current == stored and not pending.needs_review(workspace, stored):
        return current
    with workspace.locked():
        # This raises if another command has decided the change in the meantime.
        pending.find(workspace, stored.attempt.id)
        if current.status == "refused":
            pending.update_refs(workspace, _refs_to_close(workspace, current, "refused"))
        else:
            pending.save(workspace, current)
    return current


def approve(
    workspace: Workspace, wanted: str | None, answer: Answer, waive: list[str], reason: str | None
) -> tuple[AnyChange, str]:
    """Land a pending change and its receipt as one commit. Return the change and the commit."""
    with workspace.locked():
        reviewed = pending.find(workspace, wanted)
        head = workspace.repo.head()
        change = evaluate_again(workspace, head, reviewed)
        _require_same_evidence(workspace, reviewed, change)
        if lack := change.evidence.lack():
            raise EvidenceError(lack.cause, lack.command)
        _require_waivers(change, waive, reason)
        evidence = change.evidence
        decision = Decision(answer=answer, reason=reason, waived=evidence.losses, over_warnings=evidence.warning_keys())
        receipt = issue(change, head, "approved", decision)
        commit = landing.land(workspace, head, [receipt], encoded(evidence.files))
        remarks.clear(workspace, change.attempt)
    return change, commit


def reject(workspace: Workspace, wanted: str | None, answer: Answer, reason: str) -> AnyChange:
    with workspace.locked():
        change = pending.find(workspace, wanted)
        decision = Decision(answer=answer, reason=reason)
        pending.update_refs(workspace, _refs_to_close(workspace, change, "rejected", decision))
        # This is when the person may want an agent's other edits.
        if not remarks.has_edits(workspace, change.attempt):
            remarks.clear(workspace, change.attempt)
    return change


def approve_command(change: AnyChange) -> str:
    words = ["ratchet", "approve", change.attempt.id]
    for key in change.waivers:
        words += ["--waive", key]
    if change.waivers:
        words += ["--reason", "TEXT"]
    return shlex.join(words)


def _replace(workspace: Workspace, earlier: AnyChange | None, change: AnyChange) -> None:
    closing = None
    if earlier and earlier.attempt.id != change.attempt.id:
        closing = _refs_to_close(workspace, earlier, "replaced")
    pending.save(workspace, change, closing=closing)


def _refs_to_close(
    workspace: Workspace, change: AnyChange, status: ReceiptStatus, decision: Decision | None = None
) -> dict[str, str | None]:
    """Return the updates that keep the change's receipt for the next commit, and end its wait."""
    receipt = issue(change, Tree(workspace.repo, change.base), status, decision)
    blob = workspace.repo.store(serialize(receipt))
    return {store.uncommitted_ref(workspace, receipt.id): blob, pending.ref(workspace, change): None}


def _require_same_evidence(workspace: Workspace, reviewed: AnyChange, current: AnyChange) -> None:
    if current.evidence.regime.evaluator != reviewed.evidence.regime.evaluator:
        # Another version may find more losses in the same figures. Each of them still needs its waiver.
        reviewed = replace(reviewed, evidence=reviewed.evidence.model_copy(update={"losses": current.evidence.losses}))
    if not is_stale(reviewed, current) and not pending.needs_review(workspace, reviewed):
        return
    cause = f"The evidence for {reviewed.attempt.id} is stale: the branch, the data or Ratchet has changed since."
    if reasons := current.evidence.reasons:
        cause += f" It would now be refused: {reasons[0].message}"
    elif warnings := new_warnings(reviewed, current):
        cause += f" It now has a warning that you have not seen: {', '.join(warnings)}."
    raise EvidenceError(cause, f"ratchet review {reviewed.attempt.id}")


def _require_waivers(change: AnyChange, waive: list[str], reason: str | None) -> None:
    losses = change.evidence.losses
    for key in waive:
        if not any(loss.is_within([key]) for loss in losses):
            raise InputError(f"This change loses nothing in {key}.", "leave that --waive out")
    if unwaived := sorted({loss.key for loss in losses if not loss.is_within(waive)}):
        views = get_track(change.attempt.track).views
        described = " ".join(views.describe_loss(loss) for loss in losses if loss.key in unwaived)
        raise EvidenceError(
            f"This change needs a waiver for its loss in {', '.join(unwaived)}. {described}", approve_command(change)
        )
    if losses and not reason:
        raise InputError("A waiver needs a reason, which the receipt keeps.", approve_command(change))
