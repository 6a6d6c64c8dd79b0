"""The few records of a delivery that go to a model, and a profile of each column."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import polars as pl

from ratchet.adapters.briefing.frequencies import count_cells
from ratchet.adapters.briefing.ranges import Ordering, find_ordering
from ratchet.adapters.evaluation.sent_rows import cut
from ratchet.adapters.sources.chunks import RECORD
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import shape_of
from ratchet.core.briefing import quoted
from ratchet.readers import ROW

MAX_SHAPES = 5
MAX_VALUES = 5
MAX_VALUES_BESIDE_RANGE = 2
MAX_ADJACENT_ROWS = 5
MAX_CODES = 30
MAX_CODE_LENGTH = 60
MAX_COLUMNS = 150
"""Further columns are profiled in a file of their own, with no codes or range."""
GOLDEN_RATIO = 0.618034
"""However many multiples of this are taken, their fractions are evenly spread."""


@dataclass(frozen=True)
class Excerpt:
    name: str
    total: int
    size: int
    columns: dict[str, list[str | None]]
    profiles: list[str]
    repeated: Collection[str]
    """The columns that have their profile in another excerpt."""
    further: set[str]
    """The codes and the ends of ranges that the profiles quote."""
    source_rows: set[int]
    """The numbers of its rows in their files."""
    unit: str = "records"
    stage: str = ""
    """Words that follow the file's name, if it is shown both before and after its steps."""

    @classmethod
    def of(cls, source: Source, size: int, keys: list[str], repeated: Collection[str] = ()) -> "Excerpt":
        sample = _placed_sample(source)
        # polars would take a header such as ^a$ for a pattern.
        cells = {key: sample.get_column(key).alias("cell") for key in keys}
        shapes = {key: _common_shapes(cells[key]) for key in keys}
        rows = _choose_rows(shapes.values(), sample[RECORD], size)
        sent = {key: [cell and cut(cell) for cell in cells[key].gather(rows)] for key in keys}
        profiled = [key for key in keys if key not in repeated]
        surveys = _survey(source, {key: cells[key] for key in profiled[:MAX_COLUMNS] if size})
        profiles = [_profile(source, key, cells[key], sent[key], shapes[key], surveys.get(key)) for key in profiled]
        name = source.data.files[0].name
        if len(source.data.files) > 1:
            name += f" and {len(source.data.files) - 1:,} more"
        further = {value for survey in surveys.values() for value in (*survey.codes, *survey.extremes)}
        unit = "rows" if source.adapter.key else "records"
        return cls(name, source.rows, len(rows), sent, profiles, repeated, further, set(sample[ROW].gather(rows)), unit)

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


@dataclass(frozen=True)
class Survey:
    """What all the rows show of a column: each value of a short code list with its count, or else the range."""

    codes: dict[str, int]
    extremes: list[str]
    ordering: Ordering | None


def adjacent_rows(size: int) -> int:
    """Return how many of an excerpt's rows follow one another from the top. Only they show a row that runs on."""
    return min(MAX_ADJACENT_ROWS, math.ceil(size / 4))


def _placed_sample(source: Source) -> pl.DataFrame:
    """Return the source's sample, with RECORD counted over all its files."""
    samples = []
    offset = 0
    for part, sample in zip(source.parts, source.samples, strict=True):
        samples.append(sample.with_columns(sample[RECORD] + offset))
        offset += part.summarize().rows
    return pl.concat(samples, how="diagonal")


def _choose_rows(shapes: Iterable[pl.DataFrame], places: pl.Series, size: int) -> list[int]:
    """Take the first few rows, a spread from there to the last, and one for each shape that none of those has."""
    size = min(size, len(places))
    adjacent = adjacent_rows(size)
    chosen = list(range(adjacent))

    def take(candidates: pl.Series) -> None:
        share = 1 - (len(chosen) - adjacent) * GOLDEN_RATIO % 1
        free = candidates.filter(~candidates.is_in(chosen))
        chosen.append(free[(places.gather(free) - share * places[-1]).abs().arg_min() or 0])

    every_row = pl.int_range(len(places), eager=True)
    while len(chosen) < size / 2:
        take(every_row)
    for of_one_rank in zip_longest(*(table["rows"] for table in shapes)):
        for rows in of_one_rank:
            if rows is not None and len(chosen) < size and not rows.is_in(chosen).any():
                take(rows)
    while len(chosen) < size:
        take(every_row)
    return sorted(chosen)


