"""All that is printed or asked goes through here."""

import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import typer

from ratchet.core.views.text import inline, printable

QUIET_SECONDS = 1.0
NOTHING_CHANGED = "Nothing was changed."


class ProgressBar:
    """A bar that appears on standard error once work has taken long enough to need it."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._display: Any = None

    def update(self, work: str, share: float) -> None:
        if self._display is None and time.monotonic() - self._since > QUIET_SECONDS:
            self._show()
        if self._display:
            self._display.update(self._display.task_ids[0], description=printable(work), completed=share)

    def hide(self) -> None:
        if self._display:
            self._display.stop()
        self._display = None
        self._since = time.monotonic()

    def _show(self) -> None:
        from rich import console, progress  # noqa: PLC0415 - most commands end before they need a bar

        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._display.add_task("", total=1)
        self._display.start()


PROGRESS_BAR = ProgressBar()


def say(lines: Iterable[str], *, stderr: bool = False, end: str = "\n") -> None:
    PROGRESS_BAR.hide()
    stream: TextIO | None = sys.stderr if stderr else sys.stdout
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    text = printable("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, end=end, file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` has seen enough. That must not change the exit status, which is the verdict.
        if not isinstance(error, BrokenPipeError):
            raise


def in_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def can_ask_questions() -> bool:
    """A script that captures standard error would wait for the answer to a question that nobody sees."""
    return in_terminal() and sys.stderr is not None and sys.stderr.isatty()


def read_line(prompt: str, if_stopped: str = NOTHING_CHANGED) -> str:
    """Return what the person types, trimmed."""
    with waiting_for_person(if_stopped):
        say([inline(prompt)], stderr=True, end="")
        try:
            return input().encode(errors="replace").decode().strip()
        except UnicodeDecodeError:
            return read_line(prompt, if_stopped)


def confirm(question: str, if_stopped: str = NOTHING_CHANGED) -> bool:
    PROGRESS_BAR.hide()
    with waiting_for_person(if_stopped):
        return typer.confirm(question, err=True)


@contextmanager
def waiting_for_person(if_stopped: str = NOTHING_CHANGED) -> Iterator[None]:
    """Let Ctrl-C and Ctrl-D end the command, and say where that leaves things."""
    # Importing polars makes a read go on after a signal, so that Ctrl-C would do nothing until Enter.
    signal.siginterrupt(signal.SIGINT, True)
    try:
        yield
    except (EOFError, KeyboardInterrupt, typer.Abort):
        say(["", f"Stopped. {if_stopped}"], stderr=True)
        raise typer.Exit(130) from None
