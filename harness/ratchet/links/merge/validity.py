"""Finds the merged records that break the schema. Each value was checked in its source, so only the whole can."""

from collections.abc import Iterator

import polars as pl

from ratchet.adapters.records import as_json
from ratchet.adapters.records.columns import items_of, parts_of
from ratchet.adapters.records.whole_records import record_check
from ratchet.adapters.schema import Node

Fault = dict[str, str | None]
"""A `field`, and the `reason` why it is wrong."""


def faults_in(records: pl.DataFrame, tree: Node) -> dict[int, list[Fault]]:
    """Return the faults of each record that has any, by its position."""
    faults: dict[int, list[Fault]] = {}
    everywhere = pl.int_range(records.height, eager=True)
    for field, positions in _lacking(tree, records.to_struct(), everywhere):
        for position in positions.unique():
            faults.setdefault(position, []).append({"field": field, "reason": "is required, and has no value"})
    if check := record_check(tree):
        for position, record in enumerate(as_json(records, tree)):
            for path, reason in check(record):
                faults.setdefault(position, []).append({"field": path, "reason": reason})
    return dict(sorted(faults.items()))


def _lacking(node: Node, values: pl.Series, positions: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    """Yield each required field below a node, with the positions of the records that lack it."""
    if node.item and isinstance(values.dtype, pl.List):
        items, lists = items_of(values)
        yield from _lacking(node.item, items, positions.gather(lists))
    elif isinstance(values.dtype, pl.Struct):
        positions = positions.filter(values.is_not_null())
        for key, part in parts_of(values.drop_nulls()).items():
            if child := node.children.get(key):
                if child.listed and not child.nullable and part.has_nulls():
                    yield child.path, positions.filter(part.is_null())
                yield from _lacking(child, part, positions)
