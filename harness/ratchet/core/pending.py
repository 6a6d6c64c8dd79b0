"""Changes that wait for a person.

A change is pending for as long as it has a ref under `refs/ratchet/`, which points at the commit that it was evaluated
on. Its edits and evidence quote the user's data, so they are in a file under `.git/ratchet/`, and never in an object.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ratchet.core.change import AnyChange, Attempt, Change, Target
from ratchet.core.track import get_track
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import decode, replacing
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace

Refs = Mapping[str, str | None]
FILE_IN_COMMIT = "ratchet-change.json"
"""Version 0.1.0 kept the change in this file of the ref's commit."""


class StoredChange(Frozen):
    attempt: Attempt
    base: str
    findings: dict[str, Any]
    """The evidence, in the form that its track gives it."""
    needs_review: bool = False
    """Whether the evidence was replaced after a person last saw it."""


def ref(workspace: Workspace, change: AnyChange) -> str:
    return f"{workspace.refs('pending')}/{change.attempt.id}"


def save(workspace: Workspace, change: AnyChange, *, needs_review: bool = False, closing: Refs | None = None) -> None:
    """Let the change wait, and in the same step make the updates that close another. The caller holds the lock."""
    findings = change.evidence.model_dump(mode="json")
    stored = StoredChange(attempt=change.attempt, base=change.base, findings=findings, needs_review=needs_review)
    file = _file(workspace, change.attempt.id)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(file) as scratch:
        scratch.write_bytes(stored.model_dump_json().encode())
    update_refs(workspace, {ref(workspace, change): change.base, **(closing or {})})


def update_refs(workspace: Workspace, refs: Refs) -> None:
    """Move refs in one step, then delete the files of all that is no longer pending. The caller holds the lock."""
    workspace.repo.update_refs(refs)
    waiting = workspace.repo.refs(workspace.refs("pending"))
    for path in workspace.own_folder("pending").glob("*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.stem not in waiting:
            path.unlink()
            shutil.rmtree(workspace.repo.state_dir / "drafts" / path.stem, ignore_errors=True)


def load_all(workspace: Workspace, target: Target | None = None) -> list[AnyChange]:
    """Return the pending changes, or only those of one subject, the oldest first."""
    changes = []
    for change_id in workspace.repo.refs(workspace.refs("pending")):
        stored = _read(workspace, change_id)
        if stored and (target is None or (stored.attempt.track, stored.attempt.name) == (target.track, target.name)):
            model = get_track(stored.attempt.track).evidence_model
            evidence = parse(model, stored.findings, f"The pending change {change_id}")
            changes.append(Change(stored.attempt, stored.base, evidence))
    return sorted(changes, key=lambda change: change.attempt.agreed.at)


def needs_review(workspace: Workspace, change: AnyChange) -> bool:
    stored = _read(workspace, change.attempt.id)
    return stored is not None and stored.needs_review


def find(workspace: Workspace, wanted: str | None) -> AnyChange:
    """Return the change with this subject's name or this start of an id. With None, return the only one."""
    changes = load_all(workspace)
    by_name = [change for change in changes if change.attempt.name == wanted]
    matches = by_name or [change for change in changes if change.attempt.id.startswith(wanted or "")]
    if len(matches) == 1:
        return matches[0]
    if not changes:
        raise InputError("No change is pending.", "ratchet log shows what became of earlier ones")
    listed = ", ".join(f"{change.attempt.id} ({change.attempt.name})" for change in changes)
    cause = "Several changes are pending" if matches else f"No pending change is called {wanted!r}; there are"
    raise InputError(f"{cause}: {listed}.", "give the id of one")


def for_subject(workspace: Workspace, target: Target) -> AnyChange | None:
    """Return the pending change that a new one for this subject would replace."""
    return next(iter(load_all(workspace, target)), None)


def _read(workspace: Workspace, change_id: str) -> StoredChange | None:
    """Return None for a ref that came without its file, as it does to a mirror."""
    file = _file(workspace, change_id)
    try:
        label = str(file)
        data = file.read_bytes()
    except FileNotFoundError:
        label = f"{workspace.refs('pending')}/{change_id}"
        oid = workspace.repo.oid(f"{label}:{workspace.repo.prefix}{FILE_IN_COMMIT}")
        if oid is None:
            return None
        data = workspace.repo.read(oid)
    return parse(StoredChange, load_json(decode(data, label), label), label)


def _file(workspace: Workspace, change_id: str) -> Path:
    return workspace.own_folder("pending") / f"{change_id}.json"
