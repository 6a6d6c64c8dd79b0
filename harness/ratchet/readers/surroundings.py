"""Gives what a file says around its records: the values that wrap them, and the cells that describe a column."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ratchet.readers import text
from ratchet.readers.columns import ROW
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import PADDING
from ratchet.readers.formats.json import MIN_STREAMED_CHARACTERS, WRAPPER_KEYS
from ratchet.readers.formats.json_lists import split_long_list
from ratchet.readers.formats.json_syntax import parse_json
from ratchet.readers.formats.json_tables import ROOT
from ratchet.readers.formats.xml.outline import NeedsWholeTree, read_outline, read_whole_tree
from ratchet.readers.formats.xml.tables import children_by_tag
from ratchet.readers.nested import EACH, Pairs
from ratchet.readers.opening import open_table
from ratchet.readers.options import ReadOptions

_END_BYTES = 100_000


class Member(NamedTuple):
    key: str
    value: str
    is_of_records: bool
    """Whether it is in an object that holds the records or describes the export, and not in some other."""


def wrapper_members(path: Path, read: ReadOptions, keys: re.Pattern[str]) -> list[Member]:
    """Return the values outside the records of a JSON or XML document that are under such keys."""
    if read.format not in ("json", "xml") or not read.records or (read.records == ROOT and read.orient != "columns"):
        return []
    content = read_all(path)
    # The records are in the middle of a long document, and most documents need no second parse.
    ends = (content[:_END_BYTES] + content[-_END_BYTES:]).replace(b"\0", b"")
    if not keys.search(ends.decode("latin-1")):
        return []
    if read.format == "xml":
        root = _xml_root(path, read)
        found = _xml_members(root, root.tag, read.records.replace(EACH, ""))
    else:
        document = text.decode(path.name, content, 1, read.encoding).removeprefix("\ufeff").rstrip(PADDING.decode())
        if len(document) > MIN_STREAMED_CHARACTERS and (long_list := split_long_list(document.encode())):
            document = long_list.outline
        pairs = parse_json(path.name, document)
        found = _json_members(pairs if isinstance(pairs, tuple) else (), "", read.records.replace(EACH, ""))
    return [member for member in found if member.value and keys.search(member.key)]


def _json_members(pairs: Pairs, prefix: str, records: str) -> Iterator[Member]:
    is_of_records = records.startswith(prefix) or _describes_export(prefix)
    for key, value in pairs:
        if isinstance(value, str):
            yield Member(key, value.strip(), is_of_records)
        elif isinstance(value, tuple) and prefix + key != records:
            yield from _json_members(value, f"{prefix}{key}.", records)


def _xml_root(path: Path, read: ReadOptions) -> Element:
    try:
        return read_outline(path, read).root
    except NeedsWholeTree:
        return read_whole_tree(path, read).root


def _xml_members(element: Element, path: str, records: str) -> Iterator[Member]:
    if path == records:
        return
    is_of_records = records.startswith(f"{path}/") or _describes_export(path.partition("/")[2])
    yield from (Member(key, value.strip(), is_of_records) for key, value in element.items())
    for tag, (child, *repeats) in children_by_tag(element).items():
        if not repeats:
            yield Member(tag, (child.text or "").strip(), is_of_records)
            yield from _xml_members(child, f"{path}/{tag}", records)


def _describes_export(path: str) -> bool:
    return re.sub(r"[\W_]", "", path).lower() in WRAPPER_KEYS


def description_cells(path: Path, read: ReadOptions, rows: range, keys: Collection[str]) -> list[str]:
    """Return the cells of these columns in the source rows under the header that are skipped as descriptions."""
    keeping = ReadOptions.of(*(layout.model_copy(update={"odd_rows": "keep"}) for layout in read.layouts))
    table = open_table(path, keeping.without_stops())
    present = [column.key for column in table.columns if column.key in keys]
    if not present or (batch := next(table.numbered_batches(present), None)) is None:
        return []
    described = batch.filter(batch[ROW] >= rows.start).head(len(rows))
    return [cell for key in present for cell in described[key] if cell]
