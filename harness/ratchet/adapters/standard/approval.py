"""What approving a sample would do to its source's standard."""

import shlex
from collections.abc import Sequence

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.delivery.checks import YIELD, DeliveryCheck, load_standard
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import produced_shares, standard_entry
from ratchet.adapters.standard.entry import BAR, FILE_BAR, StandardEntry
from ratchet.adapters.standard.history import Standard, landed_receipts
from ratchet.adapters.standard.inspection import Finding
from ratchet.adapters.standard.sample_review import SampleReview
from ratchet.core.change import EVERY_FIELD, Loss
from ratchet.workspace.files import Files


def review_sample(catalog: Catalog, head: Files, sample: Source, allow_loss: Sequence[str]) -> SampleReview:
    """Check the sample as `run` would. It joins the standard only if `run` would then write it."""
    if sample.missing or not sample.records:
        return SampleReview()
    standard = load_standard(catalog, sample, landed_receipts(head))
    check = DeliveryCheck(sample, standard, expect=None)
    for _ in check.batches():
        pass
    findings = check.findings()
    entry = standard_entry(sample, in_sample=True)
    falls = {_lowered_bar(sample, entry, standard, finding): finding for finding in findings if finding.kind == YIELD}
    obstacles = [f"{finding.message} Its rule must read them." for finding in findings if check.misreads_dates(finding)]
    for loss, finding in falls.items():
        if not loss.is_within(list(allow_loss)):
            obstacles.append(f"{finding.message} To lower that bar, add --allow-loss {shlex.quote(loss.key)}.")
    if obstacles:
        return SampleReview(
            notes=[f"run will still stop the sample, which joins no standard. {why}" for why in obstacles]
        )

    unlike = {f"{finding.field or EVERY_FIELD}:{finding.kind}" for finding in findings}
    if not standard.deliveries:
        unlike.add(f"{EVERY_FIELD}:no-profile")
    notes = [
        f"run would stop the sample. {finding.message} Approving makes that the standard."
        for finding in findings
        if finding.kind != YIELD
    ]
    return SampleReview([entry.model_copy(update={"unlike": sorted(unlike)})], list(falls), notes)


def _lowered_bar(sample: Source, entry: StandardEntry, standard: Standard, finding: Finding) -> Loss:
    """Return the loss that would let a fallen yield pass."""
    name = finding.field or EVERY_FIELD
    if finding.file:
        measure, before, after = FILE_BAR, standard.file_bar(name), entry.lowest_shares[name]
    else:
        measure, before, after = BAR, standard.bars[name], produced_shares(sample)[name]
    return Loss(source=sample.name, field=name, measure=measure, before=before, after=after, in_sample=True)
