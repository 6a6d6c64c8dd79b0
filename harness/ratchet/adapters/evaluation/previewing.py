"""Finds what a review shows of an adapter's work: finished records, dropped rows, and the rows behind the trace."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.sent_rows import MAX_ROWS, Room, cut, excerpt, read_rows, sent_columns, trimmed
from ratchet.adapters.previews import DroppedRows, Outline, Outlines, Preview, SentRows, ShownRecord, StepOutline
from ratchet.adapters.records import as_json
from ratchet.adapters.rules.converter import FAILED, PRODUCED
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.records import Batch, convert
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.source_rows import SourceRow
from ratchet.adapters.steps import ReshapedTable, Reshaping
from ratchet.adapters.steps.lineage import ROWS, source_rows
from ratchet.readers import ROW, Table
from ratchet.readers.columns import Wanted
from ratchet.workspace.cache import fingerprint

MAX_RECORDS = 3
MIN_RECORDS = 2
RECORD_COLUMNS = Room(6, 16)
MAX_ITEMS = 6
MAX_DROPPED_ROWS = 2
DROPPED_COLUMNS = Room(6, 6)
TRACED_COLUMNS = Room(1, 3)
MAX_TRACED_ROWS = 200
ROWS_TO_CHOOSE_FROM = 1000
ROWS_SEARCHED_FOR_DROPS = 50_000


def outlines(before: SourceSet, after: SourceSet, names: list[str]) -> dict[str, Outlines]:
    found = {}
    for name in names:
        old, new = (_outline(side.get(name) or side.get(name, in_sample=True)) for side in (before, after))
        if old.steps or old.key or new.steps or new.key:
            found[name] = Outlines(before=old, after=new)
    return found


def previews(sources: SourceSet, name: str) -> list[Preview]:
    """Return a preview of a source and of any sample of it. They are cached, so approval reads no file for them."""
    found = []
    for source, in_sample in sources.all():
        if source.name == name and _needs_preview(source):
            key = fingerprint("preview", source.key, [part.file.name for part in source.parts])
            preview = source.cache.value(key, Preview, partial(_preview, source))
            found.append(preview.model_copy(update={"in_sample": in_sample}))
    return found


def _outline(source: Source | None) -> Outline:
    if source is None:
        return Outline()
    steps = [
        StepOutline(do=step.do, description=step.describe(), digest=fingerprint(step.model_dump(mode="json")))
        for step in source.adapter.steps
    ]
    return Outline(steps=steps, key=source.adapter.key)


def _needs_preview(source: Source) -> bool:
    """Where each cell simply fills one flat field, the trace already says it all."""
    rules = source.adapter.fields
    is_nested = any(field not in source.schema.record.children for field in rules)
    return is_nested or not source.pipeline.is_flat or any(rule.cases for rule in rules.values())


def _preview(source: Source) -> Preview:
    shown = next((part for part in source.parts if part.summarize().rows), source.parts[0])
    table = shown.open()
    traced = _traced_rows(source, shown, table)
    dropped = _dropped_rows(source, shown, table)
    tried = _dropping_steps(shown)
    for part in source.parts:
        untried = [step for step in _dropping_steps(part) if step not in tried]
        if part is not shown and (untried or _traced_in(source, part)):
            other = part.open()
            traced |= _traced_rows(source, part, other)
            dropped += [rows for rows in _dropped_rows(source, part, other) if rows.step in untried]
            tried += untried
    return Preview(
        source=source.name,
        file=shown.file.name,
        records=_records(source, table),
        dropped=dropped,
        traced=traced,
    )


def _records(source: Source, table: Table) -> list[ShownRecord]:
    """Take the first table that has any records, which are therefore numbered from 1."""
    bindings = source.pipeline.bind(table.columns)
    keys = list(dict.fromkeys(key for binding in bindings.values() for key in binding.keys))
    rows = _rows_of_first_records(table.numbered_batches(keys, checked=True), [bindings[f] for f in source.adapter.key])
    batch = next(convert(source.pipeline, bindings, rows), None)
    if batch is None or not bindings:
        return []
    origins = batch.source_rows()
    chosen = _choose(batch, origins)
    sent = read_rows(table, {row for record in chosen for row in origins[record - 1].head(MAX_ROWS)})
    named = sent_columns(table, source.pipeline.wanted)
    builder = source.pipeline.record_builder()
    records = []
    for record in chosen:
        own = batch.records == record
        built = builder.build(batch.values.filter(own), batch.states.filter(own), batch.records.filter(own))
        (output,) = as_json(built.records, source.schema.record)
        texts = [trimmed(cell) for key in keys for cell in batch.rows[key].filter(own).head(MAX_ROWS)]
        numbers = origins[record - 1]
        shown = [sent[row] for row in numbers.head(MAX_ROWS)]
        records.append(
            ShownRecord(
                record=record,
                output={name: _shortened(value) for name, value in output.items()},
                sent=excerpt(shown, named, dict.fromkeys(texts), RECORD_COLUMNS, len(numbers)),
            )
        )
    return records


def _rows_of_first_records(batches: Iterator[pl.DataFrame], key: list[Binding]) -> Iterator[pl.DataFrame]:
    """Yield the first rows, and every later row of their records. Of the later rows, only the key is converted."""
    first = next(batches, None)
    if first is None:
        return
    head = first.head(ROWS_TO_CHOOSE_FROM)
    yield head
    if not key:
        return

    def key_values(rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({f"key {at}": binding.convert(rows)["value"] for at, binding in enumerate(key)})

    known = key_values(head).unique()
    for rows in chain([first.slice(head.height)], batches):
        if rows.height:
            matching = key_values(rows).with_row_index().join(known, on=known.columns, how="semi")["index"]
            if len(matching):
                yield rows[matching.sort()]


def _choose(batch: Batch, origins: pl.Series) -> list[int]:
    """Return the few records that between them show the most: several rows, each case, each field, and a failure."""
    sizes = origins.list.len()
    numbers = pl.int_range(1, len(sizes) + 1, eager=True)
    heights = batch.records.unique_counts()
    has_several = (sizes > 1) | (heights > 1)
    traits = [numbers.filter(has_several), numbers.filter(has_several & (sizes <= MAX_ROWS) & (heights <= MAX_ITEMS))]
    for field, outcome in batch.outcomes.items():
        traits += [batch.records.filter(outcome.states == state) for state in (PRODUCED, FAILED)]
        if (cases := batch.cells[field].case) is not None:
            traits += [batch.records.filter(cases == case) for case in cases.drop_nulls().unique()]
    unseen = [trait.unique() for trait in traits if len(trait)]
    chosen: list[int] = []
    while unseen and len(chosen) < MAX_RECORDS:
        counts = pl.concat(unseen).alias("record").value_counts()
        chosen.append(counts.sort("count", "record", descending=[True, False])["record"][0])
        unseen = [trait for trait in unseen if chosen[-1] not in trait]
    of_other_rows = numbers.filter(origins.list.first().is_first_distinct()).head(MIN_RECORDS)
    candidates = dict.fromkeys([*chosen, *of_other_rows, *numbers.head(MIN_RECORDS)])
    return sorted(list(candidates)[: max(len(chosen), MIN_RECORDS)])


def _shortened(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _shortened(part) for key, part in value.items()}
    if isinstance(value, list):
        rest = [f"... and {len(value) - MAX_ITEMS:,} more"] if len(value) > MAX_ITEMS else []
        return [*map(_shortened, value[:MAX_ITEMS]), *rest]
    return cut(value) if isinstance(value, str) else value


def _dropping_steps(part: SourceFile) -> list[int]:
    return [number for number, step in enumerate(part.summarize().counts.steps, 1) if step.dropped]


def _dropped_rows(source: Source, part: SourceFile, table: Table) -> list[DroppedRows]:
    """Compare the first source rows that are left after each dropping step with those that were left before it."""
    dropping = _dropping_steps(part)
    if not (dropping and isinstance(table, ReshapedTable)):
        return []
    if len(dropping) > 1 and table.merges_rows and part.summarize().counts.read > ROWS_SEARCHED_FOR_DROPS:
        return []  # A step that needs the whole table would have to run again.
    adapter = source.adapter
    left = _first_source_rows(table.original)
    numbers = {}
    for number in dropping:
        so_far = table
        if number != dropping[-1]:
            steps = Reshaping(adapter.steps[:number], adapter.tables, source.files)
            so_far = steps.apply(table.original, part.file.path, adapter.read)
        is_left = left.is_in(_first_source_rows(so_far).implode())
        numbers[number] = left.filter(~is_left).head(MAX_DROPPED_ROWS).to_list()
        left = left.filter(is_left)
    sent = read_rows(table, {row for rows in numbers.values() for row in rows})
    dropped = []
    for number, rows in numbers.items():
        if rows:
            named = sent_columns(table, adapter.steps[number - 1].inputs)
            shown = excerpt([sent[row] for row in rows], named, [], DROPPED_COLUMNS)
            dropped.append(DroppedRows(step=number, file=part.file.name if len(source.parts) > 1 else None, sent=shown))
    return dropped


def _first_source_rows(table: Table) -> pl.Series:
    """Return those of the file's first source rows of which the table has something."""
    is_in_order = not (isinstance(table, ReshapedTable) and table.merges_rows)
    found = [pl.Series(dtype=pl.Int64)]
    for batch in table.numbered_batches((), checked=True):
        rows = source_rows(batch).cast(pl.Int64)
        found.append(rows.filter(rows <= ROWS_SEARCHED_FOR_DROPS))
        if is_in_order and rows[-1] > ROWS_SEARCHED_FOR_DROPS:
            break
    return pl.concat(found)


