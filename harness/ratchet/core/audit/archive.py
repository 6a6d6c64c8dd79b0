"""Finds the earlier versions of files that receipts name. It goes by digest, so any branch can supply them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.receipts.restoring import restore
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.files import Files, Overlay, sha256
from ratchet.workspace.git import Tree, commit_diffs
from ratchet.workspace.workspace import Workspace


class MissingInputError(RatchetError):
    """Something that a receipt names cannot be found."""


class Archive:
    """A workspace's history, as an auditor sees it. `data_folder` is one more place to look for the user's data."""

    def __init__(
        self, workspace: Workspace, receipts: Sequence[Receipt], cache: Cache, data_folder: Path | None = None
    ) -> None:
        self.workspace = workspace
        self.receipts = receipts
        self.cache = cache
        self.data_folder = data_folder
        self._versions: dict[str, dict[str, bytes]] = {}

    def content(self, path: str, digest: str) -> bytes:
        """Return the version of a file that has this SHA-256."""
        entry = self._head.entries.get(path)
        if entry and sha256(current := self.workspace.repo.read(entry.oid, path)) == digest:
            return current
        if path not in self._versions:
            self._versions[path] = self._read_versions(path)
        if digest not in self._versions[path]:
            self.workspace.repo.require_history()
            raise MissingInputError(
                f"No commit has {path} at SHA-256 {digest[:12]}.", "fetch the branch that it was made on"
            )
        return self._versions[path][digest]

    def files_before(self, receipt: Receipt) -> "ArchivedFiles":
        return ArchivedFiles(self, receipt.regime.files)

    def files_after(self, receipt: Receipt) -> "ArchivedFiles":
        digests = {**receipt.regime.files, **{step.path: step.after for step in receipt.steps}}
        return ArchivedFiles(self, {path: digest for path, digest in digests.items() if digest})

    def overlay(self, base: Files, digests: Mapping[str, str | None]) -> Files:
        """Return `base` with some files set to the versions that have these digests. None removes a file."""
        return Overlay(base, {path: self.content(path, digest) if digest else None for path, digest in digests.items()})

    def as_approved(self, base: Files, receipts: Sequence[Receipt]) -> Files:
        """Return `base` with each file as the last of these receipts left it."""
        return self.overlay(base, {path: step.after for path, step in store.last_steps(receipts).items()})

    @cached_property
    def blobs(self) -> dict[str, list[str]]:
        """The id of every blob that each path has had on any ref, the newest first."""
        blobs: dict[str, list[str]] = defaultdict(list)
        for diff in commit_diffs(self.workspace.repo, ["--all"]):
            for change in diff.changes:
                if change.new:
                    blobs[change.path].append(change.new)
        return {path: list(dict.fromkeys(oids)) for path, oids in blobs.items()}

    @cached_property
    def _head(self) -> Tree:
        return self.workspace.repo.head()

    def _read_versions(self, path: str) -> dict[str, bytes]:
        """Return the versions that commits have, and those that a squash dropped and a receipt can restore."""
        repo = self.workspace.repo
        oids = self.blobs.get(path, [])
        contents = [repo.read(oid, path) for oid in oids]
        if repo.filters.applies_to(path):
            # A blob may be older than its path's filter.
            contents += map(repo.read, oids)
        versions = {sha256(data): data for data in contents}
        for receipt in reversed(store.landed(self.receipts)):
            for step in receipt.steps:
                if step.path == path and step.restore is not None and step.after in versions:
                    earlier = restore(versions[step.after], step.restore)
                    versions[sha256(earlier)] = earlier
        return versions


@dataclass(frozen=True)
class ArchivedFiles:
    """The workspace's files as a receipt names them."""

    archive: Archive
    digests: Mapping[str, str]

    def read(self, path: str) -> bytes | None:
        return self.archive.content(path, self.digests[path]) if path in self.digests else None

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self.digests if path.startswith(f"{folder}/"))
