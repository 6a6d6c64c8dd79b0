"""Examines a change to adapters: applier, trace, tests, evaluator, judge. It writes nothing but the cache."""

from functools import cached_property

from ratchet import applier
from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.baseline import baseline, bystander, if_whole
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.notes import review_notes
from ratchet.adapters.sources.data import Data
from ratchet.adapters.sources.source import Source
from ratchet.adapters.trace import bad_rows, dead_mappings
from ratchet.adapting.suite import Suite
from ratchet.core.proposal import Proposal, Reason
from ratchet.judge import judge
from ratchet.models.change import Attempt, Change, Delivery, FieldChange, Findings, Grant, Regime, Target
from ratchet.receipts.store import is_hand_edited
from ratchet.workspace.cache import evaluator_version
from ratchet.workspace.config import CONFIG, SourceConfig, load_config, with_source
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, Overlay, Recording, encoded, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


def grant(name: str) -> Grant:
    """The files that a cycle on this source may touch."""
    return Grant(change=[adapter_path(name), "adapters/*.py"], create=["tests/adapters/test_*.py"])


def examine(workspace: Workspace, head: Tree, change: Change) -> Findings:
    return Bench(workspace, head, change.attempt).examine(change.attempt)


class Bench:
    """The base commit and its data, ready for any number of proposals about one source."""

    def __init__(self, workspace: Workspace, head: Tree, target: Target) -> None:
        self.head, self.name, self._location = head, target.name, target.location
        self.base = Recording(head)
        self.catalog = catalog = Catalog(workspace.root, self.base, load_config(head), workspace.cache)
        self.sample = catalog.data(target.sample) if target.sample else None
        self.retires = adapter_path(self.name) in target.removes
        self.peers = {
            name: bystander(catalog, name, self.base) for name in catalog.names(self.base) if name != self.name
        }
        sample = if_whole(catalog, self.name, self.base, self.sample) if self.sample else None
        self.before = self._side(if_whole(catalog, self.name, self.base), sample, self.peers)

    @property
    def data(self) -> Data:
        return self.catalog.data(self._location) if self._location else self.catalog.data_of(self.name)

    def examine(self, attempt: Attempt, *, gold: bool = True) -> Findings:
        """With `gold` off, nothing in the findings derives from gold or quotes a fixture."""
        answers, by_agent = self.base if gold else None, attempt.proposer.kind == "claude"
        edits, protection = attempt.proposal.edits, self.catalog.protection
        applied = applier.apply(edits, self.base, attempt.scope.files, protection, self.head.is_link)
        if applied.reasons:
            return self.refuse(applied.reasons, gold=gold)
        removed = {path: None for path in attempt.removes if self.base.read(path) is not None}
        files = {**applied.files, **removed, **self._config_change(attempt.id)}
        diff = applier.diff(self.head, files)
        try:
            after = self._candidate(Overlay(self.base, encoded(files)))
            before = self._baseline(after)
            fields = field_changes(before, after)
            reasons = self._trace(attempt.proposal, before, after, fields, by_agent)
        except (InputError, DriftError) as error:
            refused = self.refuse([Reason(code="bad-edit", message=str(error), source=self.name)], gold=gold)
            return refused.model_copy(update={"files": files, "diff": diff})
        if not reasons:
            suite = Suite(self.catalog, self.head, files)
            reasons = suite.failures(after.sources, self.name, by_agent=by_agent, discreet=not gold)
        was, scored = evaluate(before, answers), evaluate(after, answers)
        must_improve = attempt.must_improve and not reasons and not before.is_broken(self.name)
        verdict, losses = judge(was, scored, fields, attempt.scope.allow_loss, must_improve=must_improve)
        return Findings(
            reasons=reasons + verdict,
            losses=losses,
            before=was,
            after=scored,
            regime=self._regime(before, after),
            files=files,
            diff=diff,
            affected=[self.name, *(name for name, peer in self.peers.items() if after.sources[name].key != peer.key)],
            fields=fields,
            notes=review_notes(before, after, self.name, self.base, applied.files) + self._doubts,
        )

    def refuse(self, reasons: list[Reason], *, gold: bool = True) -> Findings:
        """The findings where there is no candidate to score."""
        before = evaluate(self.before, self.base if gold else None)
        return Findings(reasons=reasons, before=before, regime=self._regime(self.before))

    @cached_property
    def _doubts(self) -> list[str]:
        path = adapter_path(self.name)
        if self.base.read(path) is None or not is_hand_edited(self.head, path):
            return []
        return [
            f"{path} was edited by hand after its last receipt, and the figures before are those of that edit. "
            "Approving does not cover it: ratchet check shows what it lost, and ratchet adopt puts it on record."
        ]

    def _candidate(self, files: Files) -> SourceSet:
        peers = {
            name: bystander(self.catalog, name, files) if peer.is_partial else self.catalog.source(name, files)
            for name, peer in self.peers.items()
        }
        if self.retires:
            return SourceSet(peers)
        sample = self.catalog.source(self.name, files, self.sample) if self.sample else None
        after = self._side(self.catalog.source(self.name, files, self.data), sample, peers)
        for source, _ in after.each():
            source.count()
        return after

    def _baseline(self, after: SourceSet) -> SourceSet:
        if self.retires:
            return self.before
        own = baseline(self.catalog, self.base, SourceSet({self.name: after.sources[self.name]}, after.samples))
        return self._side(own.sources.get(self.name), own.samples.get(self.name), self.peers)

    def _side(self, own: Source | None, sample: Source | None, peers: dict[str, Source]) -> SourceSet:
        sources = {**peers, **({self.name: own} if own else {})}
        return SourceSet(dict(sorted(sources.items())), {self.name: sample} if sample else {})

    def _trace(
        self, proposal: Proposal, before: SourceSet, after: SourceSet, fields: list[FieldChange], by_agent: bool
    ) -> list[Reason]:
        deliveries = after.deliveries(self.name)
        if not deliveries:
            return []
        old = before.sources[self.name].adapter.fields if self.name in before.sources else {}
        shifted = {one.field for one in fields if one.source == self.name and any(one.difference.counts)}
        changed = [
            field for field, rule in deliveries[0].adapter.fields.items() if rule != old.get(field) or field in shifted
        ]
        return dead_mappings(deliveries, fields) + bad_rows(deliveries, proposal.trace, changed if by_agent else [])

    def _config_change(self, receipt: str) -> dict[str, str]:
        """Ratchet itself, never a proposer, says where a source is."""
        known = self.catalog.config.sources.get(self.name)
        if self.retires and known:
            source = None
        elif self._location and not (known and known.path == self._location):
            source = (known or SourceConfig(path="")).model_copy(update={"path": self._location})
        else:
            return {}
        return {CONFIG: with_source(read_text(self.head, CONFIG) or "", self.name, source, f"since receipt {receipt}")}

    def _regime(self, *sides: SourceSet) -> Regime:
        return regime(self.catalog, self.base, *sides)


def regime(catalog: Catalog, base: Recording, *sides: SourceSet) -> Regime:
    """To be taken last, when all that the figures depend on has been read."""
    sources = {name: source for side in sides for name, source in side.sources.items()}
    samples = {name: source for side in sides for name, source in side.samples.items()}
    return Regime(
        evaluator=evaluator_version(),
        files=base.digests,
        schemas={name: catalog.config.schema_of(name) for name in {**sources, **samples}},
        data={name: _deliveries(source.data) for name, source in sources.items()},
        samples={name: _deliveries(source.data) for name, source in samples.items()},
    )


def _deliveries(data: Data) -> list[Delivery]:
    return [Delivery(name=file.name, blake3=file.digest) for file in data.files]
