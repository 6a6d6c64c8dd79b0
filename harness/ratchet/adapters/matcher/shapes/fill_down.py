"""Finds the columns whose value is written once for a group of rows."""

from collections.abc import Iterator

from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape, Step, listed

MIN_BLANK_SHARE = 0.1
MAX_LEADING_COLUMNS = 3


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
        yield Move("fill-down", steps, note, 0.8 if is_on_the_left else 0.3, about=filled)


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
