"""What most commands share: their options, their workspace, and the way they print a result."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_jsonable_python

from ratchet.cli.console import PROGRESS_BAR, say
from ratchet.core import landing
from ratchet.workspace import progress
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace


def require_reason(reason: str | None) -> str | None:
    if reason is not None and not reason.strip():
        raise InputError("--reason is blank.", "say why, for whoever reads the receipt")
    return reason


JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Agree to the scope, and ask nothing. Approval is a step of its own.")
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Spread the files over this Dask scheduler's workers."),
]
ReasonOption = Annotated[
    str, typer.Option(metavar="TEXT", callback=require_reason, help="Kept in the receipt.", show_default=False)
]
PendingArgument = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="The start of an id, or a source. Optional if one is pending.")
]
SourceArgument = Annotated[str, typer.Argument(metavar="SOURCE", show_default=False)]
AnySourceArgument = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, all of them.")]
PromptArgument = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


def open_workspace() -> Workspace:
    """Return the workspace around the current folder, ready for a command."""
    workspace = Workspace.find(Path.cwd())
    prepare_workspace(workspace)
    return workspace


def prepare_workspace(workspace: Workspace) -> None:
    """Deal with any commit that was interrupted, prune the cache, and show progress in a terminal."""
    if outcome := landing.recover(workspace):
        say([outcome], stderr=True)
    workspace.cache.prune()
    if sys.stderr.isatty():
        progress.listeners.append(PROGRESS_BAR.update)


def report(data: object, lines: Iterable[str], as_json: bool) -> None:
    """Print one of two views of the same result."""
    say([json.dumps(to_jsonable_python(data), indent=2)] if as_json else lines)


def split_option(text: str, form: str, separator: str = "=", *, at_last: bool = False) -> tuple[str, str]:
    """Split an option's value in two. `form` is how the option is written, such as `--read KEY=VALUE`."""
    left, found, right = text.rpartition(separator) if at_last else text.partition(separator)
    if not found:
        raise InputError(f"{text!r} is not in the right form.", f"write it as {form}")
    return left, right
