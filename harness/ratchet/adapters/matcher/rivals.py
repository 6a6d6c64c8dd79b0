"""Turns scores into probabilities, by judging each pair against its rivals, and chooses among the pairs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from munkres import Munkres

from ratchet.adapters.matcher.pairs import ScoredPair

MAX_LEAD = 5.0
MIN_PROBABILITY = 0.35


def with_probabilities(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    by_field: dict[str, list[ScoredPair]] = {}
    by_column: dict[str, list[ScoredPair]] = {}
    for pair in pairs:
        by_field.setdefault(pair.field, []).append(pair)
        by_column.setdefault(pair.column, []).append(pair)
    judged = []
    for pair in pairs:
        total = pair.score + 0.5 * (_lead(pair, by_field[pair.field]) + _lead(pair, by_column[pair.column]))
        judged.append(replace(pair, probability=1 / (1 + math.exp(-0.45 * total))))
    return judged


def choose(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """Return the one-to-one choice among the pairs that are likely enough."""
    likely = []
    for pair in pairs:
        leads = _lead(pair, [other for other in pairs if other.field == pair.field]) > 0
        if pair.score > 0 or (pair.probability > MIN_PROBABILITY and pair.in_favour and leads):
            likely.append(pair)
    return best_assignment(likely, lambda pair: pair.probability)


def best_assignment(pairs: Sequence[ScoredPair], gain: Callable[[ScoredPair], float]) -> list[ScoredPair]:
    """Return the one-to-one choice with the highest total gain. Leaving a field out gains 0."""
    by_cell = {(pair.field, pair.column): pair for pair in pairs}
    fields = list(dict.fromkeys(pair.field for pair in pairs))
    columns = list(dict.fromkeys(pair.column for pair in pairs))
    costs = []
    for field in fields:
        costs.append([-gain(by_cell[field, key]) if (field, key) in by_cell else 0.0 for key in columns])
    cells = [(fields[row], columns[column]) for row, column in Munkres().compute(costs)]
    return [by_cell[cell] for cell in cells if cell in by_cell]


def _lead(pair: ScoredPair, group: Sequence[ScoredPair]) -> float:
    best_other = max((other.score for other in group if other is not pair), default=-MAX_LEAD)
    return max(-MAX_LEAD, min(MAX_LEAD, pair.score - best_other))
