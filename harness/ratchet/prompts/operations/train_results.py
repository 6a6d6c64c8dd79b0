"""The incumbent's results on train, from the replies that are at hand: for `probe` and for `errors`."""

from pathlib import Path
from typing import Literal

from ratchet.prompts import measuring
from ratchet.prompts.clients.client import ModelClient, Stage
from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.dataset.reading import cell_text, read_records
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.task import PromptTask
from ratchet.workspace.errors import InputError

ReplyOrigin = Literal["predictions", "cache"]
RowResults = dict[LabelledRow, ScoredReply]


def train_results(
    prompt: CommittedPrompt, predictions: Path | None, *, measure: bool
) -> tuple[RowResults, ReplyOrigin]:
    """With `measure`, ask the model for the replies that the cache lacks. No row of the holdout is scored."""
    if predictions and measure:
        raise InputError("--predictions and --measure each bring all the replies.", "use one of them")
    task = prompt.task
    texts = {row: row.prediction for row in task.rows if row.prediction}
    if predictions:
        texts = _read_predictions(task, predictions)
    recorded = {row: ModelReply(texts[row]) for row in rows_in(task.split.train) if row in texts}
    with prompt.open_client() as client:
        if measure:
            return _measure(prompt, client), "cache"
        cached = prompt.cached_train_results(client) if task.config.model and not predictions else {}
        # The cache wins a tie, because it is sure to be about the incumbent and a column of predictions is not.
        if len(cached) >= len(recorded) and not predictions:
            return cached, "cache"
        return measuring.score_without_calls(task.scorer, client, recorded), "predictions"


def _measure(prompt: CommittedPrompt, client: ModelClient) -> RowResults:
    task = prompt.task
    prompt.require_measurable()
    prompt.record_split()
    rows = rows_in(task.split.train)
    [results] = measuring.measure(task.scorer, client, [task.incumbent], rows, Stage("The incumbent on train"))
    return {row: result for row, result in zip(rows, results, strict=True) if result.call}


def _read_predictions(task: PromptTask, path: Path) -> dict[LabelledRow, str]:
    columns = task.config.columns
    records = read_records(path.read_bytes(), str(path))
    if not all(columns.id in record and columns.prediction in record for record in records):
        raise InputError(f"{path} needs the columns {columns.id} and {columns.prediction}.", "correct its header")
    by_id = {cell_text(record[columns.id]).strip(): cell_text(record[columns.prediction]) for record in records}
    if len(by_id) < len(records):
        raise InputError(f"{path} has some id more than once.", "keep one prediction for each row")
    predictions = {row: by_id[row.id] for row in task.rows if row.id in by_id}
    if not predictions:
        raise InputError(f"No id in {path} is an id of {task.config.data}.", "check that it is the right file")
    return predictions
