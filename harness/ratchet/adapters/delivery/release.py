"""The version of a workspace that `run` uses, and the receipt that covers a source in it."""

import json
import shlex
from functools import cached_property

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import adapter_path
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import schema_digest
from ratchet.adapters.standard.history import landed_receipts
from ratchet.core.receipts import store
from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import EvidenceError
from ratchet.workspace.files import Files, Folder, digest_of
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

ADOPT = "ratchet adopt --reason TEXT"


def last_commit(workspace: Workspace) -> Tree | None:
    """Return the last commit, or None for an exported tree. That may lie inside another project's repository."""
    if not any((folder / ".git").exists() for folder in (workspace.root, *workspace.root.parents)):
        return None
    commit = workspace.repo.tip("HEAD")
    head = Tree(workspace.repo, commit) if commit else None
    return head if head and CONFIG in head.entries else None


class Release:
    """The config, the schemas and the receipts are those of the last commit, or those of an exported tree.

    With `unapproved`, the config and the schemas are those on disk.
    """

    def __init__(self, workspace: Workspace, head: Tree | None, *, unapproved: bool) -> None:
        self._head = head
        self._unapproved = unapproved
        self.disk: Files = workspace.disk if head else Folder(workspace.root)
        self._committed: Files = head or self.disk
        policy = self.disk if unapproved else self._committed
        self.catalog = Catalog(workspace.root, policy, load_config(policy), workspace.cache if head else Cache())

    @cached_property
    def receipts(self) -> list[AdapterReceipt]:
        return landed_receipts(self._committed)

    def source(self, name: str, delivery: str | None) -> Source:
        return self.catalog.source(name, self.disk, self.catalog.data(delivery) if delivery else None)

    def cover(self, source: Source, receipt: AdapterReceipt | None) -> tuple[str | None, list[str]]:
        """Return the id of the receipt that covers the source, if any does, and what the user should know.

        Raise `EvidenceError` for an adapter that may not run.
        """
        if refusal := self._changed_file(source, receipt) or self._missing_receipt(source, receipt):
            if not self._unapproved:
                raise refusal
            return None, []
        edited = [path for path in (CONFIG, *source.schema.files) if self.disk.read(path) != self._committed.read(path)]
        if edited and self._unapproved:
            return None, []
        notes = [f"{path} has uncommitted changes, which this run did not use." for path in edited]
        if receipt and not self._covers_schema(source, receipt):
            return None, [*notes, f"The schema has changed since receipt {receipt.id}, which does not cover this run."]
        return receipt.id if receipt else None, notes

    def _changed_file(self, source: Source, receipt: AdapterReceipt | None) -> EvidenceError | None:
        """Find a file that is not as its last receipt left it. One that never had a receipt must be committed."""
        approved: dict[str, str | None] = dict(receipt.regime.files) if receipt else {}
        approved |= {path: step.after for path, step in store.last_steps(self.receipts).items()}
        for path in source.governed:
            committed = digest_of(self._committed, path)
            on_disk = digest_of(self.disk, path)
            if approved.get(path, committed) == on_disk:
                continue
            since = "its last receipt" if path in approved else "the last commit"
            if self._head is None:
                return _refusal(f"{path} differs from {since}.", "export an approved commit")
            command = ADOPT if committed == on_disk else f"ratchet fix {shlex.quote(source.name)} --worktree"
            return _refusal(f"{path} differs from {since}.", command)
        return None

    def _missing_receipt(self, source: Source, receipt: AdapterReceipt | None) -> EvidenceError | None:
        """An adapter with no receipt runs only if the history shows that it never had one."""
        path = adapter_path(source.name)
        if receipt:
            return None
        if self._head is None:
            return _refusal(f"No receipt covers {path}, and this folder is in no commit.", "export receipts/ with it")
        repo = self._head.repo
        if repo.is_shallow:
            return _refusal(f"No receipt covers {path}, and this clone is shallow.", "git fetch --unshallow")
        search = "--diff-filter=D", "--no-renames", f'-S"path": {json.dumps(path)}', "--format=%h"
        if commit := repo.run("log", "-1", "--no-show-signature", *search, self._head.commit, "--", "receipts"):
            return _refusal(f"Commit {commit} deleted the receipts of {path}.", f"restore them, or {ADOPT}")
        return None

    def _covers_schema(self, source: Source, receipt: AdapterReceipt) -> bool:
        digests = [entry.schema_sha256 for entry in receipt.standard if entry.source == source.name]
        if digests:
            return schema_digest(source) in digests
        return all(
            receipt.regime.files.get(path) == digest_of(self.catalog.policy, path) for path in source.schema.files
        )


def _refusal(cause: str, next_step: str) -> EvidenceError:
    return EvidenceError(cause, f"{next_step}, or run it with --unapproved")
