"""Commands that read sources or receipts, and change nothing in the workspace."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ratchet.cli.console import Address, Json, here, report

app = typer.Typer()

AnySource = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, all of them.")]


@app.command("eval")
def evaluate(source: AnySource = None, address: Address = None, as_json: Json = False) -> None:
    """Score the adapters in the working tree.

    \b
    Example:
      ratchet eval acme --json
    """
    from ratchet.adapting.head_start import hashing

    workspace = here()
    with nullcontext() if address else hashing(workspace):
        from ratchet.adapters.cluster import Cluster
        from ratchet.adapting import scoring
        from ratchet.review.scores import evaluation_screen

    with Cluster.at(address) as cluster:
        evaluation = scoring.score(workspace, source, cluster)
    report(evaluation, evaluation_screen(evaluation), as_json)


@app.command()
def gaps(source: AnySource = None, as_json: Json = False) -> None:
    """List what is missing or failing, by records affected.

    \b
    Example:
      ratchet gaps acme
    """
    from ratchet.adapting import scoring
    from ratchet.review.scores import gaps_screen

    found = scoring.gaps(here(), source)
    report({"gaps": found}, gaps_screen(found), as_json)


@app.command()
def run(
    source: Annotated[str, typer.Argument(metavar="SOURCE")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="Ends in .jsonl, .csv or .parquet.")],
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="A new delivery.")] = None,
    rejects: Annotated[Path | None, typer.Option(metavar="FILE", help="List each value that failed.")] = None,
    unapproved: Annotated[bool, typer.Option("--unapproved", help="Run an adapter that no receipt covers.")] = False,
    address: Address = None,
    as_json: Json = False,
) -> None:
    """Write canonical records from a source or a new delivery.

    A delivery that no longer fits its adapter is exit 1, and an earlier output stays as it was.

    \b
    Example:
      ratchet run acme acme-march.csv --output acme.parquet --rejects rejects.csv
    """
    from ratchet.adapters.cluster import Cluster
    from ratchet.adapting import production
    from ratchet.review.scores import run_screen

    workspace = here()
    delivery = file and workspace.location(file)
    with Cluster.at(address) as cluster:
        done = production.run(workspace, source, delivery, output, rejects, cluster, unapproved=unapproved)
    report(done, run_screen(done), as_json)


@app.command()
def log(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="One source or prompt.")] = None,
    as_json: Json = False,
) -> None:
    """List every attempt, the newest first.

    \b
    Example:
      ratchet log acme
    """
    from ratchet import history
    from ratchet.review.history import log_screen

    found = history.log(here(), name)
    report(found, log_screen(found), as_json)


@app.command()
def show(
    receipt: Annotated[str, typer.Argument(metavar="RECEIPT", help="The start of its id, its path, or its commit.")],
    as_json: Json = False,
) -> None:
    """Show one attempt in full.

    \b
    Example:
      ratchet show 7c1e
    """
    from ratchet.auditing.lookup import look_up
    from ratchet.receipts import store
    from ratchet.review.history import receipt_screen

    workspace = here()
    receipts = store.every(workspace)
    found = store.find(receipts, store.brought_by(workspace, receipts, receipt) or receipt)
    lookups = look_up(workspace, receipts, found)
    report({**dict(found), "traced_values": lookups}, receipt_screen(found, lookups), as_json)


@app.command("report")
def report_html(
    html: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")], as_json: Json = False
) -> None:
    """Write the workspace and its history as one page.

    The page holds no partner values.

    \b
    Example:
      ratchet report --html report.html
    """
    from ratchet import history
    from ratchet.review.pages import report_page

    html.write_text(report_page(history.overview(here())), encoding="utf-8")
    report({"html": str(html)}, [f"Wrote {html}."], as_json)
