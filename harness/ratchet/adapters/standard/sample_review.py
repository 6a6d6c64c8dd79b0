"""The outcome of checking a named sample. It stands apart from the check, which is slow to import."""

from dataclasses import dataclass, field

from ratchet.adapters.standard.entry import StandardEntry
from ratchet.core.change import Loss


@dataclass(frozen=True)
class SampleReview:
    """How a named sample compares with the standard."""

    entries: list[StandardEntry] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_progress(self) -> bool:
        return any(entry.unlike for entry in self.entries)
