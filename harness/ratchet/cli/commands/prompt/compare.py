"""Test your uncommitted edit of a prompt, its model or its runner against the last commit.

It must prove to be better, or with --margin, no worse by that much.

\b
Example:
  ratchet prompt compare intent --margin 3
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, PromptArgument, YesOption, open_workspace, report
from ratchet.cli.console import say
from ratchet.cli.gates import scope_gate, show_outcome
from ratchet.cli.prompt_options import DryRunOption, MaxCallsOption
from ratchet.core.views.text import wrapped
from ratchet.prompts.operations import compare
from ratchet.prompts.operations.comparison import Comparison
from ratchet.prompts.views.overview import plan_screen


def command(
    name: PromptArgument,
    margin: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Pass if it is proven to lose less than this.")
    ] = None,
    max_calls: MaxCallsOption = None,
    dry_run: DryRunOption = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    comparison = Comparison.find(workspace, name, margin)
    if left_out := ", ".join(comparison.left_out):
        note = (
            f"The last commit says what counts as evidence, so this neither uses nor lands your changes to: {left_out}."
        )
        say(wrapped(note), stderr=True)
    if dry_run:
        plan = compare.dry_run(comparison, max_calls)
        report(plan, plan_screen(plan), as_json)
    else:
        change = compare.compare(comparison, max_calls, scope_gate(workspace, yes))
        show_outcome(workspace, change, as_json, offer_approval=not yes)
