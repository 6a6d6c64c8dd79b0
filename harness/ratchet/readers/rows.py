"""The rows of a sheet or of delimited text, before it is known which of them are records."""

import re
from collections.abc import Sequence
from typing import NamedTuple

CELL_KINDS = re.compile(
    r"(?P<year>(19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d.*)?)"
    r"|(?P<number>[-+(]?[$€£¥]? ?\d[\d.,'\s]*([eE][-+]?\d+)? ?[%$€£)]?)"
    r"|(?P<address>[^\s@]+@[^\s@]+|https?://\S+)"
)
MIN_PROSE_CHARACTERS = 200
COMMENT_START = "# "


class TextRow(NamedTuple):
    line: int
    """The row's source row number."""
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not blank, trimmed."""
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def extent(self) -> int:
        """How many cells there are up to the last that is not blank."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip():
            count -= 1
        return count

    @property
    def is_labels(self) -> bool:
        """Whether it has cells, and all are words or years, as headers are."""
        filled = self.filled
        return bool(filled) and all(cell_kind(cell) in ("text", "year") for cell in filled)

    def cell(self, position: int) -> str:
        """Return the cell at `position`, which is blank if the row ends before it."""
        return self.cells[position] if position < len(self.cells) else ""


def cell_kind(cell: str) -> str:
    """Return what a cell looks like: "year", "date", "number", "address" (of mail or the web) or "text"."""
    match = CELL_KINDS.fullmatch(cell.strip()) if len(cell) < MIN_PROSE_CHARACTERS else None
    return str(match.lastgroup) if match else "text"


def filled_at(rows: Sequence[TextRow], position: int) -> list[str]:
    """Return the cells of one column that are not blank, trimmed."""
    return [text for row in rows if position < len(row.cells) and (text := row.cells[position].strip())]


def without_digits(row: TextRow) -> str:
    """Return a row's text without what changes from one page of a report to the next."""
    return re.sub(r"\d+", "9", " ".join(row.filled))
