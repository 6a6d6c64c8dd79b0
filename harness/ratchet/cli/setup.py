"""Commands that make or test a workspace."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.console import Json, report

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="New or empty; else a temporary one.")] = None,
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
        root = tour(commands, folder)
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
    from ratchet import scaffold

    files = scaffold.init(Path.cwd(), schema)
    next_step = "ratchet onboard FILE" if schema else "ratchet prompt new NAME --data FILE"
    report({"committed": files}, [f"Committed {', '.join(files)}.", f"Next: {next_step}"], as_json)
