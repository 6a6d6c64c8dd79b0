"""Renames a field in a JSON Schema. A wrapper or a nested object may have a property of the same name, which stays."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from ratchet.adapters.renaming.text import KeyPath, Place, children, replace_in_json
from ratchet.adapters.schema import load_schema
from ratchet.adapters.schema.references import RefResolver
from ratchet.workspace.files import Files, read_text

SAME_OBJECT_ONE = ("not", "if", "then", "else")
SAME_OBJECT_MANY = ("allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies")
KEYED_BY_FIELD = ("properties", "dependentRequired", "dependentSchemas", "dependencies", "default", "example")
LISTS_OF_FIELDS = ("required", "propertyOrder", "propertyOrdering")
Part = tuple[dict[str, Any], str]
"""A subschema as it is written, and the file that holds it."""


def rename_in_schema(files: Files, path: str, old: str, new: str) -> dict[str, str]:
    """Return the text of each of the schema's files, with the record's property `old` called `new`."""
    walker = SchemaWalker(files)
    parts = walker.record_parts(path, set(load_schema(files, path).record.children))
    nodes = {id(node) for node, _ in parts}
    records = {file: set(_paths_of(nodes, document, ())) for file, document in walker.documents.items()}

    def replace(file: str, place: Place, string: str) -> str:
        if place.key == "$ref" and (pointer := _moved_pointer(string, old, new)):
            owner, moved = pointer
            if id(walker.follow(owner, file)[0]) in nodes:
                return moved
        return new if string == old and _names_field(place, records[file]) else string

    return {file: replace_in_json(read_text(files, file) or "", partial(replace, file)) for file in records}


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


def _names_field(place: Place, records: set[KeyPath]) -> bool:
    for record in records:
        if place.parent[: len(record)] != record:
            continue
        match place.parent[len(record) :], place.key:
            case (keyword,), None if keyword in KEYED_BY_FIELD:
                return True
            case (keyword,), int() if keyword in LISTS_OF_FIELDS:
                return True
            case (("examples", int()), None) | (("dependentRequired" | "dependencies", _), int()):
                return True
            case ("propertyNames", "enum"), int():
                return True
    return False


def _moved_pointer(ref: str, old: str, new: str) -> tuple[str, str] | None:
    """If a reference leads through a property `old`, return one to its owner, and one that leads through `new`."""
    steps = ref.split("/")
    for index in range(1, len(steps) - 1):
        if steps[index] == "properties" and unquote(steps[index + 1]) == _escaped(old):
            moved = [*steps[: index + 1], quote(_escaped(new)), *steps[index + 2 :]]
            return "/".join(steps[:index]), "/".join(moved)
    return None


def _escaped(name: str) -> str:
    return name.replace("~", "~0").replace("/", "~1")
