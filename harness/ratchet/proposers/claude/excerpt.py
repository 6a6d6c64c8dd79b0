"""The few records of a delivery that go to a model, and a profile of each column that quotes those alone."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, zip_longest

import polars as pl

from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import shape_of

MAX_SHAPES, MAX_VALUES, LONGEST_CELL = 5, 6, 300


@dataclass(frozen=True)
class Excerpt:
    name: str
    total: int
    size: int
    columns: dict[str, list[str | None]]
    profiles: list[str]

    @classmethod
    def of(cls, source: Source, size: int, left_out: Collection[str]) -> "Excerpt":
        keys = [one.key for one in source.columns if one.key not in left_out and one.header not in left_out]
        # polars would take a header such as ^a$ for a pattern.
        cells = {key: source.sample.get_column(key).alias("cell") for key in keys}
        shapes = {key: _shapes(cells[key]) for key in keys}
        # First a record for each shape in each column, so that a rare form is seen; then an even spread.
        telling = chain.from_iterable(zip_longest(*(found["first"] for found in shapes.values())))
        height = source.sample.height
        spread = (index * height // min(size, height) for index in range(min(size, height)))
        rows = sorted([row for row in dict.fromkeys(chain(telling, spread)) if row is not None][:size])
        sent = {key: _clipped(cells[key].gather(rows)) for key in keys}
        profiles = [_profile(source, key, cells[key], sent[key], shapes[key]) for key in keys]
        first, others = source.data.files[0].name, len(source.data.files) - 1
        name = f"{first} and {others:,} more" if others else first
        return cls(name, source.records, len(rows), {key: column.to_list() for key, column in sent.items()}, profiles)

    def describe(self) -> str:
        return f"{self.size:,} of the {self.total:,} records of {self.name}, in {len(self.columns):,} columns"

    @property
    def values(self) -> set[str]:
        return {cell.strip() for column in self.columns.values() for cell in column if cell}

    @property
    def json_lines(self) -> str:
        records = (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))
        return "".join(f"{quoted(record)}\n" for record in records)


def quoted(value: object) -> str:
    """As one line of JSON, which a partner's text cannot break out of."""
    return json.dumps(value, ensure_ascii=False)


def _shapes(cells: pl.Series) -> pl.DataFrame:
    """The commonest first, each with its share of the cells that hold anything and its first row."""
    shapes = cells.to_frame("cell").with_row_index("row").with_columns(shape=shape_of(pl.col("cell")))
    counted = shapes.filter(pl.col("shape") != "").group_by("shape").agg(share=pl.len(), first=pl.col("row").min())
    ranked = counted.sort("share", "first", descending=[True, False])
    return ranked.with_columns(pl.col("share") / pl.col("share").sum()).head(MAX_SHAPES)


def _clipped(cells: pl.Series) -> pl.Series:
    return cells.zip_with(cells.str.len_chars().fill_null(0) <= LONGEST_CELL, cells.str.head(LONGEST_CELL) + "…")


def _profile(source: Source, key: str, cells: pl.Series, sent: pl.Series, shapes: pl.DataFrame) -> str:
    filled = sum(part.outline.filled.get(key, 0) for part in source.parts)
    values = sent.filter(sent.str.strip_chars() != "").unique(maintain_order=True).to_frame("cell")
    varied = values.sort(pl.int_range(pl.len()).over(shape_of(pl.col("cell"))), maintain_order=True)["cell"]
    forms = ", ".join(f"{quoted(shape)} {share:.1%}" for shape, share in shapes.select("shape", "share").iter_rows())
    distinct = cells.replace("", None).drop_nulls().n_unique()
    return (
        f"- {quoted(key)}: {filled:,} filled; {distinct:,} distinct in {len(cells):,} records;"
        f" shapes {forms or 'none'}; values {quoted(varied.head(MAX_VALUES).to_list())}"
    )
