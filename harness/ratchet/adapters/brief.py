"""All that a proposer of adapter edits is told."""

from dataclasses import dataclass, field
from typing import Any

from ratchet.adapters.examples.example import Examples
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class Overrides:
    """What the person has decided on the command line."""

    pins: dict[str, list[str]] = field(default_factory=dict)
    """`--map`: the fields that each column fills. A column with no fields is left out."""
    settings: dict[str, dict[str, str]] = field(default_factory=dict)
    """`--set`: the options of each field's rule, as they were typed."""
    read: dict[str, str] = field(default_factory=dict)
    """`--read`: the options of the adapter's `[read]`, as they were typed."""
    only: str | None = None
    """`--field`: the one field to work on."""
    goal: str = ""
    examples: Examples | None = None
    """`--example`: right records that the change must give."""

    def as_json(self) -> dict[str, Any]:
        """Return all but the examples, which a cycle's target keeps."""
        return {name: value for name, value in vars(self).items() if name != "examples"}

    @property
    def left_out(self) -> list[str]:
        """The columns that `--map` leaves out."""
        return [column for column, fields in self.pins.items() if not fields]

    @property
    def fields(self) -> set[str]:
        """The fields that the person has named in any of these options."""
        named = {*self.settings, *(name for names in self.pins.values() for name in names)}
        return named if self.only is None else {*named, self.only}


@dataclass(frozen=True)
class Brief:
    name: str
    schema: Schema
    data: SourceData
    sample: SourceData | None
    """A further delivery, on which the adapter must hold too."""
    files: Files
    """The base's adapters and vocabularies. The source's own adapter is absent at onboarding."""
    peers: list[Source]
    """The other sources, as approved."""
    gaps: list[Gap]
    """The source's gaps, with the one that the cycle starts from first."""
    overrides: Overrides
    cache: Cache
