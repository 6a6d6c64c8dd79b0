"""Test the set-up, and say what is not protected.

\b
Example:
  ratchet doctor --json
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, report
from ratchet.cli.setup import scaffold
from ratchet.cli.setup.doctor import diagnose
from ratchet.core.views.text import wrapped
from ratchet.workspace.workspace import Workspace


def command(
    repair: Annotated[bool, typer.Option("--repair", help="First update the set-up for Claude Code.")] = False,
    as_json: JsonOption = False,
) -> None:
    workspace = Workspace.find(Path.cwd())
    lines = scaffold.repair(workspace).describe() if repair else []
    checks = diagnose(workspace)
    for check in checks:
        label = f"{check.status:<8}{check.name:<13}"
        lines += wrapped(check.message, label)
        if check.unprotected:
            lines += wrapped(check.unprotected, " " * len(label))
    ok = all(check.status != "failed" for check in checks)
    report({"ok": ok, "checks": checks}, lines, as_json)
    raise typer.Exit(0 if ok else 1)
