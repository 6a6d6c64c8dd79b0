"""Write one record for each entity.

Each has its _entity, which it keeps from one delivery to the next, and says in _provenance which records gave each
value. Every delivery gets the checks of run.

\b
Example:
  ratchet merge --output merged.parquet --entities entities.csv
"""

from pathlib import Path
from typing import Annotated

import typer

from ratchet.adapters.delivery.release import last_commit
from ratchet.cli.common import JsonOption, prepare_workspace, report
from ratchet.links.merge.run import MergeOptions, merge
from ratchet.links.views.terminal import merge_screen
from ratchet.workspace.workspace import Workspace


def command(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="Ends in .jsonl, .csv or .parquet.")],
    entities: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List source, id and entity. Entities keep the names in it.")
    ] = None,
    pending: Annotated[bool, typer.Option("--pending", help="Preview the pending change.")] = False,
    quarantine: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where invalid records go. By default, beside OUT.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Take a delivery that looks damaged, this once.")] = False,
    unapproved: Annotated[
        bool, typer.Option("--unapproved", help="Run the files on disk, although no receipt covers them.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    workspace = Workspace.find(Path.cwd())
    if last_commit(workspace):
        prepare_workspace(workspace)
    result = merge(workspace, MergeOptions(output, entities, quarantine, pending, force, unapproved))
    report(result, merge_screen(result), as_json)
