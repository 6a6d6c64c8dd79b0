"""The adapter file: how to read a source, and a rule for each field."""

from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import Schema
from ratchet.readers import ReadOptions
from ratchet.workspace.errors import InputError
from ratchet.workspace.models import Frozen, load_toml, parse


class Adapter(Frozen):
    read: ReadOptions = ReadOptions()
    fields: dict[str, Rule] = {}

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that a field reads, as the headers that it has gone by."""
        return [names for rule in self.fields.values() for names in rule.inputs]


def adapter_path(source: str) -> str:
    return f"adapters/{source}.toml"


def parse_adapter(text: str, path: str, schema: Schema) -> Adapter:
    adapter = parse(Adapter, load_toml(text, path), path)
    if unknown := [field for field in adapter.fields if field not in schema.fields]:
        raise InputError(
            f"{path} fills {unknown[0]!r}, which the schema does not have.",
            f"use one of {', '.join(schema.fields)}, then ratchet fix SOURCE --worktree",
        )
    return adapter
