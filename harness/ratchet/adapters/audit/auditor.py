"""Answers the core's questions about the history of adapters."""

from collections.abc import Sequence

from ratchet.adapters.audit.check import check_adapters
from ratchet.adapters.audit.deliveries import DeliveryFinder
from ratchet.adapters.audit.verify import recompute
from ratchet.adapters.brief import Overrides
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.evaluation.baseline import baseline
from ratchet.adapters.evaluation.candidate import build_regime
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.samples import ApprovedSamples
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.governance import may_load
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.renaming.branch import under_last_names
from ratchet.adapters.renaming.subject import RenameSubject
from ratchet.adapters.schema_edits import widened
from ratchet.adapters.standard.describing import standard_entry
from ratchet.adapters.subject import SourceSubject, open_source
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.change import EVERY_FIELD, Target
from ratchet.core.receipts.receipt import Step
from ratchet.core.receipts.store import receipt_path
from ratchet.core.track import Auditor, Recomputed, TracedValue
from ratchet.workspace.config import load_config
from ratchet.workspace.files import Files, Overlay, Recording
from ratchet.workspace.git import Tree


class AdapterAuditor(Auditor[AdapterReceipt]):
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._finder = DeliveryFinder(archive)

    def verify(self, receipt: AdapterReceipt, *, call_model: bool) -> Recomputed:
        return recompute(self._finder, receipt)

    def check(self, base: CheckBase) -> TrackCheck:
        return check_adapters(*under_last_names(self._archive, base))

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> AdapterEvidence:
        """Score the files as they are beside their versions before the first hand edit."""
        first_versions = {step.path: step.before for step in reversed(steps)}
        base = Recording(self._archive.overlay(head, first_versions))
        current = Overlay(base, {path: head.read(path) for path in first_versions})
        catalog = self._catalog(head, base)
        sources = {}
        for other in sorted(catalog.names(head)):
            if other == name or any(may_load(head, other, path) for path in first_versions):
                sources[other] = catalog.source(other, current)
        after = SourceSet(sources)
        before = baseline(catalog, base, after)
        changes = field_changes(before, after)
        approved = ApprovedSamples(self._archive.workspace, head, finder=self._finder)
        earlier = approved.review(catalog, base, after, list(sources))
        return AdapterEvidence(
            before=evaluate(before, base),
            after=evaluate(after, base),
            regime=build_regime(catalog, base, before, after),
            affected=[name],
            fields=changes,
            earlier_samples=earlier.samples,
            standard=[standard_entry(source) for source in sources.values()],
        )

    def undo_subject(self, head: Tree, receipt: AdapterReceipt, target: Target) -> SourceSubject | RenameSubject:
        edited = [step.path for step in receipt.steps if step.before]
        if receipt.renamed:
            back = {new: old for old, new in receipt.renamed.items()}
            return RenameSubject(self._archive.workspace, head, target, back, edited)
        subject = self._undo_on_source(head, receipt, target)
        subject.scope = widened(subject.scope, edited)
        return subject

    def _undo_on_source(self, head: Tree, receipt: AdapterReceipt, target: Target) -> SourceSubject:
        """Keep the files that other sources have come to load, and bring a retired source back into the config."""
        catalog = self._catalog(head, head)
        others = [catalog.source(name, head) for name in catalog.names(head) if name != receipt.name]
        shared = {path for source in others for path in source.governed}
        target = target.model_copy(update={"removes": [path for path in target.removes if path not in shared]})
        if any(step.path == adapter_path(receipt.name) and step.after is None for step in receipt.steps):
            target = target.model_copy(update={"location": _location_before(head, receipt)})
            allow_loss = []
        else:
            names = dict.fromkeys([receipt.name, *(trace.source for trace in receipt.trace)])
            allow_loss = [f"{name}.{EVERY_FIELD}" for name in names]
        return open_source(self._archive.workspace, target, Overrides(), allow_loss)

    def traced_values(self, receipt: AdapterReceipt) -> list[TracedValue]:
        files = self._archive.files_after(receipt)
        catalog = self._finder.catalog(receipt).with_policy(files)
        values = []
        for trace in receipt.trace:
            deliveries = receipt.regime.deliveries(trace.source, in_sample=trace.in_sample)
            if trace.record is None or not deliveries:
                continue
            source = catalog.source(trace.source, files, self._finder.data(trace.source, deliveries))
            if first := source.tallies[trace.field].first:
                values.append(TracedValue(trace.field, first.record, first.row, first.value))
        return values

    def _catalog(self, head: Tree, policy: Files) -> Catalog:
        return Catalog(self._archive.workspace.root, policy, load_config(head), self._archive.cache)


def _location_before(head: Tree, receipt: AdapterReceipt) -> str:
    commit = head.repo.run("rev-list", "-1", head.commit, "--", receipt_path(receipt.id))
    return load_config(head.repo.at(f"{commit}^")).section(AdapterConfig).source(receipt.name).path
