"""Works out a file's layout once, and opens each delivery by the layouts that were pinned."""

import hashlib
from collections.abc import Callable, Mapping
from copy import copy
from pathlib import Path

import polars as pl

from ratchet.readers.columnar import ColumnarTable, open_parquet
from ratchet.readers.delimited import DelimitedTable, detect_dialect
from ratchet.readers.grid import total_pin
from ratchet.readers.json_document import open_json
from ratchet.readers.json_lines import JsonLinesTable
from ratchet.readers.options import FORMAT_NAMES, Format, Layout, ReadOptions, settle
from ratchet.readers.packing import format_of
from ratchet.readers.table import Table, Wanted, find
from ratchet.readers.text import check_encoding, is_unicode, name_encoding
from ratchet.readers.workbook import open_workbook
from ratchet.readers.xml_document import open_xml
from ratchet.workspace.errors import DriftError, InputError, RatchetError

READERS: dict[Format, Callable[[Path, Layout, Wanted], Table]] = {
    "csv": DelimitedTable,
    "excel": open_workbook,
    "json": open_json,
    "jsonl": JsonLinesTable,
    "xml": open_xml,
    "parquet": open_parquet,
}
ENCODED = ("csv", "json", "jsonl")
"""The formats that do not state their own encoding."""
TOLERANCES = {"multiline", "short_rows", "total"}
"""The options that settle a doubt about some rows, and make no other layout."""
LOADED_WHOLE = ("excel", "json", "xml")
_last_loaded: list[tuple[tuple[Path, bytes], list[Layout], Wanted, Table]] = []


def detect(path: Path, settled: Mapping[str, str] = {}) -> ReadOptions:
    """How to read this file, given the options that the user typed after `--read`."""
    return ReadOptions.of(_detect(path, settled, ()))


def open_table(path: Path, options: ReadOptions, wanted: Wanted = ()) -> Table:
    """Raises DriftError if the file fits none of the pinned layouts, and InputError if it is damaged."""
    return _choose(path, options.layouts, wanted)[1]


def widen(options: ReadOptions, path: Path, wanted: Wanted, settled: Mapping[str, str] = {}) -> ReadOptions:
    """Options under which the earlier deliveries read as they did, and this one reads too."""
    layouts = options.layouts
    if settled.keys() <= TOLERANCES:
        try:
            index, _ = _choose(path, layouts, wanted)
            old, new = layouts[index], settle(layouts[index], settled)
            layouts[index] = new.model_copy(update={"multiline": list(dict.fromkeys(old.multiline + new.multiline))})
            _read_through(_choose(path, layouts, wanted)[1])
            return ReadOptions.of(*layouts)
        except DriftError:
            layouts = options.layouts
    if (added := _detect(path, settled, wanted)) not in layouts:
        layouts.append(added)
    chosen, table = _choose(path, layouts, wanted)
    if settled and settle(layouts[chosen], settled) != layouts[chosen]:
        # The file fits the old layout as well, so the user is correcting that one.
        layouts = options.layouts
        layouts[chosen] = settle(layouts[chosen], settled)
        table = _choose(path, layouts, wanted)[1]
    _read_through(table)
    return ReadOptions.of(*layouts)


def from_frame(frame: pl.DataFrame) -> Table:
    return ColumnarTable("The DataFrame", frame.lazy())


def _read_through(table: Table) -> None:
    for _ in table.batches(()):
        pass


def _detect(path: Path, settled: Mapping[str, str], wanted: Wanted) -> Layout:
    layout = settle(Layout(), settled)
    layout = layout.model_copy(update={"format": layout.format or format_of(path)})
    if layout.format in ENCODED and "encoding" not in settled:
        encoding = name_encoding(path)
        layout = layout.model_copy(update={"encoding": encoding, "guessed": not is_unicode(encoding)})
    try:
        if layout.format == "csv":
            layout = layout.model_copy(update=detect_dialect(path, layout))
        if layout.format in ("jsonl", "parquet"):
            return layout  # They have nothing more to pin.
        table = _open(path, layout, wanted, thorough=False)
        layout = layout.model_copy(update={key: pin for key, pin in table.pins.items() if key not in settled})
        if layout.format == "csv":
            table = _open(path, layout, wanted, thorough=False)
            next(table.batches(()), None)  # A small file is one batch, so this reaches a total row at its foot.
    except DriftError as error:
        # Nothing is pinned yet, so it is the file or the user's options that are at fault.
        raise InputError(error.cause, error.next_step or "check the --read options") from None
    return layout if layout.total else layout.model_copy(update=total_pin(table))


def _choose(path: Path, layouts: list[Layout], wanted: Wanted) -> tuple[int, Table]:
    """The first of the layouts in which the file has most of the wanted columns."""
    best: tuple[int, int, Table] | None = None
    faults: list[RatchetError] = []
    for index, layout in enumerate(layouts):
        try:
            table = _open(path, layout, wanted, thorough=len(layouts) > 1)
        except (DriftError, InputError) as error:
            faults.append(error)
            continue
        if len(layouts) == 1 or (found := sum(bool(find(table.columns, names)) for names in wanted)) == len(wanted):
            return index, table
        if best is None or found > best[0]:
            best = found, index, table
    if best is None:
        raise next((fault for fault in faults if isinstance(fault, InputError)), faults[0])
    return best[1:]


def _open(path: Path, layout: Layout, wanted: Wanted, *, thorough: bool) -> Table:
    found = format_of(path)
    # The two kinds of JSON give the same cells, and a file of one record could be either.
    if layout.format and layout.format != found and {layout.format, found} != {"json", "jsonl"}:
        raise DriftError(
            f"{path.name} is {FORMAT_NAMES[found]}, but the adapter expects {FORMAT_NAMES[layout.format]}."
        )
    if found in ENCODED:
        check_encoding(path, layout, thorough=thorough)
    if found not in LOADED_WHOLE:
        return READERS[found](path, layout, wanted)
    with path.open("rb") as file:
        content = path, hashlib.file_digest(file, "sha256").digest()
    # Onboarding opens a file four times, and to open one of these is all the work of reading it.
    for known, layouts, asked, table in _last_loaded.copy():
        if known == content and layout in layouts and (asked == wanted or not table.sought_header):
            return copy(table)
    _last_loaded.clear()
    table = READERS[found](path, layout, wanted)
    _last_loaded[:] = [(content, [layout, layout.model_copy(update=table.pins)], wanted, table)]
    return copy(table)
