"""Finds what a `$ref` points at inside one file. It is imported only for a schema that has references."""

# mypy cannot see the constructors that `referencing` has attrs generate.
# mypy: disable-error-code="call-arg"

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from referencing import Anchor, Registry, Resource, Specification
from referencing.exceptions import Unresolvable

if TYPE_CHECKING:
    from referencing._core import Resolver

_HOLD_VALUES = ("const", "default", "enum", "example", "examples")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")


def _own_id(node: Any) -> str:
    if not isinstance(node, dict):
        return ""
    name = node.get("$id", None if "$ref" in node else node.get("id"))
    return name if isinstance(name, str) else ""


def _base_of(node: Any) -> str | None:
    return _own_id(node).partition("#")[0] or None


def _schemas_in(node: Any) -> Iterator[Any]:
    """Yield the schemas directly inside one, under any keyword, since OpenAPI keeps them in `components`."""
    for keyword, value in node.items() if isinstance(node, dict) else ():
        if keyword in _HOLD_VALUES:
            continue
        children = value if isinstance(value, list) else [value]
        if keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
            children = list(value.values())
        yield from (child for child in children if isinstance(child, dict))


def _anchors_in(specification: Specification[Any], node: Any) -> Iterator[Anchor[Any]]:
    if isinstance(node, dict):
        for name in (node.get("$anchor"), node.get("$dynamicAnchor"), _own_id(node).partition("#")[2]):
            if name and isinstance(name, str):
                yield Anchor(name, specification.create_resource(node))


def _same_scope(
    segments: Sequence[int | str], resolver: "Resolver[Any]", subresource: Resource[Any]
) -> "Resolver[Any]":
    return resolver  # `Document` knows the scope of every part already.


# People mix the forms of several drafts, whatever their `$schema` says.
_ANY_DRAFT: Specification[Any] = Specification(
    name="any draft",
    id_of=_base_of,
    subresources_of=_schemas_in,
    anchors_in=_anchors_in,
    maybe_in_subresource=_same_scope,
)


class Document:
    """One file of a schema, with the parts that it names by `$id` or by an anchor."""

    def __init__(self, contents: Any, path: str) -> None:
        """Raise ValueError if an `$id` is not an address, or a part is malformed."""
        root = _ANY_DRAFT.create_resource(contents)
        address = f"file:///{quote(path)}"
        try:
            by_path = Registry[Any]().with_resource(address, root).crawl().resolver(address)
        except (AttributeError, TypeError):
            raise ValueError("a part of it is not in the form of the draft that its own $schema names") from None
        self._outer_scopes = [by_path.in_subresource(root), by_path]
        self._scopes: dict[int, Resolver[Any]] = {}
        self._first_scopes: dict[str, Resolver[Any]] = {}
        self._note_scopes(root, by_path)

    def find(self, ref: str, holder: Any = None) -> Any:
        """Return the part that `ref` names as seen from `holder`, or else from its first use; or None.

        Generators put an `$id` on every part and still refer from the top of the file, so that is tried next.
        """
        own = self._first_scopes.get(ref) if holder is None else self._scopes.get(id(holder))
        for scope in filter(None, (own, *self._outer_scopes)):
            with suppress(Unresolvable, ValueError, TypeError):  # A pointer may lead through a list or a number.
                return scope.lookup(ref).contents
        return None

    def _note_scopes(self, resource: Resource[Any], outer: "Resolver[Any]") -> None:
        scope = outer.in_subresource(resource)
        self._scopes[id(resource.contents)] = scope
        if isinstance(resource.contents, dict) and isinstance(ref := resource.contents.get("$ref"), str):
            self._first_scopes.setdefault(ref, scope)
        for child in _schemas_in(resource.contents):
            self._note_scopes(_ANY_DRAFT.create_resource(child), scope)
