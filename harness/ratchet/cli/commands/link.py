"""Find the records that are one entity, and propose the rules.

It needs no key, labels or configuration. You answer up to 50 pairs, and the review gives the precision of the links.

\b
Example:
  ratchet link
  ratchet link --yes --questions pairs.csv
  ratchet link --yes --answers pairs.csv
"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ratchet.cli.common import JsonOption, YesOption, open_workspace
from ratchet.cli.link_cycle import LinkRequest


def command(
    answers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of left_source, left_id, right_source, right_id and match."),
    ] = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the open pairs as a table to fill in, and ask nothing.")
    ] = None,
    leave_out: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help="Neither link nor merge it.")] = None,
    duplicates: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Find this source's own duplicates too.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="Fit all weights and cuts anew.")] = False,
    forget: Annotated[bool, typer.Option("--forget-answers", help="Drop the answers that have not landed.")] = False,
    allow_loss: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Let it lose links.answers or links.gold.")
    ] = None,
    proposer: Annotated[
        Literal["linker", "claude"] | None, typer.Option(help="By default the linker, which sends nothing.")
    ] = None,
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What the agent is to do.")] = "",
    edits: Annotated[Path | None, typer.Option(metavar="FILE", help="Submit these edits, as JSON.")] = None,
    worktree: Annotated[bool, typer.Option("--worktree", help="Submit your uncommitted links.toml.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    LinkRequest(
        workspace=open_workspace(),
        answers=answers,
        questions=questions,
        leave_out=leave_out or [],
        duplicates=duplicates or [],
        refit=refit,
        forget=forget,
        allow_loss=allow_loss or [],
        is_agent=proposer == "claude",
        goal=goal,
        edits=edits,
        worktree=worktree,
        yes=yes,
        as_json=as_json,
    ).run()
