"""Reads a partner's file as a table of text."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from ratchet.adapters.reading.table import Column, Skipped, Table, Wanted, agreed, find, name_columns
from ratchet.models import Frozen, parse

__all__ = ["Column", "ReadOptions", "Skipped", "Table", "agreed", "detect", "find", "from_frame", "open_table", "widen"]


class ReadOptions(Frozen):
    delimiter: str = ","

    def describe(self) -> str:
        return f"CSV, split at {self.delimiter!r}"


class _Frame(Table):
    def __init__(self, headers: Sequence[str], frame: pl.DataFrame) -> None:
        self.columns = name_columns(headers)
        self.skipped = []
        self._frame = frame.rename(dict(zip(frame.columns, [column.key for column in self.columns], strict=True)))

    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        self.progress = 1.0
        yield from (self._frame.select(keys) if keys else self._frame).iter_slices(200_000)


def detect(path: Path, settled: Mapping[str, str] = {}) -> ReadOptions:
    return parse(ReadOptions, settled, "--read")


def widen(options: ReadOptions, path: Path, wanted: Wanted, settled: Mapping[str, str] = {}) -> ReadOptions:
    return options


def open_table(path: Path, options: ReadOptions, wanted: Wanted = ()) -> Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        headers = next(csv.reader(file, delimiter=options.delimiter))
    return _Frame(headers, pl.read_csv(path, infer_schema=False, separator=options.delimiter))


def from_frame(frame: pl.DataFrame) -> Table:
    return _Frame(frame.columns, frame.cast(pl.String))
