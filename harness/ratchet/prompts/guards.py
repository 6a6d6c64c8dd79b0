"""What can be held against a candidate whatever its score. No message quotes an input or a reply."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import mode
from typing import Literal

from ratchet.prompts.comparing import Paired, unparsed
from ratchet.prompts.config import Floor
from ratchet.prompts.data import Row, placeholders
from ratchet.prompts.results import Comparison, Slice
from ratchet.prompts.scoring import Scorer
from ratchet.prompts.split import Split, rows_in
from ratchet.prompts.statistics import TOLERANCE

CONSTANT_ANSWER, DOMINANT_LABEL = 0.95, 0.90
UNPARSED = 0.05
PERFECT_ROWS, SUSPECT_GAIN = 100, 0.30
COPIED_WORDS, SHORTEST_COPY = 8, 4
FLOOR_ROWS = 30
EVERY_CLASS = "*"

Words = tuple[str, ...]


def anomaly(paired: Paired) -> str | None:
    rows = len(paired.rows)
    answers = Counter(one.answer for one in paired.after if one.answer is not None)
    if (same := max(answers.values(), default=0)) / rows >= CONSTANT_ANSWER:
        labels = Counter(map(paired.scorer.label, paired.rows))
        if max(labels.values()) / rows < DOMINANT_LABEL:
            return f"gives one answer to {same:,} of {rows:,} rows"
    if (lost := unparsed(paired.after)) / rows > UNPARSED and lost > unparsed(paired.before):
        return f"has {lost:,} of {rows:,} replies that do not parse, to the incumbent's {unparsed(paired.before):,}"
    return None


def floor_of(name: str, floors: Mapping[str, Floor]) -> Floor | None:
    return floors.get(name) or floors.get(EVERY_CLASS)


def under_floor(classes: Iterable[Slice], floors: Mapping[str, Floor]) -> str | None:
    for one in classes:
        floor = floor_of(one.name, floors) or Floor()
        if floor.recall is not None and one.after < floor.recall - TOLERANCE:
            return f"leaves {one.name} at {one.after:.1%}, under its floor of {floor.recall:.1%}"
        if floor.drop is not None and -one.gain > floor.drop + TOLERANCE:
            return f"takes {one.name} from {one.before:.1%} to {one.after:.1%}, and its floor allows {floor.drop:.1%}"
    return None


def too_good(train: Comparison, scorer: Scorer) -> bool:
    perfect = train.rows >= PERFECT_ROWS and train.after >= scorer.best - TOLERANCE
    return perfect or train.gain > SUSPECT_GAIN * (scorer.best - scorer.worst) + TOLERANCE


def no_better_than_constant(paired: Paired) -> bool:
    """Where labels are skewed, a prompt can beat a poor incumbent and still lose to one that never reads the input."""
    scorer, labels = paired.scorer, [row.label for row in paired.rows]
    if scorer.metric == "custom":
        return False
    fixed = mode(labels) if scorer.metric == "exact" else sorted(labels, key=float)[len(labels) // 2]
    lead = math.fsum(
        one.score - scorer.result(fixed, row).score for one, row in zip(paired.after, paired.rows, strict=True)
    )
    return lead <= TOLERANCE


def overfit(train: Comparison, holdout: Comparison) -> bool:
    return train.gain - holdout.gain > 2 * math.hypot(train.error, holdout.error) + TOLERANCE


def misfilled(candidate: str, incumbent: str, row: Row, allowed: Collection[str]) -> str | None:
    """A column that the incumbent does not use may give the label away, so the user must allow it."""
    old, new = placeholders(incumbent, row), placeholders(candidate, row)
    if re.search(r"[\x00\ud800-\udfff]", candidate):
        return "is not plain text"
    if "input" in old - new:
        return "leaves out {input}"
    if added := sorted(new - old - {"input", *allowed}):
        return f"uses the column {{{added[0]}}}, which `fill` does not list"
    return None


def copied(candidates: Sequence[str], incumbent: str, split: Split) -> list[Literal["train", "holdout"] | None]:
    """For each candidate, the side whose inputs it adds to the prompt. Text on both sides counts as train's."""
    known = _runs(incumbent)
    added = [_runs(candidate) - known for candidate in candidates]
    wanted = set[Words]().union(*added)
    if not wanted:
        return [None] * len(candidates)
    declared, train, holdout = (
        wanted.intersection(run for row in rows_in(side) for run in _marks(row.input))
        for side in (split.few_shot, split.train, split.holdout)
    )
    train, holdout = train - declared, holdout - train - declared
    return ["holdout" if runs & holdout else "train" if runs & train else None for runs in added]


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", text.casefold()))


def _windows(words: Words, size: int) -> Iterator[Words]:
    return (words[start : start + size] for start in range(len(words) - size + 1))


def _runs(prompt: str) -> set[Words]:
    words = _words(prompt)
    return {run for size in range(SHORTEST_COPY, COPIED_WORDS + 1) for run in _windows(words, size)}


def _marks(given: str) -> Iterator[Words]:
    """The runs of words that would show an input to have been copied."""
    words = _words(given)
    return _windows(words, max(SHORTEST_COPY, min(len(words), COPIED_WORDS)))
