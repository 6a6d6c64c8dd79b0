"""The `pivot` step, for a file that has a row for each measure of a record."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from pydantic import Field

from ratchet.adapters.grouping import GROUP, in_groups
from ratchet.adapters.steps.base import BaseStep, Batches, Header, Headers, Stage, is_among, name_headers, names_of
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.growth import batch_height
from ratchet.adapters.steps.lineage import lineage_of, merged_lineage, name_rows, source_rows
from ratchet.workspace.errors import DriftError

FREE_CELLS = 10_000_000
MAX_CELLS_PER_ROW = 100
"""Blank cells cost time too. A pivot may give FREE_CELLS, and this many more for each row that it is given."""

_NAME = "name"
"""The column that gives each row's name as a position among the new columns."""
_VALUE = "value"


class PivotStep(BaseStep):
    """Leaves only the key, and a column for each name."""

    key: Headers = Field(min_length=1, description="Rows with the same cells in these columns become one row")
    names_from: Header = Field(description="The column whose cells become headers")
    values_from: Header = Field(description="The column of values. Two for one key and name are an error")

    @property
    def inputs(self) -> list[list[str]]:
        return [names_of(header) for header in [*self.key, self.names_from, self.values_from]]

    def makes(self, header: str) -> bool:
        return not any(is_among(header, names_of(key)) for key in self.key)

    def describe(self) -> str:
        values, names = name_headers([self.values_from]), name_headers([self.names_from])
        return f"pivot {values} into a column for each {names}, by {name_headers(self.key)}"

    def bind(self, context: StepContext) -> Stage:
        return _Pivot(self, context)


class _Pivot(Stage):
    merges_rows = True
    is_costly = True

    def __init__(self, step: PivotStep, context: StepContext) -> None:
        self._context = context
        self._key = list({copies[0].key: copies for copies in map(context.find, step.key)}.values())
        self._names_from = context.find(step.names_from)
        self._values_from = context.find(step.values_from)
        self.reads = keys_of(*self._key, self._names_from, self._values_from)
        self._key_names = [f"key {position}" for position in range(len(self._key))]
        self._names, height = self._learn_names()
        self._max_cells = FREE_CELLS + MAX_CELLS_PER_ROW * height
        kept = [copies[0] for copies in self._key]
        self.removes = [column.key for column in context.columns if column not in kept]
        types = [self._values_from[0].types] * len(self._names)
        new = context.new_columns(kept, self._names, types)
        self.columns = [*kept, *(replace(column, from_cells=True) for column in new)]

    def _learn_names(self) -> tuple[list[str], int]:
        """Return the names in the order of their first rows, and the number of rows."""
        names: dict[str, None] = {}
        height = 0
        for batch in self._context.read(keys_of(self._names_from)):
            cells = self._context.trimmed(batch, self._names_from)
            names |= dict.fromkeys(cells.filter(cells != "").unique(maintain_order=True))
            self._context.check_width(len(names))
            height += batch.height
        return list(names), height

    def needs(self, keys: Sequence[str]) -> Sequence[str]:
        return ()

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        height = batch_height(len(self.columns))
        for rows in in_groups(map(self._narrow, batches), self._key_names):
            groups = rows[GROUP]
            if groups[-1] * len(self._names) > self._max_cells:
                raise self._context.error(
                    f"its {len(self._names):,} new columns would be nearly all blank, with more than {FREE_CELLS:,} "
                    f"cells and {MAX_CELLS_PER_ROW} for each row, which is the limit",
                    "check its key and names_from",
                )
            for first in range(groups[0], groups[-1] + 1, height):
                start, end = groups.search_sorted(pl.Series([first, first + height]), side="left")
                yield self._widen(rows[start:end])

    def _narrow(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Return what the pivot needs of each row. A blank cell of the key is a key like any other."""
        trimmed = self._context.trimmed
        names = trimmed(batch, self._names_from)
        values = trimmed(batch, self._values_from)
        is_nameless = (names == "") & (values != "")
        if is_nameless.any():
            raise self._context.error(
                f"{name_rows(source_rows(batch.filter(is_nameless).head(1)))} would lose a value, "
                f"because column {self._names_from[0].key!r} is blank there",
                "fill that column down, or drop such rows, in a step before this one",
            )
        key = [trimmed(batch, copies).alias(name) for name, copies in zip(self._key_names, self._key, strict=True)]
        positions = names.cast(pl.Enum(self._names), strict=False).to_physical().cast(pl.UInt16)
        return batch.select(lineage_of(batch)).hstack([*key, positions.alias(_NAME), values.alias(_VALUE)])

    def _widen(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a row for each of the groups, which are whole and numbered without a gap."""
        firsts = rows.filter(pl.col(GROUP).is_first_distinct())
        filled = rows.filter(pl.col(_VALUE) != "")
        # The cells of all new columns, one column after another.
        slots = filled[_NAME].cast(pl.Int64) * firsts.height + filled[GROUP] - rows[GROUP][0]
        givers = pl.repeat(None, firsts.height * len(self._names), dtype=pl.UInt32, eager=True)
        givers.scatter(slots, pl.int_range(filled.height, dtype=pl.UInt32, eager=True))
        cells = filled[_VALUE].gather(givers)
        if (cells.gather(slots) != filled[_VALUE]).any():
            raise self._conflict(filled)
        key = [firsts[name].replace("", None) for name in self._key_names]
        values = [cells.slice(position * firsts.height, firsts.height) for position in range(len(self._names))]
        wide = [series.alias(column.key) for column, series in zip(self.columns, [*key, *values], strict=True)]
        return pl.DataFrame([*wide, *merged_lineage(rows, GROUP)])

    def _conflict(self, filled: pl.DataFrame) -> DriftError:
        differing = filled.filter(pl.col(_VALUE).n_unique().over(GROUP, _NAME) > 1)
        first = differing.filter(pl.col(GROUP) == pl.col(GROUP).first(), pl.col(_NAME) == pl.col(_NAME).first())
        return self._context.error(
            f"column {self._values_from[0].key!r} has different values for one key and name, "
            f"in {name_rows(source_rows(first))}",
            "add the column that tells them apart to the step's key, or drop one of them in a step before",
        )
