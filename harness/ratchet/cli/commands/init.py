"""Make the current folder a workspace.

Commits only its own files, and runs git init if needed. A workspace of prompts alone needs no schema.

\b
Example:
  ratchet init --schema company.schema.json
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.adapters.schema_files import schema_files
from ratchet.cli.common import JsonOption, report
from ratchet.cli.setup.scaffold import init
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError


def command(
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="The JSON Schema of a record.")] = None,
    as_json: JsonOption = False,
) -> None:
    root = Path.cwd()
    if (root / CONFIG).exists():
        raise InputError(f"{root} is a workspace already.", "ratchet onboard FILE")
    result = init(root, schema_files(root, schema) if schema else {})
    next_step = "ratchet onboard FILE" if schema else "ratchet prompt new NAME --data FILE"
    report(result, [*result.describe(), f"Next: {next_step}"], as_json)
