"""Improve an adapter, by default on its top gap.

With --worktree, the change also carries your uncommitted edit of the schema.

\b
Example:
  ratchet fix acme --sample ~/deliveries/acme-march.csv
"""

from typing import Annotated

import typer

from ratchet.adapters.config import TRACK_NAME
from ratchet.adapters.schema_edits import schema_edits
from ratchet.cli.common import JsonOption, SourceArgument, YesOption, open_workspace
from ratchet.cli.schema_cycle import run_with_schema
from ratchet.cli.source_cycle import (
    EditsOption,
    ExampleOption,
    GoalOption,
    MapOption,
    ProposerOption,
    ReadOption,
    SetOption,
    SourceRequest,
    SubagentOption,
    WorktreeOption,
    parse_overrides,
    with_examples,
)
from ratchet.core.change import Target


def command(
    source: SourceArgument,
    field: Annotated[str | None, typer.Option(metavar="F", help="Work on this field.")] = None,
    goal: GoalOption = "",
    sample: Annotated[
        str | None, typer.Option(metavar="FILE", help="A further delivery: no loss on either file, a gain on one.")
    ] = None,
    allow_loss: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE.FIELD", help="Let it lose or rewrite values; SOURCE.* is all.")
    ] = None,
    example: ExampleOption = None,
    proposer: ProposerOption = None,
    pins: MapOption = None,
    settings: SetOption = None,
    reading: ReadOption = None,
    edits: EditsOption = None,
    worktree: WorktreeOption = False,
    subagent_step: SubagentOption = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    target = Target(track=TRACK_NAME, action="fix", name=source, sample=workspace.location(sample) if sample else None)
    is_plain_worktree = worktree and not (proposer or edits or subagent_step or pins or settings or reading)
    carried = schema_edits(workspace, source) if is_plain_worktree else []
    overrides = parse_overrides(pins, settings, reading, field, goal)
    overrides = with_examples(overrides, workspace, target.name, example, with_edited_schema=bool(carried))
    request = SourceRequest(workspace, target, yes, as_json, overrides, allow_loss or [])
    if carried:
        run_with_schema(request, carried)
    else:
        request.run(proposer, edits, worktree, subagent_step)
