"""The `split` step, for a cell that holds a list."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from pydantic import Field

from ratchet.adapters.steps.base import BaseStep, Batches, Header, Stage, is_part_of, name_headers, names_of
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.growth import repeated
from ratchet.adapters.steps.lineage import carried
from ratchet.adapters.steps.nested_lists import SplitNested
from ratchet.readers import Column, find_columns


class SplitStep(BaseStep):
    """Gives a row for each item, or one blank row if there is none."""

    column: Header = Field(description="An item takes this cell's place. An object gives columns such as `items.sku`")
    separator: str | None = Field(
        default=None, min_length=1, description="The text between items. Leave it out for a list from JSON or XML"
    )

    @property
    def inputs(self) -> list[list[str]]:
        return [names_of(self.column)]

    def makes(self, header: str) -> bool:
        return self.separator is None and any(is_part_of(header, name) for name in names_of(self.column))

    def describe(self) -> str:
        at = "" if self.separator is None else f" at {self.separator!r}"
        return f"split {name_headers([self.column])}{at}"

    def bind(self, context: StepContext) -> Stage:
        if self.separator is not None:
            return _SplitText(context, context.find(self.column), self.separator)
        has_list = bool(find_columns(context.columns, names_of(self.column)))
        if not has_list and any(self.makes(column.header) for column in context.columns):
            return _Unchanged(context)
        return SplitNested(context, context.find(self.column))


class _Unchanged(Stage):
    """No record has two items, so the reader has already flattened the one that each has."""

    def __init__(self, context: StepContext) -> None:
        self.columns = context.columns

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        return batches


class _SplitText(Stage):
    multiplies_rows = True

    def __init__(self, context: StepContext, copies: list[Column], separator: str) -> None:
        self._context = context
        self._copies = copies
        self._separator = separator
        self.reads = keys_of(copies)
        # An item of a text cell may look like a typed number, although the whole cell did not.
        self.columns = [
            replace(column, types="both") if column in copies and column.types == "numbers" else column
            for column in context.columns
        ]

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        others = [key for key in keys if key not in self.reads]
        item = pl.element().str.strip_chars()
        for batch in batches:
            cells = self._context.cells(batch, self._copies).fill_null("")
            lists = cells.str.split(self._separator).list.eval(item).list.filter(pl.element() != "")
            items = lists.explode(empty_as_null=True)
            for start, rows in repeated(carried(batch, others), lists.list.len().clip(1), len(self.reads)):
                yield rows.hstack([items.slice(start, rows.height).alias(key) for key in self.reads])
