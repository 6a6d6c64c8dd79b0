"""What every parser of cells shares: blanks, null tokens, failures, and ways to work through a column."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import polars as pl

# What polars trims. `str.strip()` alone would also trim four control characters.
BLANKS = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

# Ways to write "no value", in lower case. None of them is null until a rule says so.
USUAL_NULLS = frozenset(
    [
        *("null", "(null)", "<null>", "[null]", "\\n", "nil", "none", "(none)", "nan", "nat", "undefined"),
        *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "n/d", "n.d.", "k.a.", "tbd", "tba"),
        *("-", "--", "---", "–", "—", ".", "..", "...", "?", "??", "(blank)", "(empty)"),
        *("unknown", "missing", "no data", "not available", "not applicable", "not known", "not specified"),
    ]
)

# Up to this many cells are rewritten in Python before polars has compiled a pattern for them.
MAX_CELLS_TO_REWRITE = 200
_BATCH_SIZE = 1000

ColumnParser = Callable[[pl.Series], pl.Series]
BatchParser = Callable[[list[str]], list[Any]]


class CellError(Exception):
    """Says why a cell has no value, in words that do not quote it: "is not a country"."""

    @property
    def reason(self) -> str:
        return str(self.args[0])


def value_or_error(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return what the function returns, or the CellError that it raises."""
    try:
        return function(*arguments)
    except CellError as error:
        return _shared_error(error.reason)


@lru_cache(maxsize=256)
def _shared_error(reason: str) -> CellError:
    """A million cells may fail for one reason, and need not each keep an exception alive."""
    return CellError(reason)


def cell_by_cell(parse_cell: Callable[[str], Any]) -> BatchParser:
    """Make a batch parser of a function that returns one cell's value or raises CellError."""
    return lambda cells: [value_or_error(parse_cell, cell) for cell in cells]


def in_small_batches(parse: BatchParser) -> BatchParser:
    """Limit how many cells a parser gets at once, so that its working objects do not burden the garbage collector."""

    def parse_all(cells: list[str]) -> list[Any]:
        values = []
        for start in range(0, len(cells), _BATCH_SIZE):
            values += parse(cells[start : start + _BATCH_SIZE])
        return values

    return parse_all


def unnamed(column: pl.Series) -> pl.Series:
    """Return the column without its name. A Series looks itself up by name, and takes `^a.$` or `*` for a pattern."""
    return column.alias("")


def filled_with(value: Any, dtype: pl.DataType, length: int) -> pl.Series:
    """Return a column of one value. `pl.repeat` and `clear` run a query, which takes twenty times as long."""
    return pl.Series([value], dtype=dtype).new_from_index(0, length)


def true_positions(mask: pl.Series) -> pl.Series:
    """Return what `arg_true` does. That runs a query, which has to wait while other threads keep polars busy."""
    return pl.int_range(len(mask), dtype=pl.UInt32, eager=True).filter(mask)


def keep_matching(cells: pl.Series, pattern: str) -> pl.Series:
    """Return the column with null in place of each cell that does not match."""
    matches = cells.str.contains(pattern)
    return cells if matches.all() else cells.set(~matches, None)


def chain_parsers(parsers: Sequence[ColumnParser]) -> ColumnParser | None:
    """Return a parser that gives each of these the cells that the ones before it left null."""
    if not parsers:
        return None

    def parse(cells: pl.Series) -> pl.Series:
        values = parsers[0](cells)
        for parser in parsers[1:]:
            if values.null_count() <= MAX_CELLS_TO_REWRITE:
                break
            rows = (values.is_null() & (cells != "")).arg_true()
            if len(rows) <= MAX_CELLS_TO_REWRITE:
                break
            values = fill_rows(values, rows, parser(cells.gather(rows)))
        return values

    return parse


def fill_rows(values: pl.Series, rows: pl.Series, new_values: pl.Series) -> pl.Series:
    """Put `new_values` in these rows, which are null and in order. Unlike `scatter`, this takes text and lists."""
    if len(rows) == len(values):
        return new_values
    if new_values.null_count() == len(new_values):
        return values
    positions = pl.repeat(None, len(values), dtype=pl.UInt32, eager=True)
    positions.scatter(rows, pl.int_range(len(rows), dtype=pl.UInt32, eager=True))
    return values.zip_with(positions.is_null(), new_values.gather(positions))


def without_blanks(text: pl.Series) -> pl.Series:
    """Return the text with null for each empty string."""
    is_empty = text == ""
    return text.set(is_empty, None) if is_empty.any() else text


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """Copy rows that were taken from a batch. They point into its buffers, and would keep the whole file in memory."""
    return pl.DataFrame.deserialize(rows.serialize())
