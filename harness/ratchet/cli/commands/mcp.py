"""Let any agent propose, through MCP on standard input and output.

It serves brief, try, values and submit; never gold, a score from gold, receipts or approval.

\b
Example:
  ratchet mcp ~/deliveries/globex.csv --yes
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import prepare_workspace
from ratchet.cli.console import in_terminal, say
from ratchet.mcp.desk import Desk
from ratchet.mcp.tools import Tools
from ratchet.workspace.workspace import Workspace


def command(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE...]", help="New files that the agent may onboard.")
    ] = None,
    folder: Annotated[
        Path,
        typer.Option(
            "--workspace",
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="For a client that starts its servers elsewhere.",
            show_default=False,
        ),
    ] = Path(),
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to one cycle on each source and file.")] = False,
) -> None:
    from ratchet.mcp.server import serve  # noqa: PLC0415 - the library is slow to import, and --help needs none of it

    workspace = Workspace.find(folder.resolve())
    prepare_workspace(workspace)
    desk = Desk(workspace, [workspace.location(file) for file in files or []], yes)
    if files:
        desk.targets()  # A name that is taken is an error now, while a person may be watching.
    if in_terminal():
        say(["This waits for an MCP client, which should be the one to start it. Ctrl-D ends it."], stderr=True)
    serve(Tools(desk))
