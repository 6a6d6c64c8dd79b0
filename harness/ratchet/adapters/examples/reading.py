"""Reads a file of examples as the values that each asks of the schema's fields."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ratchet.adapters.examples.example import Example, Examples, Values
from ratchet.adapters.examples.files import Given, by_key, json_columns, read_columns
from ratchet.adapters.examples.values import InvalidValueError, json_in, typed_values
from ratchet.adapters.schema import Node, Schema
from ratchet.adapters.values.words import words
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import has_half_character

_ORIGIN_KEYS = ("_source", "_file", "_row", "_rows", "_receipt", "_record", "__index_level_0__", "Unnamed: 0")
"""The keys with which `run --all` and pandas say where a record came from."""


def read_examples(path: Path, schema: Schema, source: str | None = None) -> Examples:
    """Read examples in any format. Of what `run --all` wrote, only the records of `source` are taken."""
    return _examples(path.name, read_columns(path, _paths(schema)), schema, source)


def parse_examples(name: str, content: str, schema: Schema) -> Examples:
    """Read examples from the text of a file in JSON or JSON Lines."""
    return _examples(name, json_columns(name, content, _paths(schema)), schema, None)


def _paths(schema: Schema) -> set[str]:
    return {node.path for node in schema.record.walk()}


def _examples(name: str, columns: dict[str, Given], schema: Schema, source: str | None) -> Examples:
    known = _paths(schema)
    if "_source" in columns and "_source" not in known:
        columns = _of_source(columns, source, known)
    columns = {key: given for key, given in columns.items() if key in known or key not in _ORIGIN_KEYS}
    collector = _Collector(name, schema)
    for key, given in _with_gathered_items(columns).items():
        collector.add(key, given)
    records = collector.examples()
    if not records:
        raise InputError(f"{name} has no examples.", "put at least one record in it, with its fields as keys")
    return Examples(name, records)


def _of_source(columns: dict[str, Given], source: str | None, known: set[str]) -> dict[str, Given]:
    """Keep one source's records, and leave out the columns that only other sources have."""
    names = columns["_source"]
    own = {owner for owner, name in zip(*names, strict=True) if source in (None, name)} or set(names.owners)
    if source and source not in names.values and len(set(map(str, names.values))) > 1:
        raise InputError(f"The examples are of several sources, and {source} is not one.", "give its records alone")
    kept = {}
    for key, given in columns.items():
        values = [value for owner, value in zip(*given, strict=True) if owner in own]
        if key in known or any(value is not None for value in values):
            kept[key] = Given([owner for owner in given.owners if owner in own], values)
    return kept


def _with_gathered_items(columns: dict[str, Given]) -> dict[str, Given]:
    """Under a header such as `variants[].sku`, each row is an item. Return the rows gathered into records.

    A row belongs to the record above it if its other cells are blank, or are the same as that record's.
    """
    if not any("[]" in key for key in columns):
        return columns
    rows: dict[int, Values] = defaultdict(dict)
    for key, given in columns.items():
        for owner, value in zip(*given, strict=True):
            rows[owner][key] = value
    records: dict[int, Values] = {}
    record: Values = {}
    for owner, row in sorted(rows.items()):
        plain = {key: value for key, value in row.items() if "[]" not in key}
        if not (plain and records and all(value in (None, record.get(key)) for key, value in plain.items())):
            record = records[owner] = plain
        _append_items(record, row)
    return by_key(list(records), list(records.values()))


def _append_items(record: Values, row: Values) -> None:
    items: dict[str, Values] = defaultdict(dict)
    for key, value in row.items():
        name, is_item, rest = key.partition("[]")
        if is_item:
            items[name][rest.removeprefix(".")] = value
    for name, item in items.items():
        record[name] = [*(record.get(name) or [])]
        if any(value is not None for value in item.values()):
            record[name].append(item.get("", item))


