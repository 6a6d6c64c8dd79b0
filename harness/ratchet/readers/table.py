"""What every format gives: named columns, and batches of records as text with their source row numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Literal

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import ROW, CellTypes, name_columns
from ratchet.readers.rows import TextRow
from ratchet.workspace.errors import DriftError
from ratchet.workspace.models import Frozen

BATCH_ROWS = 100_000

SkipKind = Literal[
    "title", "blank", "comment", "units", "description", "repeated header", "heading", "rule", "balance",
    "subtotal", "total", "note", "other section",
]  # fmt: skip


class ContentError(DriftError):
    """A file fits its layout, but reading it would lose or misplace records. No further layout can mend that."""


class Skipped(Frozen):
    """Rows of one kind that are not records."""

    what: SkipKind
    rows: int
    line: int
    """The source row number of the first of them."""


class SkipCounter:
    """Counts the rows that are not records, by kind."""

    def __init__(self) -> None:
        self._counts: dict[SkipKind, int] = {}
        self._first_lines: dict[SkipKind, int] = {}

    def add(self, kind: SkipKind, line: int, rows: int = 1) -> None:
        self._counts[kind] = self._counts.get(kind, 0) + rows
        self._first_lines.setdefault(kind, line)

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(what=kind, rows=rows, line=self._first_lines[kind]) for kind, rows in self._counts.items()]


class Table(ABC):
    """An open file. Its columns are known, and its records can be read any number of times."""

    def __init__(self, name: str, headers: Sequence[str], *, types: Sequence[CellTypes] | None = None) -> None:
        """Leave out `types` for a format that holds nothing but text."""
        limits.check_columns(name, len(headers))
        self.name = name
        self.columns = name_columns(headers, types or ["text"] * len(headers))
        self.typed = types is not None
        """Whether numbers come from typed cells, so that "1.125" has a decimal point in any language."""
        self.skipped: list[Skipped] = []
        """The rows that were neither records nor the header, as far as the table has been read."""
        self.titles: list[str] = []
        """The text of the rows above the header, which may say how the cells are meant."""
        self.progress = 0.0
        """The share of the file that has been read."""
        self.detected: dict[str, object] = {}
        """The `[read]` options that were detected in this file and should hold for the next."""
        self.row_options: dict[str, object] = {}
        """The `header_rows` and `odd_rows` that the rows have needed, as far as the table has been read."""
        self.depends_on_wanted = False
        """Whether other wanted columns could give another table. Some formats that stream do not say."""
        self.suits_its_own_columns = False
        """Whether, if it was opened with no wanted columns, wanting any of its own would give this same table."""

    def numbered_batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Yield every record in order: the columns with these `keys`, or all of them, and then ROW.

        `checked` says that the same bytes have passed a full read, so that the other columns need not be parsed.
        """
        positions = {column.key: position for position, column in enumerate(self.columns)}
        if keys is not None:
            positions = {key: positions[key] for key in keys}
        self.progress = 0.0
        for frame in self._frames(list(positions.values()), checked):
            if frame.height:
                cells = {key: frame.get_column(str(position)) for key, position in positions.items()}
                yield pl.DataFrame({**cells, ROW: frame.get_column(ROW)})
        self.progress = 1.0

    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Yield the same batches as `numbered_batches`, without ROW."""
        for batch in self.numbered_batches(keys, checked=checked):
            batch.drop_in_place(ROW)
            yield batch

    @abstractmethod
    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        """Yield frames that have ROW and at least these columns, named by position: "0", "1" and so on."""


class LoadedTable(Table):
    """A table whose records are all in memory, in a frame such as `text_frame` makes."""

    def __init__(
        self, name: str, headers: Sequence[str], frame: pl.DataFrame, *, types: Sequence[CellTypes] | None = None
    ) -> None:
        super().__init__(name, headers, types=types)
        self._frame = frame

    @property
    def height(self) -> int:
        return self._frame.height

    def replace_cells(self, position: int, by_row: dict[int, str]) -> None:
        """Give the records with these source row numbers another text in one column."""
        texts = pl.col(ROW).replace_strict(by_row, default=pl.col(str(position)), return_dtype=pl.String)
        self._frame = self._frame.with_columns(texts.alias(str(position)))

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for start in range(0, self._frame.height, BATCH_ROWS):
            self.progress = start / self._frame.height
            yield self._frame.slice(start, BATCH_ROWS)


def row_range(first: int, count: int) -> pl.Series:
    """Return the ROW column of records that follow one another."""
    return pl.int_range(first, first + count, eager=True).alias(ROW)


def text_frame(columns: Iterable[Sequence[str | None]], rows: Sequence[int] | pl.Series) -> pl.DataFrame:
    """Return a frame of the columns, named by position, with `rows` as its ROW."""
    cells = [pl.Series(str(position), column, pl.String) for position, column in enumerate(columns)]
    return pl.DataFrame([*cells, pl.Series(ROW, rows, pl.Int64)])


def rows_frame(rows: Sequence[TextRow], width: int) -> pl.DataFrame:
    """Return a `text_frame` of the rows. A short row is filled with blanks, and a long one is cut."""
    cells = [row.cells if len(row.cells) >= width else row.cells + [""] * width for row in rows]
    return text_frame((list(map(itemgetter(position), cells)) for position in range(width)), [row.line for row in rows])
