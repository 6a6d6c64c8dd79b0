"""All that is printed or asked goes through here."""

import json
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from ratchet.review.text import printable
from ratchet.workspace import progress
from ratchet.workspace.errors import RatchetError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ratchet.workspace.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

Address = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Spread the files over this Dask scheduler's workers."),
]
QUIET_SECONDS = 1.0


class Bar:
    """Appears on standard error once work has taken long enough to need it."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._display: Any = None

    def __call__(self, work: str, share: float) -> None:
        if self._display is None and time.monotonic() - self._since > QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
            self._display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._display.add_task("", total=1)
            self._display.start()
        if self._display:
            self._display.update(self._display.task_ids[0], description=printable(work), completed=share)

    def hide(self) -> None:
        if self._display:
            self._display.stop()
        self._display, self._since = None, time.monotonic()


BAR = Bar()


def say(lines: Iterable[str], *, aside: bool = False) -> None:
    """`aside` is for standard error."""
    BAR.hide()
    stream: TextIO | None = sys.stderr if aside else sys.stdout
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        print(
            printable("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
        )
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` has seen enough. That must not change the exit status, which is the verdict.
        if not isinstance(error, BrokenPipeError):
            raise


def report(data: "BaseModel | dict[str, Any]", lines: Iterable[str], as_json: bool) -> None:
    from pydantic_core import to_jsonable_python

    say([json.dumps(to_jsonable_python(data), indent=2)] if as_json else lines)


def fail(error: RatchetError) -> int:
    say([f"ratchet: {' '.join(str(error).splitlines())}"], aside=True)
    if "--json" in sys.argv:
        say([json.dumps({"error": {"cause": error.cause, "next_step": error.next_step}})])
    return error.exit_code


def in_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str) -> bool:
    BAR.hide()
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        raise typer.Exit(130) from None


def here() -> "Workspace":
    """The workspace around the current folder, with any interrupted commit settled."""
    from ratchet import gate
    from ratchet.workspace.workspace import Workspace

    workspace = Workspace.around(Path.cwd())
    if settled := gate.recover(workspace):
        say([settled], aside=True)
    if sys.stderr.isatty():
        progress.listeners.append(BAR)
    return workspace
