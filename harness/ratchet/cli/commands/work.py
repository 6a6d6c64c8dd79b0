"""Onboard new files and work through every source's gaps.

One scope and one budget cover all of it, and nothing is approved. After Ctrl-C, run it again to go on.

\b
Example:
  ratchet work ~/deliveries/*.csv --proposer claude --dollars 5
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, YesOption, open_workspace
from ratchet.cli.source_cycle import ProposerOption
from ratchet.cli.work_run import WorkRequest


def command(
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="New files, each a source.")] = None,
    proposer: ProposerOption = None,
    dollars: Annotated[
        float | None, typer.Option(metavar="N", help="The whole budget. By default, [agent] dollars.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Start afresh, and retry what was tried before.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    WorkRequest(open_workspace(), files or [], proposer, dollars, again, yes, as_json).run()
