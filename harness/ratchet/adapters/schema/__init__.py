"""The canonical schema: a JSON Schema, as people write them, turned into a tree with a spec for each leaf."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from ratchet.adapters.schema.fields import FieldSpec
from ratchet.adapters.schema.keywords import Spec
from ratchet.adapters.schema.references import RefResolver
from ratchet.adapters.schema.tree import Node, build_tree
from ratchet.adapters.schema.wrappers import RECORD_MARK, record_schema, record_with_fields
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

__all__ = ["FieldSpec", "Node", "Schema", "load_schema"]

_NOT_IN_OUTLINE = ("properties", "items", "required", "title", "description", "examples")


@dataclass(frozen=True)
class Schema:
    fields: dict[str, FieldSpec]
    """The leaves, in the schema's order, by the path that `[fields]` uses."""
    files: tuple[str, ...]
    record: Node
    named: tuple[str, ...] = ()
    """The leaves that are there only because an adapter names them."""
    wrapper: Spec | None = None
    """The object around the list of records, if the schema seems to describe a whole delivery."""

    @classmethod
    def of(cls, spec: Spec, files: tuple[str, ...] = (), named: Iterable[str] = ()) -> "Schema":
        """Return the schema of a record's resolved spec."""
        named = tuple(named)
        record = build_tree(spec, named)
        return cls({path: leaf.field for path, leaf in record.leaves.items()}, files, record, named)

    @cached_property
    def unfillable(self) -> dict[str, str]:
        """Each part that nothing can fill, with the reason."""
        return {node.path: node.reason for node in self.record.walk() if node.shape == "unfillable"}

    @cached_property
    def outline(self) -> list[Any]:
        """All that decides how values become records and is not in the fields' specs, as JSON."""
        outline = []
        for node in self.record.walk():
            own = {} if node.shape == "leaf" else node.spec
            keywords = {keyword: value for keyword, value in own.items() if keyword not in _NOT_IN_OUTLINE}
            outline.append([node.path, node.shape, node.listed, node.nullable, keywords])
        return outline

    def describe_unfillable(self) -> list[str]:
        """Return a sentence for each part that nothing can fill."""
        sentences = []
        for node in self.record.walk():
            if node.shape == "unfillable":
                needed = " It is required, so no record will be valid." if node.required else ""
                if node.required_in_parent and not needed:
                    needed = " It is required wherever the object that holds it is present."
                sentences.append(f"Nothing can fill {node.path}: {node.reason}.{needed}")
        return sentences

    def for_paths(self, paths: Iterable[str]) -> "Schema":
        """Return the schema with the leaves that these paths of an adapter name. Those with no place are ignored."""
        paths = list(paths)
        leaves = self.record.leaves
        new = [path for path in paths if path not in leaves]
        if not new:
            return self
        kept = [path for path in paths if path in leaves and path not in self.named]
        wanted = dict.fromkeys([*kept, *self.named, *new])
        possible = build_tree(self.record.spec, wanted).leaves
        if not possible.keys() >= set(new) and (other := self._other_reading(paths)):
            return other
        if possible.keys().isdisjoint(new):
            return self
        # A path that has no place must not change the shape either.
        placed = Schema.of(self.record.spec, self.files, [path for path in wanted if path in possible])
        named = tuple(path for path in placed.named if path not in kept)
        placed = replace(placed, named=named, wrapper=self.wrapper)
        return placed.with_fields({path: spec for path, spec in self.fields.items() if path not in leaves})

    def _other_reading(self, paths: list[str]) -> "Schema | None":
        """A wrapper can only be guessed. Return the schema under the opposite guess, if all the paths fit that."""
        for spec in filter(None, (record_with_fields(self.record.spec, paths), self.wrapper)):
            other = Schema.of(spec, self.files).for_paths(paths)
            if other.fields.keys() >= set(paths):
                return other
        return None

    def with_fields(self, fields: Mapping[str, FieldSpec]) -> "Schema":
        """Return the schema with those of these fields that it lacks. They have no place in its records."""
        return self if fields.keys() <= self.fields.keys() else replace(self, fields={**fields, **self.fields})

    def merged(self, other: "Schema") -> "Schema":
        """Return this schema with the properties, at any depth, that only the other has."""
        merged = Schema.of(_merged(self.record.spec, other.record.spec), self.files)
        return replace(merged, wrapper=self.wrapper)

    def explain(self, path: str) -> str:
        """Return in a sentence why an adapter cannot fill a path."""
        nodes = {node.path: node for node in self.record.walk()}
        above = [node for name, node in nodes.items() if name and path.startswith((f"{name}.", f"{name}[]"))]
        for node in [*above, *([nodes[path]] if path in nodes else [])]:
            if node.shape == "unfillable":
                return f"Nothing can fill {node.path}: {node.reason}."
        if path.count("[]") > 1:
            return f"{path} has two [], and a path has one at most."
        if path in nodes and nodes[path].shape != "leaf":
            return _explain_branch(nodes[path])
        if above and (reason := self._explain_below(above[-1], path)):
            return reason
        closest = get_close_matches(path, self.fields, n=1)
        return f"The schema has no field {path!r}." + (f" The closest is {closest[0]!r}." if closest else "")

    def _explain_below(self, node: Node, path: str) -> str:
        rest = path.removeprefix(node.path)
        if node.shape == "leaf" and path in self.for_paths([path]).fields:
            return f"{node.path} and {path} both fill {node.path}, and only one of them may."
        if node.shape == "list" and not rest.startswith("[]"):
            return f"{node.path} is a list, so the path needs []: {node.path}[]{rest}."
        if rest.startswith("[]") and not node.is_list:
            return f"{node.path} is not a list, so it takes no []."
        if node.shape == "leaf":
            return f"{node.path} holds {'plain values' if node.is_list else 'a plain value'}, with no keys to fill."
        if node.is_map and not node.spec.get("properties"):
            return f"The schema does not allow the key {rest.removeprefix('.')!r} in {node.path}."
        return ""


def _explain_branch(node: Node) -> str:
    if node.item and node.item.shape == "leaf":
        return f"{node.path} and {node.item.path} both fill {node.path}, and only one of them may."
    example = next(iter(node.leaves), f"{(node.item or node).path}.KEY")
    what = "a list of objects" if node.item else "a map" if node.is_map else "an object"
    return f"{node.path} is {what}, and a rule fills one of its fields, such as {example}."


def _merged(own: Spec, other: Spec) -> Spec:
    if "items" in own and "items" in other:
        return own | {"items": _merged(own["items"], other["items"])}
    if "properties" not in own or "properties" not in other:
        return own
    properties = dict(other["properties"])
    for name, spec in own["properties"].items():
        properties[name] = _merged(spec, properties[name]) if name in properties else spec
    added = [name for name in other.get("required", []) if name not in own["properties"]]
    return own | {"properties": properties} | ({"required": [*own.get("required", []), *added]} if added else {})


def load_schema(files: Files, path: str) -> Schema:
    resolver = RefResolver(files)
    try:
        whole = resolver.resolve_file(path)
        record = record_schema(whole)
        schema = Schema.of(record, tuple(resolver.documents))
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.", f"simplify {path}") from None
    if not record.get("properties"):
        raise InputError(
            f"{path} describes no fields of one kind of record.", 'give it "properties", with one entry for each field'
        )
    is_guess = whole is not record and "properties" in whole and RECORD_MARK not in record
    return replace(schema, wrapper=whole) if is_guess else schema
