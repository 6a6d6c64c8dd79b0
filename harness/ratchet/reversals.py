"""Retiring a source and undoing a change. Ratchet writes the edits, and they go through the gate like any other."""

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.catalog import Catalog
from ratchet.applier import rewrite
from ratchet.auditing.past import Past
from ratchet.core.proposal import Proposal
from ratchet.models.change import EVERY_FIELD, Target
from ratchet.receipts import store
from ratchet.receipts.statement import Receipt
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, sha256
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def retirement(name: str) -> tuple[Target, Proposal, list[str]]:
    """The target, the edits and the losses to allow."""
    return (
        Target(action="retire", name=name, removes=[adapter_path(name)]),
        Proposal(edits=[]),
        [f"{name}.{EVERY_FIELD}"],
    )


def undoing(workspace: Workspace, wanted: str) -> tuple[Target, Proposal, list[str]]:
    """`wanted` is a receipt, or a source or prompt whose last change is meant."""
    head = workspace.repo.head()
    receipts = store.landed(store.committed(head))
    named = [one for one in receipts if one.name == wanted and one.status == "approved"]
    receipt = named[-1] if named else store.find(store.every(workspace), wanted)
    if receipt.status != "approved":
        raise InputError(f"{receipt.id} was {receipt.status}, so there is no change to undo.", "see ratchet log")
    edits = []
    with Past.of(workspace, receipts, workspace.cache) as past:
        for step in receipt.steps:
            if step.after != (None if (data := head.read(step.path)) is None else sha256(data)):
                raise InputError(
                    f"{step.path} has changed since {receipt.id}.",
                    f"undo the later changes first, or edit it and ratchet fix {receipt.name} --worktree",
                )
            if step.before:
                edits.append(rewrite(step.path, head, decode(past.content(step.path, step.before), step.path)))
    retired = any(step.path == adapter_path(receipt.name) and step.after is None for step in receipt.steps)
    shared = _loaded_by_others(workspace, head, receipt.name) if receipt.track == "adapter" else set()
    target = Target(
        track=receipt.track,
        action="undo",
        name=receipt.name,
        location=_last_location(head, receipt) if retired else None,
        removes=[step.path for step in receipt.steps if step.before is None and step.path not in shared],
        revises=receipt.id,
    )
    sources = dict.fromkeys([receipt.name, *(row.source for row in receipt.trace)])
    return target, Proposal(edits=edits), [] if retired else [f"{name}.{EVERY_FIELD}" for name in sources]


def _loaded_by_others(workspace: Workspace, head: Tree, name: str) -> set[str]:
    catalog = Catalog(workspace.root, head, load_config(head), workspace.cache)
    return {path for other in catalog.names(head) if other != name for path in catalog.source(other, head).governed}


def _last_location(head: Tree, receipt: Receipt) -> str:
    commit = head.repo.run("rev-list", "-1", head.commit, "--", store.receipt_path(receipt.id))
    return load_config(head.repo.at(f"{commit}^")).source(receipt.name).path
