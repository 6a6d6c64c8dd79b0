"""Flattens the records of JSON and XML into columns named by dotted path."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from ratchet.readers import limits
from ratchet.readers.table import ROW, LoadedTable, Number, Table, points_of, row_range, text_frame
from ratchet.workspace.errors import InputError

Pairs = tuple[tuple[str, Any], ...]
"""An object. It is not a dict, which would keep only the last value of a repeated key."""
Slot = tuple[str, int]
"""A path, and how many other values that path has had in the same record."""
Record = dict[Slot, str | None]


def flatten(name: str, pairs: Pairs, record: Record | None = None, prefix: str = "", depth: int = 1) -> Record:
    record = {} if record is None else record
    limits.check_nesting(name, depth)
    for key, value in pairs:
        if isinstance(value, tuple):
            flatten(name, value, record, f"{prefix}{key}.", depth + 1)
            continue
        cell = value if value is None or isinstance(value, str) else json_text(name, value, depth)
        slot = prefix + key, 0
        while record.setdefault(slot, cell) != cell:
            slot = slot[0], slot[1] + 1
    return record


def json_text(name: str, value: Any, depth: int) -> str:
    limits.check_nesting(name, depth)
    if isinstance(value, list):
        return f"[{', '.join(json_text(name, item, depth + 1) for item in value)}]"
    if isinstance(value, tuple):
        members = (f"{json_text(name, key, depth)}: {json_text(name, item, depth + 1)}" for key, item in value)
        return f"{{{', '.join(members)}}}"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def note_slots(name: str, slots: dict[Slot, bool], records: Iterable[Record]) -> None:
    """Adds the slots of `records` in the order first seen, each with whether it has held a value."""
    for record in records:
        for slot, cell in record.items():
            if not slots.get(slot):
                slots[slot] = cell is not None
        limits.check_columns(name, len(slots))


def columns_of(slots: dict[Slot, bool]) -> list[Slot]:
    """An object that is null in some records is not a column beside those of its members."""
    parents = {path[:end] for path, _ in slots for end, mark in enumerate(path) if mark == "."}
    return [slot for slot, used in slots.items() if used or slot[0] not in parents]


def record_frame(name: str, records: Sequence[Record], slots: Sequence[Slot], rows: pl.Series) -> pl.DataFrame:
    try:
        frame = text_frame(([record.get(slot) for record in records] for slot in slots), rows)
    except UnicodeEncodeError:
        raise InputError(
            f"{name} has a \\u escape that is half of a character.", "ask the partner to send it again"
        ) from None
    limits.check_cell(
        name, max(frame.select(pl.exclude(ROW).str.len_chars().max().fill_null(0)).row(0)) if slots else 0
    )
    return frame


def load_records(name: str, objects: Iterable[Pairs], *, typed: bool) -> Table:
    records = [flatten(name, pairs) for pairs in objects]
    seen: dict[Slot, bool] = {}
    note_slots(name, seen, records)
    slots = columns_of(seen)
    points = [points_of([record.get(slot) for record in records]) for slot in slots] if typed else None
    frame = record_frame(name, records, slots, row_range(1, len(records)))
    return LoadedTable(name, [path for path, _ in slots], frame, points=points)
