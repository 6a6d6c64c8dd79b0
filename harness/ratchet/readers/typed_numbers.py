"""Keeps typed numbers apart from text. A typed 1.125 has a decimal point, even where the partner's text has commas."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import polars as pl

from ratchet.readers.columns import CellTypes, Column
from ratchet.workspace.errors import AmbiguityError

THOUSANDS = re.compile(r"^\s*-?[1-9][0-9]{0,2}\.[0-9]{3}\s*$")
"""This matches a number that is a thousand times larger under a decimal comma."""
FRACTION = r"^-?[0-9]+\.[0-9]+(?:[eE][+-]?[0-9]+)?%?$"


class TypedNumber(str):
    """A number from a typed cell, kept as text so that no digit is lost."""

    __slots__ = ()


def cells_that_tell_types(cells: Iterable[str | None]) -> list[str]:
    """Return at most two of a column's cells, which tell its types as well as all of them do."""
    with_point = [cell for cell in cells if cell and "." in cell]
    numbers = (cell for cell in with_point if type(cell) is TypedNumber)
    lookalikes = (cell for cell in with_point if type(cell) is not TypedNumber and THOUSANDS.match(cell))
    return [*islice(numbers, 1), *islice(lookalikes, 1)]


def types_of(cells: Iterable[str | None]) -> CellTypes:
    """Return what kinds of cell with a point in them a column has."""
    with_point = [cell for cell in cells if cell and "." in cell]
    texts = [cell for cell in with_point if type(cell) is not TypedNumber]
    if len(texts) == len(with_point):
        return "text"
    return "both" if any(map(THOUSANDS.match, texts)) else "numbers"


def with_decimal_commas(cells: pl.Series, column: Column, kept: Sequence[str]) -> pl.Series:
    """Rewrite typed numbers with a decimal comma, so that one rule reads them and the text. `kept` cells stay."""
    if column.types == "text":
        return cells
    may_change = ~cells.str.strip_chars().is_in(kept)
    if column.types == "both" and (may_change & cells.str.contains(THOUSANDS.pattern)).any():
        raise AmbiguityError(
            f"Column {column.key!r} is ambiguous: it holds both numbers and text, so under a decimal comma "
            "a cell such as 1.125 may be a little over one or over a thousand.",
            "ask the partner for a column of one type",
        )
    is_fraction = may_change & cells.str.contains(FRACTION)
    return cells.str.replace(".", ",", literal=True).zip_with(is_fraction.fill_null(False), cells)
