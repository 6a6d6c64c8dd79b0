"""Which of a branch's losses its receipts excuse.

A waiver excuses what its own change did. So a loss counts as waived only if some receipt waives its kind, and no edit
made outside the gate, before, between or after the receipts, has a loss of that kind too.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch

from ratchet.adapters.audit.catalogs import with_fields
from ratchet.adapters.catalog import Catalog, load_if_readable
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.baseline import baseline
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.judge import LOST, REWRITTEN, all_losses
from ratchet.adapters.evaluation.scores import GOLD_SCORES
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.source import Source
from ratchet.core.audit.archive import Archive, ArchivedFiles
from ratchet.core.change import EVERY_FIELD, Loss
from ratchet.workspace.config import parse_config
from ratchet.workspace.files import Files

Kind = tuple[str, str]
"""A field and a measure, within one source."""


@dataclass(frozen=True)
class Snapshot:
    """The workspace on one side of a receipt."""

    files: ArchivedFiles
    schema_path: str


@dataclass(frozen=True)
class BranchHistory:
    """One source from the base to the working tree, with the approvals that changed it on the way."""

    archive: Archive
    gold: Files | None
    first: Source
    last: Source
    receipts: Sequence[AdapterReceipt]

    def waived(self, losses: Sequence[Loss]) -> list[Loss]:
        """Return those of the source's losses that are waived."""
        claimed = [loss for loss in losses if any(_waives(receipt, loss) for receipt in self._approvals)]
        return self.through_the_gate(claimed)

    def through_the_gate(self, losses: Sequence[Loss]) -> list[Loss]:
        """Return those of the source's losses to which no edit outside the gate adds."""
        if not losses:
            return []
        ungated = {kind for loss in self._losses_outside_the_gate() for kind in _kinds_caused(loss)}
        return [loss for loss in losses if _kind(loss) not in ungated]

    @property
    def _approvals(self) -> list[AdapterReceipt]:
        name = self.last.name
        return [
            receipt
            for receipt in self.receipts
            if receipt.status == "approved"
            and name in receipt.regime.schemas
            and name in (receipt.name, *(trace.source for trace in receipt.trace))
        ]

    def _losses_outside_the_gate(self) -> Iterator[Loss]:
        start: Source | Snapshot = self.first
        for receipt in self._approvals:
            schema_path = receipt.regime.schemas[self.last.name]
            yield from self._losses(start, Snapshot(self.archive.files_before(receipt), schema_path))
            start = Snapshot(self.archive.files_after(receipt), schema_path)
        yield from self._losses(start, self.last)

    def _losses(self, start: Source | Snapshot, end: Source | Snapshot) -> list[Loss]:
        # A squash can drop the version between two receipts, so it is not read unless it was edited.
        if isinstance(start, Snapshot) and isinstance(end, Snapshot) and self._is_unedited(start, end):
            return []
        before = self._load(start)
        after = self._load(end)
        if not after.sources and before.is_broken(self.last.name):
            return []
        changes = field_changes(before, after)
        return all_losses(evaluate(before, self.gold), evaluate(after, self.gold), changes)

    def _is_unedited(self, start: Snapshot, end: Snapshot) -> bool:
        old, new = self._inputs(start), self._inputs(end)
        shared = (old.keys() & new.keys()) | {adapter_path(self.last.name)}
        return start.schema_path == end.schema_path and all(old.get(path) == new.get(path) for path in shared)

    def _inputs(self, snapshot: Snapshot) -> Mapping[str, str]:
        """Return the digests of the files that can decide the source's values."""
        digests = snapshot.files.digests
        others = {path for path in digests if fnmatch(path, "gold/*") or fnmatch(path, adapter_path("*"))}
        others.discard(adapter_path(self.last.name))
        return {path: digest for path, digest in digests.items() if path not in others}

    def _load(self, version: Source | Snapshot) -> SourceSet:
        name = self.last.name
        if isinstance(version, Source):
            # The working tree's adapter may be unable to read an approved sample.
            return SourceSet({name: version} if load_if_readable(lambda: version) else {})
        config = parse_config({"sources": {name: {"path": name, "schema": version.schema_path}}})
        catalog = Catalog(self.archive.workspace.root, version.files, config, self.archive.cache)
        found = baseline(catalog, version.files, SourceSet({name: self.last})).get(name)
        return SourceSet({name: with_fields(found, self.last.schema.fields)} if found else {})


def _waives(receipt: AdapterReceipt, loss: Loss) -> bool:
    waivers = receipt.decision.waived if receipt.decision else []
    for waiver in waivers:
        is_retirement = waiver.measure == "records" and waiver.after is None
        if waiver.source == loss.source and (is_retirement or _kind(loss) in _kinds_caused(waiver)):
            return True
    return predates_the_rule(receipt, loss)


def predates_the_rule(receipt: AdapterReceipt, loss: Loss) -> bool:
    """Tell whether the receipt changed the field under rules by which only a total that fell was a loss."""
    changed = {(trace.source, trace.field) for trace in receipt.trace}
    return not receipt.counts_by_record and loss.measure in (LOST, REWRITTEN) and (loss.source, loss.field) in changed


def _kind(loss: Loss) -> Kind:
    """A gold score belongs to the whole source, whichever fields it is laid on."""
    if loss.measure in GOLD_SCORES:
        return EVERY_FIELD, loss.measure
    return loss.field, LOST if loss.measure == "produced" else loss.measure


def _kinds_caused(loss: Loss) -> set[Kind]:
    """A value that one step loses and a later one replaces is, from end to end, rewritten."""
    field, measure = _kind(loss)
    return {(field, LOST), (field, REWRITTEN)} if measure == LOST else {(field, measure)}
