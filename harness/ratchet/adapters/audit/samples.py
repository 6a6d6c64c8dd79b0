"""The part of `check` that holds the working tree to the approved samples, as a cycle holds a change to them."""

from dataclasses import dataclass, field

from ratchet.adapters.audit.deliveries import DeliveryFinder
from ratchet.adapters.audit.waivers import BranchHistory
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.judge import all_losses, regression
from ratchet.adapters.evaluation.samples import ApprovedSamples, sample_label
from ratchet.adapters.evidence import EarlierSample
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.check import CheckBase
from ratchet.core.change import Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store


@dataclass
class SampleCheck:
    notes: list[str]
    reasons: list[Reason] = field(default_factory=list)
    waived: list[Loss] = field(default_factory=list)


def check_samples(
    archive: Archive, base: CheckBase, catalog: Catalog, before: SourceSet, after: SourceSet
) -> SampleCheck:
    """Compare each source that has changed with the base's version of it, on each of its approved samples."""
    names = [name for name in after.sources if _has_changed(name, base, before, after)]
    approved = ApprovedSamples(archive.workspace, archive.workspace.repo.head(), finder=DeliveryFinder(archive))
    review = approved.review(catalog, base.files, after, names)
    branch_receipts = store.of_type(base.branch_receipts, AdapterReceipt)
    result = SampleCheck(review.unchecked)
    for compared in review.comparisons:
        losses = all_losses(*compared.sample.evaluations(), compared.changes)
        history = BranchHistory(archive, None, compared.old, compared.new, branch_receipts)
        waived = history.waived(losses)
        # An approval that came before the sample's own could not be held to it, and so has no waiver for it.
        excused = history.through_the_gate(losses) if _is_new(compared.sample, archive, base) else waived
        result.waived += waived
        result.reasons += [_regression(compared.sample, loss) for loss in losses if loss not in excused]
    return result


def _has_changed(name: str, base: CheckBase, before: SourceSet, after: SourceSet) -> bool:
    old = before.get(name)
    if old is None:
        return base.files.read(adapter_path(name)) is not None
    return old.is_partial or old.key != after.sources[name].key


def _is_new(sample: EarlierSample, archive: Archive, base: CheckBase) -> bool:
    """Tell whether only the branch's own receipts approve the sample."""
    on_branch = {receipt.id for receipt in base.branch_receipts}
    return all(
        receipt.id in on_branch
        for receipt in store.of_type(archive.receipts, AdapterReceipt)
        if sample.file in receipt.regime.deliveries(sample.source, in_sample=True)
    )


def _regression(sample: EarlierSample, loss: Loss) -> Reason:
    reason = regression(loss)
    message = f"{reason.message} This is in {sample_label(sample.source, sample.file)}."
    return reason.model_copy(update={"message": message})
