"""Counts all the fields of a file in one pass, where a row's say in one field depends on other fields or rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

import polars as pl

from ratchet.adapters.evaluation.scores import ListCounts
from ratchet.adapters.sources.records import Batch
from ratchet.adapters.sources.tally import Tally, add_up, tally_states
from ratchet.workspace.models import Frozen


class FileCounts(Frozen):
    records: int
    tallies: dict[str, Tally]
    ground: dict[str, int] = {}
    """For each field, how many source rows give it a value."""
    lists: dict[str, ListCounts] = {}


class _SourceRows:
    """A set of source rows, which takes one bit for each row of the file."""

    def __init__(self) -> None:
        self._has = pl.Series(dtype=pl.Boolean)

    def add(self, origins: pl.Series) -> None:
        if origins.is_empty():
            return
        rows = origins.explode() if origins.dtype == pl.List else origins
        if (rows >= len(self._has)).any():
            self._has = self._has.extend_constant(False, rows.top_k(1).item() + 1).rechunk()
        self._has.scatter(rows, True)

    def __len__(self) -> int:
        return int(self._has.sum())


def count_batches(batches: Iterable[Batch], fields: Iterable[str], lists: Mapping[str, list[str]]) -> FileCounts:
    records = 0
    tallies = {field: Tally() for field in fields}
    givers: dict[str, _SourceRows] = defaultdict(_SourceRows)
    items = dict.fromkeys(lists, ListCounts())
    for batch in batches:
        records += batch.record_count
        for field, outcome in batch.outcomes.items():
            tally = tally_states(outcome.states, batch.cells[field], batch.rows, partial(batch.reasons, field))
            tallies[field] = add_up([tallies[field], tally])
            givers[field].add(batch.origins.filter(outcome.values.is_not_null()))
        for path, item_fields in lists.items():
            items[path] += count_items(batch, item_fields[0])
    ground = {field: len(givers[field]) for field in tallies}
    return FileCounts(records=records, tallies=tallies, ground=ground, lists=items)


def count_items(batch: Batch, field: str) -> ListCounts:
    """Count the items of the list that holds this field."""
    owners = batch.records.filter(batch.outcomes[field].states.is_not_null())
    return ListCounts(items=len(owners), records_without=batch.record_count - owners.n_unique())
