"""One `[fields.X]` table of an adapter: where a field's text comes from, and how it is read."""

import tomllib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, get_args

from pydantic import SerializerFunctionWrapHandler, ValidationError, model_serializer, model_validator

from ratchet.adapters.conditions import Condition
from ratchet.adapters.normalizers import NORMALIZERS
from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.rules.preparing import check_extract
from ratchet.adapters.values.cells import USUAL_NULLS
from ratchet.workspace.models import describe_problems, parse

REFERENCE_START = "<!-- make docs writes the tables from here -->"
REFERENCE_END = "<!-- to here -->"
ALTERNATIVE_OPTIONS = ({"column", "columns", "constant"}, {"function", "row_function"})
"""A case that gives one option of such a set inherits none of the others."""


def _combine_options() -> type[BaseRule]:
    """Return a model with the options of every normalizer, in the order of the table."""
    declarations: dict[str, str] = {}
    for name, normalizer in NORMALIZERS.items():
        for key in normalizer.own_options:
            declaration = repr(normalizer.options.model_fields[key])
            if declarations.setdefault(key, declaration) != declaration:
                raise TypeError(f"The {name} normalizer gives the option {key} a second meaning. Rename it.")
    models = dict.fromkeys(normalizer.options for normalizer in NORMALIZERS.values() if normalizer.own_options)
    # pydantic lists the fields of the last base first.
    return type("AllOptions", tuple(reversed(models)), {"__module__": __name__})


if TYPE_CHECKING:
    # mypy cannot follow the table. Code outside the normalizers reads the common options and those of numbers.
    from ratchet.adapters.normalizers.number_options import NumberOptions as AllOptions
else:
    AllOptions = _combine_options()


class Case(NamedTuple):
    when: Condition | None
    rule: "Rule"


