"""Ties a field's rule to the columns of one table."""

from collections.abc import Sequence

import polars as pl

from ratchet.adapters.conditions import BoundCondition
from ratchet.adapters.rules.cases import Cells, FieldConverter
from ratchet.adapters.rules.converter import Converter
from ratchet.readers import Column, find_columns, merge_duplicates, with_decimal_commas


class Binding:
    """A case that the table's header rules out is left out, so the columns that only it reads are not missing."""

    def __init__(self, converter: FieldConverter, columns: Sequence[Column]) -> None:
        self.converter = converter
        self._cases = _possible_cases(converter, columns)
        self.inputs = list(map(list, dict.fromkeys(tuple(names) for case in self._cases for names in case.inputs)))
        """For each column that gives a value, the headers that it may have."""
        self.matches = [find_columns(columns, names) for names in self.inputs]
        """For each input, the columns that match it."""
        conditions = [case.condition for case in self._cases if case.condition]
        self.missing = [names[0] for names, matching in zip(self.inputs, self.matches, strict=True) if not matching]
        """The columns that it needs and that the table lacks."""
        self.missing += [name for condition in conditions for name in condition.missing]
        read = [column.key for matching in self.matches for column in matching]
        self.keys = tuple(dict.fromkeys([*read, *(key for condition in conditions for key in condition.keys)]))
        """The columns that give a value, and then those that choose a case."""

    def cells(self, batch: pl.DataFrame) -> Cells:
        """Return what the rule reads in each row. That is null if the table lacks a column, or if no case holds."""
        if not self.converter.rule.cases and not self.missing:
            return Cells(self._cases[0].cells(batch))
        text = pl.Series(dtype=pl.String).clear(batch.height)
        if not self.converter.rule.cases:
            return Cells(text)
        chosen = pl.Series(dtype=pl.UInt32).clear(batch.height)
        for case in [] if self.missing else self._cases:
            takes = chosen.is_null() & case.condition.holds(batch) if case.condition else chosen.is_null()
            if takes.any():
                text = case.cells(batch).zip_with(takes, text)
                chosen = chosen.set(takes, case.position)
        return Cells(text, chosen)

    def convert(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Return the `value` and the `state` that the rule gives each row."""
        return self.converter.convert(self.cells(batch))


class _BoundCase:
    def __init__(
        self, position: int, converter: Converter, condition: BoundCondition | None, columns: Sequence[Column]
    ) -> None:
        self.position = position
        self.condition = condition
        self.inputs = converter.rule.inputs
        self._converter = converter
        self._matches = [find_columns(columns, names) for names in self.inputs]

    def cells(self, batch: pl.DataFrame) -> pl.Series:
        columns = [self._input(batch, matching) for matching in self._matches]
        if getattr(self._converter.rule, "row_function", None):
            return _as_json_objects([names[0] for names in self.inputs], columns)
        return self._converter.cells(columns, batch.height)

    def _input(self, batch: pl.DataFrame, matching: list[Column]) -> pl.Series:
        cells = merge_duplicates(batch, matching)
        rule = self._converter.rule
        if rule.decimal == ",":
            return with_decimal_commas(cells, matching[0], [*rule.nulls, *rule.lookup])
        return cells


def _possible_cases(converter: FieldConverter, columns: Sequence[Column]) -> list[_BoundCase]:
    cases = []
    for position, when in enumerate(converter.conditions):
        condition = when.bind(columns) if when else None
        if condition and condition.never_holds:
            continue
        cases.append(_BoundCase(position, converter.cases[position], condition, columns))
        if condition and condition.always_holds:
            break
    return cases


def _as_json_objects(headers: list[str], columns: list[pl.Series]) -> pl.Series:
    """Return each row's cells as one text, on which alone the function's result depends. All blanks give a blank."""
    trimmed = {header: cells.fill_null("").str.strip_chars() for header, cells in zip(headers, columns, strict=True)}
    is_blank = pl.select(pl.all_horizontal(pl.lit(cells == "") for cells in trimmed.values())).to_series()
    return pl.DataFrame(trimmed).to_struct().struct.json_encode().set(is_blank, None)
