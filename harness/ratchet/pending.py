"""Changes that wait for a person. Each is a commit under `refs/ratchet/`: the candidate's files, and its evidence."""

from ratchet.models.change import Change
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import encoded
from ratchet.workspace.git import Tree
from ratchet.workspace.models import load_json, parse
from ratchet.workspace.workspace import Workspace

EVIDENCE = "ratchet-change.json"


def ref(workspace: Workspace, change: Change) -> str:
    return f"{workspace.refs('pending')}/{change.attempt.id}"


def commit(workspace: Workspace, change: Change) -> str:
    repo, attempt = workspace.repo, change.attempt
    base = Tree(repo, change.base)
    files = {**encoded(change.findings.files), EVIDENCE: change.model_dump_json().encode()}
    with repo.index_of(base, files) as index:
        return repo.commit(repo.run("write-tree", index=index), base, f"Pending: {attempt.action} {attempt.name}\n")


def waiting(workspace: Workspace) -> list[Change]:
    """Oldest first."""
    repo, changes = workspace.repo, []
    for name, oid in repo.refs(workspace.refs("pending")).items():
        text, label = repo.read(f"{oid}:{repo.prefix}{EVIDENCE}").decode(), f"{workspace.refs('pending')}/{name}"
        changes.append(parse(Change, load_json(text, label), label))
    return sorted(changes, key=lambda change: change.attempt.agreed.at)


def choose(workspace: Workspace, wanted: str | None) -> Change:
    """By the start of its id or by its source's name, or the only one."""
    changes = waiting(workspace)
    named = [change for change in changes if change.attempt.name == wanted]
    found = named or [change for change in changes if change.attempt.id.startswith(wanted or "")]
    if len(found) == 1:
        return found[0]
    if not changes:
        raise InputError("No change is pending.", "ratchet log shows what became of earlier ones")
    listed = ", ".join(f"{change.attempt.id} ({change.attempt.name})" for change in changes)
    cause = "Several changes are pending" if found else f"No pending change is called {wanted!r}; there are"
    raise InputError(f"{cause}: {listed}.", "give the id of one")
