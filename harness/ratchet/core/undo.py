"""`undo`: Ratchet writes the edits that take a change back, and they go through the cycle like any others."""

from typing import Any

from ratchet.core.applier import rewrite
from ratchet.core.audit.archive import Archive
from ratchet.core.change import Target
from ratchet.core.proposal import Edit, Proposal
from ratchet.core.proposer import ReadyEdits
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.subject import Subject
from ratchet.core.track import get_track
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, digest_of
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def plan_undo(workspace: Workspace, wanted: str) -> tuple[Subject[Any, Any], ReadyEdits]:
    """Return the subject and the proposer of the cycle. `wanted` is a receipt, or a subject for its last change."""
    head = workspace.repo.head()
    landed = store.landed(store.load_committed(head))
    approved = [receipt for receipt in landed if receipt.name == wanted and receipt.status == "approved"]
    receipt = approved[-1] if approved else store.find(store.load_all(workspace), wanted)
    if receipt.status != "approved":
        raise InputError(f"{receipt.id} was {receipt.status}, so there is no change to undo.", "see ratchet log")

    created = [step.path for step in receipt.steps if step.before is None]
    target = Target(track=receipt.track, action="undo", name=receipt.name, removes=created, revises=receipt.id)
    archive = Archive(workspace, landed, workspace.cache)
    proposal = Proposal(edits=_reverse_edits(archive, head, receipt))
    subject = get_track(receipt.track).auditor(archive).undo_subject(head, receipt, target)
    return subject, ReadyEdits(proposal, "ratchet")


def _reverse_edits(archive: Archive, head: Tree, receipt: Receipt) -> list[Edit]:
    edits = []
    for step in receipt.steps:
        if step.after != digest_of(head, step.path):
            raise InputError(
                f"{step.path} has changed since {receipt.id}.",
                "undo the later changes first; ratchet log lists them. If one was adopted, edit the file back and "
                "submit it with --worktree",
            )
        if step.before:
            edits.append(rewrite(step.path, head, decode(archive.content(step.path, step.before), step.path)))
    return edits
