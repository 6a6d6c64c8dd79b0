"""What every reader gives: named columns, and records as batches of text."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.errors import AmbiguityError
from ratchet.models import Frozen

Wanted = Sequence[Sequence[str]]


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
    columns: list[Column]
    typed = False
    """Numbers came from typed cells, so "1.125" has a decimal point whatever the partner's language."""
    skipped: list[Skipped]
    progress = 0.0

    @abstractmethod
    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Every record in order, as text. `checked` says that these bytes have passed a full read before."""


def name_columns(headers: Sequence[str]) -> list[Column]:
    headers = [header if header.strip() else "" for header in headers]
    counts = Counter(headers)
    seen: Counter[str] = Counter()
    columns = []
    for position, header in enumerate(headers, 1):
        seen[header] += 1
        key = header
        if not header or counts[header] > 1:
            key = f"{header}#{seen[header] if header else position}"
            while key in counts:
                key += "#"
        columns.append(Column(key, header))
    return columns


def find(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """The columns that answer to any of `names`."""
    return [column for column in columns if column.key in names or column.header in names]


def agreed(batch: pl.DataFrame, found: Sequence[Column]) -> pl.Series:
    """The cells of a column that may be in the file more than once."""
    first = batch[found[0].key]
    for other in found[1:]:
        if not first.fill_null("").equals(batch[other.key].fill_null("")):
            raise AmbiguityError(f"Duplicate header {other.header!r}.", f"--map '{other.key}=FIELD'")
    return first
