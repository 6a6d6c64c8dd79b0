"""Chooses a bounded set of a column's values that shows every shape in it, for a rule to be fitted to."""

import math
from collections import Counter
from collections.abc import Mapping

import polars as pl

from ratchet.adapters.sources.tally import MAX_SHAPE_CHARACTERS, shape_of

MAX_UNTHINNED_VALUES = 2000
MAX_VALUES_PER_SHAPE = 500
MAX_VALUES = 50_000
PROBE_CELLS = 400
ROUNDS = 2
MAX_DISTINCT_SHARE = 0.9
"""A column repeats itself if fewer of the probe's cells than this are distinct."""
MIN_COMMON_CELLS = 10
"""A shape with this many of the probe's distinct cells is a common one."""
SHAPE_PATTERNS = {"9": "[0-9]", "a": "[A-Za-z]+(?: [A-Za-z]+)*"}


def varied_values(cells: pl.Series) -> pl.Series:
    """Return some distinct values that keep every shape, and both ends of the range."""
    return varied_columns({"": cells})[""].alias(cells.name)


def varied_columns(columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Return the varied values of each column. Each step is one query for all of them, since there may be hundreds."""
    columns = {key: cells.alias("") for key, cells in columns.items()}
    repeating = [key for key, cells in _too_long(columns).items() if _repeats_itself(cells)]
    columns |= _evaluate({key: pl.lit(columns[key]).unique(maintain_order=True) for key in repeating})
    # Among the cells that are left, other shapes are common.
    for _ in range(ROUNDS):
        columns |= _without_common_shapes(_too_long(columns))
    # Adding nothing copies the text, which would otherwise keep the buffers of its whole chunk in memory.
    columns = _evaluate({key: pl.lit(cells).drop_nulls().unique().sort() + "" for key, cells in columns.items()})
    return columns | {key: _some_of_each_shape(cells) for key, cells in _too_long(columns).items()}


def _evaluate(expressions: Mapping[str, pl.Expr]) -> dict[str, pl.Series]:
    """Return the result of each expression. They may differ in length."""
    lists = pl.select(one.implode().alias(str(position)) for position, one in enumerate(expressions.values()))
    return {key: column[0] for key, column in zip(expressions, lists, strict=True)}


def _too_long(columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    return {key: cells for key, cells in columns.items() if len(cells) > MAX_UNTHINNED_VALUES}


def _probe(cells: pl.Series) -> pl.Series:
    return cells.gather_every(math.ceil(len(cells) / PROBE_CELLS))


def _repeats_itself(cells: pl.Series) -> bool:
    """In a sorted column only neighbours repeat, so the first cells are looked at as well as a spread."""
    probes = (list(filter(None, probe.to_list())) for probe in (cells.head(PROBE_CELLS), _probe(cells)))
    return any(len(set(filled)) <= MAX_DISTINCT_SHARE * len(filled) for filled in probes)


def _without_common_shapes(columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Leave out most cells of the commonest shapes. Matching a known shape is far quicker than computing one."""
    probes = {key: _probe(cells) for key, cells in columns.items()}
    shapes = _evaluate({key: shape_of(pl.lit(probe).drop_nulls().unique()) for key, probe in probes.items()})
    kept = {}
    for key, column in columns.items():
        common = [shape for shape, count in Counter(shapes[key].to_list()).items() if count >= MIN_COMMON_CELLS]
        cells = pl.lit(column)
        has_long_cell = (column.str.len_bytes() > MAX_SHAPE_CHARACTERS).any()
        start = cells.str.head(MAX_SHAPE_CHARACTERS) if has_long_cell else cells
        is_common = start.str.contains(f"^(?:{'|'.join(['', *map(_shape_pattern, sorted(common))])})$")
        lowest = cells.filter(cells != "").min()
        kept[key] = pl.concat([pl.lit(probes[key]), lowest, cells.max(), cells.filter(~is_common)])
    return _evaluate(kept)


def _shape_pattern(shape: str) -> str:
    """Return a pattern for the cells that are in ASCII and have this shape."""
    return "".join(SHAPE_PATTERNS.get(character) or pl.escape_regex(character) for character in shape)


def _some_of_each_shape(distinct: pl.Series) -> pl.Series:
    rank = pl.int_range(pl.len()).over("shape")
    size = pl.len().over("shape")
    step = size // MAX_VALUES_PER_SHAPE + 1
    values = distinct.to_frame("value").with_columns(shape=shape_of(pl.col("value")))
    values = values.filter((rank % step == 0) | (rank == size - 1))
    # The shapes take turns, so that the limit cuts off none of them.
    return values.sort(rank, "value").head(MAX_VALUES)["value"] + ""
