"""The command line. Commands parse, call and render, and import what they call only when they run."""

import sys
from typing import Annotated

import typer

from ratchet import __version__
from ratchet.cli import audits, cycles, decisions, prompts, reports, setup
from ratchet.cli.console import fail
from ratchet.workspace.errors import RatchetError, SetupError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (setup, cycles, prompts, decisions, reports, audits):
    app.add_typer(commands.app)


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ratchet {__version__}")
        raise typer.Exit


@app.callback()
def ratchet(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Lands a change to an adapter or a prompt only on evidence that its proposer does not control.

    Exit status: 0 done, or a change is pending; 1 the evidence says no; 2 bad usage, input or set-up.

    \b
    Example:
      ratchet demo
    """


def start() -> None:
    """The one place where an expected failure becomes a line and an exit status. A traceback is a bug of ours."""
    try:
        app(prog_name="ratchet")
    except RatchetError as error:
        sys.exit(fail(error))
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(fail(SetupError(f"{error.strerror or error}{where}.", "mend that, then run the command again")))
