"""Tells whether a row at the edge of a table reads as one of its records."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ratchet.readers.rows import COMMENT_START, TextRow, cell_kind, filled_at
from ratchet.readers.statements import is_known_note

MAX_COMPARED_COLUMNS = 100
MAX_COMPARED_ROWS = 30
MAX_CODE_CHARACTERS = 40
PLACEHOLDER = re.compile(r"\W*+(n/?a|n\.a|nan|null|nil|none|unknown|missing|pending|tb[acd])?\W*", re.IGNORECASE)
DETAIL_LABEL = re.compile(
    r".*:|(exported|generated|printed|created|(report|run|export) date|as of|period)", re.IGNORECASE
)


class Likeness(NamedTuple):
    """How many cells of a row are like the rest of their column, and how many unlike. Free text is neither."""

    like: int
    unlike: int


class Contrast(NamedTuple):
    """In how many columns a row's cell differs in kind from the values below it, and in how many it is like them."""

    unlike: int
    like: int


def compare(row: TextRow, records: Sequence[TextRow]) -> Likeness:
    """Compare each cell of a row with the records' cells in the same column."""
    like = unlike = 0
    for position, cell in enumerate(map(str.strip, row.cells[:MAX_COMPARED_COLUMNS])):
        values = filled_at(records, position)
        if not values or PLACEHOLDER.fullmatch(cell):
            continue
        forms = Counter(map(form_of, values))
        if cell in values or (form_of(cell) != "text" and form_of(cell) in forms):
            like += 1
        elif forms["text"] == 0 and _has_fixed_form(forms) and form_of(cell) != "year":
            unlike += 1
    return Likeness(like, unlike)


def contrast(rows: Sequence[TextRow], index: int) -> Contrast:
    """Compare the kind of each cell in a row with the kinds below it."""
    cells = rows[index].cells
    below = [row for row in rows[index + 1 : index + 1 + MAX_COMPARED_ROWS] if row.cells != cells]
    unlike = like = 0
    for position, cell in enumerate(cells[:MAX_COMPARED_COLUMNS]):
        values = filled_at(below, position)
        if not cell.strip() or not values:
            continue
        kinds = Counter(map(cell_kind, values))
        kind = cell_kind(cell)
        if kinds["text"] > len(values) / 2:
            # Text over text says nothing, unless it is one of the column's repeated values.
            if values.count(cell.strip()) > 1:
                like += 1
        elif kind != "text" and kinds[kind] > len(values) / 4:
            like += 1
        else:
            unlike += 1
    return Contrast(unlike, like)


def is_record_above(row: TextRow, records: Sequence[TextRow], width: int, *, is_set_apart: bool) -> bool:
    """Tell whether a row above the header is a record. `is_set_apart` says that a blank row lies between the two."""
    like, unlike = compare(row, records)
    if row.cells[0].startswith(COMMENT_START) or DETAIL_LABEL.fullmatch(row.filled[0]):
        return False
    if not row.cells[0].strip() and len(filled_at(records, 0)) == len(records):
        unlike += 1
    if like > 2 * unlike + 1:
        return True
    if is_known_note(row) or row.extent > width or len(row.cells) < min((len(r.cells) for r in records), default=0):
        return False
    usual_cells = min((len(record.filled) for record in records), default=width)
    if width > 1 and len(row.filled) <= max(1, usual_cells / 2):
        # A title is as sparse as this, and may be a date.
        return like > 0 and not (unlike or is_set_apart or cell_kind(row.filled[0]) in ("date", "year"))
    if is_set_apart:
        return like > unlike
    return like >= unlike if like else not (unlike or _is_sentence(row, records))


def _is_sentence(row: TextRow, records: Sequence[TextRow]) -> bool:
    """Tell whether a row is one line of prose: split where it has commas, or far longer than a list's values."""
    if len(row.cells) == 1:
        return len(row.cells[0].split()) > 2 * most_words(filled_at(records, 0))
    return all(cell.startswith(" ") for cell in row.cells[1 : row.extent])


def most_words(cells: Sequence[str]) -> int:
    return max((len(cell.split()) for cell in cells), default=1)


def _has_fixed_form(forms: Counter[str]) -> bool:
    """Tell whether a column holds few forms. One of names with digits in them has about as many as it has cells."""
    return len(forms) <= max(2, forms.total() / 4)


def form_of(cell: str) -> str:
    """Return a cell's kind or, for a code such as `INV-0042`, the pattern of its letters and digits."""
    kind = cell_kind(cell)
    if kind != "text" or len(cell) > MAX_CODE_CHARACTERS or " " in cell or not re.search(r"\d", cell):
        return kind
    return re.sub(r"[^\W\d]+", "A", re.sub(r"\d+", "9", cell))
