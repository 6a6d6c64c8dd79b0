"""What approving a change would do to the standard of its sources."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.entry import StandardEntry
from ratchet.adapters.standard.profile import DeliveryProfile
from ratchet.core.change import Loss
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class SampleReview:
    """How a named sample compares with the standard."""

    entries: list[StandardEntry] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_progress(self) -> bool:
        return any(entry.unlike for entry in self.entries)


def standard_entry(source: Source, *, in_sample: bool = False) -> StandardEntry:
    return StandardEntry(source=source.name, in_sample=in_sample, profile=DeliveryProfile(records=source.records))


def review_sample(catalog: Catalog, head: Files, sample: Source, allow_loss: Sequence[str]) -> SampleReview:
    return SampleReview([standard_entry(sample, in_sample=True)])
