"""Recognizes a header of several rows, such as `Price,` over `Net,Gross`, and joins it into one."""

from collections.abc import Sequence
from itertools import pairwise

from ratchet.readers.columns import Wanted, count_wanted
from ratchet.readers.likeness import MAX_COMPARED_ROWS, PLACEHOLDER, contrast
from ratchet.readers.rows import COMMENT_START, TextRow, cell_kind, filled_at

MAX_HEIGHT = 4
MAX_SEARCHED_ROWS = 200


def join_header(rows: Sequence[TextRow]) -> TextRow:
    """Return one header for the rows. A group's name also heads the blanks to its right, within the group above."""
    if len(rows) == 1:
        return rows[0]
    names: list[list[str]] = [[] for _ in range(max(len(row.cells) for row in rows))]
    for level, row in enumerate(rows):
        parents = [tuple(name) for name in names]
        group = ""
        for position, name in enumerate(names):
            has_parts = any(lower.cell(position).strip() for lower in rows[level + 1 :])
            is_in_group = position > 0 and has_parts and parents[position] == parents[position - 1]
            cell = " ".join(row.cell(position).split()) or (group if is_in_group else "")
            group = cell if has_parts else ""
            if cell and cell not in name[-1:]:
                name.append(cell)
    if len(rows) > 2 and len(rows[-1].filled) == rows[-1].extent < rows[-2].extent:
        # pandas names the index here, and the levels of the header above it.
        names[: rows[-1].extent] = [[cell] for cell in rows[-1].filled]
    return TextRow(rows[0].line, [" ".join(name) for name in names])


def find_stack(rows: Sequence[TextRow], index: int, *, may_go_up: bool) -> range:
    """Return the indexes of all the rows of a header, given one of them."""
    top = bottom = index
    while bottom - top + 1 < MAX_HEIGHT:
        if may_go_up and top > 0 and _is_over(rows, top - 1):
            top -= 1
        elif _is_over(rows, bottom) or _names_the_index(rows, top, bottom + 1):
            bottom += 1
        elif top == bottom and _names_the_index(rows, top, bottom + 2) and _names_columns(rows, bottom + 1):
            bottom += 2
        else:
            break
    return range(top, bottom + 1)


def find_wanted_stack(rows: Sequence[TextRow], height: int, wanted: Wanted) -> int | None:
    """Return the index from which `height` rows give most of the wanted columns, if any do."""
    best, most = None, len(wanted) // 2
    for index in range(min(len(rows) - height + 1, MAX_SEARCHED_ROWS) if wanted else 0):
        matches = count_wanted(join_header(rows[index : index + height]).cells, wanted)
        if matches > most:
            best, most = index, matches
    return best


def _is_over(rows: Sequence[TextRow], index: int) -> bool:
    """Tell whether a row names groups of the columns that the next row names, or the next two."""
    if index + 2 >= len(rows) or not (rows[index].filled and rows[index + 1].filled):
        return False
    upper, lower, third = rows[index : index + 3]
    if _names_groups(upper, lower) and _names_columns(rows, index + 1):
        return True
    is_middle = _names_groups(lower, third) and _names_columns(rows, index + 2)
    return is_middle and _names_groups(upper, join_header([lower, third]))


def _names_groups(upper: TextRow, lower: TextRow) -> bool:
    groups = _groups(upper, lower)
    if not any(len(span) > 1 for span in groups) or _is_title(upper):
        return False
    names = [(cell, lower.cell(position).strip()) for position, cell in enumerate(map(str.strip, upper.cells))]
    lacks_first = not lower.cell(0).strip() and len(upper.filled) > 1
    if lacks_first or any(cell and below in ("", cell) for cell, below in names):
        return True
    # A lower row that names each column once is a whole header, and the upper may be a title.
    return len(set(lower.filled)) < len(lower.filled) and len(groups) > 1


def _groups(upper: TextRow, lower: TextRow) -> list[range]:
    """Return the positions that each name in the upper row spans, whether it is repeated or followed by blanks."""
    starts = []
    name = ""
    for position, cell in enumerate(map(str.strip, upper.cells)):
        if cell and cell != name:
            starts.append(position)
            name = cell
    spans = [range(start, end) for start, end in pairwise([*starts, max(upper.extent, lower.extent)])]
    return [span for span in spans if all(lower.cell(position).strip() for position in span)]


def _is_title(upper: TextRow) -> bool:
    """Tell whether a row is one text from the table's left edge, or a detail such as `Printed:,2024-06-30`."""
    if upper.cells[0].startswith(COMMENT_START) or any(cell.endswith(":") for cell in upper.filled):
        return True
    if any(cell_kind(cell) == "number" for cell in upper.filled):
        return True
    return len(set(upper.filled)) == 1 and bool(upper.cells[0].strip())


def _names_columns(rows: Sequence[TextRow], index: int) -> bool:
    """Tell whether a row names columns: no cell is like those below it, and it could not be a record."""
    row = rows[index]
    if any(cell_kind(cell) in ("number", "address") for cell in row.filled):
        return False
    if all(map(PLACEHOLDER.fullmatch, row.filled[1:])):
        return False
    below = rows[index + 1 : index + 1 + MAX_COMPARED_ROWS]
    unlike, like = contrast(rows, index)
    lacks_key = not row.cell(0).strip() and len(filled_at(below, 0)) == len(below)
    if like == 0:
        return unlike > 0 or lacks_key
    # A survey names a column by the answer that it holds.
    return lacks_key and unlike > 0 and all(cell_kind(cell) == "text" for cell in row.filled)


def _names_the_index(rows: Sequence[TextRow], top: int, index: int) -> bool:
    """Tell whether a row only names the first columns, as pandas writes it under the levels of a header."""
    if index + 1 >= len(rows) or index - top < 2 or not 0 < rows[index].extent < rows[index - 1].extent:
        return False
    row = rows[index]
    if len(row.filled) < row.extent or any(map(_has_digit, row.filled)):
        return False
    if not any(above.cell(place).strip() for above in rows[top:index] for place in range(row.extent)):
        return True
    # The levels have names there instead. A heading would look the same, but it has others after it.
    below = [other for other in rows[index + 1 : index + 1 + MAX_COMPARED_ROWS] if other.filled]
    is_only_one = all(other.extent > row.extent for other in below)
    return is_only_one and contrast([rows[index - 1], *below], 0).unlike >= rows[index - 1].extent - row.extent


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
