"""The record as a tree of objects, lists and leaves. Its shape also depends on the paths that an adapter names."""

import dataclasses
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ratchet.adapters.schema.field_kinds import kind_of
from ratchet.adapters.schema.fields import FieldSpec
from ratchet.adapters.schema.keywords import NULLABLE, Spec, types_of, without_null_marks
from ratchet.adapters.schema.parts import ANYTHING, default_of, is_map, narrowed, value_spec, with_patterns

_PLAIN_TYPES = {"string", "number", "integer", "boolean"}


@dataclass(frozen=True)
class Node:
    """One part of a record. A `list` has an item for each row; a list that is read from one cell is a `leaf`."""

    path: str
    keys: tuple[str, ...]
    spec: Spec
    nullable: bool
    listed: bool
    """Whether its object lists it as `required`."""
    shape: Literal["leaf", "object", "list", "unfillable"] = "leaf"
    list_path: str | None = None
    in_every_record: bool = False
    """Whether every record has the object or the list that holds it."""
    is_map_key: bool = False
    """Whether it is a key that the schema does not name."""
    children: dict[str, "Node"] = dataclasses.field(default_factory=dict)
    item: "Node | None" = None
    reason: str = ""
    """Why nothing can fill it."""

    @cached_property
    def default(self) -> Any:
        """The schema's default, or None if it has no valid one."""
        return default_of(self.spec)

    @cached_property
    def is_map(self) -> bool:
        return self.shape == "object" and bool(self.keys) and is_map(self.spec)

    @cached_property
    def is_list(self) -> bool:
        return self.shape == "list" or (self.shape != "object" and types_of(self.spec) == ["array"])

    @cached_property
    def falls_back_to_empty(self) -> bool:
        """Whether it is `[]` or `{}` where it has no value."""
        if self.nullable or self.is_map_key or self.path.endswith("[]"):
            return False
        if self.shape == "leaf" and not self.listed:
            return False  # A blank cell does not say that there are no items, and an optional key can be left out.
        if self.is_list:
            return not (self.spec.get("minItems") or ("contains" in self.spec and self.spec.get("minContains", 1)))
        return self.is_map and not (self.spec.get("required") or self.spec.get("minProperties"))

    @property
    def may_be_left_out(self) -> bool:
        """Whether it is an item or an optional object, which is written only where one of its fields has a value."""
        is_always_written = self.listed and not self.nullable and self.default is None
        return self.shape == "object" and (self.path == self.list_path or not is_always_written)

    @cached_property
    def required_in_parent(self) -> bool:
        # A list or an object that may be null is optional in effect. A plain field is only if null is its default.
        may_be_null = self.nullable and (self.shape != "leaf" or self.spec.get("default", True) is None)
        return self.listed and not may_be_null and not self.falls_back_to_empty and self.default is None

    @property
    def required(self) -> bool:
        return self.in_every_record and self.required_in_parent

    @cached_property
    def field(self) -> FieldSpec:
        """The spec that a rule of this leaf must meet."""
        return FieldSpec(
            self.path,
            without_null_marks(self.spec),
            required=self.required,
            required_in_parent=self.required_in_parent,
            list_path=self.list_path,
            nullable=self.nullable,
            listed=self.listed,
            keys=self.keys,
        )

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, in the schema's order."""
        yield self
        for child in [self.item] if self.item else self.children.values():
            yield from child.walk()

    @cached_property
    def leaves(self) -> dict[str, "Node"]:
        return {node.path: node for node in self.walk() if node.shape == "leaf"}


def build_tree(spec: Spec, named: Collection[str] = ()) -> Node:
    """Return the tree of a record's resolved schema, with room for these paths of an adapter where there can be."""
    root = Node("", (), spec, nullable=False, listed=True, in_every_record=True)
    return _TreeBuilder(named).as_object(root)


