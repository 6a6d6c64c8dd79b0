"""From a reply to a score. Higher is better, and a reply that does not parse takes the worst."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ratchet.prompts.data import Row
from ratchet.prompts.results import Metric
from ratchet.prompts.seams import Seam, aside
from ratchet.workspace.errors import InputError

NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?(?!\w)")
WHOLE = re.compile(r"\A(-?\d+)\.0+\Z")
MAX_CLASSES = 200


class Result(NamedTuple):
    score: float
    answer: str | None
    """What the reply says, in one spelling. None if it does not parse."""
    reply: str | None
    """None if the call failed."""


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    identity: str
    worst: float
    best: float
    spelling: dict[str, str]
    """Each label as the data has it, in the one spelling that answers have too."""
    classes: list[str]
    """Empty where the labels are free text or measurements."""
    judge: Callable[[str, str], tuple[float, str] | None]

    def label(self, row: Row) -> str:
        return self.spelling[row.label]

    def result(self, reply: str | None, row: Row) -> Result:
        judged = None if reply is None else self.judge(reply, row.label)
        return Result(self.worst, None, reply) if judged is None else Result(*judged, reply)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Without what nobody means: letter case, spacing, underscores for spaces, a final full stop, the .0 of 1.0."""
    return WHOLE.sub(r"\1", " ".join(text.casefold().replace("_", " ").split()).removesuffix("."))


def number(text: str) -> float | None:
    """The one number in a text. Of two, as in "3/4" or "0,5", neither is sure to be the answer."""
    found = NUMBER.findall(text)
    return float(found[0]) if len(found) == 1 and math.isfinite(float(found[0])) else None


def exact(rows: Sequence[Row]) -> Scorer:
    spelling = _spelling(rows)
    known, classes = {plain(label): name for label, name in spelling.items()}, _classes(spelling, rows)

    def judge(reply: str, label: str) -> tuple[float, str] | None:
        answer = known.get(plain(reply)) or (None if classes else plain(reply))
        return (float(answer == spelling[label]), answer) if answer else None

    return Scorer("exact", "exact", 0, 1, spelling, classes, judge)


def absolute_error(rows: Sequence[Row]) -> Scorer:
    grades = {}
    for row in rows:
        if not NUMBER.fullmatch(row.label) or (grade := number(row.label)) is None:
            raise InputError(f"The label of row {row.id!r} is no number.", 'correct it, or use score = "exact"')
        grades[row.label] = grade
    span = max(grades.values()) - min(grades.values())
    if not span:
        raise InputError("Every row has the same grade, so there is nothing to tell apart.", "add rows that differ")

    def judge(reply: str, label: str) -> tuple[float, str] | None:
        # The cap keeps one wild number from outweighing all other rows, and from being worse than no answer.
        return None if (said := number(reply)) is None else (-min(abs(said - grades[label]), span), f"{said:.12g}")

    spelling = {label: f"{grade:.12g}" for label, grade in grades.items()}
    return Scorer("absolute-error", "absolute-error", -span, 0, spelling, _classes(spelling, rows), judge)


def custom(rows: Sequence[Row], seam: Seam, worst: float, best: float) -> Scorer:
    def judge(reply: str, label: str) -> tuple[float, str] | None:
        try:
            with aside():
                score = seam.function(reply, label)
            score = None if score is None else float(score)
        except ValueError:
            return None
        except Exception as error:
            # Its message could quote a row of the holdout.
            raise InputError(f"{seam.name} raised {type(error).__name__}.", "mend it, and commit that") from None
        if score is not None and not worst <= score <= best:
            raise InputError(f"{seam.name} gave a score outside {worst:g} to {best:g}.", "set score_range")
        return None if score is None else (score, plain(reply))

    spelling = _spelling(rows)
    identity = f"{seam.name} {seam.digest[:16]} {worst:g} {best:g}"
    return Scorer("custom", identity, worst, best, spelling, _classes(spelling, rows), judge)


def _spelling(rows: Sequence[Row]) -> dict[str, str]:
    first: dict[str, str] = {}
    return {label: first.setdefault(plain(label), label) for label in sorted({row.label for row in rows})}


def _classes(spelling: dict[str, str], rows: Sequence[Row]) -> list[str]:
    names = sorted(set(spelling.values()))
    return names if len(names) <= min(MAX_CLASSES, len(rows) // 3) else []