def _common_shapes(cells: pl.Series) -> pl.DataFrame:
    """Return the commonest shapes, each with its share of the filled cells and its rows."""
    shapes = cells.to_frame("cell").with_columns(rows=pl.int_range(pl.len()), shape=shape_of(pl.col("cell")))
    counted = shapes.filter(pl.col("shape") != "").group_by("shape", maintain_order=True).agg("rows", share=pl.len())
    ranked = counted.sort("share", descending=True, maintain_order=True)
    return ranked.with_columns(pl.col("share") / pl.col("share").sum()).head(MAX_SHAPES)


def _survey(source: Source, samples: dict[str, pl.Series]) -> dict[str, Survey]:
    """Read the whole of each column whose sample looks like codes, numbers or dates."""
    orderings = {key: find_ordering(cells) for key, cells in samples.items()}
    wanted = [key for key, cells in samples.items() if orderings[key] or cells.n_unique() <= MAX_CODES + 1]
    surveys = {}
    for key, counts in count_cells(source, {key: partial(_thin, orderings[key]) for key in wanted}).items():
        ordering = orderings[key]
        is_short = counts.height <= MAX_CODES and (counts["cell"].str.len_chars() <= MAX_CODE_LENGTH).all()
        # Values that hardly repeat are the records themselves, and many distinct amounts are no codes.
        if is_short and counts["rows"].sum() >= 2 * counts.height and not (ordering and counts.height > MAX_CODES / 2):
            surveys[key] = Survey(dict(counts.rows()), [], None)
        elif ordering:
            surveys[key] = Survey({}, list(map(cut, ordering.extremes(counts["cell"]))), ordering)
    return surveys


def _thin(ordering: Ordering | None, counts: pl.DataFrame) -> pl.DataFrame:
    """Keep enough to tell whether there are too many values for a code list, and the ends of the range."""
    extremes = ordering.extremes(counts["cell"]) if ordering else []
    return counts.filter((pl.int_range(pl.len()) <= MAX_CODES) | pl.col("cell").is_in(extremes))


def _profile(
    source: Source, key: str, cells: pl.Series, sent: list[str | None], shapes: pl.DataFrame, survey: Survey | None
) -> str:
    filled = sum(part.summarize().filled.get(key, 0) for part in source.parts)
    if not filled:
        return f"- {quoted(key)}: blank"
    parts = [f"- {quoted(key)}: {filled:,} filled"]
    if survey and survey.codes:
        return f"{parts[0]}; all values, with counts: {quoted(survey.codes)}"
    distinct = cells.replace("", None).drop_nulls().n_unique()
    parts.append(f"{distinct:,} distinct" + (f" in {len(cells):,} sampled rows" if len(cells) < source.rows else ""))
    forms = [f"{quoted(shape)} {100 * share:.3g}%" for shape, share in shapes.select("shape", "share").iter_rows()]
    extremes = survey.extremes if survey else []
    # The range says all that there is to say of plain numbers.
    if not (extremes and cells.str.contains(r"^(-?(0|[1-9][0-9]*)(\.[0-9]+)?)?$").all()):
        parts.append(f"shapes {', '.join(forms) or 'none'}")
    if survey and survey.ordering and extremes:
        parts.append(f"from {quoted(extremes[0])} to {quoted(extremes[1])} as {survey.ordering.name}")
    others = [cell for cell in dict.fromkeys(sent) if cell and cell.strip() and cell not in extremes]
    if others:
        values = pl.DataFrame({"cell": others})
        varied = values.sort(pl.int_range(pl.len()).over(shape_of(pl.col("cell"))), maintain_order=True)["cell"]
        limit = MAX_VALUES_BESIDE_RANGE if extremes else MAX_VALUES
        parts.append(f"such as {quoted(varied.head(limit).to_list())}")
    return "; ".join(parts)