class _TreeBuilder:
    def __init__(self, named: Collection[str]) -> None:
        self._named = named
        self._taken: set[str] = set()
        """The paths in use. An object takes its children's before any of them takes one, so a literal name wins."""

    def as_object(self, node: Node) -> Node:
        node = dataclasses.replace(node, shape="object")
        properties = node.spec.get("properties", {})
        prefix = f"{node.path}." if node.keys else ""
        named = {key: with_patterns(spec, node.spec, key) for key, spec in properties.items()}
        parts = named | (self._map_keys(node, prefix) if node.is_map else {})
        clashing = {key for key in parts if prefix + key in self._taken}
        self._taken.update(prefix + key for key in parts)
        children = {}
        for key, spec in parts.items():
            child = Node(
                prefix + key,
                (*node.keys, key),
                spec,
                nullable=NULLABLE in spec,
                listed=key in node.spec.get("required", []) or bool(spec.get("x-required")),
                list_path=node.list_path,
                in_every_record=node.required or not node.keys,
                is_map_key=key not in properties,
            )
            children[key] = _clash(child) if key in clashing else self._shaped(child)
        return dataclasses.replace(node, children=children)

    def _map_keys(self, node: Node, prefix: str) -> dict[str, Spec]:
        """Return the keys of a map that the schema requires or gives by default, and those that the adapter names."""
        properties = node.spec.get("properties", {})
        default = node.spec.get("default")
        keys = [*node.spec.get("required", []), *(default if isinstance(default, dict) else ())]
        for path in self._named_below(prefix):
            rest = path.removeprefix(prefix)
            if any(rest == name or rest.startswith((f"{name}.", f"{name}[]")) for name in properties):
                continue
            first = re.split(r"\.|\[\]", rest)[0]
            leads_on = {"object", "array"}.intersection(types_of(value_spec(node.spec, first) or {"enum": []}))
            # Where the values are plain, a dot can only be a part of the key.
            keys.append(first if leads_on or "[]" in rest else rest)
        specs = {key: value_spec(node.spec, key) for key in keys if key and key not in properties}
        return {key: spec for key, spec in specs.items() if spec is not None}

    def _named_below(self, prefix: str) -> list[str]:
        return [path for path in self._named if path.startswith(prefix) and path not in self._taken]

    def _shaped(self, node: Node) -> Node:
        types = types_of(node.spec)
        is_plain = kind_of("", node.spec) not in ("object", "nothing")
        if node.path in self._named and (is_plain or _PLAIN_TYPES.intersection(types)):
            return node
        as_object = narrowed(node.spec, "object")
        as_array = narrowed(node.spec, "array")
        if as_array is not None and not node.list_path and self._named_below(f"{node.path}[]"):
            return self._as_list(dataclasses.replace(node, spec=as_array))
        if as_object is not None and _has_keys(as_object) and self._named_below(f"{node.path}."):
            return self.as_object(dataclasses.replace(node, spec=as_object))
        if is_plain:
            return node
        if as_array is not None and "properties" not in node.spec:
            return self._as_list(dataclasses.replace(node, spec=as_array))
        if as_object is not None and _has_keys(as_object):
            return self.as_object(dataclasses.replace(node, spec=as_object))
        return _unfillable(node, _why_shapeless(types, is_union=as_object is None))

    def _as_list(self, node: Node) -> Node:
        path = f"{node.path}[]"
        spec = node.spec.get("items", ANYTHING)
        if "prefixItems" in node.spec:
            return _unfillable(node, "its items differ by position")
        if types_of(spec) == ["array"]:
            return _unfillable(node, "it is a list of lists")
        if node.list_path:
            return _unfillable(node, f"it is a list of objects within an item of {node.list_path.removesuffix('[]')}")
        if path in self._taken:
            return _clash(node)
        self._taken.add(path)
        node = dataclasses.replace(node, shape="list")
        needs_item = bool(node.spec.get("minItems")) and not node.nullable
        # An item of plain values is as required as its list, and one of objects demands what its own schema does.
        item = Node(path, node.keys, spec, False, needs_item, list_path=path, in_every_record=node.required)
        item = self._shaped(item)
        if item.shape == "unfillable":
            return _unfillable(node, f"it is a list, and as for each item, {item.reason}")
        return dataclasses.replace(node, item=item)


def _has_keys(spec: Spec) -> bool:
    return bool(spec.get("properties")) or is_map(spec)


def _why_shapeless(types: list[str], *, is_union: bool) -> str:
    if not types:
        return "the schema allows it no value"
    if is_union:
        return "it is one of several kinds of object or list"
    return 'it refers back to itself, or is an object with neither "properties" nor "additionalProperties"'


def _clash(node: Node) -> Node:
    return _unfillable(node, "another property has its path as its name")


def _unfillable(node: Node, reason: str) -> Node:
    return dataclasses.replace(node, shape="unfillable", reason=reason)
