"""What a module in `normalizers/` provides, and what it is given to work with."""

import dataclasses
import json
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import BatchParser, ColumnParser
from ratchet.adapters.values.words import words
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.files import Files
from ratchet.workspace.readings import TYPED, Reading

RuleType = TypeVar("RuleType", bound=BaseRule)


@dataclass(frozen=True)
class CellParser:
    """A normalizer, set up for one rule and one field. A cell's result must not depend on the other cells."""

    dtype: pl.DataType
    parse: BatchParser
    """Given trimmed cells that are not blank, returns for each a value, None for no value, or a CellError."""
    parse_column: ColumnParser | None = None
    """Given an untrimmed column, returns the values that polars gets unaided. Cells left null go to `parse`."""


@dataclass
class Suggestion:
    """Options for a rule. With a problem they are one possible reading, so that the column can still be ranked."""

    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    problem: InputError | None = None
    all_fail: bool = False  # No cell has even the shape of a value, so none needs to be tried.

    def merge(self, other: "Suggestion") -> "Suggestion":
        return Suggestion(self.options | other.options, self.problem or other.problem)


@dataclass(frozen=True)
class AnyValue:
    """The value of an option that the person must type, since there are too many to offer."""

    what: str
    example: str
    setting: str = TYPED

    def reading(self, field: str, option: str) -> Reading:
        asks_for = f"The {self.what}, such as {self.example}"
        return Reading(f"give the {self.what}", settings={field: {option: self.setting}}, asks_for=asks_for)


@dataclass(frozen=True)
class ColumnSample(Generic[RuleType]):
    """All that a normalizer may choose its options from."""

    header: str
    counts: Mapping[str, int]  # of each distinct text that the normalizer would get, null tokens aside
    rule: RuleType  # the options that are pinned already
    field: FieldSpec
    files: Files
    typed: bool  # The file stores numbers as numbers, as a workbook does.
    approved: bool = False  # The rule has been in use, so even its defaults are pinned.
    other_columns: Collection[str] = ()  # the cells of the file's other columns of this kind

    @property
    def field_words(self) -> set[str]:
        return set(words(f"{self.field.name} {self.field.title} {self.field.description}"))

    def share(self, texts: Iterable[str]) -> float:
        """Return the fraction of the cells that hold one of `texts`."""
        return sum(self.counts[text] for text in texts) / max(1, sum(self.counts.values()))

    def ambiguity(self, cause: str, option: str, readings: Mapping[str, str | list[str] | AnyValue]) -> AmbiguityError:
        """Return a question for the user. `readings` names each reading, with the option's value that chooses it."""
        ways, choices = [], []
        for name, value in readings.items():
            if isinstance(value, AnyValue):
                setting = value.setting.replace(TYPED, value.example)
                choices.append(value.reading(self.field.name, option))
            else:
                setting = _as_setting(value)
                choices.append(self.reading(name, **{option: setting}))
            ways.append(f"--set {shlex.quote(f'{self.field.name}.{option}={setting}')} for {name}")
        return AmbiguityError(f"Column {self.header!r} {cause}.", f"add {', or '.join(ways)}", choices)

    def reading(self, label: str, **settings: str) -> Reading:
        """Return the reading that these `--set` options of the field choose."""
        return Reading(label, settings={self.field.name: settings})


def either(first: AmbiguityError, second: AmbiguityError) -> AmbiguityError:
    """Return one question with the choices of both, whose answers are values of different options."""
    next_step = f"{first.next_step}, or {second.next_step.removeprefix('add ')}"
    return AmbiguityError(first.cause, next_step, [*first.choices, *second.choices])


def _as_setting(value: str | list[str]) -> str:
    if isinstance(value, str):
        return value
    return value[0] if len(value) == 1 else json.dumps(value, ensure_ascii=False)


def _no_options(column: ColumnSample[Any]) -> Suggestion:
    return Suggestion()


@dataclass(frozen=True, kw_only=True)
class Normalizer(Generic[RuleType]):
    description: str
    """Its line in the reference."""
    options: type[RuleType]
    """A subclass of `BaseRule` that declares its own options, or `BaseRule` if it has none."""
    build: Callable[[RuleType, FieldSpec, Files], CellParser]
    fit: Callable[[ColumnSample[RuleType]], Suggestion] = _no_options
    """Chooses options from a column's cells."""
    suits: Callable[[FieldSpec], bool] | None = None
    """Claims a field, or a list's items. An unclaimed field goes to the normalizer that `FieldSpec.kind` names."""
    check: Callable[[RuleType], None] | None = None
    """Raises ValueError if the options do not make sense together."""
    files: Callable[[RuleType], list[str]] | None = None
    """Returns the workspace files that the options name, which a receipt then covers."""
    has_items: bool = False
    """It fills a list, and so also takes the options of its items' normalizer."""
    reads_items: bool = True
    """It can read the items of a list."""

    @property
    def own_options(self) -> list[str]:
        return [name for name in self.options.model_fields if name not in BaseRule.model_fields]
