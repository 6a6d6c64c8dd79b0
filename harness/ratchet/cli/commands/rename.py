"""Rename a field in the schema, the adapters and gold, through the gate.

Every value must be the same under the new name. OLD may be a path, an object or a list, and only its last name changes.

\b
Example:
  ratchet rename city town
  ratchet rename money.amount money.value
"""

from typing import Annotated

import typer

from ratchet.adapters.renaming.subject import plan_rename
from ratchet.cli.common import JsonOption, YesOption, open_workspace
from ratchet.cli.gates import note_uncommitted_inputs, scope_gate, show_outcome
from ratchet.core.cycle import begin_cycle


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", show_default=False)],
    new: Annotated[str, typer.Argument(metavar="NEW", show_default=False)],
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    subject, proposer = plan_rename(workspace, old, new)
    note_uncommitted_inputs(workspace, subject.target.track, subject.target.name)
    change = begin_cycle(workspace, subject, proposer, scope_gate(workspace, yes)).run()
    show_outcome(workspace, change, as_json, offer_approval=not yes)
