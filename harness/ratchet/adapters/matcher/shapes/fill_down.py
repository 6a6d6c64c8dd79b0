"""Finds the columns whose value is written once for a group of rows."""

from collections.abc import Iterator

import polars as pl

from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape, Step, listed

MIN_BLANK_SHARE = 0.1
MIN_LONE_BLANK_SHARE = 0.3
"""Columns that are blank in just the same rows say more than one column does."""
MAX_LEADING_COLUMNS = 3
MAX_REPEATED_SHARE = 0.02
LIKELY = 0.8
UNLIKELY = 0.3


def fill_downs(shape: Shape) -> Iterator[Move]:
    """A group begins at each row that fills the leftmost column with gaps."""
    table = shape.preview
    rows = table.rows
    gappy = [key for key in table.examined if rows[key].null_count() >= MIN_BLANK_SHARE * rows.height]
    lead = next((key for key in gappy if rows[key][0] is not None), None)
    if lead is None:
        return
    starts = rows[lead].is_not_null()
    leading = [key for key in gappy if rows[key].is_not_null().equals(starts)]
    optional = [key for key in gappy if key not in leading and not rows[key].filter(~starts).count()]
    within = _group_labels(table, lead)[:1]
    steps: list[Step] = [{"do": "fill-down", "columns": leading, "within": within}]
    inner = _inner_levels(table, lead)
    if optional or inner:
        # These may be blank for a whole group, which must not take the value of the group above.
        steps.append({"do": "fill-down", "columns": [*optional, *inner], "within": within or leading})
    filled = [*leading, *optional, *inner]
    note = f"A blank in {listed(filled)} takes the value above it."
    others = [key for key in table.examined if key not in filled]
    if others and not any(rows[key].filter(starts).count() for key in others):
        steps.append({"do": "drop", "when": dict.fromkeys(others, ""), "reason": "Headings of the rows below"})
        note += " The headings themselves are dropped."
    is_on_the_left = table.keys.index(lead) < MAX_LEADING_COLUMNS
    if others and (is_on_the_left or len(leading) > 1):
        is_likely = is_on_the_left and (bool(within) or _heads_groups(table, leading))
        yield Move("fill-down", steps, note, LIKELY if is_likely else UNLIKELY, about=filled)


def _heads_groups(table: Preview, leading: list[str]) -> bool:
    """Tell a value that is written once for a group from one that some records lack.

    A heading does not repeat the one before it, and what stands on its left is no finer than the groups.
    """
    rows = table.rows
    headings = rows[leading].drop_nulls()
    runs = headings.select(pl.struct(pl.all()).rle_id().n_unique()).item()
    if headings.height - runs > MAX_REPEATED_SHARE * headings.height:
        return False
    if any(table.count_groups([key]) > headings.height for key in table.keys[: table.keys.index(leading[0])]):
        return False
    return len(leading) > 1 or rows[leading[0]].null_count() >= MIN_LONE_BLANK_SHARE * rows.height


def _group_labels(table: Preview, lead: str) -> list[str]:
    """Return the full columns that change exactly where a group begins."""
    starts = table.rows[lead].is_not_null()
    full = [table.rows[key] for key in table.examined if not table.rows[key].null_count()]
    return [cells.name for cells in full if cells.ne_missing(cells.shift(1)).equals(starts)]


def _inner_levels(table: Preview, lead: str) -> list[str]:
    """Return the labels on the right of the lead that divide its groups further, as countries do a region."""
    levels = []
    outer = table.rows[lead].is_not_null()
    for key in table.keys[table.keys.index(lead) + 1 :]:
        inner = table.rows[key].is_not_null()
        if key in table.numeric or inner.all() or not inner.filter(outer).all():
            break
        if not inner.equals(table.rows[lead].is_not_null()):
            levels.append(key)
        outer = inner
    return levels
