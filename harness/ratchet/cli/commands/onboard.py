"""Draft an adapter for a new source, and judge it.

\b
Example:
  ratchet onboard ~/deliveries/acme.csv --map "Est.=founded"
"""

from typing import Annotated

import typer

from ratchet.adapters.config import TRACK_NAME, source_name
from ratchet.cli.common import JsonOption, YesOption, open_workspace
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
    file: Annotated[str, typer.Argument(metavar="FILE", help="A partner's file, or a glob in quotes.")],
    name: Annotated[str | None, typer.Option(metavar="SOURCE", help="By default, the file's stem.")] = None,
    example: ExampleOption = None,
    proposer: ProposerOption = None,
    pins: MapOption = None,
    settings: SetOption = None,
    reading: ReadOption = None,
    goal: GoalOption = "",
    edits: EditsOption = None,
    worktree: WorktreeOption = False,
    subagent_step: SubagentOption = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    target = Target(track=TRACK_NAME, action="onboard", name=source_name(name, file), location=workspace.location(file))
    overrides = with_examples(parse_overrides(pins, settings, reading, None, goal), workspace, target.name, example)
    request = SourceRequest(workspace, target, yes, as_json, overrides)
    request.run(proposer, edits, worktree, subagent_step)
