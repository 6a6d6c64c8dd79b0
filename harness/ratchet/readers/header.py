"""Finds the header among the first rows of a sheet or of delimited text."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ratchet.readers.options import Layout
from ratchet.readers.table import Wanted, count_found
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

SEARCHED_ROWS = 200
KINDS = re.compile(
    r"(?P<year>(19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d.*)?)"
    r"|(?P<number>[-+(]?[$€£¥]? ?\d[\d.,'\s]*([eE][-+]?\d+)? ?[%$€£)]?)"
    r"|(?P<address>[^\s@]+@[^\s@]+|https?://\S+)"
)
UNIT = re.compile(r"[(\[].{1,20}[)\]]")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def extent(self) -> int:
        """How many cells there are up to the last that is not blank."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def kind(cell: str) -> str:
    match = KINDS.fullmatch(cell.strip()) if len(cell) < 200 else None
    return str(match.lastgroup) if match else "text"


def column(rows: Sequence[Row], position: int) -> list[str]:
    """The cells at `position` that are not blank."""
    return [text for row in rows if position < len(row.cells) and (text := row.cells[position].strip())]


def locate(name: str, rows: Sequence[Row], layout: Layout, wanted: Wanted) -> int:
    """The index of the header, or of the first record where the layout names the columns."""
    rows = rows[: SEARCHED_ROWS + (layout.header_line or 0)]
    if not any(row.filled for row in rows):
        raise InputError(f"{name} is empty.", "ask the partner to send it again")
    if layout.columns:
        return _first_record(name, rows, layout.columns)
    stated = next((index for index, row in enumerate(rows) if row.line == layout.header_line and row.filled), None)
    likely, rival = _likely(rows) if stated is None else (stated, None)
    # The headers that the adapter reads are better evidence than any shape.
    found = [count_found(row.cells, wanted) if wanted else 0 for row in rows]
    if max(found) > max(found[likely], len(wanted) / 2):
        return found.index(max(found))
    if found[likely] or stated is not None:
        return likely
    if layout.header_line:
        raise InputError(f"Line {layout.header_line} of {name} is not a row of headers.", "correct header_line")
    line = rows[likely].line
    if rival is not None:
        raise AmbiguityError(
            f"{name} is ambiguous: its header may be on line {line} or on line {rows[rival].line}.",
            f"say which, as in --read header_line={rows[rival].line}",
        )
    if _is_record(rows, likely):
        raise AmbiguityError(
            f"{name} seems to have no header row: line {line} looks like the records below it.",
            f"name its {rows[likely].extent} columns with --read columns=NAME,NAME,... "
            f"or, if that line is the header, use --read header_line={line}",
        )
    return likely


def _first_record(name: str, rows: Sequence[Row], names: list[str]) -> int:
    first = next(index for index, row in enumerate(rows) if row.filled)
    unlike, like = _contrast(rows, first)
    if unlike > 1 and not like and rows[first].cells != names:
        raise DriftError(f"Line {rows[first].line} of {name} is a header, but the adapter expects none.")
    return first


def _likely(rows: Sequence[Row]) -> tuple[int, int | None]:
    """The row that has the shape of the header, and another if it has that shape as well."""
    counts = [len(row.filled) for row in rows]
    used = [index for index, count in enumerate(counts) if count and not rows[index].cells[0].startswith("# ")]
    used = used or [index for index, count in enumerate(counts) if count]
    widest = max(counts[index] for index in used)
    if all(len(rows[index].cells) == 1 for index in used[-1:]) and _mostly_single([rows[index] for index in used]):
        widest = 1
    best = next(index for index in used if counts[index] > widest / 2)
    if best and _is_record(rows, best) and rows[best - 1].extent == rows[best].extent:
        return best - 1, None  # A header with many blanks.
    for index in [index for index in used if index > best][:20]:
        if rows[index].cells == rows[best].cells or not _is_labels(rows[index]) or index == used[-1]:
            continue
        apart = not counts[index - 1]
        unlike, like = _contrast(rows, index)
        wider = counts[index] > max(counts[best:index]) and widest > 1
        keyed = rows[best].filled[0].endswith(":") and not rows[index].filled[0].endswith(":") and unlike > like
        if keyed or (wider and (apart or unlike > like or len(rows[index].cells) > len(rows[best].cells))):
            best = index
        elif apart and counts[index] >= counts[best] and all(counts[best : index - 1]):
            if _is_caption(rows[best]) and (unlike > like or not _is_record(rows, best)):
                best = index
            elif unlike > like and index - best > 2:
                return best, index
    return best, None


def _mostly_single(rows: Sequence[Row]) -> bool:
    """A list with the odd delimiter in it, unlike a small table under many title rows, has single cells below."""
    first = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
    return sum(len(row.cells) == 1 for row in rows[first:]) >= len(rows[first:]) / 2


def _is_labels(row: Row) -> bool:
    return all(kind(cell) in ("text", "year") for cell in row.filled)


def _is_caption(row: Row) -> bool:
    """A title, or a detail of the export such as `Printed:,2024-06-30`."""
    first, *others = row.filled
    return first.endswith(":") or not _is_labels(row) or (not others and len(first.split()) > 2)


def _contrast(rows: Sequence[Row], index: int) -> tuple[int, int]:
    """In how many columns the row is unlike the values below it, and in how many it is one of them."""
    below = [row for row in rows[index + 1 : index + 31] if row.cells != rows[index].cells]
    unlike = like = 0
    for position, cell in enumerate(rows[index].cells[:100]):
        if cell.strip() and (cells := column(below, position)):
            kinds = Counter(map(kind, cells))
            if kinds["text"] > len(cells) / 2:
                like += cells.count(cell.strip()) > 1
            elif kind(cell) != "text" and kinds[kind(cell)] > len(cells) / 4:
                like += 1
            else:
                unlike += 1
    return unlike, like


def _is_record(rows: Sequence[Row], index: int) -> bool:
    unlike, like = _contrast(rows, index)
    return like > unlike


def is_units(rows: Sequence[Row]) -> bool:
    """Whether the first of the rows under a header gives units: words over numbers, and nothing over text."""
    if len(rows) < 3 or not rows[0].filled:
        return False
    over_numbers = 0
    for position, cell in enumerate(map(str.strip, rows[0].cells)):
        kinds = set(map(kind, column(rows[1:30], position)))
        if cell and kind(cell) == "text" and kinds and "text" not in kinds:
            over_numbers += 1
        elif cell and not UNIT.fullmatch(cell):
            return False
    # A record of nothing but "n/a" has words over numbers too, but it does not leave its first column blank.
    return over_numbers > 0 and (not rows[0].cells[0].strip() or all(map(UNIT.fullmatch, rows[0].filled)))
