"""The canonical schema: a JSON Schema, as people write them, turned into one self-contained spec per field."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ratchet.adapters.schema.field_kinds import examples_of, kind_of
from ratchet.adapters.schema.keywords import types_of, without_null_marks
from ratchet.adapters.schema.references import RefResolver
from ratchet.adapters.schema.wrappers import record_schema
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files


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
        record = without_null_marks(record_schema(resolver.resolve_file(path)))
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
