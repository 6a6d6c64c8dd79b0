"""Keeps the ledger in the workspace's repository, beside the receipts."""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from pydantic import Field, RootModel, ValidationError

from ratchet.core.receipts import ledger
from ratchet.prompts.holdout.ledger import LedgerEntry
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace


class _StoredLedgerEntry(RootModel[LedgerEntry]):
    root: LedgerEntry = Field(discriminator="kind")


@dataclass(frozen=True)
class GitLedgerStore:
    workspace: Workspace

    def entries(self) -> list[LedgerEntry]:
        """Return every entry, the oldest first. One that a commit has damaged is read from its earlier version."""
        entries = []
        paths = set()
        readable = set()
        for path, content in ledger.all_versions(self.workspace):
            paths.add(path)
            with suppress(ValidationError):
                entries.append(_StoredLedgerEntry.model_validate_json(content).root)
                readable.add(path)
        if unreadable := paths - readable:
            raise InputError(f"This version of Ratchet cannot read the entry {min(unreadable)}.", "upgrade Ratchet")
        return sorted(entries, key=lambda entry: entry.at)

    def add(self, entry: LedgerEntry) -> None:
        ledger.add(self.workspace, entry.id, f"{entry.model_dump_json(indent=2)}\n".encode())

    def locked(self) -> AbstractContextManager[object]:
        return self.workspace.locked()
