"""Fail on lost or rewritten values that no receipt waives.

Scores each adapter beside its last approved version, or REF's, on the data at hand. With --base, it also verifies the
receipts that the branch brings.

\b
Example:
  ratchet check --base origin/main --markdown summary.md
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.common import ClusterOption, JsonOption, open_workspace, report
from ratchet.core.audit.check import check
from ratchet.core.views.audits import check_markdown, check_screen


def command(
    base: Annotated[str | None, typer.Option(metavar="REF", help="Compare with this commit.")] = None,
    markdown: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a summary for a pull request.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Look here too for the receipts' files.")] = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    result = check(open_workspace(), base, cluster, data)
    if markdown:
        markdown.write_text(check_markdown(result), encoding="utf-8")
    report(result.to_json(), check_screen(result), as_json)
    raise typer.Exit(0 if result.status == "passed" else 1)
