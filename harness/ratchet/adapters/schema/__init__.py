"""The canonical schema: a JSON Schema, as people write them, turned into one self-contained spec per field."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ratchet.adapters.schema.field_kinds import examples_of, kind_of
from ratchet.adapters.schema.keywords import Spec, types_of
from ratchet.adapters.schema.references import RefResolver
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

# The properties of a wrapper that describe the delivery, not a record.
_METADATA_PREFIXES = (
    *("$", "meta", "version", "schema", "apiversion", "api_version"),
    *("generated", "exported", "pag", "per_page"),
)
_METADATA_NAMES = {
    *("count", "total", "totalcount", "totalresults", "recordcount", "next", "previous", "nextpage", "links"),
    *("cursor", "nextcursor", "hasmore", "offset", "limit", "status", "success", "source", "timestamp"),
}


@dataclass(frozen=True)
class FieldSpec:
    name: str
    spec: dict[str, Any]
    required: bool = False

    @cached_property
    def kind(self) -> str:
        """What the field holds: the name of a built-in normalizer, or else `object` or `nothing`."""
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
    resolver = RefResolver(files)
    try:
        record = _record_schema(resolver.resolve_file(path))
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


def _record_schema(spec: Spec) -> Spec:
    """Return the schema of one record, from inside the arrays and wrappers around it."""
    if "properties" not in spec:
        inner = [spec[key] for key in ("items", "additionalProperties") if key in spec]
        records = [_record_schema(part) for part in (*inner, *spec.get("anyOf", []), *spec.get("oneOf", []))]
        # A schema may allow one record or a list of them. Records of different kinds have no one set of fields.
        return records[0] if records and all(record == records[0] for record in records) else spec
    properties = spec["properties"]
    holders = [name for name, part in properties.items() if _holds_records(part)]
    if len(holders) != 1:
        return spec
    # A record may have a list of objects among its fields; a wrapper has little else but facts about the delivery.
    holder = holders[0]
    has_usual_name = holder.lower() in ("records", "rows", "data", "results", str(spec.get("title", "")).lower())
    is_wrapper = has_usual_name or all(name == holder or _is_metadata(name) for name in properties)
    return _record_schema(properties[holder]) if is_wrapper else spec


def _holds_records(spec: Spec) -> bool:
    return any("properties" in part.get("items", {}) for part in (spec, *spec.get("properties", {}).values()))


def _is_metadata(name: str) -> bool:
    return name.lower().startswith(_METADATA_PREFIXES) or name.lower().replace("_", "") in _METADATA_NAMES
