"""Compares two prompts' results on the same units."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import RowUnit, rows_in
from ratchet.prompts.results import ConfusionCell, ExampleRow, PairedComparison, ScoreChange, SliceScores, UnitOutcome
from ratchet.prompts.scorers.scorer import ReplyScorer, ScoredReply
from ratchet.prompts.scorers.statistics import TOLERANCE, standard_error

MIN_GROUP_ROWS = 10
"""A smaller group gets no line of its own."""
MAX_EXAMPLES = 5
MAX_EXCERPT_LENGTH = 2000
NO_SLICE = "(none)"
ScorePair = tuple[float, float]
"""A row's scores before and after."""


@dataclass(frozen=True)
class PairedResults:
    """The incumbent's results (`before`) and a candidate's (`after`), in the order of the units' rows."""

    scorer: ReplyScorer
    units: Sequence[RowUnit]
    before: Sequence[ScoredReply]
    after: Sequence[ScoredReply]

    @cached_property
    def rows(self) -> list[LabelledRow]:
        return rows_in(self.units)

    @cached_property
    def gain(self) -> float:
        """The mean gain for a row. It is rounded, so that the order of a sum cannot break a tie."""
        return round((_total(self.after) - _total(self.before)) / len(self.after), 12)

    @cached_property
    def classes(self) -> list[SliceScores]:
        return self._slices(self.scorer.class_of)

    @cached_property
    def fields(self) -> list[SliceScores]:
        """The scores of each named part, over the rows for which either side has that part."""
        pairs = defaultdict(list)
        for before, after in zip(self.before, self.after, strict=True):
            for name in before.parts.keys() | after.parts.keys():
                pairs[name].append((self._part(before, name), self._part(after, name)))
        return [_slice_scores(name, scores) for name, scores in sorted(pairs.items())]

    @property
    def guarded(self) -> list[SliceScores]:
        return [*self.classes, *self.fields]

    @property
    def unit_differences(self) -> list[float]:
        return [after - before for _, before, after in self._unit_totals]

    def outcomes(self) -> list[UnitOutcome]:
        counts = sorted(Counter(self._unit_totals).items())
        return [
            UnitOutcome(units=units, rows=rows, before=before, after=after) for (rows, before, after), units in counts
        ]

    def comparison(self) -> PairedComparison:
        large_groups = {row: unit.key for unit in self.units if len(unit.rows) >= MIN_GROUP_ROWS for row in unit.rows}
        return PairedComparison(
            **dict(_change(self._row_scores)),
            units=len(self.units),
            error=standard_error(self.unit_differences, [len(unit.rows) for unit in self.units]),
            unparsed=(count_unparsed(self.before), count_unparsed(self.after)),
            failed=(count_failed(self.before), count_failed(self.after)),
            classes=self.classes,
            fields=self.fields,
            groups=self._slices(large_groups.get),
            slices=self._slices(lambda row: row.slice or NO_SLICE) if any(row.slice for row in self.rows) else [],
            confusion=self._confusion() if self.scorer.metric == "exact" and self.scorer.classes else [],
        )

    def most_improved(self) -> list[ExampleRow]:
        return self._examples(self._row_gains)

    def most_worsened(self) -> list[ExampleRow]:
        return self._examples([-gain for gain in self._row_gains])

    @cached_property
    def _row_scores(self) -> list[ScorePair]:
        return [(before.score, after.score) for before, after in zip(self.before, self.after, strict=True)]

    @cached_property
    def _row_gains(self) -> list[float]:
        return [after - before for before, after in self._row_scores]

    def _part(self, result: ScoredReply, name: str) -> float:
        return result.parts.get(name, self.scorer.absent_part(result))

    @cached_property
    def _unit_totals(self) -> list[tuple[int, float, float]]:
        """Each unit's number of rows, and its total scores before and after."""
        totals = []
        start = 0
        for unit in self.units:
            end = start + len(unit.rows)
            before = round(_total(self.before[start:end]), 12)
            after = round(_total(self.after[start:end]), 12)
            totals.append((len(unit.rows), before, after))
            start = end
        return totals

    def _examples(self, amounts: Sequence[float]) -> list[ExampleRow]:
        """Return the rows with the largest positive amounts."""
        indexes = [index for index, amount in enumerate(amounts) if amount > TOLERANCE]
        indexes.sort(key=lambda index: -amounts[index])
        return [self._example(index) for index in indexes[:MAX_EXAMPLES]]

    def _example(self, index: int) -> ExampleRow:
        row = self.rows[index]
        before = self.before[index].reply
        after = self.after[index].reply
        return ExampleRow(
            id=row.id,
            input=_excerpt(row.input),
            label=_excerpt(row.label),
            before=before and _excerpt(before),
            after=after and _excerpt(after),
        )

    def _slices(self, name_of: Callable[[LabelledRow], str | None]) -> list[SliceScores]:
        members = defaultdict(list)
        for row, scores in zip(self.rows, self._row_scores, strict=True):
            if (name := name_of(row)) is not None:
                members[name].append(scores)
        return [_slice_scores(name, scores) for name, scores in sorted(members.items())]

    def _confusion(self) -> list[ConfusionCell]:
        before = self._count_answers(self.before)
        after = self._count_answers(self.after)
        cells = sorted({*before, *after}, key=lambda cell: (cell[0], cell[1] is None, cell[1] or ""))
        return [
            ConfusionCell(label=label, answer=answer, before=before[label, answer], after=after[label, answer])
            for label, answer in cells
        ]

    def _count_answers(self, results: Sequence[ScoredReply]) -> Counter[tuple[str, str | None]]:
        return Counter((self.scorer.label(row), result.answer) for row, result in zip(self.rows, results, strict=True))


def _change(scores: Sequence[ScorePair]) -> ScoreChange:
    return ScoreChange(
        rows=len(scores),
        before=math.fsum([before for before, _ in scores]) / len(scores),
        after=math.fsum([after for _, after in scores]) / len(scores),
        fixed=sum(after - before > TOLERANCE for before, after in scores),
        broken=sum(before - after > TOLERANCE for before, after in scores),
    )


def _slice_scores(name: str, scores: Sequence[ScorePair]) -> SliceScores:
    change = _change(scores)
    squares = math.fsum([(after - before) ** 2 for before, after in scores])
    is_implied = squares == change.fixed + change.broken
    return SliceScores(name=_excerpt(name), squares=None if is_implied else squares, **dict(change))


def count_unparsed(results: Sequence[ScoredReply]) -> int:
    return sum(result.answer is None and result.reply is not None for result in results)


def count_failed(results: Sequence[ScoredReply]) -> int:
    return sum(result.reply is None for result in results)


def _total(results: Sequence[ScoredReply]) -> float:
    return math.fsum([result.score for result in results])


def _excerpt(text: str) -> str:
    # JSON can carry half of a surrogate pair, and UTF-8 cannot.
    return text[:MAX_EXCERPT_LENGTH].encode(errors="replace").decode()
