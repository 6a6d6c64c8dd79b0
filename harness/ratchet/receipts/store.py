"""Where receipts are: committed in `receipts/`, or under `refs/ratchet/` until the next commit takes them along."""

import re
from collections.abc import Iterable

from pydantic import ValidationError

from ratchet.errors import InputError
from ratchet.files import Files
from ratchet.receipts.statement import Receipt, Statement, Step, subjects
from ratchet.workspace import Workspace

RECEIPT_PATH = re.compile(r"receipts/(?P<ledger>ledger/)?[^/]+\.json")
"""A receipt, or an entry of the ledger of looks. No commit may alter either."""


def receipt_path(receipt_id: str) -> str:
    return f"receipts/{receipt_id}.json"


def read_receipt(data: bytes, path: str) -> Receipt:
    try:
        found = Statement.model_validate_json(data)
    except ValidationError as error:
        detail = error.errors()[0]
        where = ".".join(map(str, detail["loc"])) or "JSON"
        raise InputError(
            f"{path} is not a receipt that this version of Ratchet can read ({where}: {detail['msg']}).",
            "upgrade Ratchet, or see ratchet audit for the commit that altered it",
        ) from None
    receipt = found.predicate
    if path != receipt_path(receipt.id) or {one.name: one.digest.get("sha256") for one in found.subject} != subjects(
        receipt
    ):
        raise InputError(f"The name or the subjects of {path} do not match its content.", "see ratchet audit")
    return receipt


def id_in(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".json")


def raw(files: Files) -> dict[str, bytes]:
    """By id, the receipts among some files."""
    found = filter(None, map(RECEIPT_PATH.fullmatch, files.under("receipts")))
    return {id_in(path[0]): files.read(path[0]) or b"" for path in found if not path["ledger"]}


def committed(files: Files) -> list[Receipt]:
    return [read_receipt(data, receipt_path(receipt_id)) for receipt_id, data in raw(files).items()]


def held_ref(workspace: Workspace, receipt_id: str) -> str:
    return f"{workspace.refs('receipts')}/{receipt_id}"


def held(workspace: Workspace) -> dict[str, bytes]:
    """By id, the receipts that no commit has yet."""
    refs = workspace.repo.refs(workspace.refs("receipts"))
    return {receipt_id: workspace.repo.read(oid) for receipt_id, oid in refs.items()}


def every(workspace: Workspace) -> list[Receipt]:
    """Oldest first."""
    receipts = [read_receipt(data, receipt_path(receipt_id)) for receipt_id, data in held(workspace).items()]
    by_id = {receipt.id: receipt for receipt in (*receipts, *committed(workspace.repo.head()))}
    return sorted(by_id.values(), key=lambda receipt: receipt.at)


def find(receipts: Iterable[Receipt], wanted: str) -> Receipt:
    """By the start of its id, or by its path."""
    found = [receipt for receipt in receipts if receipt.id.startswith(id_in(wanted))]
    if len(found) != 1:
        cause = f"Several receipts start with {wanted!r}." if found else f"There is no receipt {wanted!r}."
        raise InputError(cause, "take an id from ratchet log")
    return found[0]


def landed(receipts: Iterable[Receipt]) -> list[Receipt]:
    """In the order in which they landed."""
    return sorted((one for one in receipts if one.landed), key=lambda one: (one.sequence or 0, one.at))


def last_steps(receipts: Iterable[Receipt]) -> dict[str, tuple[Step, Receipt]]:
    """By governed file, the last step that landed."""
    return {step.path: (step, receipt) for receipt in landed(receipts) for step in receipt.steps}
