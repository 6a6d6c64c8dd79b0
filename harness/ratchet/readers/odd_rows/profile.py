"""Learns what a table's columns hold from its first rows, and tells how another row fits them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from ratchet.readers.likeness import PLACEHOLDER, form_of
from ratchet.readers.rows import TextRow, filled_at
from ratchet.readers.totals import amounts, decimal_mark

MAX_PROFILED_ROWS = 60
MAX_PROFILED_COLUMNS = 60
MAX_ADDED_COLUMNS = 6
MIN_SHARE = 0.75
MAX_ODD_SHARE = 0.35
AMOUNT = re.compile(r"\W{0,3}([A-Z]{3} )?\d[\d.,'’\s]*(\W{0,3}|[^\W\d]{1,3}\.?)")
NAMED_MONTH = re.compile(r"(\d{1,2}\W{1,2}[^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d{1,2},)\W\d{2,4}")


@dataclass
class Profile:
    """What the columns of a table hold in its records. Each column is given by its position."""

    width: int
    begins_with_digit: bool
    """Whether the first column holds dates or numbers, so that a word there is soon seen."""
    usual: list[int] = field(default_factory=list)
    """The columns that every full record fills."""
    marks: dict[int, str] = field(default_factory=dict)
    """The decimal mark of each column of amounts."""
    forms: dict[int, str] = field(default_factory=dict)
    """The form of each other column that has one: "date", "number", "address" or the pattern of a code."""
    ids: list[int] = field(default_factory=list)
    """The columns of codes that differ in every record."""
    has_sparse_records: bool = False
    """Whether rows that have an id have gaps."""
    balance: int | None = None
    """The column of a running balance."""
    labels: dict[int, set[str]] = field(default_factory=dict)
    """Cells that make a row suspect although it has no gap."""
    harmless: set[str] = field(default_factory=set)
    """The names of the tests for suspects that the table's own records have been seen to fail."""

    @property
    def added(self) -> list[int]:
        """The columns that are added up. In a wide table they are the last, where totals are likeliest."""
        return list(self.marks)[-MAX_ADDED_COLUMNS:]

    def amounts_in(self, frame: pl.DataFrame) -> list[pl.Series]:
        return [amounts(frame[str(position)], self.marks[position]) for position in self.added]

    def fits(self, row: TextRow, position: int) -> bool:
        """Tell whether a cell has the form of its column. Free text has none."""
        cell = row.cell(position).strip()
        if position in self.marks:
            return bool(AMOUNT.fullmatch(cell))
        return position in self.forms and _form(cell) == self.forms[position]

    def is_unlike(self, row: TextRow, position: int) -> bool:
        """Tell whether a cell has words, where its column has dates, numbers or codes."""
        cell = row.cell(position).strip()
        if position not in self.forms and position not in self.marks:
            return False
        return _form(cell) == "text" and not PLACEHOLDER.fullmatch(cell) and not self.fits(row, position)

    def has_key(self, row: TextRow) -> bool:
        """Tell whether a row begins as records do, in the first column that they all fill and that is no amount."""
        key = next((position for position in self.usual if position not in self.marks), None)
        return key is None or (bool(row.cell(key).strip()) and not self.is_unlike(row, key))

    def lacks_date(self, row: TextRow) -> bool:
        """Tell whether the records have dates, and the row has none."""
        dates = [position for position in self.usual if self.forms.get(position) == "date"]
        return bool(dates) and not any(self.fits(row, position) for position in dates)

    def is_full(self, row: TextRow) -> bool:
        return all(row.cell(position).strip() for position in self.usual) and self.has_key(row)

    def label(self, row: TextRow) -> str:
        """Return the words of a row, without its dates, codes and amounts."""
        cells = enumerate(map(str.strip, row.cells))
        return " ".join(cell for position, cell in cells if cell and not self.fits(row, position))


def profile_of(rows: Sequence[TextRow], width: int) -> Profile:
    """Describe the columns by the fullest third of the first rows, which leaves out headings and totals."""
    rows = rows[:MAX_PROFILED_ROWS]
    counts = [len(row.filled) for row in rows]
    enough = sorted(counts)[len(rows) * 2 // 3] if rows else 0
    full = [row for row, count in zip(rows, counts, strict=True) if count >= enough]
    # A report may give a group's name only in its first record.
    indented = [row for row, count in zip(rows, counts, strict=True) if count == enough - 1 and not row.cell(0).strip()]
    if len(indented) > max(2, len(rows) * MAX_ODD_SHARE):
        full += indented
    profile = Profile(width, sum(row.cell(0)[:1].isdigit() for row in full) > len(full) / 2)
    for position in range(min(width, MAX_PROFILED_COLUMNS)):
        cells = filled_at(full, position)
        if len(cells) == len(full):
            profile.usual.append(position)
        cells = [cell for cell in cells if not PLACEHOLDER.fullmatch(cell)]
        if cells:
            _add_form(profile, position, cells)
    profile.has_sparse_records = any(
        not profile.is_full(row) and any(profile.fits(row, position) for position in profile.ids) for row in rows
    )
    profile.begins_with_digit &= 0 in profile.forms
    return profile


def _add_form(profile: Profile, position: int, cells: Sequence[str]) -> None:
    [(form, count)] = Counter(map(_form, cells)).most_common(1)
    figures = [cell for cell in cells if AMOUNT.fullmatch(cell)]
    is_key = position == 0 and not any(re.search(r"\d[.,]\d", cell) for cell in figures)
    if form != "date" and not is_key and len(figures) > len(cells) / 2:
        profile.marks[position] = decimal_mark(figures)
    elif form != "text" and count > len(cells) * (0.5 if form == "date" else MIN_SHARE):
        profile.forms[position] = form
        if form != "date" and position in profile.usual and len(set(cells)) == len(cells) > 1:
            profile.ids.append(position)


@lru_cache(maxsize=4096)
def _form(cell: str) -> str:
    return "date" if NAMED_MONTH.fullmatch(cell) else form_of(cell).replace("year", "number")
