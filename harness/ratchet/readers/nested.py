"""Flattens the records of JSON and XML into columns that are named by dotted path."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import ROW
from ratchet.readers.file_format import OptionPhrases
from ratchet.readers.layout import Layout
from ratchet.readers.table import LoadedTable, row_range, text_frame
from ratchet.readers.typed_numbers import TypedNumber, types_of
from ratchet.workspace.errors import InputError

DOCUMENT_OPTIONS: OptionPhrases = {
    "records": lambda path: f"records at {path}",
    "orient": lambda orient: f"laid out as {orient}",
}
"""These `[read]` options apply to every format that holds its records somewhere in a tree."""

EACH = "[]"
"""In the path of `records`, this follows outer records whose values come along as columns."""

USUAL_MEMBER_BYTES = 20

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
    return value if isinstance(value, TypedNumber) else json.dumps(value, ensure_ascii=False)


def record_frame(name: str, records: Sequence[FlatRecord], slots: Sequence[Slot], rows: pl.Series) -> pl.DataFrame:
    """Return a frame with a column for each slot, and `rows` as its ROW."""
    try:
        frame = text_frame((_cells_at(records, slot) for slot in slots), rows)
    except UnicodeEncodeError:
        raise InputError(
            f"{name} has a \\u escape that is half of a character.", "ask the partner to send it again"
        ) from None
    if slots:
        longest = frame.select(pl.exclude(ROW).str.len_chars().max().fill_null(0)).row(0)
        limits.check_cell(name, max(longest))
    return frame


def load_records(name: str, objects: Iterable[Pairs], *, typed: bool) -> LoadedTable:
    """Return a table with a record for each object, numbered by position."""
    records = [flatten(name, pairs) for pairs in objects]
    finder = SlotFinder(name)
    for record in records:
        finder.add(record)
    slots = finder.slots()
    limits.check_keys(name, len(slots), len(records), sum(map(len, records)) * USUAL_MEMBER_BYTES)
    types = [types_of(_cells_at(records, slot)) for slot in slots] if typed else None
    frame = record_frame(name, records, slots, row_range(1, len(records)))
    return LoadedTable(name, [path for path, _ in slots], frame, types=types)


def _cells_at(records: Sequence[FlatRecord], slot: Slot) -> list[str | None]:
    return [record.get(slot) for record in records]
