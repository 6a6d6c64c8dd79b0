"""Would another column suit the field better, or another field the column?"""

from collections.abc import Callable, Mapping

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values

MAX_PAIRS = 1200
Score = Callable[[Values, Values], float]


def label(side: Side, field: str) -> str:
    return " + ".join(side.source.keys(field))


def better_column(
    side: Side, field: str, references: Mapping[str, Values], score: Score, margin: float
) -> tuple[str, Values] | None:
    """The column that is most like the field's reference, if it leads by `margin` and is not needed where it is."""
    ours, reference = side.fields[field], references[field]
    own = score(ours, reference)
    if own > 1 - margin:
        return None
    best, most = None, own + margin
    for key in _neighbours(side, field):
        held = [(side.fields[other], references[other]) for other in side.readers.get(key, []) if other in references]
        loss = max((score(values, theirs) - score(ours, theirs) for values, theirs in held), default=0.0)
        if loss < margin / 2 and (values := _as_field(side, field, key)):
            # A swap that suits both fields is two signs, so each may be weaker.
            found = score(values, reference)
            if found > most and found - own - loss >= 2 * margin:
                best, most = (key, values), found
    return best


def _neighbours(side: Side, field: str) -> list[str]:
    """The other columns; of a very wide file, the nearest."""
    own, keys = side.source.keys(field), list(side.columns)
    place = keys.index(own[0])
    nearest = sorted(range(len(keys)), key=lambda other: abs(other - place))
    return [keys[at] for at in nearest if keys[at] not in own][: max(4, MAX_PAIRS // len(side.fields))]


def _as_field(side: Side, field: str, key: str) -> Values | None:
    """The column as the field would hold it; None if it could not."""
    cells, kind = side.columns[key], side.source.schema.fields[field].kind
    if kind in {"text", "list"}:
        return cells
    if kind in {"integer", "number"}:
        return None if cells.numbers is None else cells
    converter = side.source.converters[field]
    if 2 * converter.convert(cells.glance)["value"].count() <= len(cells.glance):
        return None
    return Values(converter.convert(cells.series)["value"])
