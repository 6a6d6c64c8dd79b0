"""Renames a field in a JSON Schema. A wrapper or another object may have a property of the same name, which stays."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from ratchet.adapters.renaming.paths import BY_HAND
from ratchet.adapters.renaming.text import KeyPath, Place, children, replace_in_json, without_indexes
from ratchet.adapters.schema import load_schema
from ratchet.adapters.schema.references import RefResolver
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text

SAME_OBJECT_ONE = ("not", "if", "then", "else")
SAME_OBJECT_MANY = ("allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies")
KEYED_BY_FIELD = ("properties", "dependentRequired", "dependentSchemas", "dependencies")
HOLD_VALUES = ("default", "example", "examples", "const", "enum")
LISTS_OF_FIELDS = ("required", "propertyOrder", "propertyOrdering")
Keys = tuple[str, ...]
Part = tuple[dict[str, Any], str]
"""A subschema as it is written, and the file that holds it."""


def rename_in_schema(files: Files, path: str, keys: Keys, new: str) -> dict[str, str]:
    """Return the text of each of the schema's files, with the property that `keys` lead to called `new`."""
    walker = SchemaWalker(files)
    old = keys[-1]
    record = walker.record_parts(path, set(load_schema(files, path).record.children))
    places = list(walker.places(record, keys[:-1]))
    holders = {id(node): node for at, parts in places if at == keys[:-1] for node, _ in parts}
    _require_unshared(path, keys, holders, places)
    # Each object on the way may have examples or a default, in which the name lies so many keys deeper.
    on_the_way = [(at, {id(node) for node, _ in parts}) for at, parts in places if at == keys[:-1][: len(at)]]
    positions: dict[str, list[tuple[KeyPath, Keys]]] = {file: [] for file in walker.documents}
    for file, document in walker.documents.items():
        for at, nodes in on_the_way:
            positions[file] += [(position, keys[len(at) : -1]) for position in _paths_of(nodes, document, ())]

    def replace(file: str, place: Place, string: str) -> str:
        if place.key == "$ref":
            for owner, moved in _moved_pointers(string, old, new):
                if id(walker.follow(owner, file)[0]) in holders:
                    return moved
        is_name = string == old and any(_names_field(place, *position) for position in positions[file])
        return new if is_name else string

    return {file: replace_in_json(read_text(files, file) or "", partial(replace, file)) for file in positions}


def _require_unshared(path: str, keys: Keys, holders: dict[int, Any], places: list[tuple[Keys, list[Part]]]) -> None:
    defining = {key for key, node in holders.items() if keys[-1] in node.get("properties", {})}
    for at, parts in places:
        if at != keys[:-1] and any(id(node) in defining for node, _ in parts):
            other = ".".join([*at, keys[-1]])
            raise InputError(
                f"In {path}, {'.'.join(keys)} shares its definition with {other}, which would be renamed too.",
                f"give each a definition of its own and commit that, or to rename both, {BY_HAND}",
            )


class SchemaWalker(RefResolver):
    """Follows references without resolving them, so that each part can be found again in its file."""

    def record_parts(self, path: str, fields: set[str]) -> list[Part]:
        """Return the parts that describe the record: those of the outermost object that has all of its fields."""
        self.resolve_file(path)
        waiting = deque([(self.documents[path], path)])
        seen = set()
        while waiting:
            node, file = waiting.popleft()
            if id(node) in seen:
                continue
            seen.add(id(node))
            parts = list(self._same_object(node, file, set()))
            if fields <= {name for part, _ in parts for name in part.get("properties", {})}:
                return parts
            for part, part_file in parts:
                inner = [part.get("items"), part.get("additionalProperties"), *part.get("properties", {}).values()]
                waiting += [(child, part_file) for child in inner]
        return []

    def places(self, record: list[Part], route: Keys) -> Iterator[tuple[Keys, list[Part]]]:
        """Yield the keys of each place in a record, with the parts that describe it or its items.

        Off the `route`, each subschema is followed only once, because a schema may refer back to itself.
        """
        waiting: deque[tuple[Keys, list[Part]]] = deque([((), record)])
        seen = set()
        while waiting:
            at, parts = waiting.popleft()
            yield at, parts
            below: dict[str, list[Part]] = {}
            for part, file in parts:
                unnamed = [part.get("additionalProperties"), *part.get("patternProperties", {}).values()]
                for key, child in [*part.get("properties", {}).items(), *(("KEY", child) for child in unnamed)]:
                    if (*at, key) != route[: len(at) + 1]:
                        if id(child) in seen:
                            continue
                        seen.add(id(child))
                    below.setdefault(key, []).extend(self._with_items(child, file, set()))
            waiting += [((*at, key), inner) for key, inner in below.items()]

    def _with_items(self, node: Any, file: str, seen: set[int]) -> Iterator[Part]:
        for part, part_file in self._same_object(node, file, seen):
            yield part, part_file
            for item in [part.get("items"), *part.get("prefixItems", [])]:
                yield from self._with_items(item, part_file, seen)

    def follow(self, ref: str, file: str) -> tuple[Any, str]:
        return self._target(ref, file)

    def _same_object(self, node: Any, file: str, seen: set[int]) -> Iterator[Part]:
        """Yield a subschema, and all the others that it applies to the same object."""
        if not isinstance(node, dict) or id(node) in seen:
            return
        seen.add(id(node))
        yield node, file
        others = [node.get(key) for key in SAME_OBJECT_ONE]
        others += [child for key in SAME_OBJECT_MANY for _, child in children(node.get(key))]
        for other in others:
            yield from self._same_object(other, file, seen)
        if "$ref" in node:
            yield from self._same_object(*self.follow(node["$ref"], file), seen)


def _paths_of(nodes: set[int], node: Any, path: KeyPath) -> Iterator[KeyPath]:
    if id(node) in nodes:
        yield path
    for key, child in children(node):
        yield from _paths_of(nodes, child, (*path, key))


def _names_field(place: Place, position: KeyPath, between: Keys) -> bool:
    """Tell whether a place names a property of the object that lies `between` keys below the one at `position`."""
    if place.parent[: len(position)] != position:
        return False
    rest = place.parent[len(position) :]
    if rest and rest[0] in HOLD_VALUES:
        return place.key is None and without_indexes(rest[1:]) == between
    if between:
        return False
    match rest, place.key:
        case (keyword,), None if keyword in KEYED_BY_FIELD:
            return True
        case (keyword,), int() if keyword in LISTS_OF_FIELDS:
            return True
        case (("dependentRequired" | "dependencies", _), int()) | (("propertyNames", "enum"), int()):
            return True
    return False


def _moved_pointers(ref: str, old: str, new: str) -> Iterator[tuple[str, str]]:
    """Wherever a reference leads through a property `old`, yield one to its owner, and one that leads through `new`."""
    steps = ref.split("/")
    for index in range(1, len(steps) - 1):
        if steps[index] == "properties" and unquote(steps[index + 1]) == _escaped(old):
            moved = [*steps[: index + 1], quote(_escaped(new)), *steps[index + 2 :]]
            yield "/".join(steps[:index]), "/".join(moved)


def _escaped(name: str) -> str:
    return name.replace("~", "~0").replace("/", "~1")
