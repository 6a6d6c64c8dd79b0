"""What the gate tells a person: why it spends no look, why a look was refused, and what to be wary of.

All of it comes from train, or from a look that passed.
"""

from collections import Counter
from statistics import fmean, pstdev

from ratchet.prompts.results import HoldoutProof, PairedComparison, UnitOutcome
from ratchet.prompts.scorers import falls, guards, statistics
from ratchet.prompts.scorers.paired import PairedResults, count_unparsed
from ratchet.prompts.search.halving import TrainSearchResult
from ratchet.prompts.search.screening import QUOTES_HOLDOUT
from ratchet.prompts.task import PromptTask

OVERFIT = "The gain on train is well above the gain on the holdout, so the search has partly fitted noise."
BROKEN_DOWN = (
    "The incumbent fails on the holdout far more often than on train, as it would in an outage. Two sides that both "
    "fail prove no margin, so there is no verdict."
)
MOSTLY_UNPARSED = (
    "Most replies on train do not parse, so the scores say little. Ask for the answer alone, or give a scorer."
)


def why_no_finalist(task: PromptTask, search: TrainSearchResult) -> str:
    if not search.tried:
        return "No candidate differs from the incumbent, so no look was spent."
    if task.edit is None:
        return "No candidate beats the incumbent on train and clears the guards, so no look was spent."
    if search.dropped:
        return "The edit does not clear the guards, so no look was spent."
    if task.margin:
        return "On train the edit loses the whole margin or more, so no look was spent."
    return "The edit does not beat the incumbent on train, so no look was spent. --margin can prove it no worse."


def why_margin_is_useless(task: PromptTask, train: PairedResults, alpha: float) -> str | None:
    """Say why a look could not prove the margin, or why proving it would mean nothing."""
    if task.margin is None or train.gain > task.margin.score:
        return None
    headroom = fmean(result.score for result in train.before) - task.scorer.worst
    if headroom <= task.margin.score or count_unparsed(train.before) > len(train.before) / 2:
        return (
            "The incumbent scores so little on train that any edit is within the margin, so no look was spent. If its "
            "model was down, delete .git/ratchet/replies."
        )
    sizes = Counter(len(unit.rows) for unit in task.split.holdout)
    gain = max(train.gain, 0)
    hoped_for = [UnitOutcome(units=units, rows=rows, before=0, after=gain * rows) for rows, units in sizes.items()]
    if statistics.non_inferiority(hoped_for, task.margin) > alpha:
        return (
            f"Even an edit that broke no row could not prove so narrow a margin on {sizes.total():,} units, so no look "
            "was spent. Widen the margin, or add labelled data."
        )
    return None


def not_proven(task: PromptTask, train: PairedResults, next_alpha: float) -> str:
    """Explain a refused look from train alone, so that it reads the same however near the finalist came."""
    allowed = [task.allowed_loss * len(unit.rows) for unit in train.units]
    leads = [difference + loss for difference, loss in zip(train.unit_differences, allowed, strict=True)]
    # A margin is proven only once the holdout is large enough to show a rare loss of that size.
    least_deviation = (task.allowed_loss * task.scorer.span) ** 0.5 * len(train.rows) / len(train.units)
    deviation = max(pstdev(leads), least_deviation)
    needed = statistics.units_needed(fmean(leads), deviation, next_alpha, right_or_wrong=task.scorer.metric == "exact")
    doubt, claim = ("worse", "a result") if task.margin else ("no better", "a gain")
    return (
        f"Not proven, which does not mean {doubt}. To prove {claim} like the one on train four times in five, "
        f"the next look needs a holdout of at least {needed:,} units."
    )


def search_warnings(search: TrainSearchResult, train: PairedComparison | None) -> list[str]:
    warnings = []
    if search.finalist and any(candidate.dropped == QUOTES_HOLDOUT for candidate in search.tried.values()):
        warnings.append("A candidate quoted the holdout. If its author has read the holdout, this test is void.")
    if train and min(train.unparsed) > train.rows / 2:
        warnings.append(MOSTLY_UNPARSED)
    if search.failed_calls:
        warnings.append(f"{search.failed_calls:,} of the calls on train failed, and each took the worst score.")
    return warnings


def proof_warnings(task: PromptTask, train: PairedComparison, proof: HoldoutProof) -> list[str]:
    warnings = []
    if any(proof.holdout.failed):
        warnings.append("Some calls on the holdout failed. Each was counted against the finalist.")
    if guards.is_overfit(train, proof.holdout):
        warnings.append(f"{OVERFIT} Go by the holdout.")
    if low := falls.under_their_floors(proof.holdout.guarded, task.config.floors):
        warnings.append(f"On the holdout these miss their floors, by no more than chance explains: {', '.join(low)}.")
    return warnings
