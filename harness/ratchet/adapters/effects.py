"""What a change does to each field, shown on real values."""

import polars as pl

from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.chunks import RECORD, Job, weights
from ratchet.adapters.sources.part import Part
from ratchet.adapters.sources.records import batches
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import commonest
from ratchet.models.change import Difference, Failing, FieldChange, Shift, Traced

MAX_SHIFTS = 5


def field_changes(before: SourceSet, after: SourceSet, *, compare: bool = True) -> list[FieldChange]:
    """Without `compare` no record is read again, and differences are those of the counts."""
    changes = []
    for new, in_sample in after.each():
        old = (before.samples if in_sample else before.sources).get(new.name)
        if old is None or old.key != new.key:
            fields = (_field_change(old, new, field, in_sample, compare) for field in new.schema.fields)
            changes += [change for change in fields if change]
    return changes


def replay(source: Source, field: str, cell: str) -> pl.DataFrame:
    return source.converters[field].convert(pl.Series([cell], dtype=pl.String))


def _field_change(old: Source | None, new: Source, field: str, in_sample: bool, compare: bool) -> FieldChange | None:
    where = {"source": new.name, "field": field, "in_sample": in_sample}
    if field not in new.rule_keys:
        if old is None or field not in old.rule_keys:
            return None
        difference = Difference(lost=old.tallies[field].produced)
        return FieldChange.model_validate({**where, **_rule(old, field), "kind": "removed", "difference": difference})
    tally = new.tallies[field]
    if old is None or field not in old.rule_keys:
        kind, difference = "added", Difference(gained=tally.produced)
    else:
        same_rule = old.rule_keys[field] == new.rule_keys[field]
        if same_rule and old.adapter.read == new.adapter.read:
            return None
        kind, difference = "altered", (_difference if compare else _net)(old, new, field)
        if same_rule and not any(difference.counts) and old.tallies[field] == tally:
            return None
    examples = commonest(example for failure in tally.failures for example in failure.examples)
    failing = [Failing(**dict(example), why=new.converters[field].explain(example.value)) for example in examples]
    traced = None
    if tally.first:
        output = to_json(replay(new, field, tally.first.value)["value"].to_list()[0])
        traced = Traced(record=tally.first.record, input=tally.first.value, output=output)
    effect = {"kind": kind, "difference": difference, "traced": traced, "failing": failing}
    return FieldChange.model_validate({**where, **_rule(new, field), **effect})


def _rule(source: Source, field: str) -> dict[str, str]:
    rule = source.adapter.fields[field]
    reads = " + ".join(source.keys(field) or [names[0] for names in rule.inputs]) or "a constant"
    return {"reads": reads, "normalizer": rule.normalizer}


def _difference(old: Source, new: Source, field: str) -> Difference:
    if [part.key for part in old.parts] == [part.key for part in new.parts]:
        parts = zip(new.parts, new.offsets, strict=True)
        chunks = [chunk for part, offset in parts for chunk in part.sweep([_job(old, new, field, part, offset)])[0]]
    elif old.records == new.records and new.records and field not in old.missing:
        # Read in two ways, the two versions can be lined up only by position.
        was, now = (list(batches(source, [field])) for source in (old, new))
        cells, records = pl.concat(one.cells[field] for one in now), pl.concat(one.records for one in now)
        before, after = (pl.concat(one.values[field] for one in side) for side in (was, now))
        chunks = [_compare(cells, before, after, records, pl.ones(len(records), pl.UInt32, eager=True))]
    else:
        return _net(old, new, field)
    shifts = sorted((shift for chunk in chunks for shift in chunk.examples), key=lambda shift: shift.record)
    return Difference(
        gained=sum(chunk.gained for chunk in chunks),
        lost=sum(chunk.lost for chunk in chunks),
        changed=sum(chunk.changed for chunk in chunks),
        examples=shifts[:MAX_SHIFTS],
    )


def _net(old: Source, new: Source, field: str) -> Difference:
    net = new.tallies[field].produced - old.tallies[field].produced
    return Difference(gained=max(net, 0), lost=max(-net, 0))


def _job(old: Source, new: Source, field: str, part: Part, offset: int) -> Job[Difference]:
    was, now = (source.bind(field, part.header.columns) for source in (old, new))

    def work(chunk: pl.DataFrame) -> Difference:
        cells = now.cells(chunk)
        before, after = was.converter.convert(was.cells(chunk))["value"], now.converter.convert(cells)["value"]
        return _compare(cells, before, after, chunk[RECORD] + offset, weights(chunk))

    return Job(tuple(dict.fromkeys(now.keys + was.keys)), work, was.converter.cheap and now.converter.cheap)


def _compare(cells: pl.Series, before: pl.Series, after: pl.Series, record: pl.Series, weight: pl.Series) -> Difference:
    rows = pl.DataFrame({"record": record, "input": cells, "before": before, "after": after, "weight": weight})
    shifted = rows.filter(before.is_not_null() & before.cast(after.dtype, strict=False).ne_missing(after))
    lost = int(shifted.filter(pl.col("after").is_null())["weight"].sum())
    examples = [
        Shift(record=row["record"], input=row["input"], before=to_json(row["before"]), after=to_json(row["after"]))
        for row in shifted.bottom_k(MAX_SHIFTS, by="record").iter_rows(named=True)
    ]
    gained = int(weight.filter(before.is_null() & after.is_not_null()).sum())
    return Difference(gained=gained, lost=lost, changed=int(shifted["weight"].sum()) - lost, examples=examples)
