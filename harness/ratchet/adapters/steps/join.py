"""The `join` step, which looks each row up in another sheet, records path or code list."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from pydantic import Field

from ratchet.adapters.steps.base import BaseStep, Batches, Filled, Header, Stage, is_part_of, name_headers, names_of
from ratchet.adapters.steps.context import StepContext, keys_of
from ratchet.adapters.steps.growth import batch_height
from ratchet.adapters.steps.lineage import UNMATCHED, name_rows
from ratchet.readers import ROW, Column

_POSITION = "position"


class JoinStep(BaseStep):
    """Adds columns named TABLE.COLUMN, which are blank where no row matches."""

    table: Filled = Field(description="The name of one of the adapter's `[tables]`")
    on: dict[Filled, Header] = Field(
        min_length=1, description="Each of our columns, and the other table's. A key that repeats there is an error"
    )

    @property
    def inputs(self) -> list[list[str]]:
        return [[header] for header in self.on]

    @property
    def tables(self) -> list[str]:
        return [self.table]

    def makes(self, header: str) -> bool:
        return is_part_of(header, self.table)

    def describe(self) -> str:
        return f"join {self.table} on {name_headers(list(self.on))}"

    def bind(self, context: StepContext) -> Stage:
        return _Join(self, context)


class _Join(Stage):
    """Holds the other table in memory, and streams ours."""

    def __init__(self, step: JoinStep, context: StepContext) -> None:
        self._context = context
        self._ours = [context.find(header) for header in step.on]
        self.reads = keys_of(*self._ours)
        with context.tables.open(step.table, [names_of(header) for header in step.on.values()]) as table:
            other = replace(context, columns=table.columns, other_table=step.table)
            theirs = [other.find(header) for header in step.on.values()]
            schema = {**dict.fromkeys(keys_of(table.columns), pl.String()), ROW: pl.Int64()}
            rows = pl.concat([pl.DataFrame(schema=schema), *table.numbered_batches()], rechunk=True)
        self.skipped_in_table = sum(skipped.rows for skipped in table.skipped if skipped.what not in ("title", "blank"))
        self._index = _index(other, rows, theirs)
        headers = [f"{step.table}.{column.header or column.key}" for column in table.columns]
        new = context.new_columns(context.columns, headers, [column.types for column in table.columns])
        self._cells = {ours.key: rows[column.key] for ours, column in zip(new, table.columns, strict=True)}
        self.columns = [*context.columns, *new]
        self.brought = keys_of(new)

    def run(self, batches: Batches, keys: Sequence[str]) -> Batches:
        wanted = [self._cells[key].alias(key) for key in keys if key in self._cells]
        for batch in batches:
            key = _key_of(self._context, batch, self._ours)
            positions = key.join(self._index, on=key.columns, how="left", maintain_order="left")[_POSITION]
            height = batch_height(len(wanted))
            for start in range(0, batch.height, height):
                matched = positions.slice(start, height)
                added = [cells.gather(matched) for cells in wanted]
                yield batch.slice(start, height).hstack([*added, matched.is_null().alias(UNMATCHED)])


def _key_of(context: StepContext, batch: pl.DataFrame, columns: list[list[Column]]) -> pl.DataFrame:
    return pl.DataFrame({f"key {position}": context.trimmed(batch, copies) for position, copies in enumerate(columns)})


def _index(other: StepContext, rows: pl.DataFrame, columns: list[list[Column]]) -> pl.DataFrame:
    """Return each key of the other table with its position. One with a blank part is left out, to match nothing."""
    key = _key_of(other, rows, columns)
    index = key.with_row_index(_POSITION).filter(pl.all_horizontal(pl.col(key.columns) != ""))
    repeats = index.filter(index.drop(_POSITION).is_duplicated())
    if repeats.height:
        first = repeats.join(repeats.head(1), on=key.columns, how="semi")
        headers = ", ".join(repr(copies[0].key) for copies in columns)
        raise other.error(
            f"{name_rows(rows[ROW].gather(first[_POSITION]))} repeat a key of {headers}, so a row could match either",
            "add the column that tells them apart to `on`, or have the repeat taken out",
        )
    return index
