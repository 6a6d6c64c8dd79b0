"""Applies an adapter's rules to the rows of a table, and says which record each row belongs to."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from ratchet.adapters.grouping import GROUP, in_groups
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.records.building import NO_PROBLEMS
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.sources.binding import Binding
from ratchet.adapters.sources.chunks import RECORD, with_record_numbers
from ratchet.adapters.sources.gathering import Outcome, as_items, one_for_each_record, where_kept, with_failures
from ratchet.adapters.steps.lineage import ROWS
from ratchet.readers import ROW
from ratchet.workspace.threads import in_order

POSITION = "\0position"


@dataclass(frozen=True)
class Batch:
    """The rows of some whole records of one file, in the order of the records."""

    rows: pl.DataFrame
    """The columns of the table by key, with RECORD and ROW, ROWS if a step merges rows, and POSITION under a key."""
    bindings: Mapping[str, Binding]
    cells: Mapping[str, Cells]
    outcomes: Mapping[str, Outcome]
    broken_lists: pl.DataFrame = dataclasses.field(default_factory=lambda: NO_PROBLEMS)
    """The records with a gathered list that breaks the schema, in the form of a builder's problems."""

    @property
    def records(self) -> pl.Series:
        """The number of each row's record."""
        return self.rows[RECORD]

    @property
    def record_count(self) -> int:
        return int(self.records[-1] - self.records[0]) + 1

    @property
    def positions(self) -> pl.Series:
        """Numbers that rise in the order that the rows had in the table."""
        return self.rows[POSITION if POSITION in self.rows else RECORD]

    @property
    def values(self) -> pl.DataFrame:
        """The value that each row gives to each field."""
        return self._frame({field: outcome.values for field, outcome in self.outcomes.items()})

    @property
    def states(self) -> pl.DataFrame:
        """The state of each field, which is null in a row that has no say."""
        return self._frame({field: outcome.states for field, outcome in self.outcomes.items()})

    @property
    def origins(self) -> pl.Series:
        """For each row its source row or, if a step merges rows, the list of them."""
        return self.rows[ROWS if ROWS in self.rows else ROW]

    def source_rows(self) -> pl.Series:
        """Return for each record the sorted list of its source rows."""
        lists = self.rows[ROWS] if ROWS in self.rows else self.rows.select(pl.list(ROW)).to_series()
        if self.record_count == self.rows.height:
            return lists
        pairs = pl.DataFrame({"record": self.records, "rows": lists}).explode("rows")
        return pairs.group_by("record", maintain_order=True).agg(pl.col("rows").unique().sort())["rows"]

    def reasons(self, field: str, positions: pl.Series | list[int]) -> pl.Series:
        """Return why the field fails in each of these rows, or an empty string where it does not."""
        reasons = self.bindings[field].converter.reasons(self.cells[field].take(positions))
        overruled = self.outcomes[field].overruled
        return reasons if overruled is None else overruled.gather(positions).fill_null(reasons)

    def _frame(self, columns: dict[str, pl.Series]) -> pl.DataFrame:
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=self.rows.height)


def convert(
    pipeline: Pipeline, bindings: Mapping[str, Binding], batches: Iterator[pl.DataFrame], first: int = 1
) -> Iterator[Batch]:
    """Apply the rules of all the fields to the batches of one table. `first` is the number of its first record."""

    def convert_batch(rows: pl.DataFrame) -> Batch:
        return _settled(pipeline, _cell_by_cell(bindings, rows))

    key = [bindings[field] for field in pipeline.adapter.key]
    return in_order(convert_batch, _by_key(batches, key, first) if key else with_record_numbers(batches, first))


def convert_together(
    pipeline: Pipeline, bindings: Mapping[str, Binding], rows: pl.DataFrame, spans: Sequence[slice], first: int
) -> list[Batch]:
    """Apply the rules at once to the rows of several files, which have no key. Return a batch for each file."""
    numbered = rows.with_columns(pl.int_range(first, first + rows.height, eager=True).alias(RECORD))
    whole = _cell_by_cell(bindings, numbered)
    batches = []
    for span in spans:
        cells = {field: own.within(span) for field, own in whole.cells.items()}
        outcomes = {field: Outcome(own.values[span], own.states[span]) for field, own in whole.outcomes.items()}
        batches.append(_settled(pipeline, Batch(numbered[span], bindings, cells, outcomes)))
    return batches


def _cell_by_cell(bindings: Mapping[str, Binding], rows: pl.DataFrame) -> Batch:
    cells = {field: binding.cells(rows) for field, binding in bindings.items()}
    outcomes = {field: Outcome(*binding.converter.convert(cells[field])) for field, binding in bindings.items()}
    return Batch(rows, bindings, cells, outcomes)


def _settled(pipeline: Pipeline, batch: Batch) -> Batch:
    """Return the batch with each outcome as the other fields and rows of its record leave it."""
    batch = dataclasses.replace(batch, outcomes=_as_records(pipeline, dict(batch.outcomes), batch.records))
    return _failing_broken_lists(pipeline, batch) if pipeline.has_list_limits else batch


def _by_key(batches: Iterator[pl.DataFrame], key: list[Binding], first: int) -> Iterator[pl.DataFrame]:
    """Bring together the rows of each record, and add RECORD."""
    names = [f"\0key {position}" for position in range(len(key))]

    def with_key(batch: pl.DataFrame) -> pl.DataFrame:
        values = [binding.convert(batch)["value"].alias(name) for name, binding in zip(names, key, strict=True)]
        return batch.rename({RECORD: POSITION}).hstack(values)

    for batch in in_groups(in_order(with_key, with_record_numbers(batches)), names):
        yield batch.drop(GROUP, *names).hstack([(batch[GROUP] + (first - 1)).alias(RECORD)])


def _as_records(pipeline: Pipeline, outcomes: dict[str, Outcome], records: pl.Series) -> dict[str, Outcome]:
    settled: dict[str, Outcome] = {}
    for fields in pipeline.lists.values():
        settled |= as_items({field: outcomes[field] for field in fields}, pipeline.column_fields)
    if pipeline.adapter.key:
        for field in outcomes.keys() - settled.keys():
            settled[field] = one_for_each_record(outcomes[field], records)
    outcomes = outcomes | settled
    for field, keepers in pipeline.keepers.items():
        by_record = None if keepers.in_item else records
        outcomes[field] = where_kept(outcomes[field], [outcomes[name] for name in keepers.fields], by_record)
    return outcomes


def _failing_broken_lists(pipeline: Pipeline, batch: Batch) -> Batch:
    """Fail the items of each list that breaks the schema, so that the yield shows what `run` will not write."""
    problems = pipeline.record_builder().build(batch.values, batch.states, batch.records).problems
    broken = problems.filter(pl.col("kind") == "list").unique(["position", "field"], keep="first", maintain_order=True)
    outcomes = dict(batch.outcomes)
    for path, fields in pipeline.lists.items():
        own = broken.filter(pl.col("field").is_in([path, path.removesuffix("[]")]))
        if own.height:
            reasons = (batch.records - batch.records[0]).replace_strict(own["position"], own["reason"], default=None)
            outcomes |= {field: with_failures(outcomes[field], "is in a list that " + reasons) for field in fields}
    return dataclasses.replace(batch, outcomes=outcomes, broken_lists=broken)
