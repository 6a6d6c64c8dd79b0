"""Say which commits a receipt covers. Needs no partner data.

\b
Example:
  ratchet audit origin/main..HEAD
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core.audit.audit import audit, staged_range
from ratchet.core.views.audits import audit_screen


def command(
    revisions: Annotated[str, typer.Argument(metavar="[RANGE]", help="As git takes it.")] = "HEAD",
    staged: Annotated[bool, typer.Option("--staged", help="Audit the commit that is about to be made.")] = False,
    as_json: JsonOption = False,
) -> None:
    repo = open_workspace().repo
    if staged:
        result = audit(repo, staged_range(repo))
        next_step = "ratchet fix SOURCE --worktree"
    else:
        result = audit(repo, revisions)
        next_step = "read each uncovered commit, then ratchet adopt --reason TEXT"
    report(result, audit_screen(result, next_step), as_json)
    raise typer.Exit(0 if result.passed else 1)
