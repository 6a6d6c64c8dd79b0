"""Tells the total row and the notes at the foot of a table from its last records."""

import re
from collections.abc import Sequence
from typing import Literal

from ratchet.readers.layout import Layout
from ratchet.readers.rows import TextRow, cell_kind, filled_at
from ratchet.readers.totals import adds_up, is_exceeded
from ratchet.workspace.errors import AmbiguityError

TOTAL_ROW = "total row"
FOOTER_NOTES = "footer notes"

MAX_FOOTER_ROWS = 30
MAX_COMPARED_ROWS = 100
MIN_FILLED_SHARE = 0.6
"""In a table with more blank rows than this allows, a blank row does not set a footer apart."""

TOTAL_WORDS = (
    r"(grand |sub-? ?|overall )?(totals?|totale|totaal|totalt|totales|total g[eé]n[eé]ral|sum|summe|summa|suma|somme"
    r"|gesamt(summe|ergebnis)?|insgesamt|razem|celkem|yhteensä|toplam|итого|всего|合計|合计|总计|総計|합계)"
)
TOTAL_LABEL = re.compile(rf"\W*{TOTAL_WORDS}\b\W*(\(.*\))?", re.IGNORECASE)
SUBTOTAL_STARTS = ("Sub", "SUB")
SUBTOTAL_LABEL = r"S(ub|UB)(?i:[- ]?totals?):? *"
FIGURE = re.compile(r"\D{0,4}\d[\d.,'\s]*([eE][-+]?\d+)?\D{0,4}")
DASHES = " -–—"
NOTE_START = re.compile(
    r"[#*©†]|```|--|[\w ]{2,30}:(\s|$)|\(?\d[\d,]* (rows?|records?)\b"
    r"|(end of|(generated|exported|printed|created) (on|at|by|from|\d)|page \d|copyright\b)",
    re.IGNORECASE,
)

_Reading = Literal["total", "record", "either"]


def find_footer(name: str, rows: Sequence[TextRow], width: int, layout: Layout, *, is_whole: bool) -> dict[int, str]:
    """Return the kind of each row of the footer, by index. `is_whole` says that no record is above `rows`."""
    not_blank = [index for index, row in enumerate(rows) if row.filled]
    footer: dict[int, str] = {}
    for place in range(_earliest_footer(rows, not_blank, width), len(not_blank)):
        index = not_blank[place]
        row = rows[index]
        above = [rows[earlier] for earlier in not_blank[:place] if earlier not in footer]
        above = [earlier_row for earlier_row in above if not is_subtotal(earlier_row)]
        follows_gap = index > not_blank[place - 1] + 1 and len(not_blank) > MIN_FILLED_SHARE * not_blank[-1]
        if _is_total(name, row, above, layout, is_whole):
            footer[index] = TOTAL_ROW
        elif _is_note(row, above[-MAX_COMPARED_ROWS:], width, is_set_apart=bool(footer) or follows_gap):
            footer[index] = FOOTER_NOTES
        else:
            footer.clear()  # Nothing above a record is a footer.
    return footer


def is_subtotal(row: TextRow) -> bool:
    """Tell whether a row is a subtotal. No record has such a label, so the row may be anywhere in the table."""
    return bool(re.fullmatch(SUBTOTAL_LABEL, row.cells[0])) and _has_shape_of_total(row)


def _earliest_footer(rows: Sequence[TextRow], not_blank: list[int], width: int) -> int:
    """Return the place in `not_blank` from which every row has the shape of a note or a total. It is never 0."""
    place = len(not_blank)
    while place > max(1, len(not_blank) - MAX_FOOTER_ROWS):
        row = rows[not_blank[place - 1]]
        if not (_is_sparse(row, width) or _has_shape_of_total(row)):
            break
        place -= 1
    return place


def _is_sparse(row: TextRow, width: int) -> bool:
    return len(row.cells) < width or len(row.filled) <= max(1, width / 2)


