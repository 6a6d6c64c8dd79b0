"""One of the ways to settle an ambiguity, as the options that would choose it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

TYPED = "<typed>"
"""In the options of a reading that asks for something, this stands where the person's text goes."""


@dataclass(frozen=True)
class Reading:
    label: str
    read: Mapping[str, str] = field(default_factory=dict)
    """What `--read` would say."""
    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What `--set` would say, for each field."""
    pins: Mapping[str, list[str]] = field(default_factory=dict)
    """What `--map` would say: the fields of each column, or none to leave it out."""
    asks_for: str = ""
    """What the person must type to complete it, such as "A time zone"."""

    @property
    def fields(self) -> list[str]:
        """The fields whose values it decides."""
        return list(dict.fromkeys([*self.settings, *(name for names in self.pins.values() for name in names)]))

    def completed(self, text: str) -> "Reading":
        """Return this reading with the text that it asks for."""

        def filled(options: Mapping[str, str]) -> dict[str, str]:
            return {key: value.replace(TYPED, text) for key, value in options.items()}

        settings = {name: filled(options) for name, options in self.settings.items()}
        return replace(self, read=filled(self.read), settings=settings, asks_for="")


def leaving_out(column: str) -> Reading:
    return Reading(f"leave column {column!r} out", pins={column: []})
