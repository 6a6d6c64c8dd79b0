"""One source's canonical records, each with the id and the key by which it is known."""

import operator
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import polars as pl

from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions, OutputBatch
from ratchet.adapters.evidence import AdapterRegime
from ratchet.adapters.records.json_text import as_text, json_texts
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.schema import Node
from ratchet.adapters.sources.source import Source
from ratchet.core.views.text import count, value
from ratchet.links.keys import NO_ID, keys_of, written_key, written_keys
from ratchet.links.rules import ID
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of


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

    def has_other_data(self, regime: AdapterRegime) -> bool:
        earlier = [delivery.blake3 for delivery in regime.deliveries(self.source.name)]
        return earlier != [file.digest() for file in self.source.data.files]

    def has_other_adapter(self, regime: AdapterRegime) -> bool:
        return any(regime.files.get(path) != digest_of(self.source.files, path) for path in self.source.governed)

    def differs_from(self, regime: AdapterRegime) -> bool:
        """Tell whether these may be other records than those of an earlier measurement."""
        return self.has_other_data(regime) or self.has_other_adapter(regime)


def records_in(source: Source, batch: OutputBatch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a batch's records, and which of their properties the source gave."""
    records = batch.records
    given = {}
    for key, node in source.schema.record.children.items():
        produced = [_is_produced(batch, path, leaf) for path, leaf in node.leaves.items() if path in batch.states]
        values = records[key].alias("")
        has_value = values.list.len() > 0 if isinstance(values.dtype, pl.List) else values.is_not_null()
        given[key] = has_value.fill_null(False) & reduce(operator.or_, produced, False)
    return records, pl.DataFrame(given)


def _is_produced(batch: OutputBatch, path: str, leaf: Node) -> pl.Series | bool:
    """Where rows are gathered, one of each record has a say in a field. A list's own length tells of its items."""
    return True if leaf.list_path else batch.states[path].alias("").drop_nulls() == PRODUCED


def written_id(id_: str, key: int, has_id: bool) -> str:
    """Return the id as links.toml has it. A record's number would name another record in the next delivery."""
    return id_ if has_id else written_key(key)


def written_ids(names: pl.DataFrame) -> pl.Series:
    if names["has_id"].all():
        return names["id"]
    return names["id"].zip_with(names["has_id"], written_keys(names["key"].to_numpy()))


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
