"""`prompt probe`: how the incumbent does on train, from the replies that are at hand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.dataset.split import RowUnit, rows_in
from ratchet.prompts.operations.overview import SplitOverview, split_overview
from ratchet.prompts.operations.train_results import ReplyOrigin, RowResults, train_results
from ratchet.prompts.results import SliceScores
from ratchet.prompts.scorers.paired import PairedResults
from ratchet.prompts.scorers.scorer import ReplyScorer
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace

Advice = Literal["defend", "room", "too few rows"]
MIN_SHARE_TO_DEFEND = 0.95
"""A class that scores this share of the scale has little to gain, and only needs defending."""
MIN_ROWS_FOR_ADVICE = 10


class SliceHeadroom(Frozen):
    """How the incumbent does on one class, field, slice or group of train."""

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
    fields: list[SliceHeadroom] = []
    slices: list[SliceHeadroom] = []
    groups: list[SliceHeadroom] = []


def probe(workspace: Workspace, name: str, predictions: Path | None, *, measure: bool) -> ProbeReport:
    """Report on a prompt. With `measure`, first ask the model for the train rows that the cache lacks."""
    prompt = CommittedPrompt.at(workspace, workspace.repo.head(), name)
    return _report(prompt, *train_results(prompt, predictions, measure=measure))


def _report(prompt: CommittedPrompt, replies: RowResults, origin: ReplyOrigin) -> ProbeReport:
    scorer = prompt.task.scorer
    overview = dict(split_overview(prompt.task, prompt.ledger))
    units = []
    for unit in prompt.task.split.train:
        if answered := tuple(row for row in unit.rows if row in replies):
            units.append(RowUnit(unit.key, answered))
    if not units:
        return ProbeReport(**overview, origin=origin, rows=0)
    results = [replies[row] for row in rows_in(units)]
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
        fields=_headrooms(scores.fields, scorer, sum(field.rows for field in scores.fields)),
        slices=_headrooms(scores.slices, scorer, scores.rows),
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
    share_of_scale = (scores.after - scorer.worst) / scorer.span
    return "defend" if share_of_scale >= MIN_SHARE_TO_DEFEND else "room"
