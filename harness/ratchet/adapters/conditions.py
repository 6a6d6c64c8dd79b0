"""The `when` of a step or a case: tests on the cells of a row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import polars as pl
from pydantic import PlainSerializer, PlainValidator

from ratchet.adapters.values.cells import BLANKS
from ratchet.adapters.values.regexes import regex_problem
from ratchet.readers import Column, find_columns, merge_duplicates
from ratchet.workspace.models import as_text

REFERENCE = """\
| test | holds if the trimmed cell |
|---|---|
| `"Buy"`, `["Buy", "Sell"]` | equals one of these. `""` is a blank cell |
| `{ not = TEST }` | does not pass that test |
| `{ matches = "^BUY" }` | has a match of the regular expression |
| `{ present = true }` | is in a column that this file has |
"""


@dataclass(frozen=True)
class CellTest:
    """A test on one column. With neither `values` nor `pattern`, it asks whether the file has that column."""

    column: str
    values: tuple[str, ...] | None = None
    pattern: str | None = None
    is_negated: bool = False

    @property
    def is_about_header(self) -> bool:
        return self.values is None and self.pattern is None

    def passes(self, cells: pl.Series) -> pl.Series:
        trimmed = cells.fill_null("").str.strip_chars()
        passes = trimmed.is_in(self.values) if self.values is not None else trimmed.str.contains(self.pattern or "")
        return ~passes if self.is_negated else passes


@dataclass(frozen=True)
class Condition:
    """It holds if all the tests of any one of its alternatives do."""

    alternatives: tuple[tuple[CellTest, ...], ...]
    written: Any = field(compare=False)
    """The value as the adapter has it."""

    @classmethod
    def parse(cls, written: object) -> Self:
        if isinstance(written, cls):
            return written
        tables: list[Any] = written if isinstance(written, list) else [written]
        if not tables or not all(isinstance(table, dict) and table for table in tables):
            raise ValueError('give a table from column to test, such as { Type = "Sale" }, or a list of such tables')
        alternatives = [tuple(_parse_test(column, test) for column, test in table.items()) for table in tables]
        return cls(tuple(alternatives), written)

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that it tests, in the form of a rule's inputs."""
        columns = dict.fromkeys(test.column for tests in self.alternatives for test in tests)
        return [[column] for column in columns]

    @property
    def quoted(self) -> list[str]:
        """The partner's values that it holds."""
        return [value for tests in self.alternatives for test in tests for value in test.values or () if value]

    def bind(self, columns: Sequence[Column]) -> "BoundCondition":
        return BoundCondition(self, columns)


When = Annotated[Condition, PlainValidator(Condition.parse), PlainSerializer(lambda condition: condition.written)]


class BoundCondition:
    """A condition on the columns of one table. What the header alone settles is not tested row by row."""

    def __init__(self, condition: Condition, columns: Sequence[Column]) -> None:
        self._matches = {names[0]: find_columns(columns, names) for names in condition.inputs}
        possible = [tests for tests in condition.alternatives if all(map(self._may_pass, tests))]
        on_cells = [[test for test in tests if not test.is_about_header] for tests in possible]
        self.never_holds = not possible
        self.always_holds = [] in on_cells
        self._alternatives = [[]] if self.always_holds else on_cells
        tested = dict.fromkeys(test.column for tests in self._alternatives for test in tests)
        self.missing = [name for name in tested if not self._matches[name]]
        """The columns that it needs and that the table lacks."""
        self.keys = tuple(dict.fromkeys(column.key for name in tested for column in self._matches[name]))

    def holds(self, batch: pl.DataFrame) -> pl.Series:
        """Tell for each row whether the condition holds. No column may be missing."""
        any_holds = pl.repeat(False, batch.height, eager=True)
        for tests in self._alternatives:
            all_pass = pl.repeat(True, batch.height, eager=True)
            for test in tests:
                all_pass &= test.passes(merge_duplicates(batch, self._matches[test.column]))
            any_holds |= all_pass
        return any_holds

    def _may_pass(self, test: CellTest) -> bool:
        return not test.is_about_header or bool(self._matches[test.column]) != test.is_negated


def _parse_test(column: str, test: object, *, is_negated: bool = False) -> CellTest:
    if not isinstance(test, dict):
        return CellTest(column, values=_parse_values(column, test), is_negated=is_negated)
    match list(test.items()):
        case [("not", inner)]:
            return _parse_test(column, inner, is_negated=not is_negated)
        case [("matches", str(pattern))]:
            return CellTest(column, pattern=_checked_pattern(column, pattern), is_negated=is_negated)
        case [("present", bool(present))]:
            return CellTest(column, is_negated=is_negated == present)
    raise ValueError(
        f"the test on {column!r} must be a text, a list of texts, {{ not = TEST }}, {{ matches = PATTERN }} or "
        "{ present = true }. A header with a dot in it needs quotes"
    )


def _parse_values(column: str, test: object) -> tuple[str, ...]:
    written = test if isinstance(test, list) else [test]
    if any(isinstance(value, float) for value in written):
        raise ValueError(
            f"put the number for {column!r} in quotes, as the file spells it, since cells are compared as text"
        )
    values = list(map(as_text, written))
    texts = [value.strip(BLANKS) for value in values if isinstance(value, str)]
    if not texts or len(texts) < len(values):
        raise ValueError(f"the list for {column!r} must hold one text or more, and nothing else")
    return tuple(texts)


def _checked_pattern(column: str, pattern: str) -> str:
    if problem := regex_problem(pattern):
        raise ValueError(f"the pattern for {column!r} cannot be used ({problem})")
    return pattern