def _is_note(row: TextRow, above: Sequence[TextRow], width: int, *, is_set_apart: bool) -> bool:
    if not _is_sparse(row, width):
        return False
    text = row.filled[0]
    position = next(position for position, cell in enumerate(row.cells) if cell.strip())
    cells_above = filled_at(above, position)
    has_shape_of_note = len(row.filled) == 1 or len(row.cells) < width
    if NOTE_START.match(text) and not any(map(NOTE_START.match, cells_above)):
        return has_shape_of_note or is_set_apart
    if width == 1 or not has_shape_of_note:
        return False
    # Prose under a column of names could be one more name, so it must be far longer than they are.
    most_words = max((len(cell.split()) for cell in cells_above), default=1)
    allowed_words = most_words + 1 if is_set_apart else 2 * most_words + 1
    return len(text.split()) > allowed_words


def _is_figure(cell: str) -> bool:
    return cell_kind(cell) != "date" and bool(FIGURE.fullmatch(cell.strip()))


def _text_cells(row: TextRow) -> list[str]:
    """Return the cells that are neither blank, dashes nor figures."""
    return [cell for cell in row.filled if cell.strip(DASHES) and (TOTAL_LABEL.match(cell) or not _is_figure(cell))]


def _has_shape_of_total(row: TextRow) -> bool:
    """Tell whether a row has no text but a first cell that begins like "Total", or no text and no first cell."""
    texts = _text_cells(row)
    if not texts:
        return not row.cells[0].strip()
    return texts == row.filled[:1] and bool(TOTAL_LABEL.match(texts[0]))


def _is_total(name: str, row: TextRow, above: Sequence[TextRow], layout: Layout, is_whole: bool) -> bool:
    if layout.total == "keep" or not _has_shape_of_total(row):
        return False
    texts = _text_cells(row)
    if texts and TOTAL_LABEL.fullmatch(texts[0]):
        reading = _read_labelled(row, above, is_whole)
    else:
        reading = _read_unlabelled(row, above, is_whole)
    if reading == "either" and layout.total != "skip":
        raise AmbiguityError(
            f"Line {row.line} of {name} is ambiguous: it may be a total row, or a record named {row.filled[0]!r}.",
            "say which with --read total=skip or --read total=keep",
        )
    return reading != "record"


def _read_labelled(row: TextRow, above: Sequence[TextRow], is_whole: bool) -> _Reading:
    """Judge a row that says "Total" and no more, which is still the name of a company."""
    figures = _figures(row, above)
    gaps = _count_gaps(row, above)
    if gaps > 1 or (is_whole and any(adds_up(figure, cells) for figure, cells in figures)):
        return "total"
    is_too_small = all(is_exceeded(figure, cells) for figure, cells in figures)
    if gaps == 0:
        return "record" if is_too_small else "either"
    # One gap is enough, unless the row has figures and they are known not to be the sums.
    is_contradicted = bool(figures) and (is_whole or is_too_small)
    return "either" if is_contradicted else "total"


def _read_unlabelled(row: TextRow, above: Sequence[TextRow], is_whole: bool) -> _Reading:
    """Judge a row with no label, or with one such as "Total Tools". Only its sums can make it a total."""
    figures = _figures(row, above)
    has_sums = is_whole and len(above) > 1 and figures and all(adds_up(figure, cells) for figure, cells in figures)
    if not has_sums or _count_gaps(row, above) == 0:
        return "record"
    return "either" if _text_cells(row) else "total"


def _figures(row: TextRow, above: Sequence[TextRow]) -> list[tuple[str, list[str]]]:
    """Return each figure of the row, with the cells above it."""
    return [(cell, filled_at(above, position)) for position, cell in enumerate(row.cells) if _is_figure(cell)]


def _count_gaps(row: TextRow, above: Sequence[TextRow]) -> int:
    """Count the columns that the row leaves blank although every record just above it fills them."""
    recent = above[-MAX_COMPARED_ROWS:]
    if not recent:
        return 0
    blanks = [position for position in range(len(recent[-1].cells)) if not row.cell(position).strip(DASHES)]
    return sum(len(filled_at(recent, position)) == len(recent) for position in blanks)