def _traced_in(source: Source, part: SourceFile) -> dict[str, tuple[int, str]]:
    """Return the source row and the cell of each field whose trace goes through steps in this file."""
    traced = {}
    for field, tally in source.tallies.items() if source.adapter.steps else ():
        first = tally.first
        if first and first.row is not None and first.file == part.file.name:
            traced[field] = first.row, trimmed(first.value)
    return traced


def _traced_rows(source: Source, part: SourceFile, table: Table) -> dict[str, SentRows]:
    traced = _traced_in(source, part)
    if not (traced and isinstance(table, ReshapedTable)):
        return {}
    merged = _merged_rows(table, [row for row, _ in traced.values()])
    sent = read_rows(table, {number for row, _ in traced.values() for number in merged.get(row, [row])})
    found = {}
    for field, (first, cell) in traced.items():
        rule = source.adapter.fields[field].all_cases[source.tallies[field].first_case].rule
        own = sent_columns(table, rule.inputs)
        texts = [cell, *(names[0] for names in rule.inputs)]
        row = _likeliest([sent[number] for number in merged.get(first, [first])], texts)
        is_as_sent = len(own) == 1 and trimmed(row.cells[own[0]]) == cell
        if rule.inputs and not is_as_sent:
            found[field] = _origin_of_cell(source, table, row, rule.inputs, cell)
    return found


