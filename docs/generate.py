"""Writes the pages that come from the code: `make docs`."""

import json
from collections.abc import Iterator
from pathlib import Path

import typer.main

from ratchet.cli import app
from ratchet.receipts.statement import Statement

INTRODUCTION = """\
# Commands

Exit status: 0 done, or a change is pending; 1 the evidence says no; 2 bad usage, input or set-up.

With `--json` a command prints exactly one JSON object on standard output, which after an error is
`{"error": {"cause", "next_step"}}`. Progress and errors go to standard error.

`make docs` writes this page from each command's `--help`.
"""


def helps(command=None, parent=None, name="ratchet") -> Iterator[tuple[str, str]]:
    """Each command as it is typed, with its help."""
    command = command or typer.main.get_command(app)
    context = command.context_class(command, parent, name, terminal_width=110, max_content_width=110)
    if not hasattr(command, "commands"):
        yield context.command_path, command.get_help(context)
    for word, below in getattr(command, "commands", {}).items():
        yield from helps(below, context, word)


def pages() -> dict[str, str]:
    sections = (f"\n## {command}\n\n```text\n{text}\n```\n" for command, text in helps())
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Statement.model_json_schema()}
    return {"commands.md": INTRODUCTION + "".join(sections), "receipt.schema.json": json.dumps(schema, indent=2) + "\n"}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
