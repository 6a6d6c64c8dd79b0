"""Gives each field at most one column, so that the pairs' scores add up to the most."""

from collections.abc import Collection, Sequence
from operator import attrgetter

from munkres import Munkres

from ratchet.adapters.matcher.pairs import PairScorer, ScoredPair
from ratchet.adapters.schema.headers import same_name

MAX_PAIRS = 2000
MIN_SHORTLIST = 4
MIN_RUNNER_UP_SCORE = -3.0


class ColumnAssigner:
    """Measuring a pair costs far more than estimating it, so only the pairs that could win are measured."""

    def __init__(self, scorer: PairScorer) -> None:
        self.scorer = scorer
        self._pairs: dict[str, dict[str, ScoredPair]] = {}
        """By field and then by column, the pairs that are still possible."""

    def assign(self, fields: Sequence[str], columns: Sequence[str]) -> dict[str, ScoredPair]:
        """Return the chosen pairs by field. A field is left out if no free column is more likely right than wrong."""
        filled = [key for key in columns if not self.scorer.columns[key].is_blank]
        max_columns = max(MIN_SHORTLIST, MAX_PAIRS // max(1, len(fields)))
        for field in fields:
            self._pairs[field] = self._first_scores(field, filled, max_columns)
            self._measure_best(field)
        while True:
            likely = []
            for field in fields:
                likely += self._pairs_above(0, field)
            chosen = _best_assignment(likely)
            estimates = [pair for pair in chosen if pair.is_estimate]
            if not estimates:
                return {pair.field: pair for pair in chosen}
            taken = {pair.column for pair in chosen}
            for pair in estimates:
                self._measure(pair)
                self._measure_best(pair.field, without=taken - {pair.column})

    def runner_up(self, field: str, chosen: str | None) -> ScoredPair | None:
        """Return the best of the field's other pairs. It decides nothing, so at most one more pair is measured."""
        without = [] if chosen is None else [chosen]
        best = _best(self._pairs_above(MIN_RUNNER_UP_SCORE, field, without))
        if best and best.is_estimate:
            self._measure(best)
        return _best([pair for pair in self._pairs_above(MIN_RUNNER_UP_SCORE, field, without) if not pair.is_estimate])

    def _first_scores(self, field: str, columns: list[str], max_columns: int) -> dict[str, ScoredPair]:
        if len(columns) > max_columns:
            named = [key for key in columns if same_name(self.scorer.columns[key].header, field)]
            if len(named) == 1:
                # Scoring its values would take most of the time on a wide file, and would decide nothing.
                pair = self.scorer.measure_header(field, named[0])
                return {pair.column: pair} if pair else {}
            columns = named or self._shortlist(field, columns, max_columns)
        return {key: self.scorer.estimate(field, key) for key in columns}

    def _shortlist(self, field: str, columns: list[str], limit: int) -> list[str]:
        return sorted(columns, key=lambda key: self.scorer.rough_score(field, key), reverse=True)[:limit]

    def _pairs_above(self, score: float, field: str, without: Collection[str] = ()) -> list[ScoredPair]:
        return [pair for pair in self._pairs[field].values() if pair.column not in without and pair.score > score]

    def _measure_best(self, field: str, without: Collection[str] = ()) -> None:
        """Measure the field's pairs from the highest estimate down, until the best pair is a measured one."""
        while (best := _best(self._pairs_above(0, field, without))) and best.is_estimate:
            self._measure(best)

    def _measure(self, pair: ScoredPair) -> None:
        if measured := self.scorer.measure(pair.field, pair.column):
            self._pairs[pair.field][pair.column] = measured
        else:
            del self._pairs[pair.field][pair.column]


def _best(pairs: Sequence[ScoredPair]) -> ScoredPair | None:
    return max(pairs, key=attrgetter("score"), default=None)


def _best_assignment(pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """Return the one-to-one choice with the highest total. A cost of 0 stands for leaving the field out."""
    by_cell = {(pair.field, pair.column): pair for pair in pairs}
    fields = list(dict.fromkeys(pair.field for pair in pairs))
    columns = list(dict.fromkeys(pair.column for pair in pairs))
    costs = []
    for field in fields:
        costs.append([-by_cell[field, key].score if (field, key) in by_cell else 0.0 for key in columns])
    cells = [(fields[row], columns[column]) for row, column in Munkres().compute(costs)]
    return [by_cell[cell] for cell in cells if cell in by_cell]
