"""Changes that wait for a person. Each is a commit under `refs/ratchet/`, with the candidate's files and evidence."""

from typing import Any

from ratchet.core.change import AnyChange, Attempt, Change, Target
from ratchet.core.track import get_track
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import encoded
from ratchet.workspace.git import Tree
from ratchet.workspace.models import Frozen, load_json, parse
from ratchet.workspace.workspace import Workspace

CHANGE_FILE = "ratchet-change.json"


class StoredChange(Frozen):
    attempt: Attempt
    base: str
    findings: dict[str, Any]
    """The evidence, in the form that its track gives it."""


def ref(workspace: Workspace, change: AnyChange) -> str:
    return f"{workspace.refs('pending')}/{change.attempt.id}"


def commit(workspace: Workspace, change: AnyChange) -> str:
    """Store the change as a commit that nothing points to yet, and return its id."""
    repo = workspace.repo
    attempt = change.attempt
    base = Tree(repo, change.base)
    stored = StoredChange(attempt=attempt, base=change.base, findings=change.evidence.model_dump(mode="json"))
    files = {**encoded(change.evidence.files), CHANGE_FILE: stored.model_dump_json().encode()}
    with repo.index_of(base, files) as index:
        return repo.commit(repo.run("write-tree", index=index), base, f"Pending: {attempt.action} {attempt.name}\n")


def load_all(workspace: Workspace) -> list[AnyChange]:
    """Return the pending changes, the oldest first."""
    repo = workspace.repo
    folder = workspace.refs("pending")
    changes = []
    for name, oid in repo.refs(folder).items():
        label = f"{folder}/{name}"
        text = repo.read(f"{oid}:{repo.prefix}{CHANGE_FILE}").decode()
        stored = parse(StoredChange, load_json(text, label), label)
        evidence = parse(get_track(stored.attempt.track).evidence_model, stored.findings, label)
        changes.append(Change(stored.attempt, stored.base, evidence))
    return sorted(changes, key=lambda change: change.attempt.agreed.at)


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
    for change in load_all(workspace):
        if change.attempt.track == target.track and change.attempt.name == target.name:
            return change
    return None
