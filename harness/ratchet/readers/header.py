"""Finds the header among the first rows of a sheet or of delimited text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ratchet.readers.columns import Wanted, count_in_rows, count_wanted
from ratchet.readers.layout import Layout
from ratchet.readers.likeness import MAX_COMPARED_ROWS, PLACEHOLDER, compare, contrast, is_record_above
from ratchet.readers.rows import COMMENT_START, TextRow, cell_kind, filled_at, without_digits
from ratchet.readers.table import ContentError
from ratchet.readers.total_rows import has_shape_of_total
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError
from ratchet.workspace.readings import TYPED, Reading

MAX_SEARCHED_ROWS = 200
MAX_LATER_CANDIDATES = 20
UNIT = re.compile(r"[(\[].{1,20}[)\]]")


class _Guess(NamedTuple):
    """The index of the likeliest header, and that of another row if it is just as likely."""

    best: int
    rival: int | None = None


def find_header(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted) -> int:
    """Return the index of the header, or that of the first record if the layout names the columns."""
    rows = rows[: MAX_SEARCHED_ROWS + (layout.header_line or 0)]
    if not any(row.filled for row in rows):
        raise InputError(f"{name} is empty.", "ask the partner to send it again")
    if layout.columns:
        return _find_first_record(name, rows, layout.columns)
    stated = next((index for index, row in enumerate(rows) if row.line == layout.header_line and row.filled), None)
    guess = _guess_by_shape(rows) if stated is None else _Guess(stated)

    # The headers that the adapter reads are better evidence than any shape.
    matches = list(count_in_rows((row.cells for row in rows), wanted))
    most = max(matches)
    in_guess = count_wanted(rows[guess.best].cells, wanted)
    if most > in_guess and most > len(wanted) / 2:
        return matches.index(most)
    if stated is None and in_guess == 0:
        _check_guess(name, rows, guess, layout)
    return guess.best


def check_titles(name: str, rows: Sequence[TextRow], header: int) -> None:
    """Raise ContentError if a row above the header reads as a record, which skipping it would lose."""
    if header == 0:
        return
    width = rows[header].extent
    records = _records_below(rows, header)
    is_set_apart = False
    for row in reversed(rows[:header]):
        if not row.filled:
            is_set_apart = True
        elif not has_shape_of_total(row) and is_record_above(row, records, width, is_set_apart=is_set_apart):
            raise ContentError(
                f"Line {row.line} of {name} reads as a record, but it is above the header. "
                "The file may have been sorted together with its header.",
                "move the header to the top or, if no row above it is a record, "
                f"use --read header_line={rows[header].line}",
            )


def _records_below(rows: Sequence[TextRow], header: int) -> list[TextRow]:
    """Return the first rows under a header that are surely records, leaving out units, notes and totals."""
    first = header + 2 if is_units_row(rows, header + 1) else header + 1
    fewest_cells = min(2, rows[header].extent)
    below = [row for row in rows[first : first + MAX_COMPARED_ROWS] if len(row.filled) >= fewest_cells]
    page_top = {without_digits(row) for row in rows[:header] if len(row.filled) <= rows[header].extent / 2}
    below = [row for row in below if without_digits(row) not in page_top]
    return [row for row in below if row.cells != rows[header].cells and not has_shape_of_total(row)]


def is_units_row(rows: Sequence[TextRow], index: int) -> bool:
    """Tell whether the row under a header gives units: it has words over numbers, and nothing over text."""
    below = rows[index + 1 : index + MAX_COMPARED_ROWS]
    if len(below) < 2 or not rows[index].filled:
        return False
    row = rows[index]
    has_word_over_numbers = False
    for position, cell in enumerate(map(str.strip, row.cells)):
        if not cell:
            continue
        kinds_below = set(map(cell_kind, filled_at(below, position)))
        if PLACEHOLDER.fullmatch(cell) and any(map(str.isalpha, cell)):
            return False
        if cell_kind(cell) == "text" and kinds_below and "text" not in kinds_below:
            has_word_over_numbers = True
        elif not UNIT.fullmatch(cell):
            return False
    # A record of nothing but "n/a" has words over numbers too, but it does not leave its first column blank.
    return has_word_over_numbers and (not row.cells[0].strip() or all(map(UNIT.fullmatch, row.filled)))


def _find_first_record(name: str, rows: Sequence[TextRow], columns: list[str]) -> int:
    first = next(index for index, row in enumerate(rows) if row.filled)
    unlike, like = contrast(rows, first)
    if unlike > 1 and like == 0 and rows[first].cells != columns:
        raise DriftError(f"Line {rows[first].line} of {name} is a header, but the adapter expects none.")
    return first


def _check_guess(name: str, rows: Sequence[TextRow], guess: _Guess, layout: Layout) -> None:
    """Raise an error unless a header that was chosen by its shape alone is beyond doubt."""
    if layout.header_line:
        raise InputError(f"Line {layout.header_line} of {name} is not a row of headers.", "correct header_line")
    header = rows[guess.best]
    if guess.rival is not None:
        rival = rows[guess.rival]
        # Naming the lower line would skip the rows between the two.
        likelier = header if _goes_on_below(rows, guess.best, guess.rival) else rival
        raise AmbiguityError(
            f"{name} is ambiguous: its header may be on line {header.line} or on line {rival.line}.",
            f"say which, as in --read header_line={likelier.line}",
            [_header_on(row.line) for row in (likelier, rival if likelier is header else header)],
        )
    if _looks_like_record(rows, guess.best):
        raise AmbiguityError(
            f"{name} seems to have no header row: line {header.line} looks like the records below it.",
            f"name its {header.extent} columns with --read columns=NAME,NAME,... "
            f"or, if that line is the header, use --read header_line={header.line}",
            header_or_record(header.line),
            header.cells,
        )


def header_or_record(line: int) -> list[Reading]:
    """Return the readings of a first line that may be a record."""
    names = "The columns' names, such as id,name,amount"
    return [Reading(f"line {line} is a record", {"columns": TYPED}, asks_for=names), _header_on(line)]


def _header_on(line: int) -> Reading:
    return Reading(f"line {line} is the header", {"header_line": str(line)})


def _guess_by_shape(rows: Sequence[TextRow]) -> _Guess:
    """Take the first row that is wide enough, and move down for as long as that proves to be above the table."""
    candidates = _candidates(rows)
    width = _table_width([rows[index] for index in candidates])
    best = next(index for index in candidates if len(rows[index].filled) > width / 2)
    if best > 0 and _looks_like_record(rows, best) and rows[best - 1].extent == rows[best].extent:
        return _Guess(best - 1)  # The header has so many blanks that it was passed over.

    later = [index for index in candidates if index > best]
    for index in later[:MAX_LATER_CANDIDATES]:
        # A header has records below it, and its repetition is no new candidate.
        if index == candidates[-1] or rows[index].cells == rows[best].cells or not rows[index].is_labels:
            continue
        if (
            _is_below_details(rows, best, index)
            or (width > 1 and _is_below_titles(rows, best, index))
            or _is_below_caption(rows, best, index)
        ):
            best = index
        elif _is_second_header(rows, best, index):
            return _Guess(best, rival=index)
    return _Guess(best)


def _candidates(rows: Sequence[TextRow]) -> list[int]:
    """Return the indexes of the rows that are not blank, leaving out comments unless there is nothing else."""
    not_blank = [index for index, row in enumerate(rows) if "".join(row.cells).strip()]
    not_comments = [index for index in not_blank if not rows[index].cells[0].startswith(COMMENT_START)]
    return not_comments or not_blank


def _table_width(rows: Sequence[TextRow]) -> int:
    """Return how many cells the fullest row fills, or 1 for a list of single values with a few stray delimiters."""
    if len(rows[-1].cells) == 1:
        # Unlike a small table under many titles, a list goes on with single cells after its first split row.
        first_split = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
        rest = rows[first_split:]
        if sum(len(row.cells) == 1 for row in rest) >= len(rest) / 2:
            return 1
    width = 0
    for row in rows:
        if len(row.cells) > width:
            width = max(width, len(row.filled))
    return width


def _is_below_details(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether `upper` is a detail of the export, such as `Depot:,North`, and `lower` a header."""
    return _has_colon_label(rows[upper]) and not _has_colon_label(rows[lower]) and _looks_like_header(rows, lower)


