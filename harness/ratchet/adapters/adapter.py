"""The adapter file: how to read a source, and a rule for each field."""

import shlex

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
        """Each column that a field reads, as the list of the headers that it has had."""
        return [names for rule in self.fields.values() for names in rule.inputs]

    @property
    def quoted_values(self) -> set[str]:
        """The partner's values that its rules hold."""
        return {value for rule in self.fields.values() for value in rule.quoted}


def parse_adapter(text: str, path: str, schema: Schema) -> Adapter:
    adapter = parse(Adapter, load_toml(text, path), path)
    if unknown := [field for field in adapter.fields if field not in schema.fields]:
        old = shlex.quote(unknown[0])
        raise InputError(
            f"{path} fills {unknown[0]!r}, which the schema does not have.",
            f"use one of {', '.join(schema.fields)}, or take the rule out, then ratchet fix SOURCE --worktree. "
            f"If the field has a new name, take back your edit of the schema, then ratchet rename {old} NEW",
        )
    return adapter