class Rule(AllOptions):
    """Has every option as an attribute, but refuses a value for one that its normalizer does not take."""

    normalizers = NORMALIZERS

    @model_validator(mode="before")
    @classmethod
    def _take_normalizer_of_cases(cls, options: Any) -> Any:
        """A rule needs no normalizer of its own if every case names one."""
        match options:
            case {"cases": [{"normalizer": first}, *others]} if "normalizer" not in options:
                if all(isinstance(case, dict) and "normalizer" in case for case in others):
                    return {**options, "normalizer": first}
        return options

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.normalizer not in NORMALIZERS:
            raise ValueError(f"there is no normalizer {self.normalizer!r}; use one of {', '.join(NORMALIZERS)}")
        in_use = self.normalizers_in_use
        foreign = self.model_fields_set.difference(*(normalizer.options.model_fields for normalizer in in_use))
        if foreign:
            raise ValueError(f"the {self.normalizer} normalizer does not take {', '.join(sorted(foreign))}")
        if self.cases:
            # Only together with a case's options do the rule's have to make sense.
            self._check_cases()
            return self
        self._check_common_options()
        for normalizer in in_use:
            if normalizer.check:
                normalizer.check(self)
        return self

    def _check_cases(self) -> None:
        for number, case in enumerate(self.all_cases[:-1], 1):
            if case.when is None:
                raise ValueError(f"case {number} has no when, so no row reaches the cases after it")

    def _check_common_options(self) -> None:
        sources = [self.column is not None, bool(self.columns), self.constant is not None]
        if sources.count(True) != 1 or [] in self.inputs:
            raise ValueError("give exactly one of column, columns and constant")
        if self.join is not None and not self.columns:
            raise ValueError("join needs columns")
        if self.extract is not None:
            check_extract(self.extract)

    @model_serializer(mode="wrap")
    def _lookup_last(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """In TOML, `lookup` becomes a table of its own, which has to follow the plain options."""
        options = serialize(self)
        if "lookup" in options:
            options["lookup"] = options.pop("lookup")
        return options

    @property
    def quoted(self) -> list[str]:
        """The partner's values that the rule holds."""
        if self.cases:
            tested = [value for case in self.all_cases if case.when for value in case.when.quoted]
            return tested + [value for case in self.all_cases for value in case.rule.quoted]
        return [
            *self.lookup,
            *getattr(self, "zones", ()),
            *(token for token in self.nulls if token.lower() not in USUAL_NULLS),
        ]

    @property
    def all_cases(self) -> list[Case]:
        """Each case with the rule that it amounts to. A rule without cases is one case, which always holds."""
        if not self.cases:
            return [Case(None, self)]
        return [self._case(number, options) for number, options in enumerate(self.cases, 1)]

    @property
    def inputs(self) -> list[list[str]]:
        if not self.cases:
            return super().inputs
        distinct = dict.fromkeys(tuple(names) for case in self.all_cases for names in case.rule.inputs)
        return list(map(list, distinct))

    @property
    def tested(self) -> list[list[str]]:
        """Each column that chooses a case."""
        return [names for case in self.all_cases if case.when for names in case.when.inputs]

    @property
    def files(self) -> list[str]:
        if not self.cases:
            return super().files
        return list(dict.fromkeys(path for case in self.all_cases for path in case.rule.files))

    @property
    def is_constant(self) -> bool:
        """Whether the adapter supplies the value, whatever the partner sends."""
        return self.constant is not None and not self.cases

    def _case(self, number: int, written: Mapping[str, Any]) -> Case:
        own = {key: value for key, value in written.items() if key != "when"}
        try:
            if "cases" in own:
                raise ValueError("a case cannot have cases of its own")
            when = Condition.parse(written["when"]) if "when" in written else None
            return Case(when, Rule.model_validate(self._inherited_by(own) | own))
        except ValidationError as error:
            raise ValueError(f"case {number}: {describe_problems(error)}") from None
        except ValueError as error:
            raise ValueError(f"case {number}: {error}") from None

    def _inherited_by(self, case: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rule's options, less those that the case replaces or that its normalizer does not take."""
        options = {key: getattr(self, key) for key in self.model_fields_set - {"cases"}}
        for alternatives in ALTERNATIVE_OPTIONS:
            if not alternatives.isdisjoint(case):
                options = {key: value for key, value in options.items() if key not in alternatives}
        if "columns" not in options | dict(case):
            options.pop("join", None)
        normalizer = NORMALIZERS.get(str(case.get("normalizer")))
        if normalizer and not normalizer.has_items:
            options = {key: value for key, value in options.items() if key in normalizer.options.model_fields}
        return options


def apply_settings(rule: Rule, field: str, settings: Mapping[str, str]) -> Rule:
    """Return `rule` with the `--set` options of its field, whose values are as they were typed."""
    options = rule.model_dump(exclude_defaults=True)
    for key, text in settings.items():
        if key.startswith("lookup."):
            options["lookup"] = options.get("lookup", {}) | {key.removeprefix("lookup."): text}
        else:
            options[key] = _setting_value(key, text)
    if "constant" in settings or "columns" in settings:
        options.pop("column", None)
    return parse(Rule, options, f"--set {field}")


def _setting_value(key: str, text: str) -> object:
    """Read lists and tables as TOML. Anything else is left for the option's own type to read, so `007` stays text."""
    option = Rule.model_fields.get(key)
    if not option or option.annotation is str or get_args(option.annotation) == (str, type(None)):
        return text
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    return value if isinstance(value, list | dict | str) else text


def reference() -> str:
    """Return the Markdown tables of every normalizer and option."""
    lines = ["| normalizer | reads | its own options |", "|---|---|---|"]
    first_with: dict[str, str] = {}
    for name, normalizer in NORMALIZERS.items():
        options = ", ".join(f"`{key}`" for key in normalizer.own_options)
        if len(normalizer.own_options) > 1 and first_with.setdefault(options, name) != name:
            options = f"Those of `{first_with[options]}`"
        if normalizer.has_items:
            options += ", and those of its items"
        lines.append(f"| `{name}` | {normalizer.description} | {options} |")
    common = list(BaseRule.model_fields)
    specific = [key for key in Rule.model_fields if key not in common]
    for title, keys in (("option of every rule", common), ("option of some normalizers", specific)):
        lines += ["", f"| {title} | meaning |", "|---|---|"]
        lines += [f"| `{key}` | {Rule.model_fields[key].description} |" for key in keys]
    return "\n".join(lines) + "\n"


def with_reference(page: str) -> str:
    """Return the text of docs/adapters.md with the current reference between its two markers."""
    before = page[: page.index(REFERENCE_START)]
    after = page[page.index(REFERENCE_END) :]
    return f"{before}{REFERENCE_START}\n\n{reference()}\n{after}"
