"""The `values` tool, which shows one column over the whole file."""

from collections.abc import Iterator
from typing import Literal

import polars as pl
from pydantic import Field, PositiveInt

from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import Disclosure
from ratchet.adapters.briefing.frequencies import add_up, count_cells
from ratchet.adapters.briefing.ranges import find_ordering
from ratchet.adapters.briefing.tables import Delivery
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import shape_of
from ratchet.core.briefing import ToolSpec, quoted
from ratchet.readers import find_columns
from ratchet.workspace.models import Frozen

PAGE_SIZE = 40
MAX_SHAPES = 15
MAX_COLUMNS_NAMED = 60
DESCRIPTION = (
    "Shows one column over the whole file: its counts, shapes and range, and its distinct values with their "
    "frequencies, the commonest first. Values that you have not seen yet count against an allowance, so narrow it."
)


class ValuesArguments(Frozen):
    column: str
    steps: Literal["before", "after"] = Field(
        default="after", description="The file's own table, or the one that the steps of the last edits judged leave"
    )
    delivery: Literal["first", "further"] = "first"
    contains: str | None = Field(default=None, description="Only cells that have this text, in any letter case")
    shape: str | None = Field(default=None, description="Only cells of this shape, such as 99/99/9999")
    page: PositiveInt = 1


VALUES_TOOL = ToolSpec("values", DESCRIPTION, ValuesArguments)


def show_values(
    arguments: ValuesArguments, deliveries: list[Delivery], disclosure: Disclosure, allowance: Allowance
) -> str:
    if arguments.delivery == "further" and len(deliveries) == 1:
        return "There is no further delivery."
    delivery = deliveries[-1 if arguments.delivery == "further" else 0]
    is_after = arguments.steps == "after" and delivery.has_steps
    if is_after and (why := delivery.withheld(disclosure).table):
        return f'The table after the steps is withheld, because {why}. Ask with steps = "before".'
    if not is_after and disclosure.hides_own_table:
        return "The file's own table is withheld, because a step makes a column that is left out from it."
    source = delivery.source if is_after else delivery.own_table
    stage = f" {arguments.steps} the steps" if delivery.has_steps else ""
    columns = find_columns(source.columns, [arguments.column])
    if any(disclosure.is_left_out(column.key) for column in columns):
        return f"Column {quoted(arguments.column)} is left out, and none of its values may be shown."
    if len(columns) != 1:
        keys = [column.key for column in columns or source.columns][:MAX_COLUMNS_NAMED]
        return f"Name one of the columns{stage}: {', '.join(map(allowance.quote, keys))}."
    lines = list(_column_lines(source, columns[0].key, stage, arguments, allowance))
    return "\n".join([*lines, *allowance.notice()])


def _column_lines(
    source: Source, key: str, stage: str, arguments: ValuesArguments, allowance: Allowance
) -> Iterator[str]:
    counts = count_cells(source, {key: None})[key]
    filled = int(counts["rows"].sum())
    yield f"{quoted(arguments.column)}{stage}: {filled:,} of {source.rows:,} rows filled, {counts.height:,} distinct."
    if arguments.contains:
        has_text = pl.col("cell").str.to_lowercase().str.contains(arguments.contains.lower(), literal=True)
        counts = counts.filter(has_text)
    counts = counts.with_columns(shape=shape_of(pl.col("cell")))
    if arguments.shape:
        counts = counts.filter(pl.col("shape") == arguments.shape)
    if arguments.contains or arguments.shape:
        yield f"Of those, {int(counts['rows'].sum()):,} rows match, with {counts.height:,} distinct values."
    if counts.is_empty():
        return
    if arguments.page == 1:
        yield from _summary_lines(counts, allowance)
    pages = (counts.height - 1) // PAGE_SIZE + 1
    yield f"Values and their rows, page {arguments.page:,} of {pages:,}:"
    for cell, rows, _ in counts.slice(min(arguments.page - 1, pages) * PAGE_SIZE, PAGE_SIZE).iter_rows():
        yield f"{allowance.quote(cell)} {rows:,}"


def _summary_lines(counts: pl.DataFrame, allowance: Allowance) -> Iterator[str]:
    shapes = add_up(counts, "shape")
    listed = [f"{quoted(shape)} {rows:,}" for shape, rows in shapes.head(MAX_SHAPES).iter_rows()]
    if shapes.height > MAX_SHAPES:
        listed.append(f"and {shapes.height - MAX_SHAPES:,} more")
    yield f"Shapes and their rows: {', '.join(listed)}."
    if ordering := find_ordering(counts["cell"].gather_every(counts.height // 10_000 + 1)):
        read = counts.with_columns(value=ordering.value).drop_nulls("value").sort("value")
        least, greatest = allowance.quote(read["cell"][0]), allowance.quote(read["cell"][-1])
        line = (
            f"Range: from {least} to {greatest}, in the {int(read['rows'].sum()):,} rows that read as {ordering.name}"
        )
        if read["value"].dtype.is_numeric():
            line += f"; {int(read.filter(pl.col('value') < 0)['rows'].sum()):,} are negative"
        yield f"{line}."
