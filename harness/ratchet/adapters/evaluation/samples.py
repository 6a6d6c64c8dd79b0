"""Holds a change to the samples that earlier changes were approved on, for as long as their files can be found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ratchet.adapters.audit.deliveries import DeliveryFinder
from ratchet.adapters.catalog import Catalog, load_if_readable
from ratchet.adapters.evaluation.baseline import baseline, working_source
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.judge import Verdict, judge
from ratchet.adapters.evidence import Delivery, EarlierSample, FieldChange, traces
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.history import landed_receipts, withdrawn_ids
from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.core.change import Target
from ratchet.core.views.text import count, position, value
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class Comparison:
    """Two versions of an adapter on one sample. The new one may be unable to read it."""

    sample: EarlierSample
    changes: list[FieldChange]
    old: Source
    new: Source


@dataclass
class EarlierReview:
    """What a change does to the samples that were approved before it."""

    comparisons: list[Comparison] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Why each of the other samples was not compared."""
    effects: list[str] = field(default_factory=list)
    """Where ground is lost. These sentences quote the partner's values."""
    mismatches: list[str] = field(default_factory=list)
    """Where a receipt says something else. Only `verify` has one to compare with."""

    @property
    def samples(self) -> list[EarlierSample]:
        return [compared.sample for compared in self.comparisons]

    @property
    def notes(self) -> list[str]:
        return self.effects + self.unchecked

    @property
    def differs(self) -> bool:
        return any(sample.differs for sample in self.samples)

    def verdict(self, allowed: list[str], rewritable: Sequence[str]) -> Verdict:
        verdicts = [
            judge(*compared.sample.evaluations(), compared.changes, allowed, must_improve=False, rewritable=rewritable)
            for compared in self.comparisons
        ]
        return Verdict(
            reasons=[reason for verdict in verdicts for reason in verdict.reasons],
            losses=[loss for verdict in verdicts for loss in verdict.losses],
        )


class ApprovedSamples:
    """The samples of the receipts in `head`. A cycle gives its `target`, and an audit its own `finder`."""

    def __init__(
        self, workspace: Workspace, head: Tree, target: Target | None = None, finder: DeliveryFinder | None = None
    ) -> None:
        self._head = head
        self._undoing = target.revises if target and target.action == "undo" else None
        self._finder = finder or DeliveryFinder(Archive(workspace, [], workspace.cache))

    def review(self, catalog: Catalog, base: Files, after: SourceSet, names: Sequence[str]) -> EarlierReview:
        """Compare the base and the candidate on each approved sample of these sources."""
        review = EarlierReview()
        for name in names:
            for file in self._further_samples(name, after):
                label = sample_label(name, file)
                try:
                    data = self._finder.data(name, [file])
                except MissingInputError:
                    review.unchecked.append(
                        f"Not checked: {label} is missing or has changed, so this change may break what it needed. "
                        "To have it checked, put it beside the source's file."
                    )
                    continue
                if compared := _compare_on_sample(catalog, base, after.sources[name], file, data):
                    review.comparisons.append(compared)
                    review.effects += _describe(compared)
                else:
                    review.unchecked.append(f"Not checked: the current adapter cannot read {label}.")
        return review

    def _further_samples(self, name: str, after: SourceSet) -> Iterator[Delivery]:
        """Yield each approved sample that the evidence does not hold already."""
        if name not in after.sources or not self._receipts:
            return
        seen = {file.digest() for source in after.deliveries(name) for file in source.data.files}
        for receipt in self._standing_receipts(name):
            # Each file stands alone, so that one which is gone does not take the rest of its glob with it.
            for file in receipt.regime.deliveries(name, in_sample=True):
                if file.blake3 not in seen:
                    seen.add(file.blake3)
                    yield file

    def _standing_receipts(self, name: str) -> Iterator[AdapterReceipt]:
        """Yield the approvals since the source was onboarded that no one has undone, the newest first."""
        undone = {self._undoing, *withdrawn_ids(self._receipts)}
        for receipt in reversed(self._receipts):
            if receipt.id in undone or receipt.name != name:
                continue
            yield receipt
            if receipt.action == "onboard":
                return

    @cached_property
    def _receipts(self) -> list[AdapterReceipt]:
        """git looks for a sample first, so that a history without one need not be parsed."""
        if self._head.repo.try_run("grep", "-qG", '"samples": {$', self._head.commit, "--", "receipts") is None:
            return []
        return landed_receipts(self._head)


def sample_label(name: str, file: Delivery) -> str:
    return f"{name}'s approved sample {file.name}"


def recompute_earlier(finder: DeliveryFinder, receipt: AdapterReceipt, after: SourceSet) -> EarlierReview:
    """Compare both versions again on the samples that a receipt lists. One that is gone does not stop the rest."""
    review = EarlierReview()
    for claimed in receipt.earlier_samples:
        name, file = claimed.source, claimed.file
        try:
            data = finder.data(name, [file])
        except MissingInputError:
            review.unchecked.append(
                f"The earlier sample {file.name} is missing, so its figures were not computed again."
            )
            continue
        base = finder.archive.files_before(receipt)
        source = after.get(name)
        compared = _compare_on_sample(finder.catalog(receipt), base, source, file, data) if source else None
        if compared and compared.sample == claimed:
            review.comparisons.append(compared)
        else:
            review.mismatches.append(f"The figures of the earlier sample {file.name} differ.")
    return review


def _compare_on_sample(
    catalog: Catalog, base: Files, candidate: Source, file: Delivery, data: SourceData
) -> Comparison | None:
    """Score the base's adapter and the candidate's on a sample. Return None if the base's cannot read it."""
    name = candidate.name
    on_sample = candidate.with_data(data)
    new = load_if_readable(lambda: on_sample)
    after = SourceSet({}, {name: new} if new else {})
    old = baseline(catalog, base, after).samples.get(name) if new else working_source(catalog, name, base, data)
    if old is None:
        return None
    changes = field_changes(SourceSet({}, {name: old}), after)
    score = new.score if new else None
    sample = EarlierSample(source=name, file=file, before=old.score, after=score, trace=traces(changes))
    return Comparison(sample, changes, old, on_sample)


def _describe(compared: Comparison) -> list[str]:
    """Name the file in which ground is lost, since a loss says only that it is in a sample."""
    sample = compared.sample
    label = sample_label(sample.source, sample.file)
    if sample.after is None:
        return [f"The change cannot read {label}."]
    notes = []
    if sample.after.records < sample.before.records:
        notes.append(f"In {label}, {sample.before.records:,} records become {sample.after.records:,}.")
    for change in compared.changes:
        difference = change.difference
        if difference.lost or difference.changed:
            counts = f"{count(difference.lost, 'value')} lost and {difference.changed:,} changed"
            note = f"In {label}, {change.field} has {counts}"
            for example in difference.examples[:1]:
                place = position(example.record, example.row)
                note += f": {place} gave {value(example.before)}, now {value(example.after)}"
            notes.append(f"{note}.")
    return notes
