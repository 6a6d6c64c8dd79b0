"""`check` on a branch that renames fields: each earlier version is shown under the names that it ends with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import tomlkit

from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.renaming.edits import renamed_texts, schemas_with
from ratchet.core.audit.archive import Archive, ArchivedFiles
from ratchet.core.audit.check import CheckBase
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Overlay, encoded

Renames = Sequence[tuple[str, str]]
"""Each old name with its new one, in the order in which they landed."""


def under_last_names(archive: Archive, base: CheckBase) -> tuple[Archive, CheckBase]:
    """Return the history and the base as if each field had always had its last name."""
    receipts = store.of_type(base.branch_receipts, AdapterReceipt)
    renames = _renames_in(receipts)
    if not renames:
        return archive, base
    files = _renamed_files(base.files, renames)
    restated = [_restated(receipt, _renames_in(receipts[index + 1 :])) for index, receipt in enumerate(receipts)]
    return RenamedArchive(archive, receipts), replace(base, files=files, policy=files, branch_receipts=[*restated])


class RenamedArchive(Archive):
    """Gives the files on each side of a branch's receipt with the renames that followed."""

    def __init__(self, archive: Archive, branch: Sequence[AdapterReceipt]) -> None:
        super().__init__(archive.workspace, archive.receipts, archive.cache, archive.data_folder)
        self._branch = branch

    def files_before(self, receipt: Receipt) -> ArchivedFiles:
        return self._renamed(super().files_before(receipt), receipt, skip=0)

    def files_after(self, receipt: Receipt) -> ArchivedFiles:
        return self._renamed(super().files_after(receipt), receipt, skip=1)

    def _renamed(self, files: ArchivedFiles, receipt: Receipt, skip: int) -> ArchivedFiles:
        for index, own in enumerate(self._branch):
            if own.id == receipt.id:
                return RenamedFiles(self, files.digests, own.regime.schemas, _renames_in(self._branch[index + skip :]))
        return files


@dataclass(frozen=True)
class RenamedFiles(ArchivedFiles):
    schemas: Mapping[str, str]
    renames: Renames

    def read(self, path: str) -> bytes | None:
        return self._files.read(path)

    @cached_property
    def _files(self) -> Files:
        # A receipt names each source's schema, and not the config.
        config = tomlkit.dumps(
            {"sources": {name: {"path": name, "schema": path} for name, path in self.schemas.items()}}
        )
        return _renamed_files(
            Overlay(ArchivedFiles(self.archive, self.digests), {CONFIG: config.encode()}), self.renames
        )


def _renames_in(receipts: Sequence[AdapterReceipt]) -> Renames:
    return [pair for receipt in receipts if receipt.status == "approved" for pair in receipt.renamed.items()]


def _renamed_files(files: Files, renames: Renames) -> Files:
    """Apply each rename that can be applied. Otherwise the old name stays, and `check` reports it as lost."""
    if files.read(CONFIG) is None:
        return files
    for old, new in renames:
        with suppress(InputError):
            if set(schemas_with(files, old)).isdisjoint(schemas_with(files, new)):
                files = Overlay(files, encoded(renamed_texts(files, old, new)))
    return files


def _restated(receipt: AdapterReceipt, renames: Renames) -> AdapterReceipt:
    """Return the receipt with the later names in its waivers and its trace."""

    def last_name(field: str) -> dict[str, str]:
        for old, new in renames:
            field = new if field == old else field
        return {"field": field}

    if receipt.decision is None:
        return receipt
    waived = [loss.model_copy(update=last_name(loss.field)) for loss in receipt.decision.waived]
    trace = [row.model_copy(update=last_name(row.field)) for row in receipt.trace]
    return receipt.model_copy(
        update={"decision": receipt.decision.model_copy(update={"waived": waived}), "trace": trace}
    )
