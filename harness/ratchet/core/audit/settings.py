"""Finds the commits that change a track's governed settings, which can lie in several files."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratchet.core.audit.blobs import Blobs
from ratchet.core.receipts.receipt import Step
from ratchet.core.track import Governance
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Recording
from ratchet.workspace.git import CommitDiff, Repo, Tree


@dataclass(frozen=True)
class _CommitFiles:
    """A commit's files. Most commits need only their config read, and that takes no listing of the whole tree."""

    tree: Tree
    blobs: Blobs

    def read(self, path: str) -> bytes | None:
        if path != CONFIG:
            return self.tree.read(path)
        repo = self.tree.repo
        return self.blobs.read(path, repo.oid(f"{self.tree.commit}:{repo.prefix}{path}"))

    def under(self, folder: str) -> list[str]:
        return self.tree.under(folder)


@dataclass(frozen=True)
class _Snapshot:
    digests: dict[str, str]
    files: Recording


class SettingsHistory:
    def __init__(self, repo: Repo, blobs: Blobs, governance: Governance) -> None:
        self._repo = repo
        self._blobs = blobs
        self._governance = governance
        self._snapshots: dict[str, _Snapshot] = {}

    def steps(self, diff: CommitDiff) -> Iterator[Step]:
        """Yield each change that a commit makes. It is quickest if the commits come newest first."""
        if diff.parent is None:
            return
        after = self._at(diff.commit)
        if not any(after.files.has_looked_at(change.path) for change in diff.changes):
            self._snapshots.setdefault(diff.parent, after)
            return
        for path, before in self._at(diff.parent).digests.items():
            step = Step(path=path, before=before, after=after.digests.get(path))
            if step.before != step.after and not self._comes_from_other_parent(diff, step):
                yield step

    def _comes_from_other_parent(self, diff: CommitDiff, step: Step) -> bool:
        for other in diff.parents:
            if diff.parent and other != diff.parent and self._at(other).digests.get(step.path) == step.after:
                fork = self._repo.try_run("merge-base", diff.parent, other)
                if fork and self._at(fork).digests.get(step.path) == step.before:
                    return True
        return False

    def _at(self, commit: str) -> _Snapshot:
        if commit not in self._snapshots:
            files = Recording(_CommitFiles(Tree(self._repo, commit), self._blobs))
            self._snapshots[commit] = _Snapshot(self._governance.settings(files), files)
        return self._snapshots[commit]
