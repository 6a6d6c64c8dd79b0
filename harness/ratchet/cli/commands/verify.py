"""Compute the figures in receipts again.

\b
Example:
  ratchet verify --data /archive/deliveries
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core.audit.verify import verify
from ratchet.core.views.audits import verification_screen


def command(
    receipt: Annotated[str | None, typer.Argument(metavar="[RECEIPT]", help="By default, all that landed.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of past deliveries.")] = None,
    call_model: Annotated[bool, typer.Option("--call-model", help="Run prompts on their holdout again.")] = False,
    as_json: JsonOption = False,
) -> None:
    result = verify(open_workspace(), receipt, data, call_model=call_model)
    report(result, verification_screen(result), as_json)
    raise typer.Exit(0 if result.passed else 1)
