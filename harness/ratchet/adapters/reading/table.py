"""What every reader gives: named columns, and records as batches of text."""

import shlex
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.reading import limits
from ratchet.errors import AmbiguityError
from ratchet.models import Frozen

Wanted = Sequence[Sequence[str]]
BATCH_ROWS = 100_000


@dataclass(frozen=True)
class Column:
    key: str
    """Unique within the table: the header itself, or `Price#2` for a repeated one and `#1` for a blank one."""
    header: str


class Skipped(Frozen):
    """Rows of one kind that are not records; `line` is the first of them."""

    what: str
    rows: int
    line: int


class Table(ABC):
    def __init__(self, name: str, headers: Sequence[str], *, typed: bool) -> None:
        limits.check_columns(name, len(headers))
        self.name = name
        self.columns = _name_columns(headers)
        self.typed = typed
        """Numbers came from typed cells, so "1.125" has a decimal point whatever the partner's language."""
        self.skipped: list[Skipped] = []
        self.progress = 0.0
        self.pins: dict[str, object] = {}
        """The options that were worked out from this file and should hold for the next."""

    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Every record in order, as text. `checked` says that these bytes have passed a full read before."""
        positions = {column.key: position for position, column in enumerate(self.columns)}
        chosen = positions if keys is None else {key: positions[key] for key in keys}
        self.progress = 0.0
        for frame in self._frames(list(chosen.values()), checked):
            if frame.height:
                cells = {key: frame.get_column(str(position)) for key, position in chosen.items()}
                yield pl.DataFrame(cells or None, height=frame.height)
        self.progress = 1.0

    @abstractmethod
    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        """At least those columns, named by position, because polars takes some headers for patterns."""


class LoadedTable(Table):
    """The records of a format that can only be read whole."""

    def __init__(self, name: str, headers: Sequence[str], frame: pl.DataFrame, *, typed: bool) -> None:
        super().__init__(name, headers, typed=typed)
        self._frame = frame

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        for start in range(0, self._frame.height, BATCH_ROWS):
            self.progress = start / self._frame.height
            yield self._frame.slice(start, BATCH_ROWS)


def text_frame(columns: Iterable[Sequence[str | None]], height: int) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(str(n), cells, pl.String) for n, cells in enumerate(columns)] or None, height=height)


def _name_columns(headers: Sequence[str]) -> list[Column]:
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
        while key == "*" or (key.startswith("^") and key.endswith("$")) or (key != header and key in counts):
            key += "#"
        columns.append(Column(key, header))
    return columns


def fold(header: str) -> str:
    """A header without the differences that nobody means: letter case, stray spaces, how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def find(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """The columns that answer to any of `names`: exactly, or else but for letter case and spaces."""
    found: set[Column] = set()
    for name in names:
        exact = [column for column in columns if name in (column.key, column.header)]
        found.update(exact or (column for column in columns if fold(name) in (fold(column.key), fold(column.header))))
    return [column for column in columns if column in found]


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
