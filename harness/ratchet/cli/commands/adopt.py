"""Take responsibility for commits that have no receipt, such as a hand edit, a merge or a revert.

\b
Example:
  ratchet adopt acme --reason "Written by hand before we used Ratchet"
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, ReasonOption, open_workspace, report
from ratchet.cli.gates import acceptance
from ratchet.core.audit.adopt import adopt
from ratchet.core.track import get_track


def command(
    reason: ReasonOption,
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Or a prompt. By default, all.")] = None,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    receipts, commit = adopt(workspace, source, acceptance(workspace), reason)
    lines = []
    losses = []
    for receipt in receipts:
        lines.append(f"Adopted {receipt.name} in commit {commit[:12]}, with receipt {receipt.id}.")
        if receipt.restored:
            lines.append(f"It puts back what had been deleted: {', '.join(receipt.restored)}.")
        for loss in receipt.losses():
            lines.append(f"Since before the hand edits, {get_track(receipt.track).views.describe_loss(loss)}")
            losses.append(loss)
    report({"commit": commit, "receipts": [receipt.id for receipt in receipts], "losses": losses}, lines, as_json)
