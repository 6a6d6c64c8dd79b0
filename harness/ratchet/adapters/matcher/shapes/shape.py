"""A shape of a table, and the moves that lead from one shape to another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.sources.sampling import MAX_SAMPLE_RECORDS
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps import Reshaping, TableOptions
from ratchet.adapters.steps.join import JoinStep
from ratchet.adapters.steps.step import parse_step
from ratchet.readers import ReadOptions
from ratchet.readers.columnar import from_frame

Kind = Literal["read", "fill-down", "totals", "split", "join", "unpivot", "pivot"]
Step = dict[str, Any]


@dataclass(frozen=True)
class Move:
    """A few steps that belong together."""

    kind: Kind
    steps: Sequence[Step]
    note: str
    plausibility: float
    """How strongly the table's look suggests it, from 0 to 1."""
    about: Sequence[str] = ()
    """The columns whose cells it changes or goes by, and that are still there afterwards."""
    tables: Mapping[str, TableOptions] = field(default_factory=dict)
    rows_per_row: int = 1
    """How many rows it makes of each, if that is known."""
    unnamed: Sequence[str] = ()
    """The new columns whose headers are made up, and so say nothing about them."""
    made: Sequence[str] = ()
    """The keys of its new columns, which are known once it has run."""

    @property
    def drops_odd_rows(self) -> bool:
        """Whether it drops headings or totals."""
        return self.kind in ("fill-down", "totals") and self.steps[-1]["do"] == "drop"


@dataclass(frozen=True)
class Shape:
    adapter: Adapter
    """The reading options, the tables and the steps, with no fields."""
    note: str
    """What the steps do, for the review. The plain table has none."""
    filled: tuple[str, ...]
    """The keys of the columns that the steps made."""
    preview: Preview = field(compare=False)
    """Some of the rows that the steps leave."""
    moves: tuple[Move, ...] = ()

    @property
    def kinds(self) -> list[Kind]:
        return [move.kind for move in self.moves]

    @property
    def labels(self) -> list[str]:
        """The columns whose cells were headers."""
        return [move.made[0] for move in self.moves if move.kind == "unpivot"]

    @property
    def repeated(self) -> list[str]:
        """The columns of joined tables that only repeat the key by which they were joined."""
        joins = [step for step in self.adapter.steps if isinstance(step, JoinStep)]
        return [f"{step.table}.{header}" for step in joins for header in step.on.values()]

    @property
    def multiplied(self) -> list[str]:
        """The columns of the moves that make several rows of one."""
        return [key for move in self.moves if move.kind in ("split", "unpivot") for key in move.made]

    @property
    def unnamed(self) -> list[str]:
        return [key for move in self.moves for key in move.unnamed if key in self.preview.keys]


def plain_shape(brief: Brief, read: ReadOptions) -> Shape:
    return shape_of(Source(brief.name, brief.data, Adapter(read=read), brief.schema, brief.files, brief.cache))


def shape_of(source: Source) -> Shape:
    """Return the shape of a source that has no steps."""
    return Shape(source.adapter, "", (), Preview(source.sample, is_whole=source.sample.height == source.rows))


def moved(brief: Brief, shape: Shape, move: Move) -> Shape:
    """Return the shape after the move, which runs on the preview alone. Raise a `RatchetError` if a step fails."""
    steps = [parse_step(step, number) for number, step in enumerate(move.steps, 1)]
    tables = {**shape.adapter.tables, **move.tables}
    before = shape.preview
    given = before.rows.head(max(1, MAX_SAMPLE_RECORDS // move.rows_per_row))
    table = Reshaping(steps, tables, brief.files).apply(from_frame(given), brief.data.paths[0], shape.adapter.read)
    keys = [column.key for column in table.columns]
    batches = [pl.DataFrame(schema=dict.fromkeys(keys, pl.String))]
    height = 0
    for batch in table.numbered_batches():
        batches.append(batch[keys])
        height += batch.height
        if height > MAX_SAMPLE_RECORDS:
            break
    is_whole = before.is_whole and given.height == before.rows.height and height <= MAX_SAMPLE_RECORDS
    # A pivot may give a new column the name of one that it has left out.
    kept = set(before.keys).intersection(move.steps[-1].get("key", before.keys))
    if move.kind == "split":
        kept -= set(move.about)
    return Shape(
        shape.adapter.model_copy(update={"tables": tables, "steps": [*shape.adapter.steps, *steps]}),
        f"{shape.note} {move.note}".strip(),
        tuple(key for key in keys if key in shape.filled or key not in kept),
        Preview(pl.concat(batches).head(MAX_SAMPLE_RECORDS), is_whole=is_whole),
        (*shape.moves, replace(move, made=[key for key in keys if key not in kept])),
    )


def listed(names: Sequence[str], limit: int = 4) -> str:
    """Return some names for a note."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
