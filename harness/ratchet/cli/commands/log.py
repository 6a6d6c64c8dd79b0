"""List every attempt, the newest first.

\b
Example:
  ratchet log acme
"""

from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core import history
from ratchet.core.views.history import log_screen

NO_ATTEMPTS = "There have been no attempts yet. Next: ratchet onboard FILE, or ratchet prompt climb NAME"


def command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="One source or prompt.")] = None,
    as_json: JsonOption = False,
) -> None:
    log = history.log(open_workspace(), name)
    report(log, log_screen(log) or [NO_ATTEMPTS], as_json)
