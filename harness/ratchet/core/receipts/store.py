"""Finds and reads receipts. They are in `receipts/`, or under `refs/ratchet/` until the next commit includes them."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from ratchet.core.change import Target
from ratchet.core.receipts.receipt import Receipt, Statement, Step, subject_digests
from ratchet.core.track import get_track
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, sha256
from ratchet.workspace.git import Tree, commit_diffs
from ratchet.workspace.workspace import Workspace

IMMUTABLE_PATH = re.compile(r"receipts/((?P<ledger>ledger/)[^/]+|[0-9a-f]{12})\.json")
"""Matches a receipt or an entry of the ledger. No commit may alter either."""
ReceiptT = TypeVar("ReceiptT", bound=Receipt)


def receipt_path(receipt_id: str) -> str:
    return f"receipts/{receipt_id}.json"


def is_receipt(path: str) -> bool:
    match = IMMUTABLE_PATH.fullmatch(path)
    return match is not None and not match["ledger"]


def id_in(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".json")


def parse_receipt(data: bytes, path: str) -> Receipt:
    try:
        statement = Statement[dict[str, Any]].model_validate_json(data)
        model = get_track(statement.predicate.get("track")).receipt_model
        receipt: Receipt = model.model_validate(statement.predicate)
    except ValidationError as error:
        detail = error.errors()[0]
        where = ".".join(map(str, detail["loc"])) or "JSON"
        raise InputError(
            f"{path} is not a receipt that this version of Ratchet can read ({where}: {detail['msg']}).",
            "upgrade Ratchet, or see ratchet audit for the commit that altered it",
        ) from None
    digests = {subject.name: subject.digest.get("sha256") for subject in statement.subject}
    if path != receipt_path(receipt.id) or digests != subject_digests(receipt):
        raise InputError(f"The name or the subjects of {path} do not match its content.", "see ratchet audit")
    return receipt


def read_committed(files: Files) -> dict[str, bytes]:
    """Return the content of the receipts among `files`, by id."""
    return {id_in(path): files.read(path) or b"" for path in files.under("receipts") if is_receipt(path)}


def read_uncommitted(workspace: Workspace) -> dict[str, bytes]:
    """Return the content of the receipts that no commit has yet, by id."""
    refs = workspace.repo.refs(workspace.refs("receipts"))
    return {receipt_id: workspace.repo.read(oid) for receipt_id, oid in refs.items()}


def uncommitted_ref(workspace: Workspace, receipt_id: str) -> str:
    return f"{workspace.refs('receipts')}/{receipt_id}"


def load_committed(files: Files) -> list[Receipt]:
    return [parse_receipt(data, receipt_path(receipt_id)) for receipt_id, data in read_committed(files).items()]


def load_all(workspace: Workspace) -> list[Receipt]:
    """Return the committed and the uncommitted receipts, the oldest first."""
    contents = read_uncommitted(workspace) | read_committed(workspace.repo.head())
    receipts = [parse_receipt(data, receipt_path(receipt_id)) for receipt_id, data in contents.items()]
    return sorted(receipts, key=lambda receipt: receipt.at)


def find(receipts: Iterable[Receipt], wanted: str) -> Receipt:
    """Return the receipt with this path or this start of an id."""
    matches = [receipt for receipt in receipts if receipt.id.startswith(id_in(wanted))]
    if len(matches) != 1:
        cause = f"Several receipts start with {wanted!r}." if matches else f"There is no receipt {wanted!r}."
        raise InputError(cause, "take an id from ratchet log")
    return matches[0]


def find_by_id_or_commit(workspace: Workspace, receipts: Sequence[Receipt], wanted: str) -> Receipt:
    """Like `find`, but if no id starts with `wanted` and it names a commit, return the receipt that landed with it."""
    commit = workspace.repo.resolve(wanted)
    if commit is None or any(receipt.id.startswith(wanted) for receipt in receipts):
        return find(receipts, wanted)
    diffs = commit_diffs(workspace.repo, [f"{commit}^!"])
    added = {change.path for diff in diffs for change in diff.changes if not change.old}
    in_commit = landed(load_committed(Tree(workspace.repo, commit)))
    matches = [receipt for receipt in in_commit if receipt_path(receipt.id) in added]
    if not matches:
        raise InputError(f"Commit {commit[:12]} adds no receipt of a change that landed.", "ratchet audit")
    if len(matches) > 1:
        listed = ", ".join(receipt.id for receipt in matches)
        raise InputError(f"Commit {commit[:12]} adds the receipts {listed}.", "ratchet show ID")
    return matches[0]


def is_hand_edited(head: Tree, path: str) -> bool:
    """Tell whether a file has had a receipt, and yet no receipt that landed gives it its present content."""
    digest = sha256(head.read(path) or b"")
    for receipt in _landed_with_text(head, f'"after": "{digest}"'):
        if any(step.after == digest for step in receipt.steps):
            return False
    return bool(_landed_with_text(head, f'"path": {json.dumps(path)}'))


def landed(receipts: Iterable[ReceiptT]) -> list[ReceiptT]:
    """Return the receipts that landed, in the order in which they did."""
    return sorted(
        (receipt for receipt in receipts if receipt.landed), key=lambda receipt: (receipt.sequence or 0, receipt.at)
    )


def of_type(receipts: Iterable[Receipt], model: type[ReceiptT]) -> list[ReceiptT]:
    """Return one track's receipts."""
    return [receipt for receipt in receipts if isinstance(receipt, model)]


def load_landed(files: Files, model: type[ReceiptT]) -> list[ReceiptT]:
    """Return one track's receipts that landed, in the order in which they did."""
    return landed(of_type(load_committed(files), model))


def last_steps(receipts: Iterable[Receipt]) -> dict[str, Step]:
    """Return the last step that landed for each governed file."""
    return {step.path: step for receipt in landed(receipts) for step in receipt.steps}


def approved_settings(receipts: Iterable[Receipt]) -> dict[str, str | None]:
    """Return the digest of each group of settings, as the last receipt that landed left it."""
    return {step.path: step.after for receipt in landed(receipts) for step in receipt.settings}


def _landed_with_text(head: Tree, text: str) -> list[Receipt]:
    """Let git search the receipts, so that a long history need not be parsed."""
    files = head.under("receipts")
    if any(head.repo.filters.applies_to(path, among=files) for path in files):
        # git would search what the filter has made of them.
        paths = [path for path in files if is_receipt(path) and text.encode() in (head.read(path) or b"")]
    else:
        output = head.repo.try_run("grep", "-lzF", "-e", text, head.commit, "--", "receipts") or ""
        paths = [name.removeprefix(f"{head.commit}:") for name in output.split("\0")]
    return landed(parse_receipt(head.read(path) or b"", path) for path in paths if is_receipt(path))


def failed_first(history: Sequence[Receipt], attempt: Receipt | Target) -> list[Receipt]:
    """Return the attempts on the same subject that did not land, and that no receipt in `history` lists."""
    attempts = [other for other in history if other.track == attempt.track and other.name == attempt.name]
    listed = {failed for other in attempts for failed in other.failed_first}
    return [other for other in attempts if not other.landed and other.id not in listed]
