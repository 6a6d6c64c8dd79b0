"""Tells a class or a field that has really fallen from one that chance has moved.

Rows count as independent here even within a group. That errs towards asking a person.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist

from ratchet.prompts.config import ClassFloor
from ratchet.prompts.results import SliceScores
from ratchet.prompts.scorers.statistics import TOLERANCE

EVERY_CLASS = "*"
FALSE_ALARM_RATE = 0.05
"""The chance that any of the classes that are tested together seems to fall when none has."""
MIN_FLOOR_ROWS = 30


def find_falls(train: Sequence[SliceScores], holdout: Sequence[SliceScores]) -> list[SliceScores]:
    """Return each part that falls beyond chance on the holdout, or on all the rows together."""
    tested = [*holdout, *_pool(train, holdout)]
    # The later entry wins, so that a fall is given over all the rows wherever those show it.
    fallen = {scores.name: scores for scores in tested if _drops_beyond(scores, 0, len(tested))}
    return [fallen[name] for name in sorted(fallen)]


def floor_of(name: str, floors: Mapping[str, ClassFloor]) -> ClassFloor | None:
    return floors.get(name) or floors.get(EVERY_CLASS)


def find_missed_floor(classes: Sequence[SliceScores], floors: Mapping[str, ClassFloor]) -> str | None:
    """Describe the first class that misses its floor by more than chance explains."""
    for scores in classes:
        floor = floor_of(scores.name, floors) or ClassFloor()
        tests = 1 if scores.name in floors else len(classes)
        if floor.recall is not None and _lies_below(scores, floor.recall, tests):
            return f"leaves {scores.name} at {scores.after:.1%}, under its floor of {floor.recall:.1%}"
        if floor.drop is not None and _drops_beyond(scores, floor.drop, tests):
            fall = f"from {scores.before:.1%} to {scores.after:.1%}"
            return f"takes {scores.name} {fall}, and its floor allows {floor.drop:.1%}"
    return None


def under_their_floors(classes: Sequence[SliceScores], floors: Mapping[str, ClassFloor]) -> list[str]:
    """Return the classes whose figures miss their floors, whether or not chance explains that."""
    names = []
    for scores in classes:
        floor = floor_of(scores.name, floors) or ClassFloor()
        is_low = floor.recall is not None and scores.after < floor.recall - TOLERANCE
        if is_low or (floor.drop is not None and -scores.gain > floor.drop + TOLERANCE):
            names.append(scores.name)
    return names


def _drops_beyond(scores: SliceScores, allowed: float, tests: int) -> bool:
    moved = scores.fixed + scores.broken
    if not moved:
        return False
    total_gain = scores.gain * scores.rows
    half_a_step = math.sqrt(_squares(scores) / moved) / 2
    # This is the sum of the squares of each row's gain plus the allowed drop.
    variance = _squares(scores) + 2 * allowed * total_gain + scores.rows * allowed**2
    shortfall = -total_gain - allowed * scores.rows - half_a_step
    return shortfall > NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / tests) * math.sqrt(max(variance, 0))


def _lies_below(scores: SliceScores, floor: float, tests: int) -> bool:
    """This is the exact binomial test, because the normal one fails near a floor of 1."""
    rows = scores.rows
    if scores.after >= floor - TOLERANCE or floor == 1:
        return scores.after < floor - TOLERANCE
    p = 0.0
    for right in range(round(scores.after * rows) + 1):
        log_ways = math.lgamma(rows + 1) - math.lgamma(right + 1) - math.lgamma(rows - right + 1)
        p += math.exp(log_ways + right * math.log(floor) + (rows - right) * math.log(1 - floor))
    return p <= FALSE_ALARM_RATE / tests


def _squares(scores: SliceScores) -> float:
    return scores.fixed + scores.broken if scores.squares is None else scores.squares


def _pool(train: Sequence[SliceScores], holdout: Sequence[SliceScores]) -> list[SliceScores]:
    sides: dict[str, list[SliceScores]] = {}
    for scores in (*train, *holdout):
        sides.setdefault(scores.name, []).append(scores)
    pooled = []
    for name, parts in sides.items():
        rows = sum(part.rows for part in parts)
        pooled.append(
            SliceScores(
                name=name,
                rows=rows,
                before=sum(part.before * part.rows for part in parts) / rows,
                after=sum(part.after * part.rows for part in parts) / rows,
                fixed=sum(part.fixed for part in parts),
                broken=sum(part.broken for part in parts),
                squares=sum(map(_squares, parts)),
            )
        )
    return pooled
