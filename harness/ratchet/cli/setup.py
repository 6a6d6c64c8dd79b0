"""Commands that make or test a workspace."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ratchet.cli.console import Json, report

if TYPE_CHECKING:
    from ratchet.setup.scaffold import Written

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="New or empty; else a temporary one.")] = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Show the prompt track, on a stand-in model.")] = False,
    as_json: Json = False,
) -> None:
    """Build a sample workspace and walk a cycle through it.

    \b
    Example:
      ratchet demo try-ratchet
    """
    from ratchet.cli import app as commands
    from ratchet.cli.tour import tour

    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        root = tour(commands, folder, prompts=prompts)
    report({"workspace": str(root)}, ["", f"The workspace is in {root}"], as_json)


@app.command()
def init(
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="The JSON Schema of a record.")] = None,
    as_json: Json = False,
) -> None:
    """Make the current folder a workspace.

    Commits only its own files, and runs git init if needed. A workspace of prompts alone needs no schema.

    \b
    Example:
      ratchet init --schema company.schema.json
    """
    from ratchet.setup import scaffold

    written = scaffold.init(Path.cwd(), schema)
    next_step = "ratchet onboard FILE" if schema else "ratchet prompt new NAME --data FILE"
    report(written, [*_written(written), f"Next: {next_step}"], as_json)


@app.command()
def doctor(
    repair: Annotated[bool, typer.Option("--repair", help="First add what the Claude Code set-up lacks.")] = False,
    as_json: Json = False,
) -> None:
    """Test the set-up, and say what is not protected.

    \b
    Example:
      ratchet doctor --json
    """
    from ratchet.review.text import wrapped
    from ratchet.setup import scaffold
    from ratchet.setup.doctor import examine
    from ratchet.workspace.workspace import Workspace

    workspace = Workspace.around(Path.cwd())
    lines = _written(scaffold.repair(workspace)) if repair else []
    checks = examine(workspace)
    for check in checks:
        lines += wrapped(check.message, f"{check.status:<8}{check.name:<13}")
        lines += wrapped(check.unprotected, f"{'':<21}") if check.unprotected else []
    sound = all(check.status != "failed" for check in checks)
    report({"ok": sound, "checks": checks}, lines, as_json)
    raise typer.Exit(0 if sound else 1)


@app.command()
def guard() -> None:
    """The PreToolUse hook that keeps the implementer from gold.

    Takes the tool call as JSON on standard input. Exit status 2 denies it, and 0 lets it through.

    \b
    Example:
      ratchet guard < call.json
    """
    from ratchet.guard import main

    raise typer.Exit(main())


def _written(written: "Written") -> list[str]:
    from ratchet.review.text import wrapped

    said = {
        "Committed {}.": written.committed,
        "Wrote {}, but did not commit there: git ignores it, or it holds uncommitted work.": written.uncommitted,
        "Left {} to what you have there; ratchet doctor says what that leaves unprotected.": written.kept,
    }
    return [line for text, paths in said.items() if paths for line in wrapped(text.format(", ".join(paths)), "")]
