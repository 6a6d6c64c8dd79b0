"""Shows finished records of each kind beside the rows of the partner's file that they came from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import Disclosure
from ratchet.adapters.briefing.excerpt import MAX_CODES
from ratchet.adapters.briefing.tables import Delivery
from ratchet.adapters.evaluation.sent_rows import MAX_ROWS, Room, excerpt, read_rows, sent_columns, trimmed
from ratchet.adapters.records import as_json
from ratchet.adapters.rules.converter import FAILED, PRODUCED
from ratchet.adapters.sources.chunks import RECORD, with_record_numbers
from ratchet.adapters.sources.records import Batch, convert
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.source_file import SourceFile
from ratchet.adapters.sources.source_rows import SourceRow
from ratchet.adapters.steps.lineage import source_rows
from ratchet.core.briefing import quoted
from ratchet.readers import ROW

MIN_RECORDS = 3
COLUMNS = Room(20, 30)


@dataclass(frozen=True)
class RecordViewer:
    disclosure: Disclosure
    allowance: Allowance
    sent_rows: Collection[int]
    """The numbers of the rows in the brief, whose cells cost nothing to show again."""

    def lines(self, source: Source, limit: int) -> Iterator[str]:
        """Every field of `source` must be one that may be shown."""
        part = next((part for part in source.parts if part.summarize().rows), None)
        if part is None or not source.converters:
            return
        bindings = source.pipeline.bind(part.header.columns)
        keys = list(dict.fromkeys(key for binding in bindings.values() for key in binding.keys))
        rows = _rows_of_records(source, part, keys, self._choose(source, part, limit))
        for batch in convert(source.pipeline, bindings, iter([rows])):
            yield from self._batch_lines(source, part, batch)

    def dropped_lines(self, delivery: Delivery, limit: int) -> Iterator[str]:
        """Yield some of the file's rows that reach no record, with different patterns of blanks first."""
        for part, own in zip(delivery.source.parts, delivery.own_table.parts, strict=True):
            counts = part.summarize().counts
            if counts.kept == counts.read or self.disclosure.hides_own_table:
                continue
            dropped = own.sample
            for batch in part.batches([]):
                dropped = dropped.filter(~dropped[ROW].is_in(source_rows(batch).cast(pl.Int64).implode()))
            keys = [column.key for column in own.header.columns if not self.disclosure.is_left_out(column.key)]
            keys = keys[: COLUMNS.most]
            blanks = pl.DataFrame([dropped[ROW] < 0, *(dropped[key] == "" for key in keys)]).hash_rows()
            positions = dict.fromkeys([*blanks.is_first_distinct().arg_true(), *range(min(limit, dropped.height))])
            for row in dropped[list(positions)[:limit]].iter_rows(named=True):
                yield f"row {row[ROW]:,}: {self.allowance.row({key: row[key] for key in keys if row[key]})}"
            return

    def _choose(self, source: Source, part: SourceFile, limit: int) -> pl.DataFrame:
        """Return the rows of the sample that between them show the most kinds. Sent rows come first."""
        sample = part.sample
        is_sent = sample[ROW].is_in(list(self.sent_rows))
        chosen: list[int] = []
        for kinds in (_outcomes(source, part), self._kinds_of_row(part)):
            unseen = [kind.fill_null(False) for kind in kinds if kind.any() and not kind.gather(chosen).any()]
            while unseen and len(chosen) < limit:
                scores = pl.DataFrame({str(at): kind.cast(pl.Int32) for at, kind in enumerate(unseen)}).sum_horizontal()
                among_sent = scores * is_sent.cast(pl.Int32)
                chosen.append((among_sent if among_sent.sum() else scores).arg_max() or 0)
                unseen = [kind for kind in unseen if not kind[chosen[-1]]]
        candidates = dict.fromkeys([*chosen, *is_sent.arg_true(), *range(min(MIN_RECORDS, sample.height))])
        return sample[list(candidates)[: max(len(chosen), MIN_RECORDS)]]

    def _kinds_of_row(self, part: SourceFile) -> Iterator[pl.Series]:
        """Yield a mask of the sample for each value of each short code list."""
        sample = part.sample
        for column in part.header.columns[: COLUMNS.most]:
            codes = sample[column.key].unique(maintain_order=True).drop_nulls()
            if len(codes) <= min(MAX_CODES, sample.height / 2) and not self.disclosure.is_left_out(column.key):
                yield from (sample[column.key] == code for code in codes)

    def _batch_lines(self, source: Source, part: SourceFile, batch: Batch) -> Iterator[str]:
        table = part.open()
        origins = batch.source_rows()
        wanted = set() if self.disclosure.hides_own_table else set(origins.list.head(MAX_ROWS).explode())
        sent = {number: self._visible(row) for number, row in read_rows(table, wanted).items()}
        named = sent_columns(table, source.pipeline.wanted)
        built = source.pipeline.record_builder().build(batch.values, batch.states, batch.records)
        outputs = as_json(built.records, source.schema.record)
        for record, output, numbers in zip(batch.records.unique().sort(), outputs, origins, strict=True):
            is_own = batch.records == record
            if sent:
                texts = [
                    trimmed(cell) for cells in batch.cells.values() for cell in cells.text.filter(is_own)[:MAX_ROWS]
                ]
                shown = excerpt([sent[number] for number in numbers[:MAX_ROWS]], named, texts, COLUMNS, len(numbers))
                for row in shown.rows:
                    cells = {name: cell for name, cell in zip(shown.columns, row.cells, strict=True) if cell}
                    more = f" and {shown.more_columns:,} more columns" if shown.more_columns else ""
                    yield f"row {row.row:,}: {self.allowance.row(cells)}{more}"
                if shown.more_rows:
                    yield f"and {shown.more_rows:,} more rows"
            states = batch.states.filter(is_own)
            failed = [field for field in states.columns if (states[field] == FAILED).any()]
            yield f"  gives {self.allowance.quote(_without_nulls(output))}" + (
                f", and fails in {quoted(failed)}" if failed else ""
            )

    def _visible(self, row: SourceRow) -> SourceRow:
        return SourceRow(
            row.row, {key: cell for key, cell in row.cells.items() if not self.disclosure.is_left_out(key)}
        )


