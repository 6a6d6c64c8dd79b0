"""Turns scores into probabilities, by judging each pair against its rivals, and chooses among the pairs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import nlargest
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.weights import FITTED, WEIGHTS, Signal

MAX_LEAD = 5.0
"""A rival that is further behind changes nothing."""
MIN_PROBABILITY = 0.3
MAX_LOG_ODDS = 25.0
ROUNDS = 50
Groups = NDArray[np.intp]
Numbers = NDArray[np.float64]


def with_probabilities(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """Return the pairs, each with its chance of being right, given that no field or column is in two right pairs."""
    log_odds = []
    for signals in signals_with_leads(pairs):
        log_odds.append(sum(FITTED.get(signal.kind, WEIGHTS[signal.kind]) * signal.strength for signal in signals))
    fields, columns = _numbered([pair.field for pair in pairs]), _numbered([pair.column for pair in pairs])
    chances = share_out(fields, columns, np.array(log_odds)).tolist()
    return [replace(pair, probability=chance) for pair, chance in zip(pairs, chances, strict=True)]


def signals_with_leads(pairs: Sequence[ScoredPair]) -> list[list[Signal]]:
    """Return each pair's signals, and its leads over the best rivals for its field and for its column."""
    return [
        [*pair.signals, Signal("field_lead", field_lead), Signal("column_lead", column_lead)]
        for pair, field_lead, column_lead in zip(pairs, _leads(pairs, "field"), _leads(pairs, "column"), strict=True)
    ]


def share_out(fields: Groups, columns: Groups, log_odds: Numbers) -> Numbers:
    """Return the chance that each pair is in the right assignment, given the numbers of its field and its column.

    An assignment is as likely as the product of its pairs' odds. There are too many to add up, so this uses belief
    propagation: fields and columns take turns to discount each pair by the claims of its rivals.
    """
    odds = np.exp(np.minimum(log_odds, MAX_LOG_ODDS))
    claims = odds
    for _ in range(ROUNDS):
        claims = odds / _rival_claims(odds / _rival_claims(claims, fields), columns)
    return claims / (claims + _rival_claims(claims, fields))


def choose(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """Return the one-to-one choice among the pairs that are likely enough."""
    # To be left over is no reason for a pair. A good one may be unlikely only because it has several equals.
    likely = [pair for pair in pairs if (pair.probability > MIN_PROBABILITY and pair.in_favour) or pair.score > 0]
    return best_assignment(likely, attrgetter("probability"))


def best_assignment(pairs: Sequence[ScoredPair], gain: Callable[[ScoredPair], float]) -> list[ScoredPair]:
    """Return the one-to-one choice with the highest total gain. Leaving a field out gains 0."""
    by_field: dict[str, list[ScoredPair]] = defaultdict(list)
    for pair in pairs:
        by_field[pair.field].append(pair)
    leaders = [nlargest(2, own, key=gain) for own in by_field.values()]
    firsts = [own[0] for own in leaders]
    are_clear = all(gain(first) > max(map(gain, second), default=0) for first, *second in leaders)
    if are_clear and len({pair.column for pair in firsts}) == len(firsts):
        return firsts
    return _solve_assignment(pairs, gain)


def _solve_assignment(pairs: Sequence[ScoredPair], gain: Callable[[ScoredPair], float]) -> list[ScoredPair]:
    from munkres import Munkres  # noqa: PLC0415 - slow to import, and needed only where fields compete for a column

    by_cell = {(pair.field, pair.column): pair for pair in pairs}
    fields = list(dict.fromkeys(pair.field for pair in pairs))
    columns = list(dict.fromkeys(pair.column for pair in pairs))
    costs = []
    for field in fields:
        costs.append([-gain(by_cell[field, key]) if (field, key) in by_cell else 0.0 for key in columns])
    cells = [(fields[row], columns[column]) for row, column in Munkres().compute(costs)]
    return [by_cell[cell] for cell in cells if cell in by_cell]


def _rival_claims(claims: Numbers, groups: Groups) -> Numbers:
    """Add up, for each pair, the claims of the others in its group, and 1 for the chance that none is right."""
    return 1 + (np.bincount(groups, claims)[groups] - claims)


def _numbered(names: list[str]) -> Groups:
    return np.unique(names, return_inverse=True)[1]


def _leads(pairs: Sequence[ScoredPair], shared: str) -> list[float]:
    scores: dict[str, list[float]] = defaultdict(lambda: [-MAX_LEAD])
    for pair in pairs:
        scores[getattr(pair, shared)].append(pair.score)
    leaders = {group: nlargest(2, values) for group, values in scores.items()}
    leads = []
    for pair in pairs:
        best, second = leaders[getattr(pair, shared)]
        leads.append(max(-MAX_LEAD, min(MAX_LEAD, pair.score - (second if pair.score == best else best))))
    return leads
