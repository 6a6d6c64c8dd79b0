"""What a probe and a dry run both report: the size of the split, and what the holdout can prove."""

from collections import Counter
from collections.abc import Sequence

from ratchet.prompts.dataset.split import RowUnit, rows_in
from ratchet.prompts.holdout.ledger import Ledger
from ratchet.prompts.results import Metric, alpha_at
from ratchet.prompts.scorers import statistics
from ratchet.prompts.scorers.scorer import ReplyScorer
from ratchet.prompts.task import PromptTask
from ratchet.workspace.models import Frozen


class SplitSize(Frozen):
    """The size of one side of the split."""

    units: int
    rows: int
    classes: dict[str, int]


class SplitOverview(Frozen):
    name: str
    metric: Metric
    train: SplitSize
    holdout: SplitSize
    k: int
    """The number of the next look."""
    alpha: float
    can_pass: bool
    smallest_gain: float | None
    """Under the exact score, the gain that the next look proves four times in five."""
    smallest_effect: float | None
    """Under any score, the same in standard deviations of a unit's difference."""
    warnings: list[str]


def split_overview(task: PromptTask, ledger: Ledger) -> SplitOverview:
    k = ledger.next_k(task.split.holdout)
    alpha = alpha_at(k)
    units = len(task.split.holdout)
    return SplitOverview(
        name=task.name,
        metric=task.scorer.metric,
        train=_size(task.split.train, task.scorer),
        holdout=_size(task.split.holdout, task.scorer),
        k=k,
        alpha=alpha,
        can_pass=statistics.can_pass(units, alpha),
        smallest_gain=statistics.smallest_gain(units, alpha) if task.scorer.metric == "exact" else None,
        smallest_effect=statistics.smallest_effect(units, alpha),
        warnings=task.warnings,
    )


def _size(units: Sequence[RowUnit], scorer: ReplyScorer) -> SplitSize:
    labels = Counter(map(scorer.label, rows_in(units)))
    return SplitSize(units=len(units), rows=labels.total(), classes={name: labels[name] for name in scorer.classes})
