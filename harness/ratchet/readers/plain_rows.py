"""Tells at little cost whether a frame has any row that must be looked at in Python."""

from functools import reduce
from operator import or_

import polars as pl

from ratchet.readers.total_rows import GROUP_TOTAL_END, SECTION_LABELS, SUBTOTAL_LABEL, SUBTOTAL_STARTS

# A cell that sorts between these two begins with a visible ASCII character, so it is not blank.
FIRST_VISIBLE = "!"
LAST_VISIBLE = "\x7f"
SPACES = r"[\s\x1c-\x1f]*"
"""This matches what `str.strip` removes."""


def has_rows_to_skip(frame: pl.DataFrame, header_starts: frozenset[str]) -> bool:
    """Tell whether a row may be blank, a total or a header, as far as these columns show."""
    cells = frame.to_series()
    cells = cells.fill_null("") if cells.has_nulls() else cells
    if cells.str.ends_with(GROUP_TOTAL_END).any():
        return True
    labels = header_starts | SECTION_LABELS
    lowest, highest = str(cells.min()), str(cells.max())
    # Two comparisons cost less than a search for each way in which a subtotal begins.
    ranges = [("", FIRST_VISIBLE), (min(SUBTOTAL_STARTS), max(SUBTOTAL_STARTS) + LAST_VISIBLE)]
    masks = [(cells >= start) & (cells < end) for start, end in ranges if lowest < end and highest >= start]
    if highest > LAST_VISIBLE:
        masks.append(cells > LAST_VISIBLE)
    if possible := [label for label in labels if lowest <= label <= highest]:
        masks.append(cells.is_in(possible))
    if not any(mask.any() for mask in masks):
        return False
    is_suspect = reduce(or_, masks)
    is_blank = pl.all_horizontal(pl.all().fill_null("").str.contains(f"^{SPACES}$"))
    is_label = pl.first().is_in(labels)
    is_subtotal = pl.first().str.contains(SUBTOTAL_LABEL)
    return bool(frame.filter(is_suspect).select((is_blank | is_label | is_subtotal).any()).item())
