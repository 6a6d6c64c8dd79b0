"""Finds a column of measures' names beside a column of their values."""

from collections.abc import Iterator

from ratchet.adapters.matcher.shapes.names import HeaderNames
from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape
from ratchet.adapters.matcher.shapes.unpivots import is_period
from ratchet.adapters.values.words import words

MAX_COLUMNS = 24
MAX_NAMES = 60
MAX_PIVOTS = 2
MIN_ROWS_PER_KEY = 1.3
MIN_DENSITY = 0.7
UNNAMED = 0.2
"""How plausible a pivot is whose names say nothing. Most of its cells must then be filled."""
NAME_WORDS = {"measure", "metric", "indicator", "variable", "parameter", "attribute", "property", "field", "key"}
VALUE_WORDS = {"value", "val", "wert", "valeur", "valor", "valore", "waarde", "result", "reading", "answer"}


def pivots(shape: Shape, names: HeaderNames) -> Iterator[Move]:
    table = shape.preview
    if len(table.examined) > MAX_COLUMNS or any(step.do == "pivot" for step in shape.adapter.steps):
        return
    # The headers that an unpivot has just made into cells would only become headers again.
    undone = [getattr(step, "new_headers", [])[:-1] for step in shape.adapter.steps]
    ranked = []
    for key in table.examined:
        if key in table.numeric or table.rows[key].null_count() or any(key in headers for headers in undone):
            continue
        measures = table.distinct(key)
        if 1 < len(measures) <= min(MAX_NAMES, table.rows.height / 2) and not is_period(measures[0]):
            ranked.append((_plausibility(key, measures, names), key))
    for plausibility, key in sorted(ranked, key=lambda pair: -pair[0])[:MAX_PIVOTS]:
        values = _values_column(table, key)
        record_key = _key_of(table, key, values) if values else None
        if not values or not record_key:
            continue
        density = table.rows.height / table.count_groups(record_key) / table.count_groups([key])
        if density >= MIN_DENSITY or plausibility > UNNAMED:
            step = {"do": "pivot", "key": record_key, "names_from": key, "values_from": values}
            note = f"Each name under {key} is a column, which holds its {values}."
            yield Move("pivot", [step], note, min(1, plausibility + 0.15 * _is_named_value(values)))


def _plausibility(key: str, measures: list[str], names: HeaderNames) -> float:
    named = min(2, names.count_fields(measures))
    return UNNAMED + 0.3 * named + 0.25 * (not NAME_WORDS.isdisjoint(words(key)))


def _is_named_value(key: str) -> bool:
    return not VALUE_WORDS.isdisjoint(words(key))


def _values_column(table: Preview, names_from: str) -> str | None:
    """Return the column that says it holds values, or else the most varied column of numbers after the names."""
    others = [key for key in table.examined if key != names_from]
    after = table.keys[table.keys.index(names_from) + 1 :]
    numbers = [key for key in others if key in table.numeric and key in after]
    found = [key for key in others if _is_named_value(key)] or numbers
    return max(found, key=lambda key: table.rows[key].n_unique(), default=None)


def _key_of(table: Preview, names_from: str, values: str) -> list[str] | None:
    """Return the columns that the measures of one record share. A unit, a flag or a row's own id is none of them."""
    height = table.rows.height
    measures = table.count_groups([names_from])
    key = []
    for column in table.examined:
        distinct = table.count_groups([column])
        follows_name = distinct > 1 and table.count_groups([names_from, column]) == measures
        if column not in (names_from, values) and not follows_name and distinct * MIN_ROWS_PER_KEY <= height:
            key.append(column)
    if not key or table.count_groups([*key, names_from]) < table.count_groups([*key, names_from, values]):
        return None
    # A column that parts the measures of a record, and is not needed to tell records apart, is about one value.
    for column in reversed(key.copy()):
        rest = [other for other in key if other != column]
        is_sparse = table.count_groups(key) * measures > 1.25 * height
        if rest and is_sparse and table.count_groups(rest) < table.count_groups(key):
            key = rest if table.count_groups([*rest, names_from]) == height else key
    return key if table.count_groups(key) * MIN_ROWS_PER_KEY <= height else None
