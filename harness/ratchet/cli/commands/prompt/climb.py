"""Search on train, then test one finalist on the holdout.

By default the candidates come from mutations in ratchet.toml.

\b
Example:
  ratchet prompt climb intent --candidates ideas/ --max-calls 5000
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PromptArgument, YesOption, open_workspace, report
from ratchet.cli.gates import note_uncommitted_inputs, scope_gate, show_outcome
from ratchet.cli.prompt_options import DryRunOption, MaxCallsOption
from ratchet.prompts.config import TRACK_NAME
from ratchet.prompts.operations import climb
from ratchet.prompts.views.overview import plan_screen


def command(
    name: PromptArgument,
    candidates: Annotated[Path | None, typer.Option(metavar="DIR", help="Each file is a whole prompt.")] = None,
    proposer: Annotated[
        climb.ProposerName | None,
        typer.Option(help="Have a Claude agent, or any model, write candidates from the errors on train."),
    ] = None,
    rounds: Annotated[int | None, typer.Option(metavar="N", min=1, help="Each mutates the best so far.")] = None,
    subset: Annotated[int | None, typer.Option(metavar="N", min=1, help="Search on this many train rows.")] = None,
    max_calls: MaxCallsOption = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    note_uncommitted_inputs(workspace, TRACK_NAME, name)
    options = climb.ClimbOptions(candidates, proposer, rounds, subset, max_calls)
    if dry_run:
        plan = climb.dry_run(workspace, name, options)
        report(plan, plan_screen(plan), as_json)
    else:
        change = climb.climb(workspace, name, options, scope_gate(workspace, yes))
        show_outcome(workspace, change, as_json, offer_approval=not yes)
