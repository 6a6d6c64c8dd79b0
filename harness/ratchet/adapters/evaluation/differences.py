"""Compares two versions of a source, field by field. A value is known by its file and its source row."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.evidence import ChangedRecord, Difference
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, weights
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.readers import ROW
from ratchet.workspace.scratch import scratch_folder

MAX_EXAMPLES = 5
MAX_VALUES_AT_ONCE = 1_000_000


def shares_tables(old: Source, new: Source) -> bool:
    """Tell whether both read the same rows from their files."""
    return [part.key for part in old.parts] == [part.key for part in new.parts]


def compare_records(old: Source, new: Source, fields: Sequence[str]) -> dict[str, Difference]:
    """Count the source rows that gain, lose or change what they give each field. Both must be on the same files."""
    found: dict[str, list[Difference]] = {field: [] for field in fields}
    for old_part, new_part, offset in zip(old.parts, new.parts, new.offsets, strict=True) if fields else ():
        is_row_by_row = old_part.key == new_part.key and old.pipeline.is_flat and new.pipeline.is_flat
        compare = _compare_in_one_table if is_row_by_row else _compare_by_source_row
        for field, chunks in zip(fields, compare(old, old_part, new, new_part, fields), strict=True):
            found[field].append(_placed(_add_up(chunks), new_part.file.name, offset))
    return {field: _add_up(differences) for field, differences in found.items()}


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


def _add_up(differences: Sequence[Difference]) -> Difference:
    examples = [example for difference in differences for example in difference.examples]
    return Difference(
        gained=sum(difference.gained for difference in differences),
        lost=sum(difference.lost for difference in differences),
        changed=sum(difference.changed for difference in differences),
        examples=sorted(examples, key=lambda example: example.record)[:MAX_EXAMPLES],
    )


def _placed(difference: Difference, file: str, records_before: int) -> Difference:
    examples = [
        example.model_copy(update={"record": example.record + records_before, "file": file})
        for example in difference.examples
    ]
    return difference.model_copy(update={"examples": examples})


def _compare_in_one_table(
    old: Source, old_part: SourceFile, new: Source, new_part: SourceFile, fields: Sequence[str]
) -> list[list[Difference]]:
    columns = new_part.header.columns
    return new_part.run_jobs([_comparison_job(old.bind(field, columns), new.bind(field, columns)) for field in fields])


def _comparison_job(old: Binding, new: Binding) -> ChunkJob[Difference]:
    def compare(chunk: pl.DataFrame) -> Difference:
        cells = new.cells(chunk)
        pairs = {"before": old.convert(chunk)["value"], "after": new.converter.convert(cells)["value"]}
        places = {"record": chunk[RECORD], "row": chunk[ROW], "weight": weights(chunk), "input": cells.text}
        return _count(pl.DataFrame(places | pairs))

    return ChunkJob(tuple(dict.fromkeys(new.keys + old.keys)), compare, old.converter.cheap and new.converter.cheap)


def _compare_by_source_row(
    old: Source, old_part: SourceFile, new: Source, new_part: SourceFile, fields: Sequence[str]
) -> list[list[Difference]]:
    """Each version is read once. Its values wait on disk, and only a part of one field is in memory."""
    with scratch_folder() as old_folder, scratch_folder() as new_folder:
        before = _store_values(old, old_part, fields, old_folder)
        after = _store_values(new, new_part, fields, new_folder)
        return [[_count(_align(*pair)) for pair in _in_shares(before[field], after[field])] for field in fields]


def _in_shares(old: pl.LazyFrame, new: pl.LazyFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yield the values of both versions, for one share of the source rows at a time."""
    values = max(side.select(pl.len()).collect().item() for side in (old, new))
    shares = math.ceil(values / MAX_VALUES_AT_ONCE)
    for share in range(shares):
        is_in_share = pl.col("row") % shares == share
        yield old.filter(is_in_share).collect(), new.filter(is_in_share).collect()


def _store_values(source: Source, part: SourceFile, fields: Sequence[str], folder: Path) -> dict[str, pl.LazyFrame]:
    """Return for each field what each source row gives it. A row may give several values, and may give null."""
    stored = {}
    for field in fields:
        columns = {"record": pl.Int64(), "row": pl.Int64(), "position": pl.Int64(), "input": pl.String()}
        stored[field] = [pl.LazyFrame(schema={**columns, "value": source.converters[field].dtype})]
    for number, batch in enumerate(source.batches(part)):
        for position, field in enumerate(fields):
            places = {"record": batch.records, "row": batch.origins, "position": batch.positions}
            values = pl.DataFrame({**places, "input": batch.cells[field].text, "value": batch.outcomes[field].values})
            path = folder / f"{position}-{number}.arrow"
            (values.explode("row") if batch.origins.dtype == pl.List else values).write_ipc(path)
            stored[field].append(pl.scan_ipc(path, glob=False))
    return {field: pl.concat(frames) for field, frames in stored.items()}


def _align(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Return at most one pair of values for each source row, which shows whether it gains, loses or changes."""
    if old["row"].equals(new["row"]) and new["row"].n_unique() == new.height:
        return new.rename({"value": "after"}).with_columns(before=old["value"], weight=pl.lit(1))
    old, new = (side.sort("row", "position").with_columns(size=pl.len().over("row")) for side in (old, new))
    alike = old.select("row", "size").unique().join(new, on=["row", "size"], how="semi")["row"].implode()
    is_alike = pl.col("row").is_in(alike)
    # Where a source row still becomes as many rows, a value that moves from one of them to another is rewritten.
    in_place = _in_order(old.filter(is_alike), new.filter(is_alike))
    pairs = pl.concat([in_place, _in_order(*_gone_and_fresh(old.filter(~is_alike), new.filter(~is_alike)))])
    pairs = pairs.filter(differs(pairs["value_old"], pairs["value"]))
    # Of a row's pairs, a lost value is shown before a changed one, and that before a gain.
    worst = pairs.sort(pl.col("value").is_not_null(), pl.col("value_old").is_null(), "nth").unique("row", keep="first")
    blank_now = new.filter(pl.col("value").is_null()).unique("row", keep="first").select("row", "record", "input")
    return worst.join(blank_now, on="row", how="left", suffix="_now").select(
        "row",
        record=pl.coalesce("record", "record_now", "record_old"),
        weight=pl.lit(1),
        input=pl.coalesce("input", "input_now", "input_old"),
        before="value_old",
        after="value",
    )


def _in_order(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pair the first value of each source row with its first, and so on. One without a partner gets null."""
    old, new = (side.with_columns(nth=pl.int_range(pl.len()).over("row")) for side in (old, new))
    return new.join(old, on=["row", "nth"], how="full", coalesce=True, suffix="_old")


def _gone_and_fresh(old: pl.DataFrame, new: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the values that each source row no longer gives, or gives less often, and those that are new to it."""
    had = old.drop_nulls("value")
    has = new.drop_nulls("value")
    if had["value"].dtype != has["value"].dtype:
        return had, has
    copy = pl.int_range(pl.len()).over("row", "value")
    kept = has.select("row", "value", copy=copy)
    gone = had.with_columns(copy=copy).join(kept, on=kept.columns, how="anti", maintain_order="left").drop("copy")
    return gone, has.join(had, on=["row", "value"], how="anti", maintain_order="left")


def _count(rows: pl.DataFrame) -> Difference:
    """Each of the rows stands for `weight` source rows."""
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
