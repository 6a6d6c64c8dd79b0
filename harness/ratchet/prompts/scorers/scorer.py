"""Turns a reply into a score. Higher is better, and a reply that does not parse takes the worst score."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.results import Metric
from ratchet.prompts.user_functions import FIX_FUNCTION, UserFunction, stdout_to_stderr
from ratchet.workspace.errors import InputError

NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w)")
WHOLE_NUMBER = re.compile(r"\A(-?\d+)\.0+\Z")
MAX_CLASSES = 200
MIN_ROWS_PER_CLASS = 3


class ScoredReply(NamedTuple):
    score: float
    answer: str | None
    """What the reply says, in its canonical spelling. None if it does not parse."""
    reply: str | None
    """None if the call failed."""


@dataclass(frozen=True)
class ReplyScorer:
    metric: Metric
    identity: str
    """What the regime records of this scorer."""
    worst: float
    best: float
    canonical_labels: dict[str, str]
    """From each label as the data has it to its canonical spelling."""
    classes: list[str]
    """Empty where the labels are free text or measurements."""
    judge: Callable[[str, str], tuple[float, str] | None]
    """Takes a reply and a label, and returns the score and the answer, or None if the reply does not parse."""

    def label(self, row: LabelledRow) -> str:
        return self.canonical_labels[row.label]

    def score(self, reply: str | None, row: LabelledRow) -> ScoredReply:
        judged = None if reply is None else self.judge(reply, row.label)
        return ScoredReply(self.worst, None, reply) if judged is None else ScoredReply(*judged, reply)


def exact_scorer(rows: Sequence[LabelledRow]) -> ReplyScorer:
    labels = _canonical_labels(rows)
    classes = _classes(labels, rows)
    by_normalized = {_normalize(label): canonical for label, canonical in labels.items()}

    def judge(reply: str, label: str) -> tuple[float, str] | None:
        normalized = _normalize(reply)
        answer = by_normalized.get(normalized)
        if answer is None and not classes:
            answer = normalized
        return (float(answer == labels[label]), answer) if answer else None

    return ReplyScorer("exact", "exact", 0, 1, labels, classes, judge)


def absolute_error_scorer(rows: Sequence[LabelledRow]) -> ReplyScorer:
    grades = {}
    for row in rows:
        if not NUMBER.fullmatch(row.label) or (grade := _only_number(row.label)) is None:
            raise InputError(f"The label of row {row.id!r} is not a number.", 'correct it, or use score = "exact"')
        grades[row.label] = grade
    span = max(grades.values()) - min(grades.values())
    if not span:
        raise InputError("Every row has the same grade, so there is nothing to tell apart.", "add rows that differ")

    def judge(reply: str, label: str) -> tuple[float, str] | None:
        answer = _only_number(reply)
        if answer is None:
            return None
        # The cap keeps one wild number from outweighing all other rows, and from being worse than no answer.
        return -min(abs(answer - grades[label]), span), f"{answer:.12g}"

    labels = {label: f"{grade:.12g}" for label, grade in grades.items()}
    return ReplyScorer("absolute-error", "absolute-error", -span, 0, labels, _classes(labels, rows), judge)


def custom_scorer(rows: Sequence[LabelledRow], function: UserFunction, worst: float, best: float) -> ReplyScorer:
    def judge(reply: str, label: str) -> tuple[float, str] | None:
        try:
            with stdout_to_stderr():
                returned = function.function(reply, label)
            if returned is None:
                return None
            score = float(returned)
        except ValueError:
            return None
        except Exception as error:
            # The error's message is left out, because it could quote a row of the holdout.
            raise InputError(f"{function.name} raised {type(error).__name__}.", FIX_FUNCTION) from None
        if not worst <= score <= best:
            raise InputError(f"{function.name} gave a score outside {worst:g} to {best:g}.", "set score_range")
        return score, _normalize(reply)

    labels = _canonical_labels(rows)
    identity = f"{function.name} {function.digest[:16]} {worst:g} {best:g}"
    return ReplyScorer("custom", identity, worst, best, labels, _classes(labels, rows), judge)


@lru_cache(maxsize=4096)
def _normalize(text: str) -> str:
    """Remove differences of letter case and spacing, underscores for spaces, a final full stop and the .0 of 1.0."""
    words = text.casefold().replace("_", " ").split()
    return WHOLE_NUMBER.sub(r"\1", " ".join(words).removesuffix("."))


def _only_number(text: str) -> float | None:
    """Return the text's number if it has just one. Of two, as in "3/4" or "0,5", neither is sure to be the answer."""
    numbers = NUMBER.findall(text)
    if len(numbers) != 1:
        return None
    number = float(numbers[0])
    return number if math.isfinite(number) else None


def _canonical_labels(rows: Sequence[LabelledRow]) -> dict[str, str]:
    """Of the labels that differ only in spelling, the first in sorted order stands for all."""
    first: dict[str, str] = {}
    labels = sorted({row.label for row in rows})
    return {label: first.setdefault(_normalize(label), label) for label in labels}


def _classes(labels: dict[str, str], rows: Sequence[LabelledRow]) -> list[str]:
    names = sorted(set(labels.values()))
    return names if len(names) <= min(MAX_CLASSES, len(rows) // MIN_ROWS_PER_CLASS) else []
