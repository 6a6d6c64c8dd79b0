"""One source's canonical records, each with the id and the key by which it is known."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions, OutputBatch
from ratchet.adapters.records.json_text import as_text, json_texts
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.sources.source import Source
from ratchet.core.views.text import count, value
from ratchet.links.keys import as_hex, keys_of
from ratchet.links.rules import ID
from ratchet.workspace.errors import InputError

NO_ID = "#"
"""This stands before the number of a record whose id is blank, and before the key by which links.toml names it."""


@dataclass(frozen=True)
class SourceRecords:
    """The three frames have a row for each record, in the order of their keys."""

    source: Source
    records: pl.DataFrame
    given: pl.DataFrame
    """For each property, whether the source gave its value. A default of the schema is nobody's word."""
    names: pl.DataFrame
    """Each record's `source`, its `id` or else its number, its `key`, and whether it `has_id`."""

    @classmethod
    def read(cls, source: Source) -> "SourceRecords":
        conversion = Conversion(source.pipeline, ConversionOptions())
        parts = [records_in(source, batch) for batch in conversion.convert_source(source)]
        return cls.of(source, parts)

    @classmethod
    def of(cls, source: Source, parts: Iterable[tuple[pl.DataFrame, pl.DataFrame]]) -> "SourceRecords":
        """Take what `records_in` has made of each batch."""
        parts = [part for part in parts if part[0].height]
        if not parts:
            raise InputError(f"{source.name} has no records.", _leave_out(source.name))
        records, given = (pl.concat(frames, rechunk=True) for frames in zip(*parts, strict=True))
        names = _names(source.name, records, given)
        order = names["key"].arg_sort()
        return cls(source, records[order], given[order], names[order])


def records_in(source: Source, batch: OutputBatch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a batch's records, and which of their properties the source gave."""
    records = batch.records
    given = {}
    for key, node in source.schema.record.children.items():
        leaves = [path for path in node.leaves if path in batch.states]
        if leaves and batch.states.height == records.height:
            states = [batch.states[path].alias("").eq_missing(PRODUCED) for path in leaves]
            was_given = pl.select(pl.any_horizontal(states)).to_series()
        else:
            was_given = pl.repeat(bool(leaves), records.height, eager=True)
        given[key] = was_given & records[key].alias("").is_not_null()
    return records, pl.DataFrame(given)


def written_id(id_: str, key: int, has_id: bool) -> str:
    """Return the id as links.toml has it. A record's number would name another record in the next delivery."""
    return id_ if has_id else f"{NO_ID}{key:016x}"


def written_ids(names: pl.DataFrame) -> pl.Series:
    if names["has_id"].all():
        return names["id"]
    return names["id"].zip_with(names["has_id"], NO_ID + as_hex(names["key"].to_numpy()))


def _names(source: str, records: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.int_range(1, records.height + 1, eager=True).cast(pl.String)
    if ID in records and not records[ID].dtype.is_nested() and given[ID].any():
        has_id = given[ID]
        ids = as_text(records[ID]).cast(pl.String).zip_with(has_id, NO_ID + numbers)
        _require_unique(source, ids)
    else:
        has_id = pl.repeat(False, records.height, eager=True)
        ids = numbers
    identities = ids if has_id.all() else ids.zip_with(has_id, _contents(records))
    return pl.select(source=pl.lit(source), id=ids, key=pl.Series(keys_of(source, identities)), has_id=has_id)


def _contents(records: pl.DataFrame) -> pl.Series:
    """Return each record's values as one text. Copies are numbered, and it does not matter which gets which number."""
    values = [json_texts(column, None) for column in records]
    texts = pl.select(text=pl.concat_str(values, separator=",", ignore_nulls=True))
    copy = pl.int_range(pl.len()).over("text").cast(pl.String)
    return texts.select("\0" + pl.col("text") + copy).to_series()


def _require_unique(source: str, ids: pl.Series) -> None:
    repeats = ids.filter(~ids.is_first_distinct())
    if len(repeats):
        first, second = ((ids == repeats[0]).arg_true() + 1).head(2)
        raise InputError(
            f"{source} has the id {value(repeats[0])} in records {first:,} and {second:,}, and repeats "
            f"{count(repeats.n_unique(), 'id')} in all. A link must name one record.",
            f"have adapters/{source}.toml read id from a column that is unique, or gather the rows of one id with "
            f"[record] key, or leave id out so that records go by their numbers; or {_leave_out(source)}",
        )


def _leave_out(source: str) -> str:
    return shlex.join(["ratchet", "link", "--leave-out", source])
