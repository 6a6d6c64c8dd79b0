"""Show one attempt in full.

\b
Example:
  ratchet show 7c1e
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.cli.gates import show_outcome
from ratchet.core import pending
from ratchet.core.audit.archive import Archive
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.track import get_track
from ratchet.core.views.history import receipt_screen
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.workspace import Workspace


def command(
    wanted: Annotated[
        str, typer.Argument(metavar="ID", help="The start of an id from the log, or a receipt's path or commit.")
    ],
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    receipts = store.load_all(workspace)
    waiting = [change.attempt.id for change in pending.load_all(workspace) if change.attempt.id.startswith(wanted)]
    if not waiting:
        _show_receipt(workspace, receipts, wanted, as_json)
    elif any(receipt.id.startswith(wanted) and receipt.id not in waiting for receipt in receipts):
        raise InputError(f"Several attempts start with {wanted!r}.", "take an id from ratchet log")
    else:
        # This is the evidence as it was stored. Only a review binds an approval to newer evidence.
        change = pending.find(workspace, waiting[0] if len(waiting) == 1 else wanted)
        show_outcome(workspace, change, as_json, offer_approval=False)


def _show_receipt(workspace: Workspace, receipts: list[Receipt], wanted: str, as_json: bool) -> None:
    receipt = store.find_by_id_or_commit(workspace, receipts, wanted)
    own_steps = store.last_steps(other for other in receipts if other.name == receipt.name)
    # Tracing reads the data again, and must not bring a retired source's values back into the cache.
    may_be_retired = any(step.after is None for step in own_steps.values())
    archive = Archive(workspace, receipts, Cache() if may_be_retired else workspace.cache)
    try:
        traced = get_track(receipt.track).auditor(archive).traced_values(receipt)
    except RatchetError:
        traced = []
    report({**dict(receipt), "traced_values": traced}, receipt_screen(receipt, traced), as_json)
