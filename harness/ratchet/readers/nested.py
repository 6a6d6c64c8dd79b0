"""Flattens the records of JSON and XML into columns that are named by dotted path."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import ROW, CellTypes
from ratchet.readers.file_format import OptionPhrases
from ratchet.readers.layout import Layout
from ratchet.readers.table import LoadedTable, row_range, text_frame
from ratchet.readers.typed_numbers import TypedNumber, cells_that_tell_types, types_of
from ratchet.workspace.errors import InputError

DOCUMENT_OPTIONS: OptionPhrases = {
    "records": lambda path: f"records at {path}",
    "orient": lambda orient: f"laid out as {orient}",
}
"""These `[read]` options apply to every format that holds its records somewhere in a tree."""

EACH = "[]"
"""In the path of `records`, this follows outer records whose values come along as columns."""

USUAL_MEMBER_BYTES = 20
BATCH_RECORDS = 50_000

_encode = json.JSONEncoder(ensure_ascii=False).encode

Pairs = tuple[tuple[str, Any], ...]
"""An object, as its keys and values. A dict would keep only the last value of a repeated key."""
Slot = tuple[str, int]
"""The place of a cell in a record: its path, and how many other values that path has had in the same record."""
FlatRecord = dict[Slot, str | None]


def check_orient(layout: Layout, known: Collection[str]) -> str:
    """Return the layout's `orient`. Raise InputError if it is not one of those that the format knows."""
    orient = layout.orient or "records"
    if orient not in known:
        raise InputError(f"{orient!r} is not an orient of this format.", f"use one of {', '.join(known)}")
    return orient


class SlotFinder:
    """Collects the slots of a file's records, which become its columns."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._has_value: dict[Slot, bool] = {}

    def add(self, record: FlatRecord) -> None:
        has_value = self._has_value
        for slot, cell in record.items():
            if not has_value.get(slot):
                has_value[slot] = cell is not None
        limits.check_columns(self._name, len(has_value))

    def slots(self) -> list[Slot]:
        """Return them in the order first seen. An object that is null in some records is not a column itself."""
        parents: set[str] = set()
        for path, _ in self._has_value:
            parents.update(path[:end] for end, character in enumerate(path) if character == ".")
        return [slot for slot, has_value in self._has_value.items() if has_value or slot[0] not in parents]


def flatten(name: str, pairs: Pairs) -> FlatRecord:
    """Return an object's values by slot. A list becomes JSON text."""
    record: FlatRecord = {}
    _flatten_into(record, name, pairs, "", 1)
    return record


def _flatten_into(record: FlatRecord, name: str, pairs: Pairs, prefix: str, depth: int) -> None:
    limits.check_nesting(name, depth)
    for key, value in pairs:
        if isinstance(value, tuple):
            _flatten_into(record, name, value, f"{prefix}{key}.", depth + 1)
            continue
        cell = value if value is None or isinstance(value, str) else json_text(name, value, depth)
        path = prefix + key
        # A path that comes again with another value takes the next free slot.
        repeats = 0
        while record.setdefault((path, repeats), cell) != cell:
            repeats += 1


def json_text(name: str, value: Any, depth: int) -> str:
    """Return a value as JSON, with its numbers as they were written."""
    limits.check_nesting(name, depth)
    if isinstance(value, list):
        items = [json_text(name, item, depth + 1) for item in value]
        return "[" + ", ".join(items) + "]"
    if isinstance(value, tuple):
        members = [f"{json_text(name, key, depth)}: {json_text(name, item, depth + 1)}" for key, item in value]
        return "{" + ", ".join(members) + "}"
    return value if isinstance(value, TypedNumber) else _encode(value)


def record_frame(name: str, records: Sequence[FlatRecord], slots: Sequence[Slot], rows: pl.Series) -> pl.DataFrame:
    """Return a frame with a column for each slot, and `rows` as its ROW."""
    try:
        frame = text_frame((_cells_at(records, slot) for slot in slots), rows)
    except UnicodeEncodeError:
        raise InputError(
            f"{name} has a \\u escape that is half of a character.", "ask the partner to send it again"
        ) from None
    check_cells(name, frame.drop(ROW))
    return frame


def check_cells(name: str, cells: pl.DataFrame) -> None:
    for column in cells:
        # Bytes are quicker to count, and never fewer.
        if (column.str.len_bytes() > limits.MAX_CELL_CHARACTERS).any():
            limits.check_cell(name, max(column.str.len_chars().drop_nulls()))


class RecordColumns:
    """Gathers a table's records in batches, so that only one batch at a time is held as Python's objects."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._finder = SlotFinder(name)
        self._frames: list[tuple[list[Slot], pl.DataFrame]] = []
        self._members = 0
        self.height = 0

    def add(self, records: Sequence[FlatRecord], expand: Callable[[pl.DataFrame], pl.DataFrame] | None = None) -> None:
        """Add records. If they stand for more, `expand` makes the cells of all from the cells of these."""
        slots = list(dict.fromkeys(chain.from_iterable(records)))
        self._finder.add(dict.fromkeys(slots))
        members = sum(map(len, records))
        self._check_keys(len(set(slots).intersection(self._finder.slots())), len(records), members)
        frame = record_frame(self._name, records, slots, row_range(1, len(records))).drop(ROW)
        self._finder.add({slot: "" for slot, cells in zip(slots, frame, strict=True) if cells.count()})
        if expand and records:
            frame = expand(frame)
            check_cells(self._name, frame)
            members = members * frame.height // len(records)
        self._frames.append((slots, frame))
        self._members += members
        self.height += frame.height

    def table(self, types: Mapping[Slot, CellTypes] | None = None) -> LoadedTable:
        """Return the table, with its records numbered by position."""
        slots = self._finder.slots()
        self._check_keys(len(slots), self.height, self._members)
        columns = {slot: pl.Series(str(position), dtype=pl.String) for position, slot in enumerate(slots)}
        for own_slots, frame in self._frames:
            cells = dict(zip(own_slots, frame, strict=True))
            blank = pl.Series(dtype=pl.String).clear(frame.height)
            for slot, column in columns.items():
                column.append(cells.get(slot, blank))
        frame = pl.DataFrame([*columns.values(), row_range(1, self.height)])
        kinds = None if types is None else [types[slot] for slot in slots]
        return LoadedTable(self._name, [path for path, _ in slots], frame, types=kinds)

    def _check_keys(self, columns: int, records: int, members: int) -> None:
        limits.check_keys(self._name, columns, records, members * USUAL_MEMBER_BYTES)


def load_records(name: str, objects: Iterable[Pairs], *, typed: bool) -> LoadedTable:
    """Return a table with a record for each object, numbered by position."""
    columns = RecordColumns(name)
    telling: dict[Slot, list[str]] = defaultdict(list)
    flattened = (flatten(name, pairs) for pairs in objects)
    while records := list(islice(flattened, BATCH_RECORDS)):
        columns.add(records)
        for slot in set(chain.from_iterable(records)) if typed else ():
            telling[slot] += cells_that_tell_types(_cells_at(records, slot))
    return columns.table({slot: types_of(cells) for slot, cells in telling.items()} if typed else None)


def _cells_at(records: Sequence[FlatRecord], slot: Slot) -> list[str | None]:
    return list(map(dict.get, records, repeat(slot)))
