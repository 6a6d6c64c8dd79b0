"""Writes the pages that come from the code: `make docs`."""

import json
from collections.abc import Iterator
from functools import reduce
from operator import or_
from pathlib import Path

import typer.main

from ratchet.adapters.rules.rule import with_reference
from ratchet.adapters.steps_reference import with_steps_reference
from ratchet.cli.app import app
from ratchet.core.receipts.receipt import Statement
from ratchet.core.track import all_tracks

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
    for word in getattr(command, "commands", {}):
        yield from helps(command.get_command(context, word), context, word)


def receipt_schema() -> str:
    any_receipt = reduce(or_, (track.receipt_model for track in all_tracks().values()))
    schema = {**Statement[any_receipt].model_json_schema(), "title": "Statement"}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"


def page(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def pages() -> dict[str, str]:
    sections = (f"\n## {command}\n\n```text\n{text}\n```\n" for command, text in helps())
    return {
        "commands.md": INTRODUCTION + "".join(sections),
        "receipt.schema.json": receipt_schema(),
        "adapters.md": with_reference(page("adapters.md")),
        "steps.md": with_steps_reference(page("steps.md")),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
