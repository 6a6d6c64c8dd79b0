"""Write canonical records from a source or a new delivery.

A delivery that no longer fits its adapter is exit 1, and an earlier output stays as it was.

\b
Example:
  ratchet run acme acme-march.csv --output acme.parquet --rejects rejects.csv
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.adapters.cluster import Cluster
from ratchet.adapters.delivery.run import run
from ratchet.adapters.views.run import run_screen
from ratchet.cli.common import ClusterOption, JsonOption, SourceArgument, open_workspace, report


def command(
    source: SourceArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="Ends in .jsonl, .csv or .parquet.")],
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="A new delivery.")] = None,
    rejects: Annotated[Path | None, typer.Option(metavar="FILE", help="List each value that failed.")] = None,
    unapproved: Annotated[bool, typer.Option("--unapproved", help="Run an adapter that no receipt covers.")] = False,
    cluster_address: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    workspace = open_workspace()
    delivery = workspace.location(file) if file else None
    with Cluster.connect(cluster_address) as cluster:
        result = run(workspace, source, delivery, output, rejects, cluster, unapproved=unapproved)
    report(result, run_screen(result), as_json)
