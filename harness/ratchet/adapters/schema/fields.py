"""A leaf of the schema: what one rule of an adapter fills."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ratchet.adapters.schema.field_kinds import examples_of, kind_of
from ratchet.adapters.schema.keywords import types_of


@dataclass(frozen=True)
class FieldSpec:
    name: str
    """The path that `[fields]` uses."""
    spec: dict[str, Any]
    required: bool = False
    """Whether every record must give it a value: it is required at each level, and nothing fills in for it."""
    required_in_parent: bool = False
    """Whether the object that holds it, if that is present, must give it a value."""
    list_path: str | None = None
    """The list that has an item for each row, such as `variants[]`, if the field is in one."""
    nullable: bool = field(default=False, compare=False)
    listed: bool = field(default=False, compare=False)
    """Whether its object lists it as `required`, even if it has a default. Stored digests hold this."""
    keys: tuple[str, ...] = field(default=(), compare=False)
    """The keys that lead to it from the record."""

    @cached_property
    def kind(self) -> str:
        """What the field holds: the name of a built-in normalizer, or else `object` or `nothing`."""
        if len(self.keys) < 2:
            return kind_of(self.name, self.spec)
        # A key speaks for itself in `billing.address.country`, and needs its parent in `country.code`.
        kind = kind_of(self.keys[-1], self.spec)
        return kind_of(" ".join(self.keys[-2:]), self.spec) if kind in ("text", "enum") else kind

    @cached_property
    def types(self) -> list[str]:
        """The JSON types that a value may have, null aside."""
        return types_of(self.spec)

    @cached_property
    def items(self) -> "FieldSpec":
        """What each item of a list must be."""
        items = self.spec.get("items", {})
        return FieldSpec(self.name, items if "prefixItems" not in self.spec else {}, keys=self.keys)

    @property
    def title(self) -> str:
        return str(self.spec.get("title") or "")

    @property
    def description(self) -> str:
        return str(self.spec.get("description") or "")

    @property
    def examples(self) -> list[Any]:
        return examples_of(self.spec)
