"""Commit a pending change with its receipt.

\b
Example:
  ratchet approve --waive acme.city --reason "Those were postcodes"
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PendingArgument, open_workspace, require_reason
from ratchet.cli.gates import acceptance, approve


def command(
    wanted: PendingArgument = None,
    waive: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME.FIELD", help="Accept its lost values, or a prompt's class that falls."),
    ] = None,
    reason: Annotated[
        str | None,
        typer.Option(metavar="TEXT", callback=require_reason, help="Kept in the receipt. A waiver needs one."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    approve(workspace, wanted, acceptance(workspace), waive or [], reason, as_json)