def _outcomes(source: Source, part: SourceFile) -> Iterator[pl.Series]:
    """Yield a mask of the sample for each thing that a rule does: a value, a failure, each sign and each case."""
    for binding in source.pipeline.bind(part.header.columns).values():
        cells = binding.cells(part.sample)
        values, states = binding.converter.convert(cells)
        yield from (states == PRODUCED, states == FAILED)
        if values.dtype.is_numeric():
            yield from (values < 0, values > 0)
        if cells.case is not None:
            yield from (cells.case == case for case in cells.case.drop_nulls().unique().sort())


def _without_nulls(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _without_nulls(part) for key, part in value.items() if part is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _rows_of_records(source: Source, part: SourceFile, keys: list[str], chosen: pl.DataFrame) -> pl.DataFrame:
    """Return the chosen rows, with all the others that have the same key."""
    key = source.pipeline.bind(part.header.columns, source.adapter.key)

    def key_values(rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({f"key {at}": binding.convert(rows)["value"] for at, binding in enumerate(key.values())})

    found = []
    for rows in with_record_numbers(part.batches(keys)):
        is_wanted = rows[RECORD].is_in(chosen[RECORD].implode())
        if key:
            known = key_values(chosen)
            matching = key_values(rows).with_row_index().join(known, on=known.columns, how="semi")["index"]
            is_wanted = is_wanted.scatter(matching, True)
        found.append(rows.filter(is_wanted).drop(RECORD))
    return pl.concat(found)