class _Collector:
    """Takes the columns of a file apart, down to the schema's leaves."""

    def __init__(self, name: str, schema: Schema) -> None:
        self._name = name
        self._schema = schema
        self._values: dict[int, Values] = defaultdict(dict)
        self._lists: dict[int, dict[str, list[Values]]] = defaultdict(dict)
        self._items: list[Values] = []
        self._item_owners: list[int] = []
        self._leaves: dict[str, None] = {}
        self._empty_objects: list[tuple[str, list[int]]] = []
        self._empty_maps: dict[int, tuple[str, ...]] = {}

    def add(self, path: str, given: Given) -> None:
        """Add what the records have under a path, or what the items have if the path is in a list."""
        if has_half_character(path):
            raise InputError(f"{self._name}: the key {path!a} has half of a character.", "correct it")
        node = self._node(path, is_needed=set(map(type, given.values)) != {dict} or {} in given.values)
        path = node.path if node else path
        if node and node.shape != "leaf":
            given = Given(given.owners, [json_in(one) if isinstance(one, str) else one for one in given.values])
        if node and node.shape == "list":
            self._add_items(node, given)
            return
        objects = _only(given, dict)
        for key, part in by_key(*objects).items():
            self.add(f"{path}.{key}", part)
        rest = _only(given, dict, is_wanted=False) if objects.owners else given
        if node and node.shape == "leaf":
            self._add_leaf(node, given if {} in objects.values else rest)
        elif node:
            self._add_empty(node, objects, rest)

    def _add_empty(self, node: Node, objects: Given, rest: Given) -> None:
        """Note where an object is null or `{}`. The `rest` are the values that are not objects."""
        path = node.path
        for owner, value in zip(*rest, strict=True):
            if value not in (None, []):
                raise self._error(path, owner, self._schema.explain(path), "correct it, or leave it out")
        empty = [owner for owner, value in zip(*objects, strict=True) if node.is_map and not value]
        self._empty_objects.append((path, rest.owners + empty))
        if "[]" not in path and any(child.is_map for child in node.walk()):
            for owner in rest.owners + empty:
                self._empty_maps[owner] = (*self._empty_maps.get(owner, ()), path)
        for child in node.walk() if rest.owners else ():
            if child.shape == "list":
                self._add_items(child, Given(rest.owners, [None] * len(rest.owners)))

    def examples(self) -> list[Example]:
        # An object that is null has no value in any field, nor in any key of a map that another example shows.
        leaves = dict.fromkeys([*self._schema.fields, *self._leaves])
        for path, owners in self._empty_objects:
            below = [leaf for leaf in leaves if leaf.startswith(f"{path}.") and ("[]" in leaf) == ("[]" in path)]
            for values in self._holders(path, owners):
                values.update({leaf: None for leaf in below if leaf not in values})
        owners = sorted(self._values.keys() | self._lists.keys())
        examples = [
            Example(owner + 1, self._values[owner], self._lists[owner], self._empty_maps.get(owner, ()))
            for owner in owners
        ]
        return [example for example in examples if _has_value(example)]

    def _node(self, path: str, *, is_needed: bool) -> Node | None:
        """Find the part of the schema. A key may differ from its name in letter case, spaces and underscores."""
        nodes = {node.path: node for node in self._schema.for_paths([path]).record.walk() if node.path}
        alike = [path] if path in nodes else [name for name in nodes if words(name) == words(path)]
        if len(alike) == 1 and ("[]" in alike[0]) == ("[]" in path):
            return nodes[alike[0]]
        if is_needed:
            raise InputError(f"{self._name}: {self._schema.explain(path)}", "correct that key, or leave it out")
        return None

    def _add_items(self, node: Node, given: Given) -> None:
        first = len(self._items)
        objects = []
        for owner, value in zip(*given, strict=True):
            items = [value] if isinstance(value, dict) else value or []
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise self._error(node.path, owner, self._schema.explain(node.path), "write it as a list of objects")
            own = self._lists[owner][f"{node.path}[]"] = [{} for _ in items]
            self._items += own
            self._item_owners += [owner] * len(items)
            objects += items
        for key, part in by_key(list(range(first, len(self._items))), objects).items():
            self.add(f"{node.path}[].{key}", part)

    def _add_leaf(self, node: Node, given: Given) -> None:
        path = node.path
        try:
            typed = typed_values(given.values, node.field)
        except InvalidValueError as error:
            raise self._error(path, given.owners[error.position], error.cause, error.next_step) from None
        except InputError as error:
            raise InputError(f"{self._name}: {error.cause}", error.next_step) from None
        self._leaves[path] = None
        for owner, values, value in zip(given.owners, self._holders(path, given.owners), typed, strict=True):
            if values.setdefault(path, value) != value:
                raise self._error(path, owner, f"It gives {path} two different values.", "remove one")

    def _holders(self, path: str, owners: list[int]) -> list[Values]:
        holders = self._items if "[]" in path else self._values
        return [holders[owner] for owner in owners]

    def _error(self, path: str, owner: int, cause: str, next_step: str) -> InputError:
        number = (self._item_owners[owner] if "[]" in path else owner) + 1
        return InputError(f"{self._name}, example {number}: {cause}", next_step)


def _only(given: Given, kind: type, *, is_wanted: bool = True) -> Given:
    if is_wanted and kind not in set(map(type, given.values)):
        return Given([], [])
    owners: list[int] = []
    values: list[Any] = []
    for owner, value in zip(*given, strict=True):
        if isinstance(value, kind) == is_wanted:
            owners.append(owner)
            values.append(value)
    return Given(owners, values)


def _has_value(example: Example) -> bool:
    """A row of blanks is no example."""
    return any(value is not None for value in example.values.values()) or any(example.items.values())
