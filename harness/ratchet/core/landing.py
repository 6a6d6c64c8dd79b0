"""Commits changes with their receipts, and with the receipts and ledger entries that were waiting for a commit."""

from collections.abc import Mapping, Sequence

from ratchet.core import commits, pending
from ratchet.core.forgetting import forget_removed
from ratchet.core.receipts import ledger, store
from ratchet.core.receipts.receipt import Receipt, serialize
from ratchet.core.views.text import count
from ratchet.workspace.files import InMemory
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

MAX_FIELDS_IN_SUBJECT = 3


def land(workspace: Workspace, head: Tree, receipts: Sequence[Receipt], files: Mapping[str, bytes | None]) -> str:
    """Commit `files` with their receipts, and return the commit. The caller holds the workspace's lock."""
    history = store.load_all(workspace)
    # An adoption can bring deleted receipts back, and it comes after them.
    restored = {path: data for path, data in files.items() if data is not None}
    known = {earlier.id for earlier in history}
    history += [earlier for earlier in store.load_committed(InMemory(restored)) if earlier.id not in known]
    sequence = 1 + max((earlier.sequence or 0 for earlier in history), default=0)
    changed = {**files, **_waiting_files(workspace, head)}
    for receipt in receipts:
        failed = [attempt.id for attempt in store.failed_first(history, receipt)]
        placed = receipt.model_copy(update={"sequence": sequence, "failed_first": failed})
        changed[store.receipt_path(receipt.id)] = serialize(placed)
    commit = commits.commit_files(workspace.repo, head, changed, _commit_message(receipts))
    _finish(workspace, commit)
    return commit


def record(workspace: Workspace) -> list[str]:
    """Commit the receipts and ledger entries that no commit has yet, and return their paths."""
    with workspace.locked():
        head = workspace.repo.head()
        files = _waiting_files(workspace, head)
        if files:
            attempts = sum(store.is_receipt(path) for path in files)
            what = f"{count(attempts, 'attempt')} that did not land" if attempts else "the ledger"
            _finish(workspace, commits.commit_files(workspace.repo, head, files, f"Record {what}\n"))
    return sorted(files)


def recover(workspace: Workspace) -> str | None:
    """Finish or discard a commit that was interrupted. Return a sentence that says which, or None if there is none."""
    repo = workspace.repo
    if repo.tip(commits.journal_ref(repo)) is None:
        return None
    with workspace.locked(wait=False) as acquired:
        commit = repo.tip(commits.journal_ref(repo))
        if commit is None or not acquired:
            return None
        subject = repo.run("log", "-1", "--format=%s", "--no-show-signature", commit)
        if commits.resume(repo, commit):
            _finish(workspace, commit)
            return f'An interrupted command had landed "{subject}" as {commit[:12]}. Your files now match it.'
        commits.close_journal(repo)
        return f'An interrupted command had not landed "{subject}". What was pending is still pending.'


def _waiting_files(workspace: Workspace, head: Tree) -> dict[str, bytes | None]:
    files = {store.receipt_path(receipt_id): data for receipt_id, data in store.read_uncommitted(workspace).items()}
    files |= ledger.local_entries(workspace)
    return {path: data for path, data in files.items() if path not in head.entries}


def _finish(workspace: Workspace, commit: str) -> None:
    """Delete the refs of the attempts in `commit`, the values of what it retires, and last the journal."""
    repo = workspace.repo
    tree = Tree(repo, commit)
    entries = tree.entries
    folders = [workspace.refs("pending")]
    # A commit on a detached HEAD may be abandoned, and the receipts of failed attempts must not go with it.
    if not repo.is_detached:
        folders.append(workspace.refs("receipts"))
    done = [
        f"{folder}/{name}" for folder in folders for name in repo.refs(folder) if store.receipt_path(name) in entries
    ]
    pending.update_refs(workspace, dict.fromkeys(done))
    forget_removed(workspace, tree)
    commits.close_journal(repo)


def _commit_message(receipts: Sequence[Receipt]) -> str:
    subject = f"{receipts[0].action.capitalize()} {', '.join(receipt.name for receipt in receipts)}"
    fields = receipts[0].fixed_fields()
    if 0 < len(fields) <= MAX_FIELDS_IN_SUBJECT:
        subject += f": {', '.join(fields)}"
    gaps = [receipt.gap.message for receipt in receipts]
    trailers = [f"Ratchet-Receipt: {receipt.id}" for receipt in receipts]
    return "".join(f"{' '.join(line.split())}\n" for line in (subject, "", *gaps, "", *trailers))
