"""`prompt probe`: where the incumbent stands on train, from replies that are at hand."""

from pathlib import Path

from ratchet.prompts import outlook
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.data import Row, read_table, text
from ratchet.prompts.split import digests, rows_in
from ratchet.prompts.task import Task
from ratchet.workspace.errors import InputError
from ratchet.workspace.workspace import Workspace


def probe(workspace: Workspace, name: str, predictions: Path | None, *, measure: bool) -> outlook.Probe:
    """With `measure`, the model is asked for the train rows that the cache lacks."""
    if predictions and measure:
        raise InputError("--predictions and --measure each bring all the replies.", "use one of them")
    committed = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    task, rows = committed.task, rows_in(committed.task.split.train)
    recorded = _from_file(task, predictions) if predictions else {row: row.prediction for row in rows if row.prediction}
    cached = _from_model(committed, measure) if measure or (task.config.model and not predictions) else {}
    # The cache is sure to be about the incumbent, which a column of predictions is not.
    if len(cached) >= len(recorded):
        return outlook.probe(task, committed.ledger, cached, "cache")
    return outlook.probe(task, committed.ledger, recorded, "predictions")


def _from_model(committed: CommittedPrompt, measure: bool) -> dict[Row, str]:
    task = committed.task
    with committed.caller() as caller:
        if measure:
            committed.ledger.train_on(digests(task.split.train))
            caller.ask(task.requests(task.incumbent, rows_in(task.split.train)), "The incumbent on train")
        return committed.cached(caller)


def _from_file(task: Task, path: Path) -> dict[Row, str]:
    columns, records = task.config.columns, read_table(path.read_bytes(), str(path))
    if not all(columns.id in record and columns.prediction in record for record in records):
        raise InputError(f"{path} needs the columns {columns.id} and {columns.prediction}.", "correct its header")
    said = {text(record[columns.id]).strip(): text(record[columns.prediction]) for record in records}
    if len(said) < len(records):
        raise InputError(f"{path} has some id more than once.", "keep one prediction for each row")
    if not (found := {row: said[row.id] for row in task.rows if row.id in said}):
        raise InputError(f"No id in {path} is an id of {task.config.data}.", "check that it is the right file")
    return found
