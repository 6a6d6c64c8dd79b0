"""The canonical schema: a JSON Schema, as people write them, turned into one self-contained spec per field."""

import posixpath
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from ratchet.adapters.schema.keywords import Spec, both, modern, simplify, types_of
from ratchet.adapters.schema.kinds import examples_of, kind_of
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import load_json

_ONE = ("items", "not", "if", "then", "else", "contains", "additionalProperties", "unevaluatedItems", "propertyNames")
_MANY = ("allOf", "anyOf", "oneOf", "prefixItems")
_BOOKKEEPING = ("$ref", "$defs", "definitions", "$id", "id", "$schema", "$anchor")
_MAX_PARTS = 200_000  # References that fan out can describe far more than the file holds.


@dataclass(frozen=True)
class FieldSpec:
    name: str
    spec: dict[str, Any]
    required: bool = False

    @cached_property
    def kind(self) -> str:
        """The normalizer that suits the field, or `object` or `nothing` where none does."""
        return kind_of(self.name, self.spec)

    @cached_property
    def types(self) -> list[str]:
        """The JSON types that a value may have, null aside."""
        return types_of(self.spec)

    @cached_property
    def items(self) -> "FieldSpec":
        """What each item of a list must be."""
        items = self.spec.get("items", {})
        return FieldSpec(self.name, items if "prefixItems" not in self.spec else {})

    @property
    def title(self) -> str:
        return str(self.spec.get("title") or "")

    @property
    def description(self) -> str:
        return str(self.spec.get("description") or "")

    @property
    def examples(self) -> list[Any]:
        return examples_of(self.spec)


@dataclass(frozen=True)
class Schema:
    fields: dict[str, FieldSpec]
    files: tuple[str, ...]


def load_schema(files: Files, path: str) -> Schema:
    resolver = _Resolver(files)
    try:
        record = _record(resolver.resolve(resolver.document(path), path, ()))
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.", f"simplify {path}") from None
    if not record.get("properties"):
        raise InputError(
            f"{path} describes no fields of one kind of record.", 'give it "properties", with one entry for each field'
        )
    required = record.get("required", [])
    fields = {
        name: FieldSpec(name, spec, name in required or spec.get("x-required", False))
        for name, spec in record["properties"].items()
    }
    return Schema(fields, tuple(resolver.documents))


def _record(spec: Spec) -> Spec:
    """The schema of one record, out of the arrays and wrappers around it."""
    if "properties" not in spec:
        inner = [spec[key] for key in ("items", "additionalProperties") if key in spec]
        records = [_record(one) for one in (*inner, *spec.get("anyOf", []), *spec.get("oneOf", []))]
        # One record or a list of them. Records of different kinds have no one set of fields.
        return records[0] if records and all(one == records[0] for one in records) else spec
    properties = spec["properties"]
    holders = [name for name, part in properties.items() if _holds_records(part)]
    # A record may have a list of objects among its fields; a wrapper has little else but facts about the delivery.
    if len(holders) != 1:
        return spec
    named = holders[0].lower() in ("records", "rows", "data", "results", str(spec.get("title", "")).lower())
    wrapper = named or all(name in holders or _is_envelope(name) for name in properties)
    return _record(properties[holders[0]]) if wrapper else spec


def _holds_records(spec: Spec) -> bool:
    inner = spec.get("properties", {}).values()
    return "properties" in spec.get("items", {}) or any("properties" in part.get("items", {}) for part in inner)


def _is_envelope(name: str) -> bool:
    starts = ("$", "meta", "version", "schema", "apiversion", "api_version", "generated", "exported", "pag", "per_page")
    names = {"count", "total", "totalcount", "totalresults", "recordcount", "next", "previous", "nextpage", "links"}
    names |= {"cursor", "nextcursor", "hasmore", "offset", "limit", "status", "success", "source", "timestamp"}
    return name.lower().startswith(starts) or name.lower().replace("_", "") in names


class _Resolver:
    """Inlines references, reading other files from the workspace only."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.documents: dict[str, Any] = {}
        self.parts = 0

    def document(self, path: str) -> Any:
        if path not in self.documents:
            text = read_text(self.files, path)
            if text is None:
                raise InputError(f"The schema {path} does not exist.", "add it to the workspace, or correct the path")
            self.documents[path] = load_json(text, path)
        return self.documents[path]

    def resolve(self, node: Any, path: str, open_refs: tuple[int, ...], where: str = "") -> Spec:
        self.parts += 1
        if self.parts > _MAX_PARTS:
            raise InputError(f"{path} expands to more than {_MAX_PARTS:,} parts.", f"simplify {path}")
        try:
            spec = modern(node)
        except ValueError as error:
            raise InputError(f"{path}: {where or 'the schema'} {error}.", f"correct {path}") from None

        def inner(child: Any, name: str = where) -> Spec:
            return self.resolve(child, path, open_refs, name)

        own = {key: value for key, value in spec.items() if key not in _BOOKKEEPING}
        own |= {key: inner(spec[key]) for key in _ONE if key in spec}
        own |= {key: [inner(child) for child in spec[key]] for key in _MANY if key in spec}
        if "properties" in spec:
            own["properties"] = {name: inner(child, f"field {name!r}") for name, child in spec["properties"].items()}
        if "$ref" in spec:
            target, home = self._target(spec["$ref"], path)
            if id(target) not in open_refs:
                own = both(own, self.resolve(target, home, (*open_refs, id(target)), where))
            elif isinstance(target, dict) and {"properties", "items"} & target.keys():
                own = both(own, {"type": "object"})  # A tree: no cell can fill it, so its depth does not matter.
            else:
                raise InputError(f"{path}: the $ref {spec['$ref']!r} leads back to itself.", f"correct {path}")
        return simplify(own)

    def _target(self, ref: str, path: str) -> tuple[Any, str]:
        if (named := _named(self.documents[path], ref)) is not None:
            return named, path
        address, fragment = urldefrag(ref)
        home = self._home(address, path) if address else path
        node = self.document(home)
        if fragment and not fragment.startswith("/"):
            node = _named(node, f"#{fragment}")
        for step in unquote(fragment).split("/")[1:]:
            children = {str(at): child for at, child in enumerate(node)} if isinstance(node, list) else node
            node = children.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(children, dict) else None
        if node is None:
            raise InputError(f"{path}: the $ref {ref!r} points at nothing.", f"correct {path}")
        return node, home

    def _home(self, address: str, path: str) -> str:
        """The workspace file behind an address. One under the same `$id` folder as this file is its sibling."""
        root = self.documents[path]
        own = urldefrag(str(root.get("$id") or root.get("id") or "")).url
        if own and urljoin(own, address) == own:
            return path
        relative = unquote(address.removeprefix(urljoin(own, ".")) if "://" in own else address)
        home = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
        if ":" in relative or "\\" in relative or home.startswith(("/", "../")):
            raise InputError(
                f"{path}: the $ref {address!r} is outside the workspace, and Ratchet fetches nothing.",
                "save that schema in the workspace and refer to it by a relative path",
            )
        return home


def _named(node: Any, ref: str) -> Any:
    """The part of a document that calls itself `ref`, by `$id` or `$anchor`."""
    if ref.startswith("#/") or not isinstance(node, dict | list):
        return None
    if isinstance(node, dict) and ref in (node.get("$id"), node.get("id"), f"#{node.get('$anchor')}"):
        return node
    found = (_named(child, ref) for child in (node.values() if isinstance(node, dict) else node))
    return next((part for part in found if part is not None), None)
