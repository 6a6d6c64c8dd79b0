"""`verify`: computes the figures of receipts again, and judges them again."""

from pathlib import Path
from typing import Any, Literal

from ratchet.core.audit.archive import Archive
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.track import Auditor, get_track
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class VerifiedReceipt(Frozen):
    id: str
    status: Literal["reproduced", "mismatch", "cannot-reproduce"]
    details: list[str] = []


class Verification(Frozen):
    receipts: list[VerifiedReceipt]

    @property
    def passed(self) -> bool:
        return all(receipt.status == "reproduced" for receipt in self.receipts)


def verify(workspace: Workspace, wanted: str | None, folder: Path | None, *, call_model: bool = False) -> Verification:
    """Verify one receipt, or all that landed. `folder` is one more place to look for the data."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "give --data the folder that holds past deliveries")
    receipts, unreadable = _read_receipts(workspace)
    if wanted is None:
        chosen = store.landed(receipts)
    else:
        unreadable = [result for result in unreadable if result.id.startswith(store.id_in(wanted))]
        chosen = [] if unreadable else [store.find(receipts, wanted)]
    with Cache.fresh() as cache:
        archive = Archive(workspace, receipts, cache, folder)
        auditors = {track: get_track(track).auditor(archive) for track in {receipt.track for receipt in chosen}}
        results = [verify_receipt(auditors[receipt.track], receipt, call_model=call_model) for receipt in chosen]
    return Verification(receipts=results + unreadable)


def verify_receipt(auditor: Auditor[Any], receipt: Receipt, *, call_model: bool = False) -> VerifiedReceipt:
    if problems := receipt.problems():
        return VerifiedReceipt(id=receipt.id, status="mismatch", details=problems)
    try:
        result = auditor.verify(receipt, call_model=call_model)
    except RatchetError as error:
        return VerifiedReceipt(id=receipt.id, status="cannot-reproduce", details=[str(error)])
    details = [*result.differences, result.caveat] if result.caveat else result.differences
    if not result.differences:
        return VerifiedReceipt(id=receipt.id, status="reproduced", details=details)
    return VerifiedReceipt(id=receipt.id, status="cannot-reproduce" if result.caveat else "mismatch", details=details)


def _read_receipts(workspace: Workspace) -> tuple[list[Receipt], list[VerifiedReceipt]]:
    """Return the receipts, and a mismatch for each that cannot be read.

    The working tree's copy comes first, so that what an auditor reads is what is verified.
    """
    contents = store.read_uncommitted(workspace)
    contents |= store.read_committed(workspace.repo.head())
    contents |= store.read_committed(workspace.disk)
    receipts = []
    unreadable = []
    for receipt_id, data in contents.items():
        try:
            receipts.append(store.parse_receipt(data, store.receipt_path(receipt_id)))
        except InputError as error:
            unreadable.append(VerifiedReceipt(id=receipt_id, status="mismatch", details=[error.cause]))
    return receipts, unreadable
