"""Accounts for every source row, by one count around every step."""

from copy import copy
from typing import Self

import polars as pl

from ratchet.adapters.steps.base import BaseStep, Batches, Stage
from ratchet.adapters.steps.context import StepContext
from ratchet.adapters.steps.counts import RowCounts, StepCount
from ratchet.adapters.steps.lineage import UNMATCHED, name_rows, source_rows
from ratchet.readers import ROW


class RowLedger:
    """The counts of one pass. The reader's table is table 1, and step N turns table N into table N + 1."""

    def __init__(self, steps: int) -> None:
        self._reached = pl.Series(dtype=pl.UInt8 if steps < 255 else pl.UInt32)
        """For each source row, the last table that holds something of it, or 0 if the reader has not given it."""
        self._heights = [0] * (steps + 2)
        self._steps: list[StepCount] = []
        self.last_row = 0
        """The highest source row that the reader has given."""

    def copy(self) -> Self:
        twin = copy(self)
        twin.resume(self)
        return twin

    def resume(self, other: Self) -> None:
        """Go on from where another pass ended, and leave that one as it is."""
        self._reached = other._reached.clone()
        self._heights = copy(other._heights)
        self._steps = copy(other._steps)
        self.last_row = other.last_row

    def count_source(self, batches: Batches) -> Batches:
        for batch in batches:
            self.last_row = max(self.last_row, batch.select(pl.col(ROW).max()).item())
            if self.last_row >= len(self._reached):
                self._reached = self._reached.extend_constant(0, self.last_row + 1).rechunk()
            self._reached.scatter(batch[ROW], 1)
            self._heights[1] += batch.height
            yield batch

    def count_step(self, number: int, step: BaseStep, stage: Stage, context: StepContext, batches: Batches) -> Batches:
        """Count what a step gives. Raise DriftError if it invents a source row, or loses one without a reason."""
        unmatched = 0
        for batch in batches:
            self._advance(source_rows(batch), number, context)
            self._heights[number + 1] += batch.height
            if UNMATCHED in batch:
                unmatched += int(batch[UNMATCHED].sum())
            yield batch
        is_lost = self._reached == number
        if not step.may_drop and is_lost.any():
            raise context.error(
                f"it leaves out {name_rows(is_lost.arg_true())}, and gives no reason",
                "keep those rows or, if they are not records, give the step a `reason`",
            )
        rows_in, rows_out = self._heights[number : number + 2]
        dropped = int(is_lost.sum())
        self._steps.append(
            StepCount(
                step=step.do,
                rows_in=rows_in,
                rows_out=rows_out,
                dropped=dropped,
                unmatched=unmatched,
                skipped_in_table=stage.skipped_in_table,
            )
        )

    def _advance(self, rows: pl.Series, number: int, context: StepContext) -> None:
        is_known = not rows.has_nulls() and rows.is_between(0, self.last_row).all()
        if not is_known or ((reached := self._reached.gather(rows)) < number).any():
            raise context.error(
                "it gives a row that does not come from the source rows that it was given",
                "make each row name the source rows that it came from",
            )
        # A later step may already have passed on another part of the same source row.
        self._reached.scatter(rows.filter(reached == number), number + 1)

    @property
    def counts(self) -> RowCounts:
        """The counts of a pass that has ended."""
        last = len(self._heights) - 1
        return RowCounts(
            read=int((self._reached > 0).sum()),
            kept=int((self._reached == last).sum()),
            rows=self._heights[last],
            steps=self._steps,
        )
