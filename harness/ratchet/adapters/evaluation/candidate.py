"""Evaluates a change to adapters: the trace, the tests, the scores and the judge. It writes no file of the user's."""

from collections.abc import Collection, Mapping
from functools import cached_property

from ratchet.adapters.answers import Answers
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import SourceConfig, adapter_path, with_source
from ratchet.adapters.evaluation.baseline import baseline, other_source, working_source
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.examples import ExampleCheck
from ratchet.adapters.evaluation.known_peers import KnownPeers, stands_alone
from ratchet.adapters.evaluation.notes import review_notes
from ratchet.adapters.evaluation.previewing import outlines, previews
from ratchet.adapters.evaluation.samples import ApprovedSamples
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.evaluation.suite import Suite
from ratchet.adapters.evaluation.trace import bad_rows, dead_mappings
from ratchet.adapters.evaluation.verdict import ScoredChange
from ratchet.adapters.evidence import AdapterEvidence, AdapterRegime, Delivery, FieldChange
from ratchet.adapters.examples.example import Examples
from ratchet.adapters.governance import TEST_FOLDER
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import standard_entry
from ratchet.adapters.standard.sample_review import SampleReview
from ratchet.core.change import Attempt, Target
from ratchet.core.proposal import Reason
from ratchet.core.receipts.store import is_hand_edited
from ratchet.core.subject import Evaluator
from ratchet.readers import find_columns
from ratchet.workspace.cache import evaluator_version
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Overlay, Recording, encoded, read_text
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

OWN_FOLDERS = ("adapters/", f"{TEST_FOLDER}/")


