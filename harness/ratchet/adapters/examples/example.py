"""An example, as the values that it asks of each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Values = dict[str, Any]
"""From a field's path to its value as `run` writes it in JSON. None is no value, and a field left out says nothing."""


@dataclass(frozen=True)
class Example:
    number: int
    """Its position in its file, from 1."""
    values: Values
    """The fields outside of lists of objects. A list of plain values is one value here, under its path without `[]`."""
    items: dict[str, list[Values]]
    """The whole of each list of objects that it gives, by a path such as `variants[]`."""
    empty_maps: Sequence[str] = ()
    """The maps that it gives as null or `{}`. They have no value under any key that an adapter may name."""


@dataclass(frozen=True)
class Examples:
    name: str
    """What messages call them: their file's name."""
    records: list[Example]
    sha256: str | None = None
    """The digest of their file, if they are those of one file."""

    @property
    def fields(self) -> list[str]:
        """The paths that any example speaks of, the keys of maps among them."""
        paths: dict[str, None] = {}
        for example in self.records:
            paths.update(dict.fromkeys(example.values))
            for items in example.items.values():
                paths.update(dict.fromkeys(path for item in items for path in item))
        return list(paths)
