"""Replaces each `$ref` with what it refers to. Other files are read from the workspace only."""

import posixpath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from ratchet.adapters.schema.keywords import (
    ABOUT_SAME_VALUE,
    HOLD_NAMED_SCHEMAS,
    HOLD_ONE_SCHEMA,
    HOLD_SCHEMA_LISTS,
    NULLABLE,
    Spec,
    allows_null,
    intersect,
    modernise,
    says_nullable,
    simplify,
    with_null_mark,
)
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import load_json

if TYPE_CHECKING:
    from ratchet.adapters.schema.targets import Document

_BOOKKEEPING = ("$ref", "$defs", "definitions", "$id", "id", "$schema", "$anchor")
_MAX_PARTS = 200_000  # References that fan out can describe far more than the file holds.
# Types that all refer to each other nest in countless orders. Past so many parts, so many of them are followed.
_RECURSION_LIMITS = ((2_000, 3), (10_000, 2))


class _Place(NamedTuple):
    path: str
    name: str = "the schema"
    open_refs: tuple[int, ...] = ()
    """The ids of the targets that are being resolved further up."""
    same_value_refs: tuple[int, ...] = ()
    """Those of them that describe this very value, and not one that holds it."""


class RefResolver:
    def __init__(self, files: Files) -> None:
        self.documents: dict[str, Any] = {}
        """Every file that has been read, by its path."""
        self._files = files
        self._indexed: dict[str, Document] = {}
        self._recursive: set[int] = set()
        self._parts = 0

    def resolve_file(self, path: str) -> Spec:
        return self._resolve(self._document(path), _Place(path))

    def _document(self, path: str) -> Any:
        if path not in self.documents:
            text = read_text(self._files, path)
            if text is None:
                raise InputError(f"The schema {path} does not exist.", "add it to the workspace, or correct the path")
            self.documents[path] = load_json(text, path)
        return self.documents[path]

    def _resolve(self, node: Any, place: _Place) -> Spec:
        path = place.path
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise InputError(f"{path} expands to more than {_MAX_PARTS:,} parts.", f"simplify {path}")
        try:
            spec = modernise(node)
        except ValueError as error:
            raise InputError(f"{path}: {place.name} {error}.", f"correct {path}") from None
        resolved = self._resolve_children(spec, place)
        is_nullable = allows_null(resolved)
        if "$ref" in spec:
            target = self._follow(spec["$ref"], node, place)
            is_nullable = is_nullable and NULLABLE in target
            resolved = intersect(resolved, target)
        return with_null_mark(simplify(resolved), is_nullable or says_nullable(spec))

    def _resolve_children(self, spec: Spec, place: _Place) -> Spec:
        resolved = {keyword: value for keyword, value in spec.items() if keyword not in _BOOKKEEPING}
        inside = place._replace(same_value_refs=())
        for keyword, value in resolved.items():
            child_place = place if keyword in ABOUT_SAME_VALUE else inside
            if keyword in HOLD_ONE_SCHEMA:
                resolved[keyword] = self._resolve(value, child_place)
            elif keyword in HOLD_SCHEMA_LISTS:
                resolved[keyword] = [self._resolve(child, child_place) for child in value]
            elif keyword in HOLD_NAMED_SCHEMAS:
                resolved[keyword] = {
                    name: self._resolve(child, inside._replace(name=f"field {name!r}")) for name, child in value.items()
                }
        return resolved

    def _follow(self, ref: str, holder: Any, place: _Place) -> Spec:
        target, target_path = self._target(ref, place.path, holder)
        key = id(target)
        if key in place.same_value_refs and "$ref" in target and {"properties", "items"}.isdisjoint(target):
            raise InputError(f"{place.path}: the $ref {ref!r} leads back to itself.", f"correct {place.path}")
        if key in place.open_refs:
            self._recursive.update(place.open_refs[place.open_refs.index(key) :])
        elif not self._is_too_deep(key, place):
            further = _Place(target_path, place.name, (*place.open_refs, key), (*place.same_value_refs, key))
            return self._resolve(target, further)
        return _end_of_tree(target)

    def _is_too_deep(self, key: int, place: _Place) -> bool:
        if key not in self._recursive:
            return False
        depth = len(self._recursive.intersection(place.open_refs).difference(place.same_value_refs))
        return any(self._parts > parts and depth >= limit for parts, limit in _RECURSION_LIMITS)

    def _target(self, ref: str, path: str, holder: Any = None) -> tuple[Any, str]:
        """Return the node that a reference points at, and the file that holds it. `holder` is the node that has it."""
        address, _, fragment = ref.partition("#")
        target_path = path
        try:
            document = self._index(path)
            node = document.find(ref, holder)
            if node is None and address and document.find(address, holder) is None:
                target_path = self._path_of(address, path)
                node = self._index(target_path).find(f"#{fragment}", self.documents[target_path])
        except ValueError as error:
            raise InputError(
                f"{target_path} cannot be searched for {ref!r}: {error}.", f"correct {target_path}"
            ) from None
        if node is None:
            raise InputError(f"{path}: the $ref {ref!r} points at nothing.", f"correct {path}")
        return node, target_path

    def _index(self, path: str) -> "Document":
        if path not in self._indexed:
            from ratchet.adapters.schema.targets import Document  # noqa: PLC0415  `referencing` is slow to import.

            self._indexed[path] = Document(self._document(path), path)
        return self._indexed[path]

    def _path_of(self, address: str, path: str) -> str:
        """Return the workspace file behind an address. One in the same `$id` folder as this file is its sibling."""
        root = self.documents[path]
        own_id = urldefrag(str(root.get("$id") or root.get("id") or "")).url
        if own_id and urljoin(own_id, address) == own_id:
            return path
        relative = unquote(address.removeprefix(urljoin(own_id, ".")) if "://" in own_id else address)
        target_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
        if ":" in relative or "\\" in relative or target_path.startswith(("/", "../")):
            raise InputError(
                f"{path}: the $ref {address!r} is outside the workspace, and Ratchet fetches nothing.",
                "save that schema in the workspace and refer to it by a relative path",
            )
        return target_path


def _end_of_tree(target: Spec) -> Spec:
    """Return what stands for a type inside itself: an object with no keys, which no rule can fill."""
    only_type_decides = {"$ref", "enum", "const", *ABOUT_SAME_VALUE}.isdisjoint(target)
    is_nullable = says_nullable(target) or (only_type_decides and allows_null(target))
    return with_null_mark({"type": "object"}, is_nullable)
