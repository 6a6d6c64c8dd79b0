"""Take back an approved change, through the gate.

\b
Example:
  ratchet undo 7c1e
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, YesOption, open_workspace
from ratchet.cli.gates import note_uncommitted_inputs, scope_gate, show_outcome
from ratchet.core.cycle import begin_cycle
from ratchet.core.undo import plan_undo


def command(
    receipt: Annotated[str, typer.Argument(metavar="RECEIPT", help="Or a source or prompt, for its last change.")],
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    subject, proposer = plan_undo(workspace, receipt)
    note_uncommitted_inputs(workspace, subject.target.track, subject.target.name)
    change = begin_cycle(workspace, subject, proposer, scope_gate(workspace, yes)).run()
    show_outcome(workspace, change, as_json, offer_approval=not yes)
