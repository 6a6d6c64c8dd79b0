"""Show the evidence for a pending change.

\b
Example:
  ratchet review --edit
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PendingArgument, open_workspace
from ratchet.cli.console import say
from ratchet.cli.gates import show_outcome
from ratchet.core import gate
from ratchet.core.amend import amend
from ratchet.core.views.pages import review_page


def command(
    wanted: PendingArgument = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it as one page.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Amend the adapter in your editor, and judge it again.")] = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    change = amend(workspace, wanted) if edit else gate.review(workspace, wanted)
    if html:
        html.write_text(review_page(change), encoding="utf-8")
        say([f"Wrote {html}. It holds values from your data."], stderr=True)
    show_outcome(workspace, change, as_json, offer_approval=False)