def _is_below_titles(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether `lower` is fuller than every row from `upper` down, and shows another sign of starting a table."""
    if len(rows[lower].filled) <= max(len(row.filled) for row in rows[upper:lower]):
        return False
    follows_blank = not rows[lower - 1].filled
    has_more_cells = len(rows[lower].cells) > len(rows[upper].cells)
    return follows_blank or has_more_cells or _looks_like_header(rows, lower)


def _is_below_caption(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether `upper` begins a caption, which a blank row sets apart from a table that begins at `lower`."""
    if not (_starts_next_block(rows, upper, lower) and _is_caption(rows[upper])):
        return False
    return _looks_like_header(rows, lower) or not _looks_like_record(rows, upper)


def _is_second_header(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether `upper` heads some rows of its own, and `lower` heads another table after a blank row."""
    if lower - upper <= 2 or not (_starts_next_block(rows, upper, lower) and _looks_like_header(rows, lower)):
        return False
    # A record with a word in place of a number is no header.
    like, unlike = compare(rows[lower], rows[upper + 1 : lower])
    return not (unlike <= like + 1 and _goes_on_below(rows, upper, lower))


def _goes_on_below(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether the rows under `upper` are records of the same kind as those under `lower`."""
    records = _records_below(rows, lower)
    likenesses = [compare(row, records) for row in rows[upper + 1 : lower] if row.filled]
    is_as_wide = rows[upper].extent == rows[lower].extent
    return is_as_wide and sum(like > unlike for like, unlike in likenesses) > len(likenesses) / 2


def _starts_next_block(rows: Sequence[TextRow], upper: int, lower: int) -> bool:
    """Tell whether `lower` is at least as full as `upper`, and follows the only blank row between them."""
    if rows[lower - 1].filled or len(rows[lower].filled) < len(rows[upper].filled):
        return False
    return all(row.filled for row in rows[upper : lower - 1])


def _has_colon_label(row: TextRow) -> bool:
    return row.filled[0].endswith(":")


def _is_caption(row: TextRow) -> bool:
    """Tell whether a row is a title, or a detail of the export such as `Printed:,2024-06-30`."""
    is_title = len(row.filled) == 1 and len(row.filled[0].split()) > 2
    return is_title or _has_colon_label(row) or not row.is_labels


def _looks_like_header(rows: Sequence[TextRow], index: int) -> bool:
    unlike, like = contrast(rows, index)
    return unlike > like


def _looks_like_record(rows: Sequence[TextRow], index: int) -> bool:
    unlike, like = contrast(rows, index)
    return like > unlike
