"""Reads the records of one JSON document."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ratchet.readers import limits, text
from ratchet.readers.grid import load_grid
from ratchet.readers.nested import Pairs, json_text, load_records
from ratchet.readers.options import Layout
from ratchet.readers.packing import whole
from ratchet.readers.table import Number, Table, Wanted
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=Number, parse_float=Number, parse_constant=Number, strict=False
)
ROOT = "."


def parse_json(name: str, document: str, line: int = 1) -> Any:
    try:
        return DECODER.decode(document)
    except json.JSONDecodeError as error:
        near = document[error.pos : error.pos + 1]
        hint = ""
        if near in ("]", "}") and document[: error.pos].rstrip().endswith(","):
            hint = " (JSON allows no trailing comma)"
        elif near in ("/", "`"):
            hint = " (JSON allows no comment or code fence)"
        raise InputError(
            f"Line {line + error.lineno - 1} of {name} is not valid JSON: {error.msg}, column {error.colno}{hint}.",
            "correct that line, or ask the partner to send the file again",
        ) from None
    except RecursionError:
        raise limits.exceeded(name, f"is nested more than {limits.NESTING} levels deep") from None


def open_json(path: Path, layout: Layout, wanted: Wanted) -> Table:
    data = whole(path)
    try:
        document = parse_json(path.name, data.decode(layout.encoding).removeprefix("\ufeff").rstrip("\0\x1a"))
    except UnicodeDecodeError as error:
        raise text.undecodable(path.name, layout.encoding, data.count(b"\n", 0, error.start) + 1) from None
    where, items = _records(path.name, document, layout.records)
    if items and all(isinstance(item, list) for item in items):
        table = load_grid(path.name, [[_cell(path.name, cell) for cell in row] for row in items], layout, wanted)
    else:
        if (odd := next((n for n, item in enumerate(items, 1) if not isinstance(item, tuple)), None)) is not None:
            raise InputError(f"Item {odd} of {path.name} is not an object, so it is no record.", "correct that item")
        table = load_records(path.name, items, typed=True)
    table.pins = {} if isinstance(document, list) else {"records": where}
    return table


def _cell(name: str, value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json_text(name, value, 1)


def _records(name: str, document: Any, pinned: str | None) -> tuple[str, list[Any]]:
    """Where the records are, and the records."""
    if isinstance(document, list) and pinned in (None, ROOT):
        return ROOT, document
    if not isinstance(document, tuple | list):
        raise InputError(f"{name} holds a single value and no records.", "ask the partner for a list of objects")
    places = [(ROOT, document), *_places(name, document)] if isinstance(document, tuple) else []
    if pinned is not None:
        found = [place for place in places if place[0] == pinned]
        if not found or (pinned == ROOT and any(_is_records(value) for _, value in document)):
            raise DriftError(f"{name} does not have its records at {pinned!r}.")
    else:
        lists = [place for place in places if _is_records(place[1])]
        found = lists or [place for place in places if _is_keyed(place[1])][:1] or places[:1]
    if len(found) > 1:
        raise AmbiguityError(
            f"{name} is ambiguous: {' and '.join(repr(where) for where, _ in found[:5])} each hold a list of records.",
            f"choose one, as in --read {shlex.quote(f'records={found[0][0]}')}",
        )
    where, value = found[0]
    if isinstance(value, list):
        return where, value
    return where, [(("key", key), *pairs) for key, pairs in value] if _is_keyed(value) else [value]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], tuple | list)


def _is_keyed(value: Any) -> bool:
    """Records held in an object under their ids, which shows in their having keys in common."""
    if not (isinstance(value, tuple) and value and all(isinstance(item, tuple) for _, item in value)):
        return False
    return len(value) > 1 and bool(set.intersection(*({key for key, _ in item} for _, item in value)))


def _places(name: str, pairs: Pairs, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    limits.check_nesting(name, depth)
    for key, value in pairs:
        if isinstance(value, list | tuple):
            yield prefix + key, value
        if isinstance(value, tuple) and not _is_keyed(pairs):
            yield from _places(name, value, f"{prefix}{key}.", depth + 1)
