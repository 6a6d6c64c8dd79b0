"""One look at the holdout: the measurement, and the verdict on it."""

from ratchet.prompts.clients.client import ModelClient, Stage
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.holdout.ledger import LookVerdict
from ratchet.prompts.measuring import measure
from ratchet.prompts.results import HoldoutProof, PairedComparison
from ratchet.prompts.scorers import falls, guards, statistics
from ratchet.prompts.scorers.paired import PairedResults
from ratchet.prompts.task import PromptTask
from ratchet.prompts.version import PromptVersion


def measure_holdout(task: PromptTask, client: ModelClient, finalist: PromptVersion, look: str) -> PairedResults:
    """Call both versions afresh, since something that Ratchet cannot see may have changed since an earlier look."""
    units = task.split.holdout
    before, after = measure(task.scorer, client, [task.incumbent, finalist], rows_in(units), Stage("The holdout", look))
    # A failed call counts against the finalist on either side, so that an outage cannot produce a win.
    before = [result._replace(score=task.scorer.best) if result.reply is None else result for result in before]
    return PairedResults(task.scorer, units, before, after)


def decide_look(
    task: PromptTask, paired: PairedResults, train: PairedComparison, alpha: float, seed: str
) -> tuple[LookVerdict, HoldoutProof | None]:
    """Return the verdict on the holdout's results, and their figures only if they pass."""
    outcomes = paired.outcomes()
    test, p = statistics.paired_test(outcomes, alpha, seed, task.margin)
    if p > alpha or guards.find_anomaly(paired) or falls.find_missed_floor(paired.guarded, task.config.floors):
        return "not-proven", None
    holdout = paired.comparison()
    if task.config.strict and guards.is_overfit(train, holdout):
        return "overfit", None
    interval = statistics.bootstrap_interval(outcomes, seed)
    return "passed", HoldoutProof(holdout=holdout, test=test, p=p, interval=interval, outcomes=outcomes)
