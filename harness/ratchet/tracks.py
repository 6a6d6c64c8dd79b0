"""Sends a pending change to the track that can examine it."""

from ratchet.models.change import Change, Findings
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def examine(workspace: Workspace, head: Tree, change: Change) -> Findings:
    if change.attempt.track == "prompt":
        from ratchet.climbing import examining

        return examining.examine(workspace, head, change)
    from ratchet.adapting import bench

    return bench.examine(workspace, head, change)