class CandidateEvaluator(Evaluator[AdapterEvidence]):
    """The base commit and its data, ready for any number of proposals about one source.

    Profiles take time and matter only once a change lands, so they are made only `with_profiles`. `examples` spares it
    the unpacking of the target's. It is `without` other sources only if the scope has no file that they load.
    """

    def __init__(
        self,
        workspace: Workspace,
        head: Tree,
        target: Target,
        *,
        examples: Examples | None = None,
        with_profiles: bool = False,
        without: Collection[str] = (),
        known_peers: KnownPeers | None = None,
    ) -> None:
        self.head = head
        self.base = Recording(head)
        self.catalog = Catalog(workspace.root, self.base, load_config(head), workspace.cache)
        self.retires = adapter_path(target.name) in target.removes
        self._name = target.name
        self._target = target
        self._pins = target.pins
        self.without = without
        self._known_peers = known_peers or KnownPeers()
        self._with_profiles = with_profiles
        self._approved_samples = ApprovedSamples(workspace, head, target)
        self.examples = ExampleCheck(workspace, target, examples)

    @cached_property
    def data(self) -> SourceData:
        location = self._target.location
        return self.catalog.data(location) if location else self.catalog.data_of(self._name)

    @cached_property
    def sample(self) -> SourceData | None:
        return self.catalog.data(self._target.sample) if self._target.sample else None

    @cached_property
    def peers(self) -> dict[str, Source]:
        names = [name for name in self.catalog.names(self.base) if name not in (self._name, *self.without)]
        return {name: self._known_peers.open(self.catalog, name, self.base) for name in names}

    @cached_property
    def before(self) -> SourceSet:
        """The sources as the base commit has them. The target is left out if its adapter does not work."""
        sample = working_source(self.catalog, self._name, self.base, self.sample) if self.sample else None
        return self._source_set(working_source(self.catalog, self._name, self.base), sample, self.peers)

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> AdapterEvidence:
        by_agent = attempt.proposer.is_agent
        changes_schema = self.catalog.has_schema_among(files)
        # A change of schema answers for the fields of every source.
        others = list(self.peers) if changes_schema else []
        try:
            after = self.candidate(files)
            before = self._load_baseline(after)
            changes = field_changes(before, after)
            reasons = self._check_trace(attempt, before, after, changes)
            reasons += [reason for name in others for reason in dead_mappings(after.deliveries(name), changes)]
        except (InputError, DriftError) as error:
            reason = Reason(code="bad-edit", message=str(error), source=self._name)
            return self.evaluate_base(gold=gold).model_copy(update={"reasons": [reason]})
        suite = Suite(self.catalog, self.head, files)
        reasons += suite.failures(after.sources, self._name, by_agent=by_agent, redact=not gold)

        scores_before = evaluate(before, self.base if gold else None)
        scores_after = evaluate(after, self.base if gold else None)
        sample = self._review_sample(attempt, after)
        changed_peers = [name for name, peer in self.peers.items() if after.sources[name].key != peer.key]
        affected = [self._name, *changed_peers]
        earlier = self._approved_samples.review(self.catalog, self.base, after, affected)
        scored = ScoredChange(
            attempt.action,
            self._name,
            attempt.scope,
            changes_schema,
            before,
            after,
            scores_before,
            scores_after,
            changes,
            earlier,
        )
        violations = []
        if by_agent:
            answers = before.sources[self._name].adapter.answers if self._name in before.sources else Answers()
            violations += self._violated_pins(scores_after.sources[self._name], changes, answers.left_out)
            violations += self._invented_answers(answers, after.sources[self._name])
        # A missed example shows a record's values, and an agent may not see those of a column that was left out.
        examples = self.examples.unjudged() if violations else self.examples.review(before, after, files, is_final=gold)
        reasons += examples.reasons
        is_progress = sample.is_progress or earlier.differs or examples.is_progress
        verdict = scored.verdict(require_progress=not (reasons or is_progress))
        reasons += verdict.reasons + violations

        edited = {path: text for path, text in files.items() if text is not None and path.startswith(OWN_FOLDERS)}
        profiled = affected if self._with_profiles and not reasons else []
        entries = [standard_entry(after.sources[name]) for name in profiled if name in after.sources]
        notes = review_notes(before, after, self._name, self.base, edited)
        return AdapterEvidence(
            reasons=reasons,
            losses=verdict.losses + sample.losses,
            before=scores_before,
            after=scores_after,
            regime=build_regime(self.catalog, self.base, before, after),
            affected=affected,
            standard=entries + sample.entries,
            fields=changes,
            earlier_samples=earlier.samples,
            outlines=outlines(before, after, affected),
            # Without gold, the evidence only gives a proposer its feedback, and no person reads it.
            previews=previews(after, self._name) if gold else [],
            examples=examples.outcome,
            notes=examples.notes + notes + earlier.notes + sample.notes + self._hand_edit_notes,
        )

    def evaluate_base(self, *, gold: bool) -> AdapterEvidence:
        scores = evaluate(self.before, self.base if gold else None)
        regime = build_regime(self.catalog, self.base, self.before)
        return AdapterEvidence(before=scores, regime=regime, examples=self.examples.unjudged().outcome)

    def config_edits(self, attempt: Attempt) -> dict[str, str]:
        """Ratchet itself, and never a proposer, says where a source is."""
        known = self.catalog.config.sources.get(self._name)
        location = self._target.location
        if self.retires and known:
            source = None
        elif location and not (known and known.path == location):
            source = known.model_copy(update={"path": location}) if known else SourceConfig(path=location)
        else:
            return {}
        text = read_text(self.head, CONFIG) or ""
        return {CONFIG: with_source(text, self._name, source, f"since receipt {attempt.id}")}

    def _review_sample(self, attempt: Attempt, after: SourceSet) -> SampleReview:
        if self.sample is None:
            return SampleReview()
        from ratchet.adapters.standard.approval import review_sample  # noqa: PLC0415 - it loads all that `run` needs

        named = after.sources[self._name].with_data(self.sample)
        return review_sample(self.catalog, self.head, named, attempt.scope.allow_loss)

    def candidate(self, changed: Mapping[str, str | None]) -> SourceSet:
        """Return the sources with these files changed. Raise a `RatchetError` if they cannot be read."""
        files = Overlay(self.base, encoded(changed))
        catalog = self.catalog.after(files, changed)
        if catalog is not self.catalog:
            _require_expected_fields(catalog)
        peers = dict(self.peers)
        for name, peer in self.peers.items():
            if catalog is not self.catalog or adapter_path(name) in changed or not stands_alone(peer, files):
                peers[name] = other_source(catalog, name, files) if peer.is_partial else catalog.source(name, files)
        if self.retires:
            return SourceSet(peers)
        sample = catalog.source(self._name, files, self.sample) if self.sample else None
        after = self._source_set(catalog.source(self._name, files, self.data), sample, peers)
        for source, _ in after.all():
            source.count()
        return after

    def _load_baseline(self, after: SourceSet) -> SourceSet:
        if self.retires:
            return self.before
        own = baseline(self.catalog, self.base, SourceSet({self._name: after.sources[self._name]}, after.samples))
        return self._source_set(own.get(self._name), own.get(self._name, in_sample=True), self.peers)

    def _source_set(self, own: Source | None, sample: Source | None, peers: dict[str, Source]) -> SourceSet:
        sources = {**peers, self._name: own} if own else peers
        return SourceSet(dict(sorted(sources.items())), {self._name: sample} if sample else {})

    def _check_trace(
        self, attempt: Attempt, before: SourceSet, after: SourceSet, changes: list[FieldChange]
    ) -> list[Reason]:
        """An agent must send a trace row for each field that it changes. A row from anyone must replay."""
        deliveries = after.deliveries(self._name)
        if not deliveries:
            return []
        required = []
        if attempt.proposer.is_agent:
            old_rules = before.sources[self._name].adapter.fields if self._name in before.sources else {}
            own_changes = [change for change in changes if change.source == self._name]
            differing = {change.field for change in own_changes if not change.difference.is_empty}
            for field, rule in deliveries[0].adapter.fields.items():
                if rule != old_rules.get(field) or field in differing:
                    required.append(field)
        return dead_mappings(deliveries, changes) + bad_rows(deliveries, attempt.proposal.trace, required)

    def _violated_pins(self, score: SourceScore, changes: list[FieldChange], left_out: list[str]) -> list[Reason]:
        """The matcher keeps to `--map` and `[answers]` by construction. An agent has only been asked to."""
        columns = {change.field: change.columns for change in changes if change.source == self._name}
        messages = []
        pins: dict[str, list[str]] = {column: [] for column in left_out}
        for column, pinned in {**pins, **self._pins}.items():
            readers = [field for field, header in score.mapping.items() if column in (header, *columns.get(field, []))]
            if pinned:
                messages += [f"{field} must read column {column!r}." for field in pinned if field not in readers]
            else:
                messages += [f"{field} may not read column {column!r}." for field in readers]
        return [Reason(code="out-of-scope", message=message, source=self._name) for message in messages]

    def _invented_answers(self, before: Answers, after: Source) -> list[Reason]:
        """An answer is a person's word, so an agent adds the columns that `--map` leaves out, and nothing else."""
        kept = after.adapter.answers.left_out + [name for names in after.adapter.inputs for name in names]
        if removed := [column for column in before.left_out if column not in kept and column not in self._pins]:
            message = f"Only a person may take {removed[0]!r} out of left_out in [answers]."
            return [Reason(code="out-of-scope", message=message, source=self._name)]
        left_out = [column for column, fields in self._pins.items() if not fields]
        recorded = after.adapter.answers.left_out
        for column in left_out:
            keys = [found.key for found in find_columns(after.columns, [column])]
            if column not in recorded and not (keys and set(keys) <= set(recorded)):
                message = f"left_out in [answers] must name {column!r}, so that no later cycle sends it."
                return [Reason(code="out-of-scope", message=message, source=self._name)]
        # The matcher's draft names them by their keys.
        left_out += [column.key for column in find_columns(after.columns, left_out)]
        if before.merged(Answers(left_out=left_out)).includes(after.adapter.answers):
            return []
        return [Reason(code="out-of-scope", message="Only a person may add to [answers].", source=self._name)]

    @cached_property
    def _hand_edit_notes(self) -> list[str]:
        path = adapter_path(self._name)
        if self.base.read(path) is None or not is_hand_edited(self.head, path):
            return []
        return [
            f"{path} was edited by hand after its last receipt, and the figures before are those of that edit. "
            "Approving does not cover it: ratchet check shows what it lost, and ratchet adopt puts it on record."
        ]


def _require_expected_fields(catalog: Catalog) -> None:
    """A schema that drops a field which the config names would stop every run."""
    for name, source in catalog.config.sources.items():
        if source.expect:
            source.expect.require_fields(name, catalog.schema(name))


def build_regime(catalog: Catalog, base: Recording, *source_sets: SourceSet) -> AdapterRegime:
    """Name all that the figures came from. Call this last, when all of it has been read."""
    sources: dict[str, Source] = {}
    samples: dict[str, Source] = {}
    for source_set in source_sets:
        sources |= source_set.sources
        samples |= source_set.samples
    return AdapterRegime(
        evaluator=evaluator_version(),
        files=base.digests,
        schemas={name: catalog.config.schema_of(name) for name in sources | samples},
        data={name: _deliveries(source.data) for name, source in sources.items()},
        samples={name: _deliveries(source.data) for name, source in samples.items()},
    )


def _deliveries(data: SourceData) -> list[Delivery]:
    return [Delivery(name=file.name, blake3=file.digest()) for file in data.files]
