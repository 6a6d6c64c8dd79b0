"""The ways in which JSON lays out a table, which `orient` names, and the records that each gives."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ratchet.readers.nested import Pairs
from ratchet.workspace.errors import DriftError, InputError

NAMES_KEY = re.compile(r"col|field|head|name|label|key|schema|meta|title|spalte|feld|champ|campo", re.IGNORECASE)
"""A list of column names stands under a key with such a word."""
NAME_KEYS = ("name", "columnname", "fieldname", "field", "label", "title", "text", "id", "key")
"""An object that describes a column has its name under the first of these."""


def is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], tuple | list)


def is_keyed_records(value: Any) -> bool:
    """Tell whether an object holds records under their ids: its values are objects that all have some key."""
    if not isinstance(value, tuple) or len(value) < 2 or not all(isinstance(item, tuple) for _, item in value):
        return False
    shared_keys = set(dict(value[0][1]))
    for _, item in value:
        shared_keys.intersection_update(key for key, _ in item)
    return bool(shared_keys)


def items_of(value: list[Any] | Pairs) -> list[Any]:
    """Return a container's records. Ids become the column `key`, and any other object is a single record."""
    if isinstance(value, list):
        return value
    if is_keyed_records(value):
        return [(("key", key), *pairs) for key, pairs in value]
    return [value]


def row_cells(row: Any) -> list[Any] | None:
    """Return the values of a row that is a list, or is written as BigQuery does: `{"f": [{"v": 1}, {"v": 2}]}`."""
    if isinstance(row, list):
        return row
    if isinstance(row, tuple) and len(row) == 1 and isinstance(cells := row[0][1], list):
        objects = [dict(cell) for cell in cells if isinstance(cell, tuple)]
        if objects and all(cell.keys() <= {"v", "f", "p"} or cell.keys() <= {"value"} for cell in objects):
            return [dict(cell or ()).get("v", dict(cell or ()).get("value")) for cell in cells]
    return None


def names_in(value: Any) -> list[str] | None:
    """Return the names in a list of them, or in a list of objects that each describe a column."""
    if not isinstance(value, list) or not value:
        return None
    if all(type(item) is str for item in value):
        return value
    if all(isinstance(item, tuple) for item in value):
        described = [{key.lower().replace("_", ""): member for key, member in item} for item in value]
        for key in NAME_KEYS:
            if all(isinstance(column.get(key), str) and column[key] for column in described):
                return [column[key] for column in described]
    return None


def name_lists(around: Pairs) -> Iterator[tuple[list[Any], list[str]]]:
    """Yield each list in an object that may name columns, the outermost first, with those names."""
    objects = [around]
    for pairs in objects:
        for key, value in pairs:
            if isinstance(value, tuple):
                objects.append(value)
            elif NAMES_KEY.search(key) and (names := names_in(value)):
                yield value, names


def find_names(rows: Any, around: Pairs) -> list[str] | None:
    """Return the names that stand beside a list of rows: those of as many columns as a row has, or else any."""
    cells = row_cells(rows[0]) if isinstance(rows, list) and rows else []
    if cells is None:
        return None
    found = [names for _, names in name_lists(around)]
    if any(type(cell) is not str for cell in cells):
        # The first row is no header, so a list under any key but that of the rows' labels will do.
        found += [value for key, value in around if key != "index" and names_in(value) is value and value]
    return next((names for names in found if len(names) == len(cells)), found[0] if found else None)


def _from_names(name: str, rows: Any, around: Pairs) -> list[Pairs]:
    names = find_names(rows, around)
    if names is None or not isinstance(rows, list):
        raise DriftError(f"{name} does not have rows with a list of their columns' names beside them.")
    records = []
    for number, row in enumerate(rows, 1):
        cells = row_cells(row)
        if cells is None or len(cells) != len(names):
            raise InputError(
                f"Row {number} of {name} does not have one value for each of the {len(names)} columns that are named.",
                "correct that row, or ask the partner to send the file again",
            )
        records.append(tuple(zip(names, cells, strict=True)))
    index = dict(around).get("index")
    return _with_keys(records, index) if isinstance(index, list) and len(index) == len(records) else records


def _from_columns(name: str, value: Any, around: Pairs) -> list[Pairs]:
    if is_list_of_records(value) and all(isinstance(column, list) and column for column in value):
        # Each list begins with its header, and may leave out the blanks at its end.
        height = max(map(len, value))
        value = tuple((str(column[0]), column[1:] + [None] * (height - len(column))) for column in value)
    if isinstance(value, tuple) and value and all(isinstance(column, tuple) for _, column in value):
        columns = [(header, dict(column)) for header, column in value]
        keys = list(dict.fromkeys(key for _, column in columns for key in column))
        return _with_keys([tuple((header, column.get(key)) for header, column in columns) for key in keys], keys)
    lists = [pair for pair in value if isinstance(pair[1], list)] if isinstance(value, tuple) else []
    if not lists:
        raise DriftError(f"{name} does not have a list or an object for each column.")
    for header, column in lists:
        if len(column) != len(lists[0][1]):
            raise InputError(
                f"The columns {lists[0][0]!r} and {header!r} of {name} differ in length, "
                "so it is unknown which values belong to one record.",
                "ask the partner to send it again",
            )
    headers = [header for header, _ in lists]
    return [tuple(zip(headers, row, strict=True)) for row in zip(*(column for _, column in lists), strict=True)]


def _with_keys(records: list[Pairs], keys: list[Any]) -> list[Pairs]:
    """Add the labels of the rows as the column `key`, unless they only count from 0."""
    if keys == list(map(str, range(len(keys)))):
        return records
    return [(("key", key), *record) for key, record in zip(keys, records, strict=True)]


def is_feature(value: Any) -> bool:
    return isinstance(value, tuple) and ("type", "Feature") in value


def _from_features(name: str, features: Any, around: Pairs) -> list[Pairs]:
    """Return each GeoJSON feature's properties under their own names, and then its id and its geometry."""
    records = []
    for feature in items_of(features):
        if not is_feature(feature):
            raise DriftError(f"{name} has a record that is not a GeoJSON feature.")
        members = dict(feature)
        properties, geometry = (_object(members.get(key)) for key in ("properties", "geometry"))
        further = [pair for pair in feature if pair[0] not in ("type", "properties")]
        if ("type", "Point") in geometry and isinstance(point := dict(geometry).get("coordinates"), list):
            further += zip(("longitude", "latitude", "elevation"), point, strict=False)
        taken = dict(properties)
        records.append((*properties, *((f"feature.{key}" if key in taken else key, item) for key, item in further)))
    return records


def _object(value: Any) -> Pairs:
    return value if isinstance(value, tuple) else ()


ORIENTS: dict[str, Callable[[str, Any, Pairs], list[Any]]] = {
    "records": lambda name, value, around: items_of(value),
    "columns": _from_columns,
    "names": _from_names,
    "features": _from_features,
}
"""Each is given the file's name, the value at `records`, and the record or the document that this is in."""
