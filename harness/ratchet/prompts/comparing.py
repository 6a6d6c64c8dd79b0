"""Two prompts' results on the same units, side by side."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ratchet.prompts.data import Row
from ratchet.prompts.results import Comparison, Confusion, Outcome, Shown, Slice
from ratchet.prompts.scoring import Result, Scorer
from ratchet.prompts.split import Unit, rows_in
from ratchet.prompts.statistics import TOLERANCE, standard_error

GROUP_ROWS = 10
"""A smaller group gets no line of its own."""
EXAMPLES = 5
LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Paired:
    """The results are in the order of the units' rows."""

    scorer: Scorer
    units: Sequence[Unit]
    before: Sequence[Result]
    after: Sequence[Result]

    @cached_property
    def rows(self) -> list[Row]:
        return rows_in(self.units)

    @cached_property
    def gain(self) -> float:
        """Rounded, so that the order of a sum cannot break a tie."""
        return round((_total(self.after) - _total(self.before)) / len(self.after), 12)

    @cached_property
    def sums(self) -> list[tuple[int, float, float]]:
        """Each unit's rows, and its sums of scores before and after."""
        sums, start = [], 0
        for unit in self.units:
            span = slice(start, start := start + len(unit.rows))
            sums.append((len(unit.rows), round(_total(self.before[span]), 12), round(_total(self.after[span]), 12)))
        return sums

    @property
    def differences(self) -> list[float]:
        return [after - before for _, before, after in self.sums]

    def outcomes(self) -> list[Outcome]:
        tally = sorted(Counter(self.sums).items())
        return [Outcome(units=units, rows=rows, before=before, after=after) for (rows, before, after), units in tally]

    @cached_property
    def classes(self) -> list[Slice]:
        return self._slices(self.scorer.label) if self.scorer.classes else []

    def comparison(self) -> Comparison:
        large = {row: unit.key for unit in self.units if len(unit.rows) >= GROUP_ROWS for row in unit.rows}
        return Comparison(
            **self._moved(range(len(self.rows))),
            units=len(self.units),
            error=standard_error(self.differences, [len(unit.rows) for unit in self.units]),
            unparsed=(unparsed(self.before), unparsed(self.after)),
            failed=(failed(self.before), failed(self.after)),
            classes=self.classes,
            groups=self._slices(large.get),
            confusion=self._confusion() if self.scorer.metric == "exact" and self.scorer.classes else [],
        )

    def examples(self, sign: int) -> list[Shown]:
        """The rows that rose (1) or fell (-1) the most."""
        moves = [sign * (after.score - before.score) for before, after in zip(self.before, self.after, strict=True)]
        chosen = sorted((at for at, move in enumerate(moves) if move > TOLERANCE), key=lambda at: -moves[at])
        return [
            Shown(
                id=row.id,
                input=_excerpt(row.input),
                label=_excerpt(row.label),
                before=before and _excerpt(before),
                after=after and _excerpt(after),
            )
            for row, before, after in (
                (self.rows[at], self.before[at].reply, self.after[at].reply) for at in chosen[:EXAMPLES]
            )
        ]

    def _slices(self, name_of: Callable[[Row], str | None]) -> list[Slice]:
        members = defaultdict(list)
        for at, row in enumerate(self.rows):
            if (name := name_of(row)) is not None:
                members[name].append(at)
        return [Slice(name=name, **self._moved(found)) for name, found in sorted(members.items())]

    def _moved(self, members: Sequence[int]) -> dict[str, Any]:
        moves = [self.after[at].score - self.before[at].score for at in members]
        return {
            "rows": len(members),
            "before": _total([self.before[at] for at in members]) / len(members),
            "after": _total([self.after[at] for at in members]) / len(members),
            "fixed": sum(move > TOLERANCE for move in moves),
            "broken": sum(move < -TOLERANCE for move in moves),
        }

    def _confusion(self) -> list[Confusion]:
        labels = list(map(self.scorer.label, self.rows))
        before, after = (
            Counter(zip(labels, (one.answer for one in side), strict=True)) for side in (self.before, self.after)
        )
        cells = sorted({*before, *after}, key=lambda cell: (cell[0], cell[1] is None, cell[1] or ""))
        return [Confusion(label=cell[0], answer=cell[1], before=before[cell], after=after[cell]) for cell in cells]


def unparsed(results: Sequence[Result]) -> int:
    return sum(one.answer is None and one.reply is not None for one in results)


def failed(results: Sequence[Result]) -> int:
    return sum(one.reply is None for one in results)


def _total(results: Sequence[Result]) -> float:
    return math.fsum([one.score for one in results])


def _excerpt(text: str) -> str:
    # JSON can carry half of a surrogate pair, and UTF-8 cannot.
    return text[:LONGEST_TEXT].encode(errors="replace").decode()
