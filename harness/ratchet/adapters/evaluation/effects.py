"""What a change does to each field, shown on real values."""

from bisect import bisect_left

import polars as pl

from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evidence import ChangedRecord, Difference, FailingExample, FieldChange, TracedRecord
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.chunks import RECORD, ChunkJob, weights
from ratchet.adapters.sources.records import batches
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.tally import commonest
from ratchet.readers import ROW

MAX_EXAMPLES = 5


def field_changes(before: SourceSet, after: SourceSet, *, compare: bool = True) -> list[FieldChange]:
    """Return each field that differs. Without `compare`, no record is read again, and only the counts are compared."""
    changes = []
    for new, in_sample in after.all():
        old = before.get(new.name, in_sample=in_sample)
        if old is not None and old.key == new.key:
            continue
        for field in new.schema.fields:
            if change := _field_change(old, new, field, compare=compare):
                changes.append(change.model_copy(update={"in_sample": in_sample}))
    return changes


def replay(source: Source, field: str, cell: str) -> pl.DataFrame:
    return source.converters[field].convert(pl.Series([cell], dtype=pl.String))


def _field_change(old: Source | None, new: Source, field: str, *, compare: bool) -> FieldChange | None:
    if old is None or field not in old.rule_keys:
        if field not in new.rule_keys:
            return None
        return _with_examples(new, _describe(new, field, "added", Difference(gained=new.tallies[field].produced)))
    if field not in new.rule_keys:
        return _describe(old, field, "removed", Difference(lost=old.tallies[field].produced))
    same_rule = old.rule_keys[field] == new.rule_keys[field]
    if same_rule and old.adapter.read == new.adapter.read:
        return None
    difference = _compare_records(old, new, field) if compare else _compare_counts(old, new, field)
    if same_rule and difference.is_empty and old.tallies[field] == new.tallies[field]:
        return None
    return _with_examples(new, _describe(new, field, "altered", difference))


def _describe(source: Source, field: str, kind: str, difference: Difference) -> FieldChange:
    rule = source.adapter.fields[field]
    columns = source.keys(field) or [headers[0] for headers in rule.inputs]
    return FieldChange.model_validate(
        {
            "source": source.name,
            "field": field,
            "kind": kind,
            "reads": " + ".join(columns) or "a constant",
            "columns": columns,
            "normalizer": rule.normalizer,
            "difference": difference,
        }
    )


def _with_examples(source: Source, change: FieldChange) -> FieldChange:
    """Add the first record that produces a value, and the commonest values that fail."""
    tally = source.tallies[change.field]
    examples = commonest(example for failure in tally.failures for example in failure.examples)
    failing = [FailingExample(**dict(example), why=tally.reasons[example.value]) for example in examples]
    traced = None
    if first := tally.first:
        output = to_json(replay(source, change.field, first.value)["value"].to_list()[0])
        traced = TracedRecord(record=first.record, file=first.file, row=first.row, input=first.value, output=output)
    return change.model_copy(update={"traced": traced, "failing": failing})


def _compare_counts(old: Source, new: Source, field: str) -> Difference:
    net = new.tallies[field].produced - old.tallies[field].produced
    return Difference(gained=max(net, 0), lost=max(-net, 0))


def _compare_records(old: Source, new: Source, field: str) -> Difference:
    if [part.key for part in old.parts] == [part.key for part in new.parts]:
        chunks = []
        for part, offset in zip(new.parts, new.offsets, strict=True):
            chunks += part.run_jobs([_comparison_job(old, new, field, part, offset)])[0]
    elif old.records == new.records and new.records and field not in old.missing:
        chunks = [_compare_by_position(old, new, field)]
    else:
        return _compare_counts(old, new, field)
    examples = sorted((example for chunk in chunks for example in chunk.examples), key=lambda example: example.record)
    return Difference(
        gained=sum(chunk.gained for chunk in chunks),
        lost=sum(chunk.lost for chunk in chunks),
        changed=sum(chunk.changed for chunk in chunks),
        examples=[_with_file(new, example) for example in examples[:MAX_EXAMPLES]],
    )


def _with_file(source: Source, example: ChangedRecord) -> ChangedRecord:
    part = source.parts[bisect_left(source.offsets, example.record) - 1]
    return example.model_copy(update={"file": part.file.name})


def _comparison_job(old: Source, new: Source, field: str, part: SourceFile, offset: int) -> ChunkJob[Difference]:
    old_binding = old.bind(field, part.header.columns)
    new_binding = new.bind(field, part.header.columns)

    def compare(chunk: pl.DataFrame) -> Difference:
        cells = new_binding.cells(chunk)
        columns = {
            "record": chunk[RECORD] + offset,
            "row": chunk[ROW],
            "weight": weights(chunk),
            "input": cells,
            "before": old_binding.converter.convert(old_binding.cells(chunk))["value"],
            "after": new_binding.converter.convert(cells)["value"],
        }
        return _count_differences(pl.DataFrame(columns))

    keys = tuple(dict.fromkeys(new_binding.keys + old_binding.keys))
    return ChunkJob(keys, compare, old_binding.converter.cheap and new_binding.converter.cheap)


def _compare_by_position(old: Source, new: Source, field: str) -> Difference:
    """Compare two versions that read the file in different ways, and so share no table."""
    new_batches = list(batches(new, [field]))
    columns = {
        "record": pl.concat(batch.records for batch in new_batches),
        "row": pl.concat(batch.rows for batch in new_batches),
        "weight": 1,
        "input": pl.concat(batch.cells[field] for batch in new_batches),
        "before": pl.concat(batch.values[field] for batch in batches(old, [field])),
        "after": pl.concat(batch.values[field] for batch in new_batches),
    }
    return _count_differences(pl.DataFrame(columns))


def _count_differences(rows: pl.DataFrame) -> Difference:
    """Each of the rows stands for `weight` records."""
    before = rows["before"]
    after = rows["after"]
    differing = rows.filter(before.is_not_null() & before.cast(after.dtype, strict=False).ne_missing(after))
    lost = int(differing.filter(pl.col("after").is_null())["weight"].sum())
    examples = [
        ChangedRecord(
            record=row["record"],
            row=row["row"],
            input=row["input"],
            before=to_json(row["before"]),
            after=to_json(row["after"]),
        )
        for row in differing.bottom_k(MAX_EXAMPLES, by="record").iter_rows(named=True)
    ]
    gained = int(rows["weight"].filter(before.is_null() & after.is_not_null()).sum())
    return Difference(gained=gained, lost=lost, changed=int(differing["weight"].sum()) - lost, examples=examples)
