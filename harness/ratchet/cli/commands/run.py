"""Write canonical records from a source, a new delivery, or all sources.

A delivery that is unlike the approved ones is exit 1, and an earlier output stays as it was.

\b
Example:
  ratchet run acme acme-march.csv --output acme.parquet --rejects rejects.csv
  ratchet run --all --output everything.parquet
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.adapters.cluster import Cluster
from ratchet.adapters.delivery.release import last_commit
from ratchet.adapters.delivery.run import RunOptions, run_source, run_sources
from ratchet.adapters.views.run import run_all_screen, run_screen
from ratchet.cli.common import ClusterOption, JsonOption, prepare_workspace, report
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="Ends in .jsonl, .csv or .parquet.")],
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="Leave it out with --all.")] = None,
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="A new delivery.")] = None,
    every_source: Annotated[bool, typer.Option("--all", help="Write every source in one table.")] = False,
    rejects: Annotated[Path | None, typer.Option(metavar="FILE", help="List each value that failed.")] = None,
    quarantine: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where records that are held back go. By default, beside OUT.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Quarantine every record that breaks the schema.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Write a delivery that looks damaged, this once.")] = False,
    unapproved: Annotated[
        bool, typer.Option("--unapproved", help="Run the files on disk, although no receipt covers them.")
    ] = False,
    cluster_address: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    if every_source == (source is not None):
        raise InputError("run takes either a source or --all.", "ratchet run SOURCE --output OUT")
    workspace = Workspace.find(Path.cwd())
    if last_commit(workspace):
        prepare_workspace(workspace)
    with Cluster.connect(cluster_address) as cluster:
        options = RunOptions(output, rejects, quarantine, strict, force, unapproved, cluster)
        if source is None:
            results = run_sources(workspace, options)
            report(results, run_all_screen(results), as_json)
        else:
            result = run_source(workspace, source, workspace.location(file) if file else None, options)
            report(result, run_screen(result), as_json)
