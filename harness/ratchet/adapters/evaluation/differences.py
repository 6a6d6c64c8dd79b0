"""Compares two versions of a field record by record. A record is known by its file and its source row."""

from collections.abc import Iterator

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.evidence import ChangedRecord, Difference
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, weights, with_record_numbers
from ratchet.adapters.sources.source import Binding, Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.readers import ROW

MAX_EXAMPLES = 5


def shares_tables(old: Source, new: Source) -> bool:
    """Tell whether both read the same records from their files."""
    return [part.key for part in old.parts] == [part.key for part in new.parts]


def compare_records(old: Source, new: Source, field: str) -> Difference:
    """Count the records that gain, lose or change their value. Both sources must be on the same files."""
    chunks = []
    examples = []
    for old_part, new_part, offset in zip(old.parts, new.parts, new.offsets, strict=True):
        old_binding = old.bind(field, old_part.header.columns)
        new_binding = new.bind(field, new_part.header.columns)
        if old_part.key == new_part.key:
            found = new_part.run_jobs([_comparison_job(old_binding, new_binding)])[0]
        else:
            found = [_count(_align(_values(old_part, old_binding), _values(new_part, new_binding)))]
        chunks += found
        for example in sorted((example for chunk in found for example in chunk.examples), key=lambda one: one.record):
            examples.append(example.model_copy(update={"record": example.record + offset, "file": new_part.file.name}))
    return Difference(
        gained=sum(chunk.gained for chunk in chunks),
        lost=sum(chunk.lost for chunk in chunks),
        changed=sum(chunk.changed for chunk in chunks),
        examples=examples[:MAX_EXAMPLES],
    )


def differs(before: pl.Series, after: pl.Series) -> pl.Series:
    """Tell for each pair of values whether `run` would write another value. 2 and 2.0 are the same, and "2" is not."""
    if before.dtype == after.dtype:
        return before.ne_missing(after)
    if before.dtype.is_numeric() and after.dtype.is_numeric():
        # A cast can round, so each side must survive a cast to the other's type.
        forwards = before.cast(after.dtype, strict=False).ne_missing(after)
        return forwards | after.cast(before.dtype, strict=False).ne_missing(before)
    pairs = zip(before.to_list(), after.to_list(), strict=True)
    return pl.Series([not _same_json(to_json(old), to_json(new)) for old, new in pairs], dtype=pl.Boolean)


def _same_json(old: JsonValue, new: JsonValue) -> bool:
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same_json, old, new))
    return old == new and isinstance(old, bool) == isinstance(new, bool)


def _comparison_job(old: Binding, new: Binding) -> ChunkJob[Difference]:
    def compare(chunk: pl.DataFrame) -> Difference:
        before = old.converter.convert(old.cells(chunk))["value"]
        return _count(_convert(new, chunk).rename({"value": "after"}).with_columns(before=before))

    return ChunkJob(tuple(dict.fromkeys(new.keys + old.keys)), compare, old.converter.cheap and new.converter.cheap)


def _convert(binding: Binding, chunk: pl.DataFrame) -> pl.DataFrame:
    cells = binding.cells(chunk)
    value = binding.converter.convert(cells)["value"]
    return pl.DataFrame(
        {"record": chunk[RECORD], "row": chunk[ROW], "weight": weights(chunk), "input": cells, "value": value}
    )


def _values(part: SourceFile, binding: Binding) -> pl.DataFrame:
    """Return the field in every record of a file."""
    return pl.concat(_convert(binding, chunk) for chunk in _chunks(part, binding))


def _chunks(part: SourceFile, binding: Binding) -> Iterator[pl.DataFrame]:
    """The first chunk is empty, so that a file without records has a frame too."""
    yield pl.DataFrame(schema={**dict.fromkeys(binding.keys, pl.String), ROW: pl.Int64, RECORD: pl.Int64})
    yield from with_record_numbers(part.open().numbered_batches(binding.keys))


def _align(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pair the records of two tables of one file. One that only the old table has keeps its number and its cell."""
    if old["row"].equals(new["row"]):
        return new.rename({"value": "after"}).with_columns(before=old["value"])
    old, new = map(_number_within_rows, (old, new))
    pairs = new.join(old, on=["row", "nth"], how="full", coalesce=True, suffix="_old")
    is_gone = pl.col("record").is_null()
    return pairs.select(
        "row",
        record=pl.coalesce("record", "record_old"),
        weight=pl.coalesce("weight", "weight_old"),
        input=pl.when(is_gone).then("input_old").otherwise("input"),
        before="value_old",
        after="value",
    )


def _number_within_rows(records: pl.DataFrame) -> pl.DataFrame:
    """Add `nth`, which tells apart the records that share a source row."""
    has_shared_rows = records["row"].n_unique() < records.height
    return records.with_columns(nth=pl.int_range(pl.len()).over("row") if has_shared_rows else pl.lit(0, pl.Int64))


def _count(rows: pl.DataFrame) -> Difference:
    """Each of the rows stands for `weight` records."""
    before = rows["before"]
    after = rows["after"]
    differing = rows.filter(before.is_not_null() & differs(before, after))
    lost = int(differing.filter(pl.col("after").is_null())["weight"].sum())
    examples = [
        ChangedRecord(
            record=row["record"],
            row=row["row"],
            input=row["input"],
            before=to_json(row["before"]),
            after=to_json(row["after"]),
        )
        for row in differing.bottom_k(MAX_EXAMPLES, by=["record", "row"]).sort("record", "row").iter_rows(named=True)
    ]
    gained = int(rows["weight"].filter(before.is_null() & after.is_not_null()).sum())
    return Difference(gained=gained, lost=lost, changed=int(differing["weight"].sum()) - lost, examples=examples)
