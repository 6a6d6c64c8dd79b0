"""The few records of a delivery that go to a model, and a profile of each column that quotes only those."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

import polars as pl

from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import shape_of
from ratchet.core.briefing import quoted

MAX_SHAPES = 5
MAX_VALUES = 6
MAX_CELL_LENGTH = 300


@dataclass(frozen=True)
class Excerpt:
    name: str
    total: int
    size: int
    columns: dict[str, list[str | None]]
    profiles: list[str]
    unit: str = "records"
    stage: str = ""
    """Words that follow the file's name, if it is shown both before and after its steps."""

    @classmethod
    def of(cls, source: Source, size: int, left_out: Collection[str]) -> "Excerpt":
        keys = [column.key for column in source.columns if column.key not in left_out and column.header not in left_out]
        # polars would take a header such as ^a$ for a pattern.
        cells = {key: source.sample.get_column(key).alias("cell") for key in keys}
        shapes = {key: _common_shapes(cells[key]) for key in keys}
        rows = _choose_rows(shapes.values(), source.sample.height, size)
        sent = {key: _clip(cells[key].gather(rows)) for key in keys}
        profiles = [_profile(source, key, cells[key], sent[key], shapes[key]) for key in keys]
        name = source.data.files[0].name
        if len(source.data.files) > 1:
            name += f" and {len(source.data.files) - 1:,} more"
        columns = {key: column.to_list() for key, column in sent.items()}
        return cls(name, source.rows, len(rows), columns, profiles, "rows" if source.adapter.key else "records")

    def describe(self) -> str:
        rows = f"{self.size:,} of the {self.total:,} {self.unit}"
        return f"{rows} of {self.name}{self.stage}, in {len(self.columns):,} columns"

    @property
    def values(self) -> set[str]:
        return {cell.strip() for column in self.columns.values() for cell in column if cell}

    @property
    def json_lines(self) -> str:
        records = (dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True))
        return "".join(f"{quoted(record)}\n" for record in records)


def _choose_rows(shapes: Iterable[pl.DataFrame], height: int, size: int) -> list[int]:
    """Take a record for each shape in each column, so that a rare form is seen, and then an even spread."""
    first_of_each_shape = chain.from_iterable(zip_longest(*(table["first"] for table in shapes)))
    size = min(size, height)
    spread = (index * height // size for index in range(size))
    rows = [row for row in dict.fromkeys(chain(first_of_each_shape, spread)) if row is not None]
    return sorted(rows[:size])


def _common_shapes(cells: pl.Series) -> pl.DataFrame:
    """Return the commonest shapes, each with its share of the filled cells and its first row."""
    shapes = cells.to_frame("cell").with_row_index("row").with_columns(shape=shape_of(pl.col("cell")))
    counted = shapes.filter(pl.col("shape") != "").group_by("shape").agg(share=pl.len(), first=pl.col("row").min())
    ranked = counted.sort("share", "first", descending=[True, False])
    return ranked.with_columns(pl.col("share") / pl.col("share").sum()).head(MAX_SHAPES)


def _clip(cells: pl.Series) -> pl.Series:
    is_short = cells.str.len_chars().fill_null(0) <= MAX_CELL_LENGTH
    return cells.zip_with(is_short, cells.str.head(MAX_CELL_LENGTH) + "…")


def _profile(source: Source, key: str, cells: pl.Series, sent: pl.Series, shapes: pl.DataFrame) -> str:
    filled = sum(part.summarize().filled.get(key, 0) for part in source.parts)
    values = sent.filter(sent.str.strip_chars() != "").unique(maintain_order=True).to_frame("cell")
    varied = values.sort(pl.int_range(pl.len()).over(shape_of(pl.col("cell"))), maintain_order=True)["cell"]
    forms = ", ".join(f"{quoted(shape)} {share:.1%}" for shape, share in shapes.select("shape", "share").iter_rows())
    distinct = cells.replace("", None).drop_nulls().n_unique()
    return (
        f"- {quoted(key)}: {filled:,} filled; {distinct:,} distinct in {len(cells):,} rows;"
        f" shapes {forms or 'none'}; values {quoted(varied.head(MAX_VALUES).to_list())}"
    )
