"""Chooses a bounded set of a column's values that shows every shape in it, for a rule to be fitted to."""

import polars as pl

from ratchet.adapters.sources.tally import MAX_SHAPE_CHARACTERS, shape_of

MAX_VALUES_PER_SHAPE = 500
MAX_VALUES = 50_000
PROBE_CELLS = 2000
MIN_COMMON_CELLS = 50
"""A shape with this many of the probe's cells is a common one."""
SHAPE_PATTERNS = {"9": "[0-9]", "a": "[A-Za-z]+(?: [A-Za-z]+)*"}


def varied_values(cells: pl.Series) -> pl.Series:
    """Return some distinct values that keep every shape, and both ends of each shape's range."""
    values = _without_most_common(cells.drop_nulls()).unique().sort().to_frame("value")
    if values.height > MAX_VALUES_PER_SHAPE:
        rank = pl.int_range(pl.len()).over("shape")
        size = pl.len().over("shape")
        step = size // MAX_VALUES_PER_SHAPE + 1
        values = values.with_columns(shape=shape_of(pl.col("value"))).filter((rank % step == 0) | (rank == size - 1))
        # The shapes take turns, so that the limit cuts off none of them.
        values = values.sort(rank, "value").head(MAX_VALUES)
    # Adding nothing copies the text, which would otherwise keep the buffers of its whole chunk in memory.
    return (values["value"] + "").alias(cells.name)


def _without_most_common(cells: pl.Series) -> pl.Series:
    """Leave out most cells of the commonest shapes. Matching a known shape is far quicker than computing one."""
    if len(cells) <= MAX_VALUES // 2:
        return cells
    probe = cells.gather_every(len(cells) // PROBE_CELLS)
    counts = probe.to_frame("value").group_by(shape=shape_of(pl.col("value"))).len()
    is_common = _has_shape(cells, counts.filter(pl.col("len") >= MIN_COMMON_CELLS)["shape"])
    common = cells.filter(is_common)
    extremes = pl.Series([common.min(), common.max()], dtype=pl.String).drop_nulls()
    return pl.concat([probe, extremes, cells.filter(~is_common)])


def _has_shape(cells: pl.Series, shapes: pl.Series) -> pl.Series:
    """Tell for each cell whether it is in ASCII and has one of these shapes."""
    patterns = "|".join(map(_shape_pattern, shapes))
    return cells.str.head(MAX_SHAPE_CHARACTERS).str.contains(f"^(?:{patterns})$")


def _shape_pattern(shape: str) -> str:
    return "".join(SHAPE_PATTERNS.get(character) or pl.escape_regex(character) for character in shape)
