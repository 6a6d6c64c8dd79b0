"""`verify`: computes a receipt's figures again, and holds them to the judge's rules again."""

from pathlib import Path
from typing import Literal

from ratchet.auditing import adapters
from ratchet.auditing.past import Past
from ratchet.receipts import store
from ratchet.receipts.soundness import faults
from ratchet.receipts.statement import Receipt
from ratchet.workspace.cache import Cache, evaluator_version
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Verified(Frozen):
    id: str
    status: Literal["reproduced", "mismatch", "cannot-reproduce"]
    details: list[str] = []


class Verification(Frozen):
    receipts: list[Verified]

    @property
    def passed(self) -> bool:
        return all(one.status == "reproduced" for one in self.receipts)


def verify(workspace: Workspace, wanted: str | None, folder: Path | None, *, call_model: bool = False) -> Verification:
    """Takes the receipts from the working tree, so that what an auditor reads is what is verified."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "give --data the folder that holds past deliveries")
    receipts, broken = [], []
    texts = {**store.held(workspace), **store.raw(workspace.repo.head()), **store.raw(workspace.disk)}
    for receipt_id, data in texts.items():
        try:
            receipts.append(store.read_receipt(data, store.receipt_path(receipt_id)))
        except InputError as error:
            broken.append(Verified(id=receipt_id, status="mismatch", details=[error.cause]))
    if wanted is None:
        chosen = store.landed(receipts)
    else:
        broken = [one for one in broken if one.id.startswith(store.id_in(wanted))]
        chosen = [] if broken else [store.find(receipts, wanted)]
    with Cache.fresh() as cache, Past.of(workspace, receipts, cache, folder) as past:
        return Verification(receipts=[*(_verified(past, one, receipts, call_model) for one in chosen), *broken])


def _verified(past: Past, receipt: Receipt, receipts: list[Receipt], call_model: bool) -> Verified:
    if unsound := faults(receipt):
        return Verified(id=receipt.id, status="mismatch", details=unsound)
    same_evaluator = receipt.track == "prompt" or receipt.regime.evaluator == evaluator_version()
    try:
        if receipt.track == "prompt":
            from ratchet.auditing import prompts

            differences = list(prompts.differences(past, receipt, receipts, call_model=call_model))
        else:
            differences = list(adapters.differences(past, receipt, warnings=same_evaluator))
    except RatchetError as error:
        return Verified(id=receipt.id, status="cannot-reproduce", details=[str(error)])
    if same_evaluator:
        return Verified(id=receipt.id, status="mismatch" if differences else "reproduced", details=differences)
    details = [*differences, f"It was scored by evaluator {receipt.regime.evaluator}, so warnings were not compared."]
    return Verified(id=receipt.id, status="cannot-reproduce" if differences else "reproduced", details=details)
