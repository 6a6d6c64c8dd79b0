"""The work of `split` on a list from JSON or XML, which the reader has left in its cell as JSON text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import polars as pl

from ratchet.adapters.steps.base import Batches, Stage
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.growth import batch_height
from ratchet.adapters.steps.lineage import carried, name_rows, source_rows
from ratchet.readers import Column, limits
from ratchet.readers.columns import CellTypes
from ratchet.readers.formats import format_of
from ratchet.readers.formats.json_syntax import DECODER
from ratchet.readers.nested import USUAL_MEMBER_BYTES, FlatRecord, Slot, SlotFinder, flatten, record_frame
from ratchet.readers.typed_numbers import THOUSANDS, TypedNumber, types_of

FORMATS_WITHOUT_LISTS = ("csv", "excel")
"""In these, plain text where a list should be means that the step lacks its separator."""
MAX_HELD_ITEMS = 20_000
"""An item takes much more memory as a Python object than as a row."""


class SplitNested(Stage):
    """Parses and flattens each item with the reader's own code, once to learn the columns and again on each read."""

    multiplies_rows = True

    def __init__(self, context: StepContext, copies: list[Column]) -> None:
        self._context = context
        self._copies = copies
        self._header = copies[0].header or copies[0].key
        path = context.tables.path
        self._format = None if path is None else format_of(path).name
        self._name = f"Column {copies[0].key!r} of {context.name}"
        types = self._learn_slots()

        # Where some records have one object in place of a list, the reader has already given it these columns.
        own_types = types.pop((self._header, 0), "text")
        self._slots = dict.fromkeys(keys_of(copies), (self._header, 0))
        shared = [column for column in context.columns if (column.key, 0) in types]
        self._shared = set(keys_of(shared))
        self._slots |= {column.key: (column.key, 0) for column in shared}
        retyped = {column.key: own_types for column in copies if column.types == "text"}
        retyped |= {column.key: "both" for column in copies if column.types != "text"}
        retyped |= {column.key: _mixed(column.types, types.pop((column.key, 0))) for column in shared}
        kept = [
            replace(column, types=retyped[column.key]) if column.key in retyped else column
            for column in context.columns
        ]
        new = context.new_columns(kept, [path for path, _ in types], list(types.values()))
        self._slots |= dict(zip(keys_of(new), types, strict=True))
        self.columns = [*kept, *new]
        self.reads = keys_of(copies)

    def _learn_slots(self) -> dict[Slot, CellTypes]:
        """Return the places of the items' values, in the order first seen, with the types of each."""
        finder = SlotFinder(self._name)
        witnesses: dict[Slot, dict[type, str]] = defaultdict(dict)
        items = members = 0
        for batch in self._context.read(keys_of(self._copies)):
            for _, item in self._items(batch):
                finder.add(item)
                items += 1
                members += len(item)
                for slot, cell in item.items():
                    # One typed number and one text that looks like it decide what `types_of` says of the column.
                    if cell and "." in cell and (type(cell) is TypedNumber or THOUSANDS.match(cell)):
                        witnesses[slot][type(cell)] = cell
        slots = finder.slots()
        limits.check_keys(self._name, len(slots), items, members * USUAL_MEMBER_BYTES)
        return {slot: types_of(witnesses[slot].values()) for slot in slots}

    def _items(self, batch: pl.DataFrame) -> Iterator[tuple[int, FlatRecord]]:
        """Yield each item with the position of its row. A row without items gives one that is empty."""
        for position, cell in enumerate(self._context.trimmed(batch, self._copies)):
            try:
                values = self._parse(cell)
            except (ValueError, RecursionError):
                raise self._context.error(
                    f"column {self._copies[0].key!r} does not hold a JSON list in {_row_at(batch, position)}",
                    "give the step a separator, or ask the partner to correct that cell",
                ) from None
            for value in values:
                yield position, flatten(self._name, self._as_members(value))
            if not values:
                yield position, {}

    def _parse(self, cell: str) -> list[Any]:
        """Return the cell's items. In a format that has lists, one plain value stands for a list of one."""
        if not cell:
            return []
        has_lists = self._format not in FORMATS_WITHOUT_LISTS
        if has_lists and not cell.startswith("["):
            return [cell]
        try:
            value = DECODER.decode(cell)
        except ValueError:
            if self._format == "xml":
                return [cell]  # The reader writes the lists of XML itself, so this is an element's own text.
            raise
        if not (value is None or isinstance(value, list | tuple)):
            raise ValueError("It is a plain value.")
        return value if isinstance(value, list) else [value]

    def _as_members(self, value: Any) -> tuple[tuple[str, Any], ...]:
        if self._format == "xml" and isinstance(value, tuple) and value and value[-1][0] == "text":
            # The reader puts the own text of a lone element under its tag. A rule must find that of an item there too.
            return (self._header, value[-1][1]), (self._header, value)
        return ((self._header, value),)

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        filled = [key for key in keys if key in self._slots]
        others = [key for key in keys if key in self._shared or key not in self._slots]
        for batch in batches:
            rows = carried(batch, others)
            height = min(MAX_HELD_ITEMS, batch_height(len(self.columns), batch))
            items = self._items(batch)
            while piece := list(islice(items, height)):
                positions = pl.Series([position for position, _ in piece])
                slots = [self._slots[key] for key in filled]
                cells = record_frame(self._name, [item for _, item in piece], slots, positions)
                yield self._beside(rows[positions], [cells[str(index)].alias(key) for index, key in enumerate(filled)])

    def _beside(self, rows: pl.DataFrame, from_items: list[pl.Series]) -> pl.DataFrame:
        """Return the rows with the items' cells. In a column that both have, only one may have a value."""
        columns = rows.to_dict()
        for cells in from_items:
            if (own := columns.get(cells.name)) is None:
                columns[cells.name] = cells
                continue
            clashes = ((own != "") & (own != cells)).arg_true()
            if len(clashes):
                raise self._context.error(
                    f"an item in {_row_at(rows, clashes[0])} would replace the value of column {cells.name!r}",
                    "ask the partner to give that column another name",
                )
            columns[cells.name] = cells.zip_with(cells.is_not_null(), own)
        return pl.DataFrame(columns)


def _row_at(batch: pl.DataFrame, position: int) -> str:
    return name_rows(source_rows(batch.slice(position, 1)))


def _mixed(first: CellTypes, second: CellTypes) -> CellTypes:
    """Return the types of a column that has cells from two."""
    return first if first == second else "both"
