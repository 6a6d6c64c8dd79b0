"""Show one attempt in full.

\b
Example:
  ratchet show 7c1e
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core.audit.archive import Archive
from ratchet.core.receipts import store
from ratchet.core.track import get_track
from ratchet.core.views.history import receipt_screen
from ratchet.workspace.errors import RatchetError


def command(
    wanted: Annotated[str, typer.Argument(metavar="RECEIPT", help="The start of its id, its path, or its commit.")],
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    receipts = store.load_all(workspace)
    receipt = store.find_by_id_or_commit(workspace, receipts, wanted)
    auditor = get_track(receipt.track).auditor(Archive(workspace, receipts, workspace.cache))
    try:
        traced = auditor.traced_values(receipt)
    except RatchetError:
        traced = []
    report({**dict(receipt), "traced_values": traced}, receipt_screen(receipt, traced), as_json)
