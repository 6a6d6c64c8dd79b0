"""Decides what is counted of a batch. An approved delivery and a new one are counted in the same way."""

from dataclasses import dataclass

import polars as pl

from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.values.cells import unnamed


@dataclass(frozen=True)
class Observed:
    """Some whole records, with a row for each item, and one for each record that has none."""

    values: pl.DataFrame
    """A field outside of the lists has its value only in the first row of its record."""
    hashes: pl.Series
    """A hash of each row, together with all that its record has outside of the lists."""
    records: int
    groups: pl.Series | None = None
    """A number that the rows of one record, or the records of one source row, share within the file."""
    keys: pl.Series | None = None
    """A hash of the key of each record that has one."""


def row_noun(pipeline: Pipeline) -> str:
    """Return what the rows of `Observed` are to the user."""
    return "items" if _gathers_items(pipeline) else "records"


def needs_source_rows(pipeline: Pipeline) -> bool:
    return bool(pipeline.adapter.steps) and not _gathers_items(pipeline)


def observe(
    pipeline: Pipeline, values: pl.DataFrame, states: pl.DataFrame, source_rows: pl.Series | None, earlier_records: int
) -> Observed:
    """Take the rows of a batch. `source_rows` has a list for each record, if `needs_source_rows` says so."""
    groups = source_rows.list.first() if source_rows is not None and needs_source_rows(pipeline) else None
    if not pipeline.adapter.key:
        return Observed(values, values.hash_rows(), values.height, groups)

    # Exactly one row of each record speaks for its key, and a key with no value has no other row.
    starts = unnamed(states[pipeline.adapter.key[0]]).is_not_null()
    positions = starts.cum_sum() - 1
    in_lists = [field for fields in pipeline.lists.values() for field in fields]
    plain = pl.DataFrame([_of_each_record(column, positions) for column in values if column.name not in in_lists])
    key = pl.DataFrame([unnamed(plain[field]).alias(str(index)) for index, field in enumerate(pipeline.adapter.key)])
    keys = key.drop_nulls().hash_rows()
    if not in_lists:
        return Observed(plain, plain.hash_rows(), plain.height, groups, keys)

    is_item = pl.select(
        pl.any_horizontal(pl.lit(unnamed(states[field]).is_not_null()) for field in in_lists)
    ).to_series()
    is_kept = is_item | (starts & ~positions.is_in(positions.filter(is_item).implode()))
    owners = positions.filter(is_kept)
    items = [values[field].filter(is_kept) for field in in_lists]
    hashes = pl.DataFrame([plain.hash_rows().gather(owners).alias("\0record"), *items]).hash_rows()
    first_rows = plain.select(pl.all().gather(owners.set(~owners.is_first_distinct(), None)))
    return Observed(first_rows.hstack(items), hashes, plain.height, owners.cast(pl.Int64) + earlier_records, keys)


def _gathers_items(pipeline: Pipeline) -> bool:
    return bool(pipeline.adapter.key and pipeline.lists)


def _of_each_record(values: pl.Series, positions: pl.Series) -> pl.Series:
    """Return the one value that the rows of each record give, if any does."""
    givers = unnamed(values).is_not_null().arg_true()
    chosen = positions.is_first_distinct().arg_true()
    if len(givers):
        chosen.scatter(positions.gather(givers), givers)
    return unnamed(values).gather(chosen).alias(values.name)
