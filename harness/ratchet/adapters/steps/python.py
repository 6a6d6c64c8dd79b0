"""The `python` step, which hands the whole table to a workspace's own function, in the sandbox."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from pydantic import Field

from ratchet.adapters.rules.modules import FUNCTION_NAME, module_path
from ratchet.adapters.steps.base import BaseStep, Batches, Filled, Stage
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.lineage import ROWS
from ratchet.adapters.steps.stored import StoredBatches
from ratchet.adapters.table_functions.calling import TableFunction, TextTable
from ratchet.adapters.table_functions.pieces import SOURCE_ROWS, as_lists
from ratchet.readers import ROW, Column
from ratchet.readers.columns import CellTypes
from ratchet.readers.table import BATCH_ROWS


class PythonStep(BaseStep):
    """Calls a function on the whole table, in the sandbox."""

    function: str = Field(
        description="`module:name`, for `name(table)` in `adapters/module.py`, which returns a polars DataFrame",
        pattern=FUNCTION_NAME,
    )
    reason: Filled | None = Field(default=None, description="Why it leaves rows out. Without one, it may not")

    @property
    def files(self) -> list[str]:
        return [module_path(self.function)]

    @property
    def may_drop(self) -> bool:
        return self.reason is not None

    @property
    def reads_unnamed(self) -> bool:
        return True

    def makes(self, header: str) -> bool:
        return True

    def describe(self) -> str:
        return f"call {self.function}: {self.reason}" if self.reason else f"call {self.function}"

    def bind(self, context: StepContext) -> Stage:
        return _Call(self, context)


class _Call(Stage):
    """Only the function knows its columns, so it is called at once, and each read replays what it returned."""

    merges_rows = True
    multiplies_rows = True
    is_costly = True

    def __init__(self, step: PythonStep, context: StepContext) -> None:
        given = _by_name(context.columns)
        keys = keys_of(context.columns)
        function = TableFunction(step.function, context.files, f"{context.label} cannot reshape {context.name}")
        result = function.call(list(given), (_for_function(batch, keys) for batch in context.read(keys)))
        self.columns = _returned_columns(result, given, context)
        self._batches = StoredBatches(_as_batches(result.frames, keys_of(self.columns)))

    def needs(self, keys: Sequence[str]) -> Sequence[str]:
        return ()

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        for _ in batches:
            pass  # The rows that go in are counted before any that come out.
        yield from self._batches


def _by_name(columns: Sequence[Column]) -> dict[str, Column]:
    """Return the columns by the names that the function knows: the header, or the key of a blank or repeated one."""
    counts = Counter(column.header for column in columns)
    return {column.header if column.header and counts[column.header] == 1 else column.key: column for column in columns}


def _for_function(batch: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    cells = []
    for position, key in enumerate(keys):
        column = batch.get_column(key).alias(str(position))
        cells.append(column.set((column.str.strip_chars() == "").fill_null(True), ""))
    rows = batch[ROWS] if ROWS in batch else as_lists(batch[ROW])
    return pl.DataFrame([*cells, rows.alias(SOURCE_ROWS)])


def _returned_columns(result: TextTable, given: dict[str, Column], context: StepContext) -> list[Column]:
    """A column that comes back under the name that it was given keeps its header, and what is known of its cells."""
    types: list[CellTypes] = []
    for name, is_numeric in zip(result.headers, result.numeric, strict=True):
        types.append("numbers" if is_numeric else given[name].types if name in given else "text")
    columns = context.new_columns([], result.headers, types)
    for position, new in enumerate(columns):
        old = given.get(new.header)
        columns[position] = replace(new, header=(old or new).header, from_cells=old is None or old.from_cells)
    return columns


def _as_batches(frames: list[pl.DataFrame], keys: Sequence[str]) -> Batches:
    for frame in frames:
        for part in frame.iter_slices(BATCH_ROWS):
            *cells, rows = part.get_columns()
            if (rows.list.len() > 1).any():
                rows = rows.list.unique().list.sort()
            named = [column.alias(key) for column, key in zip(cells, keys, strict=True)]
            yield pl.DataFrame([*named, rows.list.first().alias(ROW), rows.alias(ROWS)])
