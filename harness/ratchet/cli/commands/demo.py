"""Build a sample workspace and walk a cycle through it.

\b
Example:
  ratchet demo try-ratchet
"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, report
from ratchet.cli.demo.tour import tour
from ratchet.workspace.errors import InputError


def command(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="New or empty; else a temporary one.")] = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Show the prompt track, on a stand-in model.")] = False,
    links: Annotated[bool, typer.Option("--links", help="Show how partners' records are linked and merged.")] = False,
    as_json: JsonOption = False,
) -> None:
    if prompts and links:
        raise InputError("--prompts and --links are two demos.", "give one of them")
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        root = tour(folder, prompts=prompts, links=links)
    report({"workspace": str(root)}, ["", f"The workspace is in {root}"], as_json)
