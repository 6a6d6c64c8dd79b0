"""Leaves out the cells of a long column that could change nothing about the rule that is fitted to it."""

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.adapters.values.measures import AMOUNT_KINDS

MIN_CELLS = 300
"""Fewer are studied in less time than it takes to thin them."""
KEPT_CELLS = 30
# A leading apostrophe, a URL, a number in scientific notation, or a sign for no value.
_CALLS_FOR_AN_OPTION = rf"^\s*'|/\S*/|[Ee]\+|^\s*(?i:{'|'.join(map(pl.escape_regex, sorted(USUAL_NULLS)))})\s*$"


def telling_cells(cells: pl.Series, normalizer: str, field: FieldSpec) -> pl.Series:
    """Return some of the cells, if they show all that the normalizer's options depend on, and otherwise all of them."""
    if len(cells) < MIN_CELLS:
        return cells
    if normalizer in AMOUNT_KINDS:
        return _of_numbers(cells)
    if normalizer == "text" and "pattern" not in field.spec:
        return _of_text(cells)
    return cells


def _of_numbers(cells: pl.Series) -> pl.Series:
    """Thin a column of bare numbers that have at most one kind of mark. Every cell without a digit is kept."""
    if not (whole := cells.cast(pl.Int64, strict=False)).null_count():
        return _with_extremes(cells, whole)
    for mark in ".,":
        is_bare = cells.str.contains(rf"^-?[0-9]+(?:[{mark}][0-9]+)?$")
        if is_bare.all():
            return _of_bare_numbers(cells, mark)
        others = cells.filter(~is_bare)
        if is_bare.any() and not others.str.contains(r"[\p{N}\p{Han}]").any():
            return pl.concat([_of_bare_numbers(cells.filter(is_bare), mark), others])
    return cells


def _of_bare_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """If there is a mark, keep a cell which shows that it is the decimal one."""
    shows_mark = cells.str.contains(rf"[{mark}](?:[0-9][0-9]?|[0-9]{{4,}})$")
    if not shows_mark.any() and cells.str.contains(mark, literal=True).any():
        return cells
    return _with_extremes(cells, cells.str.replace(mark, ".", literal=True).cast(pl.Float64), shows_mark.arg_max())


def _with_extremes(cells: pl.Series, sizes: pl.Series, row: int | None = None) -> pl.Series:
    """Keep the least, the greatest, the shortest, and the first as text, which has a sign if any has."""
    rows = [sizes.arg_min(), sizes.arg_max(), cells.str.len_bytes().arg_min(), cells.arg_min()]
    return _spread_with(cells, [*rows, row])


def _of_text(cells: pl.Series) -> pl.Series:
    """Thin a column in which no cell calls for an option. If any cell is not a long number, one such is kept."""
    if cells.str.contains(_CALLS_FOR_AN_OPTION).any():
        return cells
    return _spread_with(
        cells, [cells.str.contains(r"^\s*(?:\d{12,}\s*)?$").arg_min(), cells.str.contains(r"\S").arg_max()]
    )


def _spread_with(cells: pl.Series, rows: list[int | None]) -> pl.Series:
    """Return cells from all over the column, and those in these rows."""
    kept = {*range(0, len(cells), len(cells) // KEPT_CELLS + 1), *filter(None, rows)}
    return cells.gather(sorted(kept))
