"""JSON documents: `json_tables` finds where the records may be, and `json_layouts` how they are laid out."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ratchet.readers import limits, text
from ratchet.readers.choices import Choice, agreeing_with, decided, offer_tables
from ratchet.readers.columns import ROW, Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import PADDING
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.json_layouts import ORIENTS, is_keyed_records, is_list_of_records
from ratchet.readers.formats.json_lines.table import open_lines
from ratchet.readers.formats.json_lists import STAND_IN_RECORD, LongList, split_long_list
from ratchet.readers.formats.json_syntax import CHECKER, parse_json
from ratchet.readers.formats.json_tables import ROOT, STEP_IN, Container, containers_of, follow, list_choices
from ratchet.readers.grid import GRID_OPTIONS
from ratchet.readers.layout import Layout
from ratchet.readers.loaded_grid import load_grid
from ratchet.readers.nested import DOCUMENT_OPTIONS, Pairs, check_orient, json_text, load_records
from ratchet.readers.statements import check_wrapper
from ratchet.readers.table import LoadedTable, Table
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError
from ratchet.workspace.readings import Reading

MIN_STREAMED_CHARACTERS = 4_000_000
WRAPPER_KEYS = ("meta", "metadata", "header", "info", "summary", "pagination", "paging", "links")
"""An object under one of these keys describes the export."""


def open_json(path: Path, layout: Layout, wanted: Wanted) -> Table:
    content = text.decode(path.name, read_all(path), 1, layout.encoding).removeprefix("\ufeff").rstrip(PADDING.decode())
    if len(content) > MIN_STREAMED_CHARACTERS:
        if streamed := _open_long_list(path.name, content, layout):
            return streamed
        parse_json(path.name, content, decoder=CHECKER)
    limits.check_tree(path.name, len(content), limits.MAX_JSON_BYTES, "JSON that is not one list of records", layout)
    document = parse_json(path.name, content)
    del content  # The text of a large document need not stay in memory beside its records.
    offer_tables(layout, lambda: _choices(path.name, document, layout))
    containers = _find_records(path.name, document, layout)
    table = _load(path.name, containers, layout, wanted)
    return table if containers[0].outer_values else _with_wrapper(table, document, containers[0], layout)


def _open_long_list(name: str, content: str, layout: Layout) -> Table | None:
    """Read the records a piece at a time, if they are in one long list."""
    long_list = split_long_list(content.encode())
    if long_list is None:
        return None
    first_step, is_nested, _ = (layout.records or "").partition(STEP_IN)
    to_list = layout.model_copy(update={"records": first_step or ROOT}) if is_nested else layout
    try:
        document = parse_json(name, long_list.outline)
        offer_tables(layout, lambda: _choices(name, parse_json(name, long_list.with_first_items()), layout))
        container = _find_records(name, document, to_list)[0]
        if container.value != [STAND_IN_RECORD] or container.outer_values:
            return None
        if not is_nested and layout.orient in (None, "records"):
            table = _load_as_lines(name, long_list)
        else:
            table = _load_in_pieces(name, long_list, container, layout)
    except (InputError, DriftError):
        return None  # Parsing the whole document names the fault by its true line, and shows what is in the records.
    return table if table is None or is_nested else _with_wrapper(table, document, container, layout)


def _load_as_lines(name: str, long_list: LongList) -> LoadedTable | None:
    """Read a list of objects as JSON Lines, which takes a fraction of the time."""
    table = open_lines(name, lambda: long_list.pieces)
    frame = pl.concat(table.numbered_batches())
    frame.columns = [*map(str, range(len(table.columns))), ROW]
    if frame.height != long_list.items:
        return None
    headers = [column.header for column in table.columns]
    return LoadedTable(name, headers, frame, types=[column.types for column in table.columns])


def _load_in_pieces(name: str, long_list: LongList, container: Container, layout: Layout) -> LoadedTable | None:
    """Read the records of any other layout in which each item of the list stands for itself."""
    path = layout.records or ROOT
    if STEP_IN not in path and (layout.orient == "columns" or "index" in dict(container.around)):
        return None
    to_items = ORIENTS[check_orient(layout, ORIENTS)]

    def items() -> Iterator[Pairs]:
        first: list[Any] = []
        for piece in long_list.lists():
            values = parse_json(name, piece)
            if STEP_IN in path:
                for inner in follow(name, [container._replace(value=values)], path):
                    yield from _with_outer_values(name, to_items(name, inner.value, inner.around), inner, 1)
            else:
                # The list's first row decides which names the columns have.
                yield from to_items(name, first + values, container.around)[len(first) :]
                first = first or values[:1]

    table = load_records(name, items(), typed=True)
    return table if table.height else None


def _with_wrapper(table: LoadedTable, document: Any, container: Container, layout: Layout) -> Table:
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
            if is_list_of_records(value):
                return {}
            if isinstance(value, tuple):
                if key.lower().lstrip("_") in WRAPPER_KEYS or any(item is records for _, item in value):
                    objects.append(value)
            else:
                members[key] = value
    return members


def _load(name: str, containers: list[Container], layout: Layout, wanted: Wanted) -> LoadedTable:
    to_items = ORIENTS[check_orient(layout, ORIENTS)]
    records: list[Pairs] = []
    for container in containers:
        items = to_items(name, container.value, container.around)
        if not container.outer_values and items and all(isinstance(item, list) for item in items):
            return load_grid(name, [_row_as_text(name, row) for row in items], decided(layout), wanted)
        records += _with_outer_values(name, items, container, len(records) + 1)
    return load_records(name, records, typed=True)


def _with_outer_values(name: str, items: list[Any], container: Container, first_number: int) -> Iterator[Pairs]:
    for number, item in enumerate(items, first_number):
        if not isinstance(item, tuple):
            raise InputError(f"Item {number} of {name} is not an object, so it is not a record.", "correct that item")
        yield item + container.outer_values


def _row_as_text(name: str, row: list[Any]) -> list[str]:
    cells = []
    for value in row:
        if isinstance(value, str):
            cells.append(value)
        else:
            cells.append("" if value is None else json_text(name, value, 1))
    return cells


def _choices(name: str, document: Any, layout: Layout) -> list[Choice]:
    """Return the tables to choose from, or none if there is only the one that is read anyway."""
    if not isinstance(document, tuple | list):
        return []
    containers = containers_of(name, document)
    choices = agreeing_with(layout, list_choices(name, containers))
    usual = [layout.records] if layout.records else [container.path for container in _likely_containers(containers)]
    return [] if len(usual) == 1 and [choice.options for choice in choices] == [{"records": usual[0]}] else choices


def _find_records(name: str, document: Any, layout: Layout) -> list[Container]:
    """Return the container of the records or, if they are nested in others, that of each."""
    if not isinstance(document, tuple | list):
        raise InputError(f"{name} holds a single value and no records.", "ask the partner for a list of objects")
    containers = containers_of(name, document)
    pinned = layout.records
    if pinned is None:
        candidates = _likely_containers(containers)
    else:
        candidates = [container for container in containers if container.path == pinned]
        if not candidates and (nested := follow(name, containers, pinned)):
            return nested
        # A document that was one record, and now wraps a list of them, has moved its records.
        is_lone = pinned == ROOT and isinstance(document, tuple) and layout.orient is None
        if not candidates or (is_lone and any(is_list_of_records(value) for _, value in document)):
            raise DriftError(f"{name} does not have its records at {pinned!r}.")
    if len(candidates) > 1:
        paths = " and ".join(repr(container.path) for container in candidates[:5])
        raise AmbiguityError(
            f"{name} is ambiguous: {paths} each hold a list of records.",
            f"choose one, as in --read {shlex.quote(f'records={candidates[0].path}')}",
            [Reading(f"the list at {one.path!r}", {"records": one.path}) for one in candidates],
        )
    return candidates


def _likely_containers(containers: list[Container]) -> list[Container]:
    """Return every list of records, or else the first object of records under their ids, or else the root."""
    lists = [container for container in containers if is_list_of_records(container.value)]
    if lists:
        return lists
    keyed = [container for container in containers if is_keyed_records(container.value)]
    return (keyed or containers)[:1]


FORMAT = FileFormat(
    name="json",
    title="JSON",
    open=open_json,
    options={**DOCUMENT_OPTIONS, **GRID_OPTIONS},
    needs_encoding=True,
    loads_whole=True,
    # The two give the same cells, and a file of one record could be either.
    also_accepts=("jsonl",),
)
