"""What a rule is chosen from, and what a choice is."""

import json
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any

from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.files import Files


@dataclass
class Choice:
    """Options for a rule. Under a problem they are one of the readings, so that the pair can still be ranked."""

    options: dict[str, Any] = default(default_factory=dict)
    problem: InputError | None = None
    hopeless: bool = False  # no cell has even the shape of a value, so none needs to be tried

    def joined(self, other: "Choice") -> "Choice":
        return Choice(self.options | other.options, self.problem or other.problem)


@dataclass(frozen=True)
class Evidence:
    header: str
    counts: Mapping[str, int]  # of each distinct text that the normalizer would see, null tokens aside
    rule: Rule  # what is pinned already
    field: FieldSpec
    files: Files
    typed: bool
    approved: bool = False  # the rule has been in use, so even its defaults are pinned
    beside: Collection[str] = ()  # the cells of the file's other columns of this kind

    @property
    def field_words(self) -> set[str]:
        return set(words(f"{self.field.name} {self.field.title} {self.field.description}"))

    def share(self, texts: Iterable[str]) -> float:
        """The part of the cells that hold one of `texts`."""
        return sum(self.counts[text] for text in texts) / max(1, sum(self.counts.values()))

    def ask(self, cause: str, key: str, readings: Mapping[str, str | list[str]]) -> AmbiguityError:
        """The question for the column's owner: each reading by its name, with the value of `key` that settles it."""
        ways = [
            f"--set {shlex.quote(f'{self.field.name}.{key}={_as_typed(value)}')} for {name}"
            for name, value in readings.items()
        ]
        return AmbiguityError(f"Column {self.header!r} {cause}.", f"add {', or '.join(ways)}")


def _as_typed(value: str | list[str]) -> str:
    if isinstance(value, str):
        return value
    return value[0] if len(value) == 1 else json.dumps(value, ensure_ascii=False)
