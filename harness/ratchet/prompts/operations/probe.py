"""`prompt probe`: how the incumbent does on train, from the replies that are at hand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.dataset.reading import cell_text, read_records
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import RowUnit, input_digests, rows_in
from ratchet.prompts.operations.overview import SplitOverview, split_overview
from ratchet.prompts.results import SliceScores
from ratchet.prompts.scorers.paired import PairedResults
from ratchet.prompts.scorers.scorer import ReplyScorer
from ratchet.prompts.task import PromptTask
from ratchet.workspace.errors import InputError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

ReplyOrigin = Literal["predictions", "cache"]
Advice = Literal["defend", "room", "too few rows"]
MIN_SHARE_TO_DEFEND = 0.95
"""A class that scores this share of the scale has little to gain, and only needs defending."""
MIN_ROWS_FOR_ADVICE = 10


class SliceHeadroom(Frozen):
    """How the incumbent does on one class or group of train."""

    name: str
    rows: int
    score: float
    room: float
    """What the overall score would gain if these rows were perfect."""
    advice: Advice


class ProbeReport(SplitOverview):
    origin: ReplyOrigin
    rows: int
    """The number of train rows that have a reply."""
    score: float | None = None
    room: float | None = None
    unparsed: int = 0
    classes: list[SliceHeadroom] = []
    groups: list[SliceHeadroom] = []


def probe(workspace: Workspace, name: str, predictions: Path | None, *, measure: bool) -> ProbeReport:
    """Report on a prompt. With `measure`, first ask the model for the train rows that the cache lacks."""
    if predictions and measure:
        raise InputError("--predictions and --measure each bring all the replies.", "use one of them")
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    task = prompt.task
    if predictions:
        return _report(prompt, _read_predictions(task, predictions), "predictions")
    recorded = {row: row.prediction for row in rows_in(task.split.train) if row.prediction}
    cached = _model_replies(prompt, measure=measure) if measure or task.config.model else {}
    # The cache wins a tie, because it is sure to be about the incumbent and a column of predictions is not.
    if len(cached) >= len(recorded):
        return _report(prompt, cached, "cache")
    return _report(prompt, recorded, "predictions")


def _model_replies(prompt: CommittedPrompt, *, measure: bool) -> dict[LabelledRow, str]:
    task = prompt.task
    with prompt.open_client() as client:
        if measure:
            prompt.ledger.record_training(input_digests(task.split.train))
            client.ask(task.requests(task.incumbent, rows_in(task.split.train)), "The incumbent on train")
        return prompt.cached_train_replies(client)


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


def _report(prompt: CommittedPrompt, replies: dict[LabelledRow, str], origin: ReplyOrigin) -> ProbeReport:
    """Score the replies to train rows. Any reply to a row of the holdout is ignored."""
    scorer = prompt.task.scorer
    overview = dict(split_overview(prompt.task, prompt.ledger))
    units = []
    for unit in prompt.task.split.train:
        if answered := tuple(row for row in unit.rows if row in replies):
            units.append(RowUnit(unit.key, answered))
    if not units:
        return ProbeReport(**overview, origin=origin, rows=0)
    results = [scorer.score(replies[row], row) for row in rows_in(units)]
    # Comparing the incumbent with itself gives its scores by class and by group.
    scores = PairedResults(scorer, units, results, results).comparison()
    return ProbeReport(
        **overview,
        origin=origin,
        rows=scores.rows,
        score=scores.after,
        room=scorer.best - scores.after,
        unparsed=scores.unparsed[1],
        classes=_headrooms(scores.classes, scorer, scores.rows),
        groups=_headrooms(scores.groups, scorer, scores.rows),
    )


def _headrooms(slices: Sequence[SliceScores], scorer: ReplyScorer, total_rows: int) -> list[SliceHeadroom]:
    headrooms = [
        SliceHeadroom(
            name=scores.name,
            rows=scores.rows,
            score=scores.after,
            room=(scorer.best - scores.after) * scores.rows / total_rows,
            advice=_advice(scores, scorer),
        )
        for scores in slices
    ]
    return sorted(headrooms, key=lambda headroom: -headroom.room)


def _advice(scores: SliceScores, scorer: ReplyScorer) -> Advice:
    if scores.rows < MIN_ROWS_FOR_ADVICE:
        return "too few rows"
    share_of_scale = (scores.after - scorer.worst) / (scorer.best - scorer.worst)
    return "defend" if share_of_scale >= MIN_SHARE_TO_DEFEND else "room"
