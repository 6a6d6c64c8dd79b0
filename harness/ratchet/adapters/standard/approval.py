"""What approving a sample would do to its source's standard."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.delivery.checks import YIELD, DeliveryCheck, load_standard
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import produced_shares, standard_entry
from ratchet.adapters.standard.entry import BAR, StandardEntry
from ratchet.adapters.standard.history import landed_receipts
from ratchet.core.change import EVERY_FIELD, Loss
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


def review_sample(catalog: Catalog, head: Files, sample: Source, allow_loss: Sequence[str]) -> SampleReview:
    """Check the sample as `run` would. Approval accepts its values, and lowers a bar only if that is in scope."""
    if sample.missing or not sample.records:
        return SampleReview()
    standard = load_standard(catalog, sample, landed_receipts(head))
    check = DeliveryCheck(sample, standard, expect=None)
    for _ in check.batches():
        pass
    review = SampleReview()
    unlike = set() if standard.deliveries else {f"{EVERY_FIELD}:no-profile"}
    for finding in check.findings():
        name = finding.field or EVERY_FIELD
        if finding.kind != YIELD:
            unlike.add(f"{name}:{finding.kind}")
            review.notes.append(f"run would stop the sample. {finding.message} Approving makes that the standard.")
            continue
        share = produced_shares(sample)[name]
        loss = Loss(
            source=sample.name, field=name, measure=BAR, before=standard.bars[name], after=share, in_sample=True
        )
        if not loss.is_within(list(allow_loss)):
            review.notes.append(
                f"run will still stop the sample. {finding.message} To lower that bar, add --allow-loss {loss.key}."
            )
        elif share < loss.before and loss not in review.losses:
            unlike.add(f"{name}:{finding.kind}")
            review.losses.append(loss)
    review.entries.append(standard_entry(sample, in_sample=True).model_copy(update={"unlike": sorted(unlike)}))
    return review
