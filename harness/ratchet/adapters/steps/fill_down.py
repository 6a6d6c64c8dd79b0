"""The `fill-down` step, for a file that writes a value once and leaves it blank in the rows below."""

from collections.abc import Sequence

import polars as pl
from pydantic import Field

from ratchet.adapters.steps.base import BaseStep, Batches, Headers, Stage, name_headers, names_of
from ratchet.adapters.steps.context import StepContext, keys_of


class FillDownStep(BaseStep):
    """A blank cell takes the value above it."""

    columns: Headers = Field(min_length=1, description="The columns to fill")
    within: Headers = Field(default=[], description="No value is carried across a change in any of these columns")

    @property
    def inputs(self) -> list[list[str]]:
        return [names_of(header) for header in [*self.columns, *self.within]]

    def describe(self) -> str:
        within = f" within {name_headers(self.within)}" if self.within else ""
        return f"fill down {name_headers(self.columns)}{within}"

    def bind(self, context: StepContext) -> Stage:
        return _FillDown(self, context)


class _FillDown(Stage):
    def __init__(self, step: FillDownStep, context: StepContext) -> None:
        self._context = context
        self._filled = [context.find(header) for header in step.columns]
        self._within = [context.find(header) for header in step.within]
        self.columns = context.columns
        self.reads = keys_of(*self._filled, *self._within)

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        above: pl.DataFrame | None = None
        for batch in batches:
            # The last row of one batch, once it is filled, holds all that the next needs to know.
            filled = self._fill(batch) if above is None else self._fill(pl.concat([above, batch])).slice(1)
            above = filled.tail(1)
            yield filled

    def _fill(self, batch: pl.DataFrame) -> pl.DataFrame:
        positions = pl.int_range(batch.height, eager=True)
        starts_anew = positions == 0
        for copies in self._within:
            cells = self._context.trimmed(batch, copies)
            starts_anew |= cells.ne_missing(cells.shift(1))
        filled: dict[str, pl.Series] = {}
        for copies in self._filled:
            is_own = starts_anew | (self._context.trimmed(batch, copies) != "")
            nearest = pl.select(pl.when(is_own).then(positions).forward_fill()).to_series()
            filled |= {column.key: batch[column.key].gather(nearest) for column in copies}
        return pl.DataFrame([filled.get(cells.name, cells) for cells in batch])
