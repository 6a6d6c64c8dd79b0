"""The adapter file: how to read a source, the steps that reshape it, and a rule for each field."""

import re
import shlex
from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from ratchet.adapters.answers import Answers
from ratchet.adapters.guesses import Guess
from ratchet.adapters.rules.modules import with_imports
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import Schema
from ratchet.adapters.steps import TableOptions
from ratchet.adapters.steps.base import BaseStep, is_among
from ratchet.adapters.steps.step import parse_step
from ratchet.readers import ReadOptions
from ratchet.workspace.errors import InputError, raise_together
from ratchet.workspace.files import Files
from ratchet.workspace.models import Frozen, load_toml, parse


class RecordOptions(Frozen):
    key: list[str] = Field(min_length=1)
    """The fields whose values make several rows one record."""


class Adapter(Frozen):
    read: ReadOptions = ReadOptions()
    tables: dict[str, TableOptions] = {}
    steps: list[SerializeAsAny[BaseStep]] = []
    record: RecordOptions | None = None
    fields: dict[str, Rule] = {}
    guesses: list[Guess] = []
    answers: Answers = Answers()

    @field_validator("steps", mode="before")
    @classmethod
    def _number_steps_from_one(cls, tables: object) -> object:
        """Parse each step here, so that an error gives it the number that it has everywhere else."""
        if not isinstance(tables, list):
            return tables
        steps = []
        problems = []
        for number, table in enumerate(tables, 1):
            try:
                steps.append(parse_step(table, number))
            except ValueError as error:
                problems.append(str(error).rstrip("."))
        if problems:
            raise ValueError("; ".join(problems))
        return steps

    @model_validator(mode="after")
    def _check_key(self) -> Self:
        for field in self.key:
            if field not in self.fields:
                raise ValueError(
                    f"record.key names {field!r}, which no rule fills. A key is made of fields, not columns"
                )
        return self

    @property
    def key(self) -> list[str]:
        return self.record.key if self.record else []

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that a field reads or tests, as the list of the headers that it has had."""
        return [names for rule in self.fields.values() for names in (*rule.inputs, *rule.tested)]

    @property
    def quoted_values(self) -> set[str]:
        """The partner's values that its rules, steps and answers hold."""
        in_rules = {value for rule in self.fields.values() for value in rule.quoted}
        in_answers = {code for codes in self.answers.invalid.values() for code in codes}
        return in_rules | in_answers | {value for step in self.steps for value in step.quoted}

    def loads(self, files: Files) -> list[str]:
        """Return the workspace files that it names, and every module that its functions can import."""
        named = [path for rule in self.fields.values() for path in rule.files]
        named += [path for step in self.steps for path in step.files]
        named += [table.file for table in self.tables.values() if table.file]
        return sorted(with_imports(files, dict.fromkeys(named)))


def parse_adapter(text: str, path: str, schema: Schema) -> Adapter:
    document = load_toml(text, path)
    _require_quoted_paths(document, path, schema)
    rules = document.get("fields")
    names = list(rules) if isinstance(rules, dict) else []
    fields = schema.for_paths(names).fields
    errors = [_unknown_field(name, names, path, schema) for name in names if name not in fields]
    try:
        adapter = parse(Adapter, document, path)
    except InputError as error:
        errors.insert(0, error)
    raise_together(errors)
    if in_list := [field for field in adapter.key if fields[field].list_path]:
        raise InputError(
            f"{path}: record.key names {in_list[0]}, which has a value for each item.", "name fields outside of lists"
        )
    _refuse_crossed_lists(adapter, path, {field: fields[field].list_path for field in adapter.fields})
    return adapter


def _unknown_field(name: str, names: list[str], path: str, schema: Schema) -> InputError:
    if re.split(r"[.[]", name)[0] in schema.record.children:
        return InputError(f"{path}: {schema.for_paths(names).explain(name)}", f"correct {path}")
    unknown = [other for other in names if other not in schema.for_paths(names).fields]
    old = shlex.quote(name) if len(unknown) == 1 else "OLD"
    return InputError(
        f"{path} fills {name!r}, which the schema does not have.",
        f"use one of {', '.join(schema.fields)}, or take the rule out, then ratchet fix SOURCE --worktree. "
        f"If the field has a new name, take back your edit of the schema, then ratchet rename {old} NEW",
    )


def _refuse_crossed_lists(adapter: Adapter, path: str, list_paths: Mapping[str, str | None]) -> None:
    """Two splits side by side give every pair of their items. As two lists of one record, each would repeat."""
    splits = [step for step in adapter.steps if step.do == "split"] if adapter.key else []

    def lists_from(split: BaseStep) -> set[str]:
        return {
            list_path
            for field, list_path in list_paths.items()
            if list_path and any(_is_from(split, names[0]) for names in adapter.fields[field].inputs)
        }

    for first, second in combinations(splits, 2):
        only_first, only_second = lists_from(first) - lists_from(second), lists_from(second) - lists_from(first)
        if only_first and only_second and not _is_from(first, second.inputs[0][0]):
            raise InputError(
                f"{path}: its two splits pair each item of {min(only_first)} with each of {min(only_second)}, "
                "so both lists would repeat their items.",
                "give each item a row of its own in a Python step, as the recipe for two lists does",
            )


def _is_from(split: BaseStep, header: str) -> bool:
    return split.makes(header) or is_among(header, split.inputs[0])


def _require_quoted_paths(document: dict[str, Any], path: str, schema: Schema) -> None:
    """TOML reads `[fields.money.amount]` as a table inside the rule of a field named money."""
    rules = document.get("fields")
    for name, rule in rules.items() if isinstance(rules, dict) else ():
        if name in schema.fields or not isinstance(rule, dict) or "normalizer" in rule:
            continue
        if inner := next((key for key, value in rule.items() if isinstance(value, dict)), None):
            raise InputError(
                f"{path}: the path of a nested field needs quotes.",
                f'write [fields."{name}.{inner}"] in place of [fields.{name}.{inner}]',
            )
