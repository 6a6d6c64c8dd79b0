"""A batch of converted rows, seen row by row for the items of lists, or record by record for all else."""

import operator
from collections.abc import Iterable
from functools import cached_property, reduce

import polars as pl

from ratchet.adapters.records.columns import where
from ratchet.adapters.rules.converter import PRODUCED


class Rows:
    """Has one entry for each row. A null state means that the row has no say in that field."""

    def __init__(self, values: pl.DataFrame, states: pl.DataFrame, height: int) -> None:
        self._values = values
        self._states = states
        self.height = height

    def value(self, field: str) -> pl.Series:
        return self._values[field].alias("")

    def having(self, state: int, fields: Iterable[str]) -> pl.Series:
        """Return where any of the fields is in this state."""
        masks = [self._states[field].alias("").eq_missing(state) for field in fields]
        return reduce(operator.or_, masks) if masks else pl.repeat(False, self.height, eager=True)


class Records(Rows):
    """Has one entry for each record."""

    def __init__(self, values: pl.DataFrame, states: pl.DataFrame, record: pl.Series | None) -> None:
        self.rows = Rows(values, states, values.height if record is None else len(record))
        self._record = record
        super().__init__(values, states, self.rows.height)
        if record is not None and len(record):
            self.height = self.positions[-1] + 1

    @cached_property
    def positions(self) -> pl.Series:
        """The position of each row's record."""
        if self._record is None:
            return pl.int_range(self.height, dtype=pl.UInt32, eager=True)
        return self._record.alias("").rle_id()

    def value(self, field: str) -> pl.Series:
        values = super().value(field)
        if self._record is None:
            return values
        states = self._states[field].alias("")
        has_say = states.is_not_null()
        return where(states.filter(has_say) == PRODUCED, values.filter(has_say))

    def having(self, state: int, fields: Iterable[str]) -> pl.Series:
        return self.any(self.rows.having(state, fields))

    def any(self, of_rows: pl.Series) -> pl.Series:
        """Return for each record whether the mask is true in any of its rows."""
        return of_rows if self.height == self.rows.height else self.at(self.positions.filter(of_rows))

    def at(self, positions: pl.Series) -> pl.Series:
        """Return a mask of the records at these positions."""
        return pl.repeat(False, self.height, eager=True).scatter(positions.unique().sort(), True)
