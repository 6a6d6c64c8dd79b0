"""Would another column suit the field better, or another field the column?"""

from collections.abc import Callable, Mapping

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values

MOST_RIVALS = 60
READ_AS_THEY_ARE = {"text", "integer", "number", "list"}
Score = Callable[[Values, Values], float]


def label(side: Side, field: str) -> str:
    return " + ".join(side.source.keys(field))


def other_columns(side: Side, field: str) -> dict[str, Values]:
    """The columns that could fill `field` in place of its own, each as the field would hold it."""
    source, ours = side.source, side.fields[field]
    own = source.keys(field)
    others = {key: cells for key, cells in side.columns.items() if key not in own}
    if source.schema.fields[field].kind in READ_AS_THEY_ARE:
        others = {key: cells for key, cells in others.items() if not ours.measured or cells.numbers is not None}
        return dict(list(others.items())[:MOST_RIVALS])
    converter = source.converters[field]
    readable = [key for key, cells in others.items() if converter.convert(cells.glance)["value"].count() > 4]
    return {key: Values(converter.convert(others[key].series)["value"], source.cache) for key in readable[:MOST_RIVALS]}


def better_column(
    side: Side, field: str, references: Mapping[str, Values], score: Score, margin: float
) -> tuple[str, float] | None:
    """The column that is most like the field's reference, if it leads by `margin` and is not needed where it is."""
    ours, reference = side.fields[field], references[field]
    own = score(ours, reference)
    if own > 1 - margin:
        return None
    scores = {key: score(values, reference) for key, values in other_columns(side, field).items()}
    for key in sorted(scores, key=lambda key: -scores[key]):
        if scores[key] < own + margin:
            break
        filled = [other for other in side.readers.get(key, []) if other in references]
        losses = (score(side.fields[other], references[other]) - score(ours, references[other]) for other in filled)
        if all(loss < 0 for loss in losses) and (filled or scores[key] >= own + 2 * margin):
            return key, scores[key]
    return None
