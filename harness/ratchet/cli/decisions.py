"""Commands for the person at the acceptance gate."""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.console import Json, here, report, say
from ratchet.cli.gates import accept, conclude
from ratchet.workspace.errors import InputError

app = typer.Typer()

Wanted = Annotated[
    str | None, typer.Argument(metavar="[ID]", help="The start of an id, or a source. Needless if one is pending.")
]


def _said(reason: str | None) -> str | None:
    if reason is not None and not reason.strip():
        raise InputError("--reason is blank.", "say why, for whoever reads the receipt")
    return reason


Why = Annotated[str, typer.Option(metavar="TEXT", callback=_said, help="Kept in the receipt.", show_default=False)]


@app.command()
def review(
    wanted: Wanted = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it as one page.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Amend the adapter in your editor, and judge it again.")] = False,
    as_json: Json = False,
) -> None:
    """Show the evidence for a pending change.

    \b
    Example:
      ratchet review --edit
    """
    from ratchet import gate, tracks

    workspace = here()
    if edit:
        from ratchet.adapting.amending import amend

        change = amend(workspace, wanted)
    else:
        change = gate.review(workspace, wanted, tracks.examine)
    if html:
        from ratchet.review.pages import review_page

        html.write_text(review_page(change), encoding="utf-8")
        say([f"Wrote {html}. It holds partner values."], aside=True)
    conclude(workspace, change, as_json, offer=False)


@app.command()
def approve(
    wanted: Wanted = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE.FIELD", help="Accept a loss that was put in scope.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", callback=_said, help="Kept in the receipt. A waiver needs one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Commit a pending change with its receipt.

    \b
    Example:
      ratchet approve --waive acme.city --reason "Those were postcodes"
    """
    accept(here(), wanted, waive or [], reason, "command", as_json)


@app.command()
def reject(reason: Why, wanted: Wanted = None, as_json: Json = False) -> None:
    """Drop a pending change, and keep its receipt.

    \b
    Example:
      ratchet reject --reason "That column is the IPO date"
    """
    from ratchet import gate
    from ratchet.models.change import Answer

    workspace = here()
    attempt = gate.reject(workspace, wanted, Answer(by=workspace.repo.identity(), how="command"), reason).attempt
    lines = [f"Rejected {attempt.id}. Its receipt is committed with the next approval, or by ratchet record."]
    report({"id": attempt.id, "status": "rejected"}, lines, as_json)
