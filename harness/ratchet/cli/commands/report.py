"""Write the workspace and its history as one page.

The page holds no partner values.

\b
Example:
  ratchet report --html report.html
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import JsonOption, open_workspace, report
from ratchet.core.views.pages import report_page


def command(
    html: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")], as_json: JsonOption = False
) -> None:
    html.write_text(report_page(open_workspace()), encoding="utf-8")
    report({"html": str(html)}, [f"Wrote {html}."], as_json)
