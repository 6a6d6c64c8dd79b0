"""JSON documents: a list of objects or of rows, such a list inside an object, or objects under their ids."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ratchet.readers import limits, text
from ratchet.readers.choices import decided
from ratchet.readers.columns import ROW, Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import PADDING
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.json_lines.table import open_lines
from ratchet.readers.formats.json_lists import STAND_IN_RECORD, split_long_list
from ratchet.readers.formats.json_syntax import CHECKER, is_json, parse_json
from ratchet.readers.grid import GRID_OPTIONS, load_grid
from ratchet.readers.layout import Layout
from ratchet.readers.nested import DOCUMENT_OPTIONS, Pairs, json_text, load_records
from ratchet.readers.statements import check_wrapper
from ratchet.readers.table import LoadedTable, Table
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

ROOT = "."
MIN_STREAMED_CHARACTERS = 4_000_000
WRAPPER_KEYS = ("meta", "metadata", "header", "info", "summary", "pagination", "paging", "links")
"""An object under one of these keys describes the export."""


class _Container(NamedTuple):
    """A list or an object in a document, which may hold its records."""

    path: str
    value: list[Any] | Pairs


def open_json(path: Path, layout: Layout, wanted: Wanted) -> Table:
    content = text.decode(path.name, read_all(path), 1, layout.encoding).removeprefix("\ufeff").rstrip(PADDING.decode())
    if len(content) > MIN_STREAMED_CHARACTERS:
        if streamed := _open_as_lines(path.name, content, layout):
            return streamed
        parse_json(path.name, content, decoder=CHECKER)
    limits.check_tree(path.name, len(content), limits.MAX_JSON_BYTES, "JSON that is not one list of objects", layout)
    document = parse_json(path.name, content)
    del content  # The text of a large document need not stay in memory beside its records.
    container = _find_records(path.name, document, layout.records)
    table = _load_items(path.name, _items(container.value), layout, wanted)
    return _with_wrapper(table, document, container, layout)


def _open_as_lines(name: str, content: str, layout: Layout) -> Table | None:
    """Read the records as JSON Lines, in a fraction of the time and memory, if they are one long list of objects."""
    long_list = split_long_list(content.encode())
    if long_list is None:
        return None
    try:
        document = parse_json(name, long_list.outline)
        container = _find_records(name, document, layout.records)
        if container.value != [STAND_IN_RECORD]:
            return None
        table = open_lines(name, lambda: long_list.pieces)
        frame = pl.concat(table.numbered_batches())
    except InputError:
        return None  # Parsing the whole document names the fault by its true line.
    frame.columns = [*map(str, range(len(table.columns))), ROW]
    if frame.height != long_list.items:
        return None
    headers = [column.header for column in table.columns]
    loaded = LoadedTable(name, headers, frame, types=[column.types for column in table.columns])
    return _with_wrapper(loaded, document, container, layout)


def _with_wrapper(table: LoadedTable, document: Any, container: _Container, layout: Layout) -> Table:
    """Note where in an object the records are, and hold them to what the object says of them."""
    if isinstance(document, tuple):
        table.detected = {"records": container.path}
        if container.value is not document:
            headers = [column.header for column in table.columns]
            check_wrapper(table.name, _members_beside(document, container.value), headers, table.height, layout)
    return table


def _members_beside(wrapper: Pairs, records: object) -> dict[str, object]:
    """Return the plain values around the records. If there is another list, a count may be its own: return none."""
    members: dict[str, object] = {}
    objects = [wrapper]
    for pairs in objects:
        for key, value in pairs:
            if value is records:
                continue
            if _is_list_of_records(value):
                return {}
            if isinstance(value, tuple):
                if key.lower().lstrip("_") in WRAPPER_KEYS or any(item is records for _, item in value):
                    objects.append(value)
            else:
                members[key] = value
    return members


def _load_items(name: str, items: list[Any], layout: Layout, wanted: Wanted) -> LoadedTable:
    if items and all(isinstance(item, list) for item in items):
        return load_grid(name, [_row_as_text(name, row) for row in items], decided(layout), wanted)
    for number, item in enumerate(items, 1):
        if not isinstance(item, tuple):
            raise InputError(f"Item {number} of {name} is not an object, so it is not a record.", "correct that item")
    return load_records(name, items, typed=True)


def _row_as_text(name: str, row: list[Any]) -> list[str]:
    cells = []
    for value in row:
        if isinstance(value, str):
            cells.append(value)
        else:
            cells.append("" if value is None else json_text(name, value, 1))
    return cells


def _find_records(name: str, document: Any, pinned: str | None) -> _Container:
    if isinstance(document, list) and pinned in (None, ROOT):
        return _Container(ROOT, document)
    if not isinstance(document, tuple | list):
        raise InputError(f"{name} holds a single value and no records.", "ask the partner for a list of objects")
    containers = [_Container(ROOT, document), *_containers_in(name, document)] if isinstance(document, tuple) else []
    if pinned is None:
        candidates = _likely_containers(containers)
    else:
        candidates = [container for container in containers if container.path == pinned]
        # A document that was one record, and now wraps a list of them, has moved its records.
        if not candidates or (pinned == ROOT and any(_is_list_of_records(value) for _, value in document)):
            raise DriftError(f"{name} does not have its records at {pinned!r}.")
    if len(candidates) > 1:
        paths = " and ".join(repr(container.path) for container in candidates[:5])
        raise AmbiguityError(
            f"{name} is ambiguous: {paths} each hold a list of records.",
            f"choose one, as in --read {shlex.quote(f'records={candidates[0].path}')}",
        )
    return candidates[0]


def _likely_containers(containers: list[_Container]) -> list[_Container]:
    """Return every list of records, or else the first object of records under their ids, or else the root."""
    lists = [container for container in containers if _is_list_of_records(container.value)]
    if lists:
        return lists
    keyed = [container for container in containers if _is_keyed_records(container.value)]
    return (keyed or containers)[:1]


def _containers_in(name: str, pairs: Pairs, prefix: str = "", depth: int = 1) -> Iterator[_Container]:
    """Yield the lists and objects in an object, at any depth, but none from inside a record."""
    limits.check_nesting(name, depth)
    holds_records = _is_keyed_records(pairs)
    for key, value in pairs:
        if isinstance(value, list | tuple):
            yield _Container(prefix + key, value)
        if isinstance(value, tuple) and not holds_records:
            yield from _containers_in(name, value, f"{prefix}{key}.", depth + 1)


def _items(value: list[Any] | Pairs) -> list[Any]:
    """Return a container's records. Ids become the column `key`, and any other object is a single record."""
    if isinstance(value, list):
        return value
    if _is_keyed_records(value):
        return [(("key", key), *pairs) for key, pairs in value]
    return [value]


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], tuple | list)


def _is_keyed_records(value: Any) -> bool:
    """Tell whether an object holds records under their ids: its values are objects that all have some key."""
    if not isinstance(value, tuple) or len(value) < 2 or not all(isinstance(item, tuple) for _, item in value):
        return False
    shared_keys = set(dict(value[0][1]))
    for _, item in value:
        shared_keys.intersection_update(key for key, _ in item)
    return bool(shared_keys)


FORMAT = FileFormat(
    name="json",
    title="JSON",
    open=open_json,
    recognizes=is_json,
    # A file that is named as JSON Lines and does not begin with an object can only be a document.
    extensions=(".json", ".jsonl", ".ndjson"),
    options={**DOCUMENT_OPTIONS, **GRID_OPTIONS},
    needs_encoding=True,
    loads_whole=True,
    # The two give the same cells, and a file of one record could be either.
    also_accepts=("jsonl",),
)
