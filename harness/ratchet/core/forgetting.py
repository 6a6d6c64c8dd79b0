"""Removes a subject's values from what Ratchet keeps under .git, once a commit has removed the subject."""

from dataclasses import replace

from ratchet.core import pending
from ratchet.core.change import AnyChange
from ratchet.core.evaluation import evaluate_again
from ratchet.core.staleness import is_stale
from ratchet.core.track import all_tracks, get_track
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def forget_removed(workspace: Workspace, commit: Tree) -> None:
    """If the commit deletes a governed file, have its track forget, renew the pending evidence and empty the cache.

    All of the cache goes, because its entries are named by content, and some compare one source with another.
    """
    options = "-r", "-z", "--relative", "--no-commit-id", "--no-renames", "--name-only", "--diff-filter=D"
    deleted = workspace.repo.run("diff-tree", *options, commit.commit).split("\0")[:-1]
    if not deleted:
        return
    tracks = [name for name, track in all_tracks().items() if any(map(track.governance.governs, deleted))]
    try:
        for name in tracks:
            get_track(name).forget(workspace, deleted)
        for change in pending.load_all(workspace):
            if change.attempt.track in tracks:
                _renew(workspace, commit, change)
    finally:
        workspace.cache.clear()


def _renew(workspace: Workspace, head: Tree, change: AnyChange) -> None:
    """Replace evidence that may quote the subject. If an approval would now rest on other figures, ask for a review."""
    try:
        current = evaluate_again(workspace, head, change)
    except (RatchetError, OSError):
        # Its own data is out of reach for now, and the next review will bring its evidence back.
        pending.save(workspace, _without_values(change), needs_review=True)
    else:
        pending.save(
            workspace, current, needs_review=is_stale(change, current) or pending.needs_review(workspace, change)
        )


def _without_values(change: AnyChange) -> AnyChange:
    """Return the change with its edits, and with only as much of its evidence as a receipt would keep."""
    evidence = change.evidence
    model = type(evidence)
    figures = {key: value for key, value in evidence.receipt_fields().items() if key in model.model_fields}
    kept = {key: getattr(evidence, key) for key in ("regime", "losses", "files", "diff", "affected")}
    return replace(change, evidence=model(**kept, **figures))
