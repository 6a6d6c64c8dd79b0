"""The top-level command, and the one place where an expected failure becomes a line and an exit status."""

import gc
import json
import sys
from typing import Annotated

import typer

from ratchet import __version__
from ratchet.cli.console import say
from ratchet.cli.loader import LazyGroup
from ratchet.workspace.errors import RatchetError, SetupError

app = typer.Typer(
    cls=LazyGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ratchet {__version__}")
        raise typer.Exit


@app.callback()
def ratchet(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Lands a change to an adapter or a prompt only on evidence that its proposer does not control.

    Exit status: 0 done, or a change is pending; 1 the evidence says no; 2 bad usage, input or set-up.

    \b
    Example:
      ratchet demo
    """
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def start() -> None:
    """Run the command line. A traceback from here is a bug of ours."""
    try:
        app(prog_name="ratchet")
    except RatchetError as error:
        _exit_with(error)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        _exit_with(SetupError(f"{error.strerror or error}{where}.", "fix that, then run the command again"))


def _exit_with(error: RatchetError) -> None:
    say([f"ratchet: {' '.join(str(error).splitlines())}"], stderr=True)
    if "--json" in sys.argv:
        say([json.dumps({"error": {"cause": error.cause, "next_step": error.next_step}})])
    sys.exit(error.exit_code)
