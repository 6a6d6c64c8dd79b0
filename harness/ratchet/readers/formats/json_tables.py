"""Finds the places in a JSON document that may hold its records, and follows the path to one of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ratchet.readers import limits
from ratchet.readers.choices import Choice
from ratchet.readers.formats.json_layouts import (
    find_names,
    is_feature,
    is_keyed_records,
    is_list_of_records,
    items_of,
    name_lists,
    row_cells,
)
from ratchet.readers.nested import EACH, Pairs

ROOT = "."
STEP_IN = f"{EACH}."
"""In a path, this leads into each record of a list."""
MAX_SEARCHED_RECORDS = 200
MAX_COLUMNS_AS_KEYS = 200
MIN_LONE_RECORD_VALUES = 3


class Container(NamedTuple):
    """A list or an object in a document, which may hold its records."""

    path: str
    value: list[Any] | Pairs
    around: Pairs = ()
    """The document, or the outer record, that it is in."""
    outer_values: Pairs = ()
    """The values of the outer records, which each of its own repeats."""


def containers_of(name: str, document: Any) -> list[Container]:
    """Return a document and the lists and objects in it, at any depth, but none from inside a record."""
    if isinstance(document, list):
        return [Container(ROOT, document)]
    return [Container(ROOT, document, document), *_containers_in(name, document, document)]


def _containers_in(name: str, pairs: Pairs, around: Pairs, prefix: str = "", depth: int = 1) -> Iterator[Container]:
    limits.check_nesting(name, depth)
    holds_records = is_keyed_records(pairs)
    for key, value in pairs:
        if isinstance(value, list | tuple):
            yield Container(prefix + key, value, around)
        if isinstance(value, tuple) and not holds_records:
            yield from _containers_in(name, value, around, f"{prefix}{key}.", depth + 1)


def follow(name: str, containers: list[Container], path: str) -> list[Container]:
    """Return what is at a path such as `accounts[].entries`, in each of the outer records that has it."""
    first, *steps = path.split(STEP_IN)
    found = [container for container in containers if container.path == (first or ROOT)]
    for step in steps:
        inner = [each for outer in found for each in _nested_in(name, outer, items_of(outer.value))]
        found = [container for container in inner if container.path.rpartition(STEP_IN)[2] == step]
    return found


def _nested_in(name: str, outer: Container, records: list[Any]) -> Iterator[Container]:
    start = "" if outer.path == ROOT else outer.path
    for record in records:
        if isinstance(record, tuple) and (inner := list(_containers_in(name, record, record, start + STEP_IN))):
            values = ((_outer_name(outer.path), _without_tables(record)), *outer.outer_values)
            yield from (container._replace(outer_values=values) for container in inner)


def _outer_name(path: str) -> str:
    return path.rpartition(".")[2] or "parent"


def _without_tables(record: Pairs) -> Pairs:
    pairs = [(key, value) for key, value in record if value != [] and not is_list_of_records(value)]
    return tuple((key, _without_tables(value) if isinstance(value, tuple) else value) for key, value in pairs)


def list_choices(name: str, containers: list[Container]) -> list[Choice]:
    """Return each table that the document could be read as."""
    descriptions = [value for container in containers for value in _descriptions_of(container)]
    choices: list[Choice] = []
    for container in containers:
        if not any(container.value is value for value in descriptions):
            choices += _choices_at(name, [container], None)
    root = containers[0].value
    is_short = all(choice.size < MAX_SEARCHED_RECORDS for choice in choices)
    if choices and is_short and isinstance(root, tuple) and _may_be_record(root):
        options = {"records": ROOT, "orient": "records"}
        choices.append(Choice("the whole document as one record", options, [list(dict(root))], 1, is_unusual=True))
    return choices


def _may_be_record(root: Pairs) -> bool:
    plain_values = sum(not isinstance(value, list | tuple) for _, value in root)
    lengths = {len(value) for _, value in root if isinstance(value, list)}
    has_columns = _is_by_columns(root)
    return plain_values >= MIN_LONE_RECORD_VALUES or (has_columns and (plain_values > 0 or len(lengths) > 1))


def _descriptions_of(container: Container) -> Iterator[list[Any]]:
    """Yield the lists that name the columns of this one, and so are no tables themselves."""
    if is_list_of_records(container.value):
        first: Any = container.value[0]
        cells = row_cells(first)
        for value, names in name_lists(container.around):
            if value is not container.value and (
                len(names) == len(cells) if cells is not None else set(names) == set(dict(first))
            ):
                yield value


def _choices_at(name: str, places: list[Container], outer: Choice | None) -> Iterator[Choice]:
    """Yield the tables at one path, which `places` has in each outer record, and those nested in them."""
    first = next((place for place in places if place.value), places[0])
    prefixes = tuple(f"{key}." for key, _ in first.outer_values)
    size = sum(len(place.value) for place in places)
    where = "the top level" if first.path == ROOT else repr(first.path)
    for layout in _layouts(first, is_nested=outer is not None):
        orient = layout.options.get("orient", "records")
        title = f"the {'columns' if orient == 'columns' else 'records'} at {where}"
        options = {"records": first.path, **layout.options}
        choice = Choice(title, options, layout.top_rows, size, layout.is_unusual, outer=outer, outer_prefixes=prefixes)
        yield choice
        if orient == "records":
            by_path: dict[str, list[Container]] = {}
            for place in places[:MAX_SEARCHED_RECORDS]:
                for inner in _nested_in(name, place, items_of(place.value)[:MAX_SEARCHED_RECORDS]):
                    by_path.setdefault(inner.path, []).append(inner)
            descriptions = [value for inner in by_path.values() for value in _descriptions_of(inner[0])]
            for group in by_path.values():
                if not any(group[0].value is value for value in descriptions):
                    yield from _choices_at(name, group, choice)


class _Layout(NamedTuple):
    options: dict[str, str]
    top_rows: list[list[str]]
    is_unusual: bool = False


def _layouts(container: Container, *, is_nested: bool) -> list[_Layout]:
    value = container.value
    if isinstance(value, list):
        return _list_layouts(value, container.around, is_nested=is_nested) if is_list_of_records(value) else []
    by_columns = _Layout({"orient": "columns"}, [[key for key, _ in value[:MAX_COLUMNS_AS_KEYS]]])
    if _is_by_columns(value):
        return [by_columns]
    if is_nested or not is_keyed_records(value):
        return []
    inner_keys = [key for key, _ in value[0][1]]
    is_numbered = all(map(str.isdigit, inner_keys))
    if len(value) > MAX_COLUMNS_AS_KEYS or value[0][0].isdigit():
        return [_Layout({}, [inner_keys])]
    if len(inner_keys) > MAX_COLUMNS_AS_KEYS or (is_numbered and inner_keys[0] == "0"):
        return [by_columns]
    by_keys = _Layout({"orient": "records"}, [inner_keys], is_unusual=is_numbered)
    return [by_keys, by_columns._replace(is_unusual=not is_numbered)]


def _list_layouts(rows: list[Any], around: Pairs, *, is_nested: bool) -> list[_Layout]:
    if is_feature(rows[0]):
        return [_Layout({"orient": "features"}, [_keys(dict(rows[0]).get("properties"))])]
    cells = row_cells(rows[0])
    names = find_names(rows, around)
    if cells is not None and names and names != cells and len(names) == len(cells):
        return [_Layout({"orient": "names"}, [names])]
    if isinstance(rows[0], tuple):
        return [_Layout({}, [_keys(rows[0])])]
    if is_nested:
        return []
    # Google Sheets says which way its lists run, and leaves out the blanks at their ends.
    direction = dict(around).get("majorDimension")
    if direction == "COLUMNS":
        return [_Layout({"orient": "columns"}, [[str(column[:1]) for column in rows]])]
    return [_Layout({"short_rows": "pad"} if direction == "ROWS" else {}, [list(map(str, rows[0]))])]


def _keys(value: Any) -> list[str]:
    return [key for key, _ in value] if isinstance(value, tuple) else []


def _is_by_columns(value: Pairs) -> bool:
    """Tell whether an object is mostly lists of plain values, and has no rows that they may name."""
    lists = [item for _, item in value if isinstance(item, list)]
    plain = [item for item in lists if item and not is_list_of_records(item)]
    if len(plain) < 2 or len(plain) <= len(value) / 2:
        return False
    tables = [item for item in lists if is_list_of_records(item)]
    return not any(find_names(table, value) or len(table) != len(plain[0]) for table in tables)
