"""Puts the small files of a glob together. A call to polars costs as much as a thousand rows do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import cast

import polars as pl

from ratchet.adapters.sources.chunks import Result
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.readers import Column
from ratchet.readers.table import BATCH_ROWS
from ratchet.workspace.threads import in_order


@dataclass(frozen=True)
class SmallFiles:
    """Files that follow one another and have the same columns."""

    parts: list[SourceFile]
    tables: list[pl.DataFrame]
    """All the rows of each file, with RECORD and ROW."""

    @property
    def columns(self) -> list[Column]:
        return self.parts[0].header.columns

    @cached_property
    def rows(self) -> pl.DataFrame:
        return pl.concat(self.tables, rechunk=True)

    @property
    def spans(self) -> list[slice]:
        """Where each file is in `rows`."""
        ends = list(accumulate(table.height for table in self.tables))
        return list(map(slice, [0, *ends], ends))

    def has_room_for(self, part: SourceFile) -> bool:
        return sum(table.height for table in self.tables) < BATCH_ROWS and _kinds(part) == _kinds(self.parts[0])


def in_groups(parts: Sequence[SourceFile]) -> Iterator[SmallFiles | SourceFile]:
    """Yield the files in order: the small ones in groups, and any other alone. So is the only one that is given."""
    group: SmallFiles | None = None
    tables = for_each_file(SourceFile.whole_table, parts) if len(parts) > 1 else [None] * len(parts)
    for part, table in zip(parts, tables, strict=True):
        if group and (table is None or not group.has_room_for(part)):
            yield group
            group = None
        if table is None:
            yield part
            continue
        group = group or SmallFiles([], [])
        group.parts.append(part)
        group.tables.append(table)
    if group:
        yield group


def in_runs(each: Iterable[SmallFiles | SourceFile]) -> Iterator[Iterator[SmallFiles] | SourceFile]:
    """Yield a lone file as it is, and groups that follow one another as one run, for threads to work on."""
    for are_groups, run in groupby(each, lambda files: isinstance(files, SmallFiles)):
        if are_groups:
            yield cast("Iterator[SmallFiles]", run)
        else:
            yield from cast("Iterator[SourceFile]", run)


def for_each_file(read: Callable[[SourceFile], Result], parts: Sequence[SourceFile]) -> Iterator[Result]:
    """Yield what `read` gives for each file. A large file keeps every core busy, and small ones do so together."""
    for are_small, following in groupby(parts, lambda part: part.may_be_read_beside_others):
        apply = in_order if are_small else map
        yield from apply(read, following)


def _kinds(part: SourceFile) -> list[tuple[str, str, str]]:
    return [(column.key, column.header, column.types) for column in part.header.columns]
