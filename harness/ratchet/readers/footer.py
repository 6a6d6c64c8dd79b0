"""Tells the total row and the notes at the foot of a table from its last records."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from ratchet.readers.layout import Layout
from ratchet.readers.likeness import compare, most_words
from ratchet.readers.rows import TextRow, filled_at
from ratchet.readers.statements import NOTE, is_known_note, is_statement
from ratchet.readers.table import ContentError, SkipKind
from ratchet.readers.total_rows import (
    MAX_RECENT_ROWS,
    TOTAL_LABEL,
    TotalRows,
    has_shape_of_total,
    is_total_of_nothing,
    stated_total,
)

MAX_FOOTER_ROWS = 30
MIN_FILLED_SHARE = 0.6
"""In a table with more blank rows than this allows, a blank row does not set a footer apart."""

LIKE_A_NOTE = re.compile(r"[#*†]|--|[\w ]{2,30}:(\s|$)|(end of|created (by|from)|page \d|copyright\b)", re.IGNORECASE)
"""Notes begin like this, but so do some names and titles."""

_Reading = Literal["note", "record", "either"]


def find_footer(
    name: str,
    rows: Sequence[TextRow],
    width: int,
    layout: Layout,
    totals: TotalRows,
    odd: Mapping[int, SkipKind],
) -> dict[int, SkipKind]:
    """Return the kind of each row of the footer, by source row number.

    `odd` gives the kind of the rows that are already known to be no records.
    """
    not_blank = [index for index, row in enumerate(rows) if row.filled]
    start = _earliest_footer(rows, not_blank, width)
    above = [rows[index] for index in not_blank[:start] if rows[index].line not in odd]
    footer: list[tuple[TextRow, SkipKind]] = []
    doubtful: list[TextRow] = []
    for place in range(start, len(not_blank)):
        index = not_blank[place]
        row = rows[index]
        follows_gap = place > 0 and index > not_blank[place - 1] + 1
        is_set_apart = bool(footer) or (follows_gap and len(not_blank) > MIN_FILLED_SHARE * not_blank[-1])
        reading = _read_note(row, above[-MAX_RECENT_ROWS:], width, layout, is_set_apart=is_set_apart)
        if row.line in odd and not _is_plain_footer(row, odd[row.line], reading):
            continue
        if not _is_count_row(row, width) and totals.is_total(row, above):
            footer.append((row, "total"))
        elif reading == "note" or (reading == "either" and layout.notes != "keep"):
            footer.append((row, "note"))
            if reading == "either":
                doubtful.append(row)
        elif row.line not in odd:
            # Nothing above a record is a footer.
            above += [*(earlier for earlier, _ in footer), row]
            footer.clear()
            doubtful.clear()
    if doubtful and layout.notes is None:
        raise ContentError(
            f"Line {doubtful[0].line} of {name} may be a note under the table, or a record with blank cells.",
            "say which with --read notes=skip or --read notes=keep",
        )
    stated = [stated_total(row) or (kind == "total" and row) for row, kind in footer]
    totals.check([row for row in stated if row], above)
    return {row.line: kind for row, kind in footer}


def _is_plain_footer(row: TextRow, kind: SkipKind, reading: _Reading) -> bool:
    """Tell whether a row that is known to be no record belongs to the footer all the same, and is checked with it."""
    if kind == "total":
        return has_shape_of_total(row) and (not row.cells[0].strip() or bool(TOTAL_LABEL.fullmatch(row.filled[0])))
    return kind == "note" and reading == "note"


def _earliest_footer(rows: Sequence[TextRow], not_blank: list[int], width: int) -> int:
    """Return the place in `not_blank` from which every row has the shape of a note or a total."""
    place = len(not_blank)
    while place > max(0, len(not_blank) - MAX_FOOTER_ROWS):
        row = rows[not_blank[place - 1]]
        if not may_be_footer(row, width):
            break
        # The first row is a record, unless it is the count or the total of an export that has none.
        if place == 1 and not (is_statement(row) or is_total_of_nothing(row)):
            break
        place -= 1
    return place


def may_be_footer(row: TextRow, width: int) -> bool:
    """Tell whether a row that is not blank has the shape of a note or a total."""
    return _is_sparse(row, width) or has_shape_of_total(row) or _is_count_row(row, width)


def _is_sparse(row: TextRow, width: int) -> bool:
    return len(row.cells) < width or len(row.filled) <= max(1, width / 2)


def _is_count_row(row: TextRow, width: int) -> bool:
    """Tell whether a row is a label with a count in a cell of its own, such as `Records:,500`."""
    is_labelled = len(row.filled) < width or row.filled[0].endswith(":")
    return is_labelled and len(row.filled) == 2 and row.filled[1].isdigit() and is_statement(row)


def _read_note(row: TextRow, above: Sequence[TextRow], width: int, layout: Layout, *, is_set_apart: bool) -> _Reading:
    if _is_count_row(row, width):
        return "note"
    if not _is_sparse(row, width):
        return "record"
    text = row.filled[0]
    position = next(position for position, cell in enumerate(row.cells) if cell.strip())
    cells_above = filled_at(above, position)
    is_short = len(row.cells) < width
    is_too_short = is_short and layout.short_rows == "refuse"
    like, unlike = compare(row, above)
    is_lone_text = len(row.filled) == 1 or is_short
    if is_known_note(row) and (is_too_short or not any(map(NOTE.match, cells_above))):
        if is_lone_text or is_set_apart or unlike or text.endswith(":"):
            return "note"
        return "record" if like else "either"
    if like > unlike:
        return "record"

    if LIKE_A_NOTE.match(text) and (is_too_short or not any(map(LIKE_A_NOTE.match, cells_above))):
        may_be_note = is_lone_text or is_set_apart
    else:
        # Prose under a column of names could be one more name, so it must be far longer than they are.
        allowed_words = most_words(cells_above) * (1 if is_set_apart else 2) + 1
        may_be_note = width > 1 and is_lone_text and len(text.split()) > allowed_words
    if not may_be_note:
        return "record"
    return "note" if is_too_short or is_set_apart or unlike else "either"
