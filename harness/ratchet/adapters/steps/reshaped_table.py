"""A reader's table, as an adapter's steps leave it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from ratchet.adapters.steps.base import BaseStep, Batches, Stage
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.counts import RowCounts
from ratchet.adapters.steps.growth import GrowthLimit
from ratchet.adapters.steps.ledger import RowLedger
from ratchet.adapters.steps.lineage import carried, lineage_of
from ratchet.adapters.steps.stored import StoredBatches
from ratchet.adapters.steps.tables import OtherTables
from ratchet.readers import Table
from ratchet.workspace.files import Files


class _Source:
    """The first link of the chain: the reader's table."""

    number = 0

    def __init__(self, table: Table) -> None:
        self._table = table

    def read(self, keys: Sequence[str], checked: bool, ledger: RowLedger) -> Batches:
        return ledger.count_source(self._table.numbered_batches(keys, checked=checked))


@dataclass
class _Link:
    """One step of the chain, with all that comes before it."""

    before: "_Source | _Link"
    number: int
    step: BaseStep
    context: StepContext
    stage: Stage
    source_columns: int
    stored: tuple[StoredBatches, RowLedger] | None = None

    def read(self, keys: Sequence[str], checked: bool, ledger: RowLedger) -> Batches:
        batches = self._replay(checked, ledger) if self.stage.is_costly else self._run(keys, checked, ledger)
        for batch in batches:
            yield carried(batch, keys)

    def _replay(self, checked: bool, ledger: RowLedger) -> Batches:
        if self.stored is None:
            batches = StoredBatches(self._run(keys_of(self.stage.columns), checked, ledger))
            self.stored = batches, ledger.copy()
        batches, counted = self.stored
        ledger.resume(counted)
        yield from batches

    def _run(self, keys: Sequence[str], checked: bool, ledger: RowLedger) -> Batches:
        needed = {*self.stage.reads, *self.stage.needs(keys)}
        incoming = self.before.read([key for key in keys_of(self.context.columns) if key in needed], checked, ledger)
        batches = self._to_the_end(incoming, keys)
        if self.stage.multiplies_rows:
            batches = GrowthLimit(self.context, self.source_columns).watch(batches, lambda: ledger.last_row)
        return ledger.count_step(self.number, self.step, self.stage, self.context, batches)

    def _to_the_end(self, incoming: Batches, keys: Sequence[str]) -> Batches:
        for batch in self.stage.run(incoming, keys):
            if batch.height:
                yield batch
        for _ in incoming:
            pass  # Rows that the step did not even read must count as lost.


def _learning_pass(link: _Source | _Link, steps: int, keys: Sequence[str]) -> Batches:
    return link.read(list(dict.fromkeys(keys)), False, RowLedger(steps))


class ReshapedTable(Table):
    def __init__(self, original: Table, steps: Sequence[BaseStep], files: Files, tables: OtherTables) -> None:
        super().__init__(original.name, [])
        self.original = original
        self.columns = original.columns
        self.typed = original.typed
        self.detected = original.detected
        self.merges_rows = False
        """Whether its batches have ROWS."""
        self.used_keys: set[str] = set()
        """The keys of its columns that a step reads or that a join brought."""
        self._steps = len(steps)
        self._counts: RowCounts | None = None
        self._last: _Source | _Link = _Source(original)
        for number, step in enumerate(steps, 1):
            read = partial(_learning_pass, self._last, len(steps))
            self._add(step, StepContext(f"Step {number} ({step.do})", self.name, self.columns, read, files, tables))
        self.skipped = original.skipped

    def _add(self, step: BaseStep, context: StepContext) -> None:
        stage = step.bind(context)
        context.check_width(len(stage.columns))
        self._last = _Link(self._last, self._last.number + 1, step, context, stage, len(self.original.columns))
        self.columns = stage.columns
        self.merges_rows |= stage.merges_rows
        passed_through = set(keys_of(stage.columns)).difference(stage.removes)
        self.used_keys = passed_through.intersection([*self.used_keys, *stage.reads]).union(stage.brought)

    @property
    def counts(self) -> RowCounts:
        """What became of the source rows. Unless the table has been read to its end, this reads it."""
        if self._counts is None:
            for _ in self.numbered_batches(()):
                pass
        assert self._counts is not None
        return self._counts

    def numbered_batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        """Yield every row in order: the columns with these `keys`, or all of them, then ROW, and perhaps ROWS."""
        ledger = RowLedger(self._steps)
        self.progress = 0.0
        wanted = keys_of(self.columns) if keys is None else list(dict.fromkeys(keys))
        for batch in self._last.read(wanted, checked, ledger):
            self.progress = self.original.progress
            self.skipped = self.original.skipped
            yield batch
        self.progress = 1.0
        self.titles = self.original.titles
        self.skipped = self.original.skipped
        self._counts = ledger.counts

    def batches(self, keys: Sequence[str] | None = None, *, checked: bool = False) -> Iterator[pl.DataFrame]:
        for batch in self.numbered_batches(keys, checked=checked):
            yield batch.drop(lineage_of(batch))

    def _frames(self, positions: list[int], checked: bool) -> Iterator[pl.DataFrame]:
        raise NotImplementedError("Steps name their columns by key, so `numbered_batches` does this work.")
