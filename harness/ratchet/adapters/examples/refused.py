"""Where the draft and the differences of a change that missed its examples are kept."""

from pathlib import Path

from ratchet.workspace.workspace import Workspace


def refused_folder(workspace: Workspace, source: str) -> Path:
    return workspace.repo.git_dir / "ratchet" / "refused" / workspace.repo.prefix / source
