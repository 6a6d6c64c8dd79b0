"""Gives each field at most one column, judging each pair against its rivals."""

import math
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from ratchet.adapters.matcher.pairs import PairScorer, ScoredPair
from ratchet.adapters.matcher.rivals import MAX_LEAD, best_assignment, choose, with_probabilities
from ratchet.adapters.schema.headers import same_name

MAX_PAIRS = 2000
MIN_SHORTLIST = 4
MIN_SCORE = -5.0
"""A pair that scores less is neither a candidate nor a rival."""
RIVALS = 2


class ColumnAssigner:
    """Measuring a pair costs far more than estimating it, so only the leading pairs and their rivals are measured."""

    def __init__(self, scorer: PairScorer) -> None:
        self.scorer = scorer
        self._pairs: dict[str, dict[str, ScoredPair]] = {}
        """By field and then by column, the pairs that are still possible."""
        self._judged: list[ScoredPair] = []
        self.unreadable: dict[str, ScoredPair] = {}
        """By field, the pairs that won in the last assignment although the field's normalizer cannot read them."""

    def assign(self, fields: Sequence[str], columns: Sequence[str]) -> dict[str, ScoredPair]:
        """Return the chosen pairs by field. A field is left out if no free column is likely enough."""
        self._judged = with_probabilities(self.contenders(fields, columns))
        chosen = choose(self._judged)
        self.unreadable = {pair.field: pair for pair in chosen if not pair.is_readable}
        return {pair.field: pair for pair in chosen if pair.is_readable}

    def likeliest(self, field: str, count: int) -> list[ScoredPair]:
        """Return the field's likeliest pairs in the last assignment, or else in one of all fields and columns."""
        if field not in self._pairs:
            self.assign(list(self.scorer.fields), list(self.scorer.columns))
        judged = self._readable(self._judged, field)
        if len(judged) < count:
            # Columns that were too far behind to matter to the assignment may still be offered to a person.
            self._measure_leaders(self._pairs[field].values(), count, max_lead=math.inf)
            judged = self._readable(with_probabilities(self._measured()), field) | judged
        return sorted(judged.values(), key=attrgetter("probability"), reverse=True)[:count]

    def runner_up(self, field: str, chosen: str | None) -> ScoredPair | None:
        """Return the likeliest of the field's other pairs in the last assignment."""
        others = [pair for key, pair in self._readable(self._judged, field).items() if key != chosen]
        return max(others, key=attrgetter("probability"), default=None)

    def contenders(self, fields: Sequence[str], columns: Sequence[str]) -> list[ScoredPair]:
        """Return, measured, the pairs of the assignment with the highest total score, and their closest rivals."""
        filled = [key for key in columns if not self.scorer.columns[key].is_blank]
        max_columns = max(MIN_SHORTLIST, MAX_PAIRS // max(1, len(fields)))
        self._pairs = {field: self._first_scores(field, filled, max_columns) for field in fields}
        for pairs in self._pairs.values():
            self._measure_leaders(pairs.values(), 1 + RIVALS)
        for column in [pair.column for pair in self._measure_assignment()]:
            self._measure_leaders([pairs[column] for pairs in self._pairs.values() if column in pairs], 2)
        return self._measured()

    @staticmethod
    def _readable(pairs: Iterable[ScoredPair], field: str) -> dict[str, ScoredPair]:
        return {pair.column: pair for pair in pairs if pair.field == field and pair.is_readable}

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

    def _possible(self) -> list[ScoredPair]:
        return [pair for pairs in self._pairs.values() for pair in pairs.values() if pair.score > MIN_SCORE]

    def _measured(self) -> list[ScoredPair]:
        return [pair for pair in self._possible() if not pair.is_estimate]

    def _measure_assignment(self) -> list[ScoredPair]:
        """Measure pairs until the assignment with the highest total has no estimate, and return it."""
        while True:
            chosen = best_assignment(self._possible(), lambda pair: pair.score - MIN_SCORE)
            estimates = [pair for pair in chosen if pair.is_estimate]
            if not estimates:
                return chosen
            taken = {pair.column for pair in chosen}
            for pair in estimates:
                self._measure(pair)
                self._measure_leaders(self._pairs[pair.field].values(), 1, without=taken - {pair.column})

    def _measure_leaders(
        self, pairs: Iterable[ScoredPair], count: int, without: Collection[str] = (), max_lead: float = MAX_LEAD
    ) -> None:
        """Measure pairs from the highest estimate down, until the `count` best are measured ones."""
        scores: list[float] = []
        for pair in sorted(pairs, key=attrgetter("score"), reverse=True):
            if pair.score <= MIN_SCORE or pair.column in without:
                continue
            if scores and (pair.score < scores[0] - max_lead or (len(scores) >= count and pair.score <= scores[-1])):
                return
            if measured := self._measure(pair) if pair.is_estimate else pair:
                scores = sorted([*scores, measured.score], reverse=True)[:count]

    def _measure(self, pair: ScoredPair) -> ScoredPair | None:
        field, key = pair.field, pair.column
        if measured := self.scorer.measure(field, key) or self.scorer.measure_unreadable(field, key):
            self._pairs[field][key] = measured
        else:
            del self._pairs[field][key]
        return measured
