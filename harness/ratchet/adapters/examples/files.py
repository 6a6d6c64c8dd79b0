"""Opens a file of examples as columns of text, by the keys or the headers that it has."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ratchet.adapters.values.words import words
from ratchet.readers import ReadOptions, Table, detect_tables, open_table, text
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import detect_encoding
from ratchet.readers.formats import format_of
from ratchet.workspace.errors import InputError, RatchetError
from ratchet.workspace.spreadsheets import FORMULA, HARMLESS

# Every row under the header is an example, even one that looks like a total or a heading.
_KEEP_EVERY_ROW = {"total": "keep", "notes": "keep", "odd_rows": "keep", "short_rows": "pad"}
_HOW_TO_WRITE_JSON = 'write each as {"FIELD": VALUE}, with double quotes, no comments and no comma before a bracket'
_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")


class Given(NamedTuple):
    """What one key holds: texts, booleans, None, and lists and objects of those."""

    owners: list[int]
    """The position of each record or item that has the key."""
    values: list[Any]


def by_key(owners: list[int], objects: list[dict[str, Any]]) -> dict[str, Given]:
    columns = {}
    for key in dict.fromkeys(key for keys in dict.fromkeys(map(tuple, objects)) for key in keys):
        values = [one[key] for one in objects if key in one]
        is_in_all = len(values) == len(objects)
        own = owners if is_in_all else [owner for owner, one in zip(owners, objects, strict=True) if key in one]
        columns[key] = Given(own, values)
    return columns


def read_columns(path: Path, known: Collection[str]) -> dict[str, Given]:
    """Return the file's records by key. The `known` keys tell its table or its list of records from any others."""
    if not path.stat().st_size:
        return {}
    try:
        # The readers give the same blank for a null and for a key that is left out, and here the two differ.
        if format_of(path).name in ("json", "jsonl"):
            return json_columns(path.name, text.decode(path.name, read_all(path), 1, detect_encoding(path)), known)
        return _table_columns(_best_table(path, known))
    except RatchetError as error:
        # `--read` is for the partner's file.
        advice = error.next_step if "--" not in error.next_step else ""
        raise InputError(error.cause, advice or "save the examples as one table in UTF-8, or as JSON Lines") from None


def json_columns(name: str, content: str, known: Collection[str]) -> dict[str, Given]:
    """Read objects, however they are spread over lines, or a list of them, which may be inside one object."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=_no_value, object_pairs_hook=_object)
    records: list[Any] = []
    position = _next_object(content, 0)
    while position < len(content):
        try:
            value, end = decoder.raw_decode(content, position)
        except (ValueError, RecursionError) as error:
            line = content.count("\n", 0, position) + 1
            cause = str(error) if isinstance(error, json.JSONDecodeError) else f"{error}, from line {line}"
            raise InputError(f"{name} is not valid JSON: {cause}.", _HOW_TO_WRITE_JSON) from None
        records += value if isinstance(value, list) else [value]
        position = _next_object(content, end)
    if len(records) == 1 and isinstance(records[0], dict) and not _has_field(records[0], known):
        lists = [value for value in records[0].values() if isinstance(value, list)]
        if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]):
            records = lists[0]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"Example {number} of {name} is not an object.", 'write it as {"FIELD": VALUE}')
    return by_key(list(range(len(records))), records)


def _has_field(keys: Collection[str], known: Collection[str]) -> bool:
    """Tell whether some key names a field, or a part of one, however it is spelt."""
    names = [words(path) for path in known if path]
    return any(words(key) in names or words(key.partition(".")[0]) in names for key in keys)


def _next_object(content: str, position: int) -> int:
    between = _BETWEEN_OBJECTS.match(content, position)
    return between.end() if between else position


def _no_value(constant: str) -> str | None:
    """pandas writes NaN for no value."""
    return None if constant == "NaN" else constant


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {max(keys, key=keys.count)!r} twice")
    return members


def _best_table(path: Path, known: Collection[str]) -> Table:
    detected = [table.read for table in detect_tables(path, _KEEP_EVERY_ROW)]
    tables = [open_table(path, read) for read in detected if isinstance(read, ReadOptions)]
    if not tables:
        raise next(error for error in detected if isinstance(error, RatchetError))
    return max(tables, key=lambda table: sum(column.header in known for column in table.columns))


def _table_columns(table: Table) -> dict[str, Given]:
    batches = list(table.batches())
    if not batches:
        return {}
    frame = pl.concat(batches)
    owners = list(range(frame.height))
    headers = _unguarded(pl.Series([column.header for column in table.columns]))
    columns: dict[str, Given] = {}
    for column, header in zip(table.columns, headers, strict=True):
        cells = _unguarded(frame.get_column(column.key).alias("")).replace("", None)
        if header in columns:
            raise InputError(f"{table.name} has two columns for {header}.", "remove one")
        # pandas writes its index first, with no header.
        is_index = column is table.columns[0] and cells.str.contains("^[0-9]+$").all()
        if header or not (is_index or cells.is_null().all()):
            columns[header or column.key] = Given(owners, cells.to_list())
    return columns


def _unguarded(cells: pl.Series) -> pl.Series:
    """Take off the apostrophe that `run` puts before text which a spreadsheet would run."""
    if not cells.str.starts_with("'").any():
        return cells
    rest = cells.str.slice(1)
    is_guarded = cells.str.starts_with("'") & rest.str.contains(FORMULA) & ~rest.str.contains(HARMLESS)
    return rest.zip_with(is_guarded.fill_null(False), cells)
