"""Show the evidence for a pending change.

If several wait, it lists them with their gain, doubts and cost. In a terminal it then takes you through them.

\b
Example:
  ratchet review --edit
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PendingArgument, open_workspace, report
from ratchet.cli.console import can_ask_questions, say
from ratchet.cli.gates import show_outcome
from ratchet.cli.walk import walk
from ratchet.core import gate, pending, remarks
from ratchet.core.amend import amend
from ratchet.core.queue import load_queue
from ratchet.core.views.pages import review_page
from ratchet.core.views.queue import queue_screen
from ratchet.workspace.workspace import Workspace


def command(
    wanted: PendingArgument = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it as one page.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Amend its file in your editor, and judge it again.")] = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    if wanted is None and not (html or edit) and _has_queue(workspace):
        queue = load_queue(workspace)
        report(queue, queue_screen(queue), as_json)
        if can_ask_questions() and not as_json:
            walk(workspace, queue)
        return
    change = amend(workspace, wanted) if edit else gate.review(workspace, wanted)
    if html:
        html.write_text(review_page(change), encoding="utf-8")
        say([f"Wrote {html}. It holds values from your data."], stderr=True)
    show_outcome(workspace, change, as_json, offer_approval=False)


def _has_queue(workspace: Workspace) -> bool:
    """Tell whether more waits than one change and the remarks on it."""
    names = [change.attempt.name for change in pending.load_all(workspace)]
    return len(names) > 1 or any(one.name not in names for one in remarks.load_all(workspace))
