"""Writes the merged records with their provenance, and holds back those that break the schema."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ratchet.adapters.delivery.quarantine import QuarantineWriter
from ratchet.adapters.delivery.writing import RecordWriter
from ratchet.adapters.records import as_json
from ratchet.adapters.records.columns import lists_of, struct_of
from ratchet.links.dataset import Linking
from ratchet.links.merge.validity import faults_in
from ratchet.links.merge.values import Merged, Merger
from ratchet.links.records import Records
from ratchet.workspace import progress
from ratchet.workspace.errors import InputError

ENTITY = "_entity"
PROVENANCE = "_provenance"
GIVERS = pl.List(pl.Struct({"source": pl.String, "id": pl.String}))
BATCH_ENTITIES = 100_000


def no_merged_records(records: Records) -> pl.DataFrame:
    if taken := [name for name in (ENTITY, PROVENANCE) if name in records.frame]:
        raise InputError(
            f"The schema has a field {taken[0]}, which merge needs for itself.", f"ratchet rename {taken[0]} NEW"
        )
    provenance = pl.Struct(dict.fromkeys(records.frame.columns, GIVERS))
    return pl.DataFrame(schema={ENTITY: pl.String, **records.frame.schema, PROVENANCE: provenance})


class LeftOut(NamedTuple):
    entities: int
    """The entities that were held back."""
    values: Counter[str]
    """For each field, the entities that lack it only because of its rule's `same`."""


def write_merged(linking: Linking, names: pl.Series, writer: RecordWriter, quarantine: QuarantineWriter) -> LeftOut:
    """`names` has each record's `_entity`, which is also the order."""
    tree = linking.records.tree
    held = 0
    withheld: Counter[str] = Counter()
    for batch, without_values in _batches(linking, names):
        withheld += without_values
        faults = faults_in(batch[batch.columns[1:-1]], tree)
        for record, reasons in zip(as_json(batch[list(faults)], tree), faults.values(), strict=True):
            quarantine.write_line({"record": record, "reasons": reasons})
        writer.write(batch.filter(~np.isin(np.arange(batch.height), list(faults))) if faults else batch)
        held += len(faults)
    return LeftOut(held, withheld)


def _batches(linking: Linking, names: pl.Series) -> Iterator[tuple[pl.DataFrame, Counter[str]]]:
    records = linking.records
    order = names.arg_sort().to_numpy()
    numbers = names.gather(order).rle_id().cast(pl.Int64).to_numpy()
    distinct = names.unique().sort()
    for first in range(0, len(distinct), BATCH_ENTITIES):
        start, end = np.searchsorted(numbers, [first, first + BATCH_ENTITIES])
        merger = Merger(records, linking.rules, order[start:end].astype(np.int64), numbers[start:end] - first)
        merged = {field: merger.merge(field) for field in records.frame.columns}
        provenance = struct_of({field: _givers(records, one) for field, one in merged.items()})
        values = {field: one.values for field, one in merged.items()}
        yield (
            pl.DataFrame({ENTITY: distinct.slice(first, BATCH_ENTITIES), **values, PROVENANCE: provenance}),
            merger.withheld,
        )
        progress.report("Merging", end / len(order))


def _givers(records: Records, merged: Merged) -> pl.Series:
    named = records.names.select("source", "id")[merged.givers["position"]].to_struct()
    return lists_of(named, merged.givers["entity"].cast(pl.UInt32), len(merged.values))
