"""Replaces each `$ref` with what it refers to. Other files are read from the workspace only."""

import posixpath
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from ratchet.adapters.schema.keywords import (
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

_BOOKKEEPING = ("$ref", "$defs", "definitions", "$id", "id", "$schema", "$anchor")
_MAX_PARTS = 200_000  # References that fan out can describe far more than the file holds.


class RefResolver:
    def __init__(self, files: Files) -> None:
        self.documents: dict[str, Any] = {}
        """Every file that has been read, by its path."""
        self._files = files
        self._parts = 0

    def resolve_file(self, path: str) -> Spec:
        return self._resolve(self._document(path), path, ())

    def _document(self, path: str) -> Any:
        if path not in self.documents:
            text = read_text(self._files, path)
            if text is None:
                raise InputError(f"The schema {path} does not exist.", "add it to the workspace, or correct the path")
            self.documents[path] = load_json(text, path)
        return self.documents[path]

    def _resolve(self, node: Any, path: str, open_refs: tuple[int, ...], where: str = "the schema") -> Spec:
        """`open_refs` has the ids of the nodes that are being resolved further up, to catch a cycle."""
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise InputError(f"{path} expands to more than {_MAX_PARTS:,} parts.", f"simplify {path}")
        try:
            spec = modernise(node)
        except ValueError as error:
            raise InputError(f"{path}: {where} {error}.", f"correct {path}") from None

        def resolve_child(child: Any, name: str = where) -> Spec:
            return self._resolve(child, path, open_refs, name)

        resolved = {key: value for key, value in spec.items() if key not in _BOOKKEEPING}
        resolved |= {key: resolve_child(spec[key]) for key in HOLD_ONE_SCHEMA if key in spec}
        resolved |= {key: list(map(resolve_child, spec[key])) for key in HOLD_SCHEMA_LISTS if key in spec}
        if "properties" in spec:
            children = spec["properties"].items()
            resolved["properties"] = {name: resolve_child(child, f"field {name!r}") for name, child in children}
        is_nullable = allows_null(resolved)
        if "$ref" in spec:
            target = self._follow(spec["$ref"], path, open_refs, where)
            is_nullable = is_nullable and NULLABLE in target
            resolved = intersect(resolved, target)
        return with_null_mark(simplify(resolved), is_nullable or says_nullable(spec))

    def _follow(self, ref: str, path: str, open_refs: tuple[int, ...], where: str) -> Spec:
        target, target_path = self._target(ref, path)
        if id(target) not in open_refs:
            return self._resolve(target, target_path, (*open_refs, id(target)), where)
        if isinstance(target, dict) and {"properties", "items"} & target.keys():
            # This is a tree. No cell can fill it, so its depth does not matter.
            is_nullable = says_nullable(target) or allows_null({"type": target.get("type", "null")})
            return with_null_mark({"type": "object"}, is_nullable)
        raise InputError(f"{path}: the $ref {ref!r} leads back to itself.", f"correct {path}")

    def _target(self, ref: str, path: str) -> tuple[Any, str]:
        """Return the node that a reference points at, and the file that holds it."""
        if (named := _find_named(self.documents[path], ref)) is not None:
            return named, path
        address, fragment = urldefrag(ref)
        target_path = self._path_of(address, path) if address else path
        node = self._document(target_path)
        if fragment and not fragment.startswith("/"):
            node = _find_named(node, f"#{fragment}")
        for step in unquote(fragment).split("/")[1:]:
            children = {str(index): child for index, child in enumerate(node)} if isinstance(node, list) else node
            node = children.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(children, dict) else None
        if node is None:
            raise InputError(f"{path}: the $ref {ref!r} points at nothing.", f"correct {path}")
        return node, target_path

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


def _find_named(node: Any, ref: str) -> Any:
    """Return the part of a document that calls itself `ref`, by `$id` or `$anchor`, or None."""
    if ref.startswith("#/") or not isinstance(node, dict | list):
        return None
    if isinstance(node, dict) and ref in (node.get("$id"), node.get("id"), f"#{node.get('$anchor')}"):
        return node
    for child in node.values() if isinstance(node, dict) else node:
        if (named := _find_named(child, ref)) is not None:
            return named
    return None
