"""The content of the blobs that an audit meets, in the form in which receipts name it."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from ratchet.workspace.files import sha256
from ratchet.workspace.git import FileChange, Tree

DIGEST = re.compile(r"[0-9a-f]{64}")


class Blobs:
    def __init__(self, head: Tree, paths: Iterable[str]) -> None:
        self._head = head
        self._repo = head.repo
        self._paths = [*paths, *head.entries]
        self.read = cache(self._read)

    def digest(self, path: str, oid: str | None) -> str | None:
        return sha256(self.read(path, oid)) if oid else None

    def is_only_filtered_anew(self, change: FileChange) -> bool:
        """Tell whether a commit stores the same content in another form, as when a file comes to be encrypted."""
        if not (change.old and change.new and self._is_filtered(change.path)):
            return False
        return self.read(change.path, change.old) == self.read(change.path, change.new)

    def _read(self, path: str, oid: str | None) -> bytes:
        if oid is None:
            return b""
        stored = self._repo.read(oid)
        # A blob that the receipts name as it is stored is older than its path's filter.
        if not self._is_filtered(path) or sha256(stored) in self._known_digests:
            return stored
        return self._repo.read(oid, path)

    def _is_filtered(self, path: str) -> bool:
        return self._repo.filters.applies_to(path, among=self._paths)

    @cached_property
    def _known_digests(self) -> set[str]:
        """The digests of the receipts, and those that they hold."""
        digests = set()
        for path in self._head.under("receipts"):
            content = self._repo.read(self._head.entries[path].oid, path)
            digests |= {sha256(content), *DIGEST.findall(content.decode(errors="replace"))}
        return digests
