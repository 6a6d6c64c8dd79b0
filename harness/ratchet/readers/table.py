"""What every reader gives: named columns, and records as batches of text."""

import re
import shlex
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from ratchet.readers import limits
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.models import Frozen

Wanted = Sequence[Sequence[str]]
BATCH_ROWS = 100_000
ROW = "\0row"
"""The column of source row numbers: where a person would look for each record in its file, counted from 1."""


GROUPED = r"^\s*-?[1-9][0-9]{0,2}\.[0-9]{3}\s*$"
"""A number that is a thousand times larger under a decimal comma."""
_is_grouped = re.compile(GROUPED).match
Points = Literal["text", "numbers", "both"]
"""Whether a column has typed numbers with a decimal point, and if so whether it may also have GROUPED text."""


class Number(str):
    """A typed number as it was written, so that no digit is lost."""


def points_of(cells: Iterable[str | None]) -> Points:
    kinds = {type(cell) for cell in cells if cell and "." in cell and (type(cell) is Number or _is_grouped(cell))}
    return "text" if Number not in kinds else "numbers" if len(kinds) == 1 else "both"


@dataclass(frozen=True)
class Column:
    key: str
    """Unique within the table: the header itself, or `Price#2` for a repeated one and `#1` for a blank one."""
    header: str
    points: Points = field(default="text", compare=False)


class Skipped(Frozen):
    """Rows of one kind that are not records; `line` is the first of them."""

    what: str
    rows: int
    line: int


class Table(ABC):
    def __init__(self, name: str, headers: Sequence[str], *, points: Sequence[Points] | None) -> None:
        """`points` is None for a format that holds nothing but text."""
        limits.check_columns(name, len(headers))
        self.name = name
        self.columns = _name_columns(headers, points or ["text"] * len(headers))
        self.typed = points is not None
        """Numbers came from typed cells, so "1.125" has a decimal point whatever the partner's language."""
        self.skipped: list[Skipped] = []
        self.progress = 0.0
        self.pins: dict[str, object] = {}
        """The options that were worked out from this file and should hold for the next."""
        self.sought_header = False
        """Of a table that was loaded whole: the wanted columns had a say in where it is."""

    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Yield the same batches as `numbered_batches`, without the ROW column."""
        for batch in self.numbered_batches(keys, checked=checked):
            yield batch.drop(ROW)

    def numbered_batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Yield every record in order, as text, with its ROW. `checked` says that these bytes passed a full read."""
        positions = {column.key: position for position, column in enumerate(self.columns)}
        chosen = positions if keys is None else {key: positions[key] for key in keys}
        self.progress = 0.0
        for frame in self._frames(list(chosen.values()), checked):
            if frame.height:
                cells = {key: frame.get_column(str(position)) for key, position in chosen.items()}
                yield pl.DataFrame({**cells, ROW: frame.get_column(ROW)})
        self.progress = 1.0

    @abstractmethod
    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        """ROW and at least those columns, named by position, because polars takes some headers for patterns."""


class LoadedTable(Table):
    """The records of a format that can only be read whole."""

    def __init__(
        self, name: str, headers: Sequence[str], frame: pl.DataFrame, *, points: Sequence[Points] | None
    ) -> None:
        super().__init__(name, headers, points=points)
        self._frame = frame

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for start in range(0, self._frame.height, BATCH_ROWS):
            self.progress = start / self._frame.height
            yield self._frame.slice(start, BATCH_ROWS)


def row_range(first: int, count: int) -> pl.Series:
    """Return the ROW column of records that follow one another."""
    return pl.int_range(first, first + count, eager=True).alias(ROW)


def text_frame(columns: Iterable[Sequence[str | None]], rows: pl.Series) -> pl.DataFrame:
    """Return the columns, named by position, and `rows` as ROW."""
    cells = [pl.Series(str(position), column, pl.String) for position, column in enumerate(columns)]
    return pl.DataFrame([*cells, rows.alias(ROW)])


def _name_columns(headers: Sequence[str], points: Sequence[Points]) -> list[Column]:
    headers = [header if header.strip() else "" for header in headers]
    counts = Counter(headers)
    seen: Counter[str] = Counter()
    columns = []
    for position, header in enumerate(headers, 1):
        seen[header] += 1
        key = header
        if not header or counts[header] > 1:
            key = f"{header}#{seen[header] if header else position}"
        # polars would take such a name for a pattern of names.
        while key in ("*", ROW) or (key.startswith("^") and key.endswith("$")) or (key != header and key in counts):
            key += "#"
        columns.append(Column(key, header, points[position - 1]))
    return columns


def fold(header: str) -> str:
    """A header without the differences that nobody means: letter case, stray spaces, how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def find(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """The columns that answer to any of `names`: exactly, or else but for letter case and spaces."""
    found: set[str] = set()
    for name in names:
        exact = [column.key for column in columns if column.key == name or column.header == name]
        found.update(exact or (c.key for c in columns if fold(name) in (fold(c.key), fold(c.header))))
    return [column for column in columns if column.key in found]


def count_found(headers: Iterable[str], wanted: Wanted) -> int:
    folded = {fold(header) for header in headers}
    return sum(any(fold(name) in folded for name in names) for names in wanted)


def agreed(batch: pl.DataFrame, found: Sequence[Column]) -> pl.Series:
    """The cells of a column that may be in the file more than once."""
    first = batch.get_column(found[0].key)
    for other in found[1:]:
        if not first.fill_null("").equals(batch.get_column(other.key).fill_null("")):
            choices = " or ".join(f"--map {shlex.quote(f'{column.key}=FIELD')}" for column in found)
            raise AmbiguityError(
                f"The header {other.header!r} is duplicated: columns {found[0].key!r} and {other.key!r} "
                "both answer to it and hold different values.",
                f"choose one with {choices}",
            )
    return first


def with_decimal_commas(cells: pl.Series, column: Column, kept: Sequence[str]) -> pl.Series:
    """A typed number has a point whatever the partner's text has. Cells that are `kept` stay as they are."""
    if column.points == "text":
        return cells
    free = ~cells.str.strip_chars().is_in(kept)
    if column.points == "both" and (free & cells.str.contains(GROUPED)).any():
        raise AmbiguityError(
            f"Column {column.key!r} is ambiguous: it holds both numbers and text, so under a decimal comma "
            "a cell such as 1.125 may be a little over one or over a thousand.",
            "ask the partner for a column of one type",
        )
    typed = free & cells.str.contains(r"^-?[0-9]+\.[0-9]+(?:[eE][+-]?[0-9]+)?$")
    return cells.str.replace(".", ",", literal=True).zip_with(typed.fill_null(False), cells)
