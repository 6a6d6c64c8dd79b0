"""Lists the shapes that a table's own look makes plausible."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.shapes.fill_down import fill_downs
from ratchet.adapters.matcher.shapes.joins import Joins
from ratchet.adapters.matcher.shapes.names import HeaderNames
from ratchet.adapters.matcher.shapes.pivots import pivots
from ratchet.adapters.matcher.shapes.shape import Move, Shape, moved, plain_shape
from ratchet.adapters.matcher.shapes.splits import splits
from ratchet.adapters.matcher.shapes.totals import total_drops
from ratchet.adapters.matcher.shapes.unpivots import unpivots
from ratchet.readers import ReadOptions
from ratchet.workspace.errors import RatchetError

MAX_SHAPES = 12
MIN_PLAUSIBILITY = 0.15
OTHER_SIDE = 0.9
"""How plausible it is that the records are those of another table, which refers to the chosen one."""

FindMoves = Callable[[Shape], Iterable[Move]]
Allows = Callable[[Move], bool]


def candidate_shapes(brief: Brief, read: ReadOptions) -> Iterator[Shape]:
    """Yield the plain table, and then the others, the most plausible first. Each has run on the file's sample."""
    plain = plain_shape(brief, read)
    yield plain
    yield from other_shapes(brief, plain)


def other_shapes(brief: Brief, plain: Shape, allows: Allows = lambda _: True) -> list[Shape]:
    if not plain.preview.rows.height:
        return []
    joins = Joins(brief, plain.adapter.read)
    names = HeaderNames(brief.schema)
    stages: list[FindMoves] = [
        fill_downs,
        total_drops,
        splits,
        joins.moves,
        lambda shape: unpivots(shape, names),
        lambda shape: pivots(shape, names),
    ]
    ranked = [(1.0, plain)]
    ranked += [(OTHER_SIDE, shape) for shape in joins.other_sides(plain)]
    for find_moves in stages:
        ranked = _extended(brief, ranked, find_moves, allows)
    others = [shape for _, shape in ranked if shape is not plain]
    return others[: MAX_SHAPES - 1]


def _extended(
    brief: Brief, ranked: list[tuple[float, Shape]], find_moves: FindMoves, allows: Allows
) -> list[tuple[float, Shape]]:
    """Return the most plausible of these shapes and of those that one more move gives."""
    options: list[tuple[float, Shape, Move | None]] = []
    for plausibility, shape in ranked:
        moves = list(filter(allows, find_moves(shape)))
        # To leave out a move that is plainly called for makes a shape less plausible.
        staying = min(1, 1.5 - max((move.plausibility for move in moves), default=0))
        options.append((plausibility * staying, shape, None))
        options += [(plausibility * move.plausibility, shape, move) for move in moves]
    extended: list[tuple[float, Shape]] = []
    for plausibility, shape, move in sorted(options, key=lambda option: -option[0]):
        if len(extended) == MAX_SHAPES or (move and plausibility < MIN_PLAUSIBILITY):
            continue
        with suppress(RatchetError):  # A step that fails on the sample is no candidate.
            result = moved(brief, shape, move) if move else shape
            if result.preview.rows.height:
                extended.append((plausibility, result))
    return extended
