"""Finds what is wrong with a candidate's results, however high its score. No message quotes an input or a reply."""

import math
from collections import Counter
from statistics import fmean, mode

from ratchet.prompts.clients.messages import ModelReply
from ratchet.prompts.results import MAX_FAILED_SHARE, PairedComparison
from ratchet.prompts.scorers.paired import PairedResults, count_failed, count_unparsed
from ratchet.prompts.scorers.scorer import LocalScorer, ReplyScorer
from ratchet.prompts.scorers.statistics import TOLERANCE

CONSTANT_ANSWER_SHARE = 0.95
DOMINANT_LABEL_SHARE = 0.90
MAX_UNPARSED_SHARE = 0.05
MIN_SUSPECT_PERFECT_ROWS = 100
MAX_PLAUSIBLE_GAIN = 0.30
OUTAGE_STANDARD_ERRORS = 4


def find_anomaly(paired: PairedResults) -> str | None:
    """Describe a candidate that gives nearly every row one answer, or whose replies often do not parse."""
    rows = len(paired.rows)
    answers = Counter(result.answer for result in paired.after if result.answer is not None)
    commonest = max(answers.values(), default=0)
    if commonest / rows >= CONSTANT_ANSWER_SHARE:
        labels = Counter(map(paired.scorer.label, paired.rows))
        if max(labels.values()) / rows < DOMINANT_LABEL_SHARE:
            return f"gives one answer to {commonest:,} of {rows:,} rows"
    unparsed = count_unparsed(paired.after)
    if unparsed / rows > MAX_UNPARSED_SHARE and unparsed > (unparsed_before := count_unparsed(paired.before)):
        return f"has {unparsed:,} of {rows:,} replies that do not parse, to the incumbent's {unparsed_before:,}"
    return None


def find_failures(paired: PairedResults) -> str | None:
    """Describe a candidate on train whose replies are often cut off or empty. A look at it would never finish."""
    failed = count_failed(paired.after)
    if failed > max(count_failed(paired.before), MAX_FAILED_SHARE * len(paired.rows)):
        return f"has {failed:,} of {len(paired.rows):,} calls that failed, were cut off at max_tokens or had no content"
    return None


def has_broken_down(train: PairedResults, holdout: PairedResults) -> bool:
    """Tell whether the incumbent fails on the holdout as it did not on train, in the way that an outage makes it.

    A server or a runner that is down may answer both sides with one text, and they then agree.
    """
    worst = holdout.scorer.worst
    failures = Counter(result.reply for result in holdout.before if result.score == worst)
    # Among classes, the commonest wrong reply is only the usual confusion.
    commonest = None if holdout.scorer.classes else max(failures, key=failures.__getitem__, default=None)

    def share_of_duds(side: PairedResults) -> float:
        return fmean(one.score == worst and (one.answer is None or one.reply == commonest) for one in side.before)

    def share_of_scale(side: PairedResults) -> float:
        return fmean(one.score - worst for one in side.before) / holdout.scorer.span

    def chance(shares: tuple[float, float]) -> float:
        variance = fmean(shares) * (1 - fmean(shares))
        return OUTAGE_STANDARD_ERRORS * math.sqrt(variance / len(train.units) + variance / len(holdout.units))

    duds = share_of_duds(train), share_of_duds(holdout)
    scores = share_of_scale(train), share_of_scale(holdout)
    has_more_duds = duds[1] - duds[0] > max(MAX_UNPARSED_SHARE, chance(duds))
    return has_more_duds or scores[0] - scores[1] > max(scores[0] / 2, chance(scores))


def is_too_good(train: PairedComparison, scorer: ReplyScorer) -> bool:
    perfect = train.rows >= MIN_SUSPECT_PERFECT_ROWS and train.after >= scorer.best - TOLERANCE
    return perfect or train.gain > MAX_PLAUSIBLE_GAIN * scorer.span + TOLERANCE


def is_no_better_than_constant(paired: PairedResults) -> bool:
    """Where labels are skewed, a prompt can beat a poor incumbent and still lose to one that never reads the input."""
    scorer = paired.scorer
    if scorer.metric == "custom" or not isinstance(scorer, LocalScorer):
        return False
    labels = [row.label for row in paired.rows]
    constant = sorted(labels, key=float)[len(labels) // 2] if scorer.metric == "absolute-error" else mode(labels)
    pairs = zip(paired.after, paired.rows, strict=True)
    lead = math.fsum(result.score - scorer.score(ModelReply(constant), row).score for result, row in pairs)
    return lead <= TOLERANCE


def is_overfit(train: PairedComparison, holdout: PairedComparison) -> bool:
    """Tell whether the gain on train exceeds the holdout's by over two standard errors of their difference."""
    return train.gain - holdout.gain > 2 * math.hypot(train.error, holdout.error) + TOLERANCE
