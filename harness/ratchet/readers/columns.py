"""Gives each column of a table a unique key, and finds columns by their headers."""

import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading

ROW = "\0row"
"""The column of source row numbers: where a person would look for each record in its file, counted from 1."""

Wanted = Sequence[Sequence[str]]
"""For each column that an adapter reads, the headers that it may have."""


class WantedAmongOthers(list[list[str]]):
    """The columns that an adapter names, where one of its steps may read any other as well."""


CellTypes = Literal["text", "numbers", "both"]
"""Whether a column has typed numbers with a decimal point, and if so whether it may also have text that looks alike."""


@dataclass(frozen=True)
class Column:
    key: str
    """This is unique within the table: the header itself, or `Price#2` for a repeated one and `#1` for a blank one."""
    header: str
    types: CellTypes = field(default="text", compare=False)
    from_cells: bool = field(default=False, compare=False)
    """Whether a step may have made its header from a cell. That is the partner's data, and no receipt may name it."""


def name_columns(headers: Sequence[str], types: Sequence[CellTypes]) -> list[Column]:
    """Return a column for each header, with a key that no other has."""
    headers = [header if header.strip() else "" for header in headers]
    counts = Counter(headers)
    seen: Counter[str] = Counter()
    columns = []
    for position, header in enumerate(headers):
        seen[header] += 1
        if not header:
            key = f"#{position + 1}"
        elif counts[header] > 1:
            key = f"{header}#{seen[header]}"
        else:
            key = header
        while _is_reserved(key) or (key != header and key in counts):
            key += "#"
        columns.append(Column(key, header, types[position]))
    return columns


def _is_reserved(key: str) -> bool:
    # polars takes `*` and `^...$` for patterns of names, and Ratchet's own columns begin with a NUL.
    if key.startswith("\0"):
        return not key.endswith("#")
    return key == "*" or (key.startswith("^") and key.endswith("$"))


def fold(header: str) -> str:
    """Return the header without the differences that nobody means: letter case, stray spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().split())


def find_columns(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """Return the columns that have any of `names`. A name with no exact match may differ in letter case and spaces."""
    keys: set[str] = set()
    for name in names:
        matching = [column.key for column in columns if column.key == name or column.header == name]
        if not matching:
            folded = fold(name)
            matching = [column.key for column in columns if folded in (fold(column.key), fold(column.header))]
        keys.update(matching)
    return [column for column in columns if column.key in keys]


def count_wanted(headers: Iterable[str], wanted: Wanted) -> int:
    """Return how many of the wanted columns are among `headers`."""
    if not wanted:
        return 0
    folded = {fold(header) for header in headers}
    return sum(not folded.isdisjoint(map(fold, names)) for names in wanted)


def count_in_rows(rows: Iterable[Sequence[str]], wanted: Wanted) -> Iterator[int]:
    """Yield how many of the wanted columns each row has, as far as the first row that has them all."""
    for cells in rows:
        count = count_wanted(cells, wanted)
        yield count
        if count == len(wanted):
            return


def merge_duplicates(batch: pl.DataFrame, duplicates: Sequence[Column], field: str | None = None) -> pl.Series:
    """Return the cells of a column that may be in the file more than once. Its copies must hold the same values.

    With the `field` that is to read it, the error offers each copy as a choice.
    """
    cells = batch.get_column(duplicates[0].key)
    for other in duplicates[1:]:
        if not cells.fill_null("").equals(batch.get_column(other.key).fill_null("")):
            choices = " or ".join(f"--map {shlex.quote(f'{column.key}=FIELD')}" for column in duplicates)
            raise AmbiguityError(
                f"The header {other.header!r} is duplicated: columns {duplicates[0].key!r} and {other.key!r} "
                "both match it and hold different values.",
                f"choose one with {choices}",
                [Reading(f"column {one.key!r}", pins={one.key: [field]}) for one in duplicates] if field else [],
            )
    return cells
