"""Where receipts are: committed in `receipts/`, or under `refs/ratchet/` until the next commit takes them along."""

import json
import re
from collections.abc import Iterable

from pydantic import ValidationError

from ratchet.receipts.statement import Receipt, Statement, Step, subjects
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256
from ratchet.workspace.git import Tree, diffs
from ratchet.workspace.workspace import Workspace

RECEIPT_PATH = re.compile(r"receipts/((?P<ledger>ledger/)[^/]+|[0-9a-f]{12})\.json")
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
    named = {one.name: one.digest.get("sha256") for one in found.subject}
    if path != receipt_path(receipt.id) or named != subjects(receipt):
        raise InputError(f"The name or the subjects of {path} do not match its content.", "see ratchet audit")
    return receipt


def is_receipt(path: str) -> bool:
    named = RECEIPT_PATH.fullmatch(path)
    return named is not None and not named["ledger"]


def id_in(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".json")


def raw(files: Files) -> dict[str, bytes]:
    """By id, the receipts among some files."""
    return {id_in(path): files.read(path) or b"" for path in filter(is_receipt, files.under("receipts"))}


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


def brought_by(workspace: Workspace, receipts: Iterable[Receipt], revision: str) -> str | None:
    """The receipt with which a commit landed. None where `revision` is no commit, or is a receipt too."""
    commit = workspace.repo.resolve(revision)
    if commit is None or any(one.id.startswith(revision) for one in receipts):
        return None
    added = {touch.path for diff in diffs(workspace.repo, [f"{commit}^!"]) for touch in diff.touches if not touch.old}
    found = [one.id for one in landed(committed(Tree(workspace.repo, commit))) if receipt_path(one.id) in added]
    if len(found) != 1:
        brings = f"the receipts {', '.join(found)}" if found else "no receipt of a change that landed"
        raise InputError(f"Commit {commit[:12]} brings {brings}.", "ratchet show RECEIPT" if found else "ratchet audit")
    return found[0]


def is_hand_edited(head: Tree, path: str) -> bool:
    """Whether a file has had a receipt, and none that landed gives it as it is. It reads only those that could."""

    def mentioning(text: str) -> list[Receipt]:
        found = head.repo.attempt("grep", "-lzF", "-e", text, head.commit, "--", "receipts") or ""
        paths = filter(is_receipt, (name.partition(":")[2] for name in found.split("\0")))
        return landed(read_receipt(head.read(one) or b"", one) for one in paths)

    digest = sha256(head.read(path) or b"")
    if any(step.after == digest for one in mentioning(f'"after": "{digest}"') for step in one.steps):
        return False
    return bool(mentioning(f'"path": {json.dumps(path)}'))


def landed(receipts: Iterable[Receipt]) -> list[Receipt]:
    """In the order in which they landed."""
    return sorted((one for one in receipts if one.landed), key=lambda one: (one.sequence or 0, one.at))


def last_steps(receipts: Iterable[Receipt]) -> dict[str, tuple[Step, Receipt]]:
    """By governed file, the last step that landed."""
    return {step.path: (step, receipt) for receipt in landed(receipts) for step in receipt.steps}