def _origin_of_cell(source: Source, table: Table, row: SourceRow, inputs: Wanted, cell: str) -> SentRows:
    """A column that a step makes may have the name of one of the partner's, and nothing else in common with it."""
    steps = source.adapter.steps
    makers = [step for step in steps if any(step.makes(name) for names in inputs for name in names)]
    if not makers and (own := sent_columns(table, inputs)):
        return excerpt([SourceRow(row.row, {key: row.cells[key] for key in own})], own, [], RECORD_COLUMNS)
    joined_on = [names for step in makers if step.tables for names in step.inputs]
    if not joined_on and (same := {key: text for key, text in row.cells.items() if trimmed(text) == cell}):
        row = SourceRow(row.row, same)
    return excerpt([row], sent_columns(table, joined_on), [cell, *(names[0] for names in inputs)], TRACED_COLUMNS)


def _merged_rows(table: ReshapedTable, firsts: list[int]) -> dict[int, list[int]]:
    """Return the source rows of the merged rows that begin with these."""
    merged: dict[int, list[int]] = {}
    for batch in table.numbered_batches((), checked=True) if table.merges_rows else ():
        own = batch.filter(batch[ROW].is_in(firsts)).unique(ROW, keep="first")
        merged = dict(zip(own[ROW], own[ROWS].list.head(MAX_TRACED_ROWS).to_list(), strict=True)) | merged
        if merged.keys() >= set(firsts):
            break
    return merged


def _likeliest(rows: list[SourceRow], texts: list[str]) -> SourceRow:
    """Return the row that has the most of these texts. A pivot takes a cell, and its column's name, from one row."""
    return max(rows, key=lambda row: len(set(map(trimmed, row.cells.values())).intersection(texts)))
