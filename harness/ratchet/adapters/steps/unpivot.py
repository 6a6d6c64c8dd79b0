"""The `unpivot` step, for a file that has a column for each day, region or measure."""

from collections.abc import Sequence
from typing import Self

import polars as pl
from pydantic import Field, model_validator

from ratchet.adapters.steps.base import BaseStep, Batches, Filled, Headers, Stage, is_among, name_headers, names_of
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.growth import repeated
from ratchet.adapters.steps.lineage import carried
from ratchet.adapters.values.regexes import regex_problem
from ratchet.readers import Column
from ratchet.readers.columns import CellTypes
from ratchet.readers.typed_numbers import THOUSANDS


class UnpivotStep(BaseStep):
    """Gives a row for each chosen column, from left to right, blank or not."""

    columns: Headers | None = Field(default=None, min_length=1, description="The columns to choose")
    except_: Headers | None = Field(default=None, alias="except", description="Chooses all columns but these")
    matches: str | None = Field(
        default=None, description="Chooses the headers that this regular expression finds. A named group is a column"
    )
    names_to: Filled | None = Field(default=None, description="A new column for the header")
    values_to: Filled = Field(description="The new column for the cell")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.columns, self.except_, self.matches].count(None) != 2:
            raise ValueError("give exactly one of columns, except and matches")
        if len(set(self.new_headers)) < len(self.new_headers):
            raise ValueError("names_to, values_to and the named groups of matches must all differ")
        return self

    @property
    def new_headers(self) -> list[str]:
        whole = [] if self.names_to is None else [self.names_to]
        groups = {} if self.matches is None else _named_groups(pl.Series(["header"]), self.matches)
        return [*whole, *groups, self.values_to]

    def parts_of(self, headers: Sequence[str]) -> list[pl.Series]:
        """Return the cells that the headers give, for each of `new_headers` but the last."""
        cells = pl.Series(headers, dtype=pl.String)
        whole = [] if self.names_to is None else [cells]
        groups = {} if self.matches is None else _named_groups(cells, self.matches)
        return [*whole, *groups.values()]

    @property
    def inputs(self) -> list[list[str]]:
        return [names_of(header) for header in self.columns or self.except_ or []]

    @property
    def reads_unnamed(self) -> bool:
        return self.columns is None

    def makes(self, header: str) -> bool:
        return is_among(header, self.new_headers)

    def describe(self) -> str:
        if self.matches is not None:
            chosen = f"the columns that match {self.matches}"
        elif self.columns:
            chosen = name_headers(self.columns)
        else:
            chosen = f"all columns but {name_headers(self.except_)}" if self.except_ else "all columns"
        return f"unpivot {chosen} into {self.values_to}"

    def bind(self, context: StepContext) -> Stage:
        return _Unpivot(self, context)


def _named_groups(cells: pl.Series, pattern: str) -> dict[str, pl.Series]:
    if problem := regex_problem(pattern):
        raise ValueError(f"the pattern of matches cannot be used ({problem})")
    groups = cells.str.extract_groups(pattern).struct
    # polars numbers the groups that have no name, and gives a pattern without groups one field with a blank name.
    return {name: groups.field(name) for name in groups.fields if name and not name.isdigit()}


class _Unpivot(Stage):
    multiplies_rows = True

    def __init__(self, step: UnpivotStep, context: StepContext) -> None:
        self._context = context
        self._chosen = _choose(step, context)
        if not self._chosen:
            raise context.error("no column is one that it chooses", "correct the step, or ask the partner for them")
        self.reads = self.removes = keys_of(*self._chosen)
        taken = set(self.reads)
        self._kept = [column for column in context.columns if column.key not in taken]
        parts = step.parts_of([copies[0].header.strip() for copies in self._chosen])
        types: list[CellTypes] = ["text"] * len(parts)
        new = context.new_columns(self._kept, step.new_headers, [*types, self._value_types()])
        self._parts = [cells.alias(column.key) for column, cells in zip(new[:-1], parts, strict=True)]
        self._values_key = new[-1].key
        self.columns = [*self._kept, *new]

    def _value_types(self) -> CellTypes:
        """Return what the chosen columns hold together. Text beside typed numbers matters only if it looks like one."""
        types = {copies[0].types for copies in self._chosen}
        if len(types) == 1:
            return types.pop()
        if "both" in types:
            return "both"
        texts = [copies[0].key for copies in self._chosen if copies[0].types == "text"]
        for batch in self._context.read(texts):
            if any(batch[key].str.contains(THOUSANDS.pattern).any() for key in texts):
                return "both"
        return "numbers"

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        width = len(self._chosen)
        kept = keys_of(self._kept)
        for batch in batches:
            # The cells of all chosen columns, one column after another.
            cells = pl.concat([self._context.cells(batch, copies) for copies in self._chosen], rechunk=True)
            counts = pl.repeat(width, batch.height, eager=True)
            for start, rows in repeated(carried(batch, kept), counts, len(self._parts) + 1):
                positions = pl.int_range(start, start + rows.height, eager=True)
                column = positions % width
                values = cells.gather(column * batch.height + positions // width).alias(self._values_key)
                yield rows.hstack([*(part.gather(column) for part in self._parts), values])


def _choose(step: UnpivotStep, context: StepContext) -> list[list[Column]]:
    """Return the chosen columns in the order of the file. One that the step names comes with its copies."""
    if step.matches is not None:
        headers = pl.Series([column.header.strip() for column in context.columns], dtype=pl.String)
        is_chosen = headers.str.contains(step.matches)
        return [[column] for column, chosen in zip(context.columns, is_chosen, strict=True) if chosen]
    named = [context.find(names) for names in step.inputs]
    if step.columns is None:
        excepted = set(keys_of(*named))
        return [[column] for column in context.columns if column.key not in excepted]
    by_first = {copies[0].key: copies for copies in named}
    return [by_first[column.key] for column in context.columns if column.key in by_first]
