"""A source as the subject of a cycle: its scope, its gaps, and the brief for its proposer."""

from collections.abc import Sequence
from dataclasses import replace

from ratchet.adapters.audit.deliveries import note_location
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.briefing.disclosure import disclosed_files
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import adapter_path, module_name
from ratchet.adapters.evaluation.accepted import without_accepted_warnings
from ratchet.adapters.evaluation.candidate import CandidateEvaluator
from ratchet.adapters.evaluation.evaluator import evaluate
from ratchet.adapters.evaluation.gaps import find_gaps, is_narrowed
from ratchet.adapters.evaluation.known_peers import KnownPeers
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.examples.outcome import EXAMPLE_MISSED
from ratchet.adapters.examples.packing import pack
from ratchet.adapters.governance import TEST_FOLDER
from ratchet.adapters.named_fields import with_named_fields
from ratchet.adapters.sources.data import SourceData
from ratchet.core.change import EVERY_FIELD, FileScope, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.subject import Subject
from ratchet.workspace.errors import InputError
from ratchet.workspace.protection import VisibleFiles
from ratchet.workspace.workspace import Workspace

FAILURE_KINDS = ("unreadable", "missing-column", "failing-values")


class SourceSubject(Subject[Brief, AdapterEvidence]):
    evaluator: CandidateEvaluator

    def __init__(self, target: Target, scope: Scope, brief: Brief, evaluator: CandidateEvaluator) -> None:
        self.target = target
        self.scope = scope
        self.gap = brief.gaps[0]
        self.brief = brief
        self.evaluator = evaluator

    def addressed_gap(self, evidence: AdapterEvidence) -> Gap:
        """Return the highest gap that the change closes, in whole or in part."""
        name = self.target.name
        score = evidence.after.score(name, in_sample=self.gap.in_sample) if evidence.after else None
        if self.gap.kind in ("new-source", "unreadable") and score:
            return self.gap.model_copy(update={"records": score.records})
        if self.target.action != "fix" or evidence.after is None:
            return self.gap
        if self.gap.kind == EXAMPLE_MISSED:
            return self.gap
        after = self.evaluator.candidate(evidence.files)
        for gap in self.brief.gaps:
            source = after.get(name, in_sample=gap.in_sample)
            new_score = evidence.after.score(name, in_sample=gap.in_sample)
            if source and new_score and is_narrowed(gap, source, new_score):
                return gap
        # A refused attempt is on record under the gap that it set out to close.
        return self.gap if evidence.reasons else _request_gap(self.target, records=0)


def file_scope(name: str) -> FileScope:
    """Return the files that a cycle on this source may touch."""
    return FileScope(
        change=[adapter_path(name), "adapters/*.py", "adapters/*.csv"], create=[f"{TEST_FOLDER}/test_*.py"]
    )


def own_file_scope(brief: Brief) -> FileScope:
    """Return the files that are this source's alone, so that changes to several sources can land in any order."""
    module = module_name(brief.name)
    change = [
        adapter_path(brief.name),
        f"adapters/{module}.py",
        f"adapters/{brief.name}.*.csv",
        *disclosed_files(brief),
    ]
    change = [path for path in dict.fromkeys(change) if path.startswith("adapters/")]
    return FileScope(change=change, create=[f"{TEST_FOLDER}/test_{module}*.py"])


def open_source(
    workspace: Workspace,
    target: Target,
    overrides: Overrides,
    allow_loss: Sequence[str],
    without: Sequence[str] = (),
    known_peers: KnownPeers | None = None,
) -> SourceSubject:
    """Read the source as the last commit has it, and find its gaps. It is compared with all but those `without`."""
    target = target.model_copy(update={"pins": overrides.pins})
    if overrides.examples:
        target = target.model_copy(update={"examples": pack(overrides.examples)})
    head = workspace.repo.head()
    evaluator = CandidateEvaluator(
        workspace, head, target, examples=overrides.examples, without=without, known_peers=known_peers
    )
    _check_names(evaluator, target, overrides, allow_loss)
    if target.sample and evaluator.sample:
        note_location(workspace, target.sample, evaluator.sample)
    catalog = evaluator.catalog
    missed = evaluator.examples.gaps(evaluator.before) if target.action == "fix" else []
    for data in () if evaluator.retires else filter(None, (evaluator.data, evaluator.sample)):
        data.expect_many_reads()
    brief = Brief(
        name=target.name,
        schema=catalog.schema(target.name),
        data=SourceData(()) if evaluator.retires else evaluator.data,
        sample=evaluator.sample,
        files=VisibleFiles(evaluator.head, catalog.protection.read),
        peers=list(evaluator.peers.values()),
        gaps=missed + _starting_gaps(evaluator, target, overrides),
        overrides=overrides,
        cache=catalog.cache,
    )
    # `--field` says where to work, and not what the values should be.
    named = replace(overrides, only=None).fields if target.action == "fix" else set()
    if missed:
        named |= evaluator.examples.rules_at_fault(evaluator.before)
    scope = Scope(
        files=file_scope(target.name),
        allow_loss=list(allow_loss),
        allow_rewrite=[f"{target.name}.{field}" for field in sorted(named)],
    )
    return SourceSubject(target, scope, brief, evaluator)


def _check_names(
    evaluator: CandidateEvaluator, target: Target, overrides: Overrides, allow_loss: Sequence[str]
) -> None:
    """Find a mistyped name before anything is spent."""
    catalog = evaluator.catalog
    name = target.name
    has_adapter = evaluator.head.read(adapter_path(name)) is not None
    if target.action == "onboard" and has_adapter:
        raise InputError(f"{name} has an adapter already.", f"ratchet fix {name} --sample FILE, or another --name")
    if not target.location:
        catalog.config.require_source(name)
        if not has_adapter:
            raise InputError(f"{adapter_path(name)} is not committed.", f"ratchet onboard FILE --name {name}")
    if overrides.only is not None:
        with_named_fields(catalog.schema(name), [], [overrides.only])
    for key in allow_loss:
        _check_allowed_loss(catalog, key)


def _check_allowed_loss(catalog: Catalog, key: str) -> None:
    """Both a source and a field may have dots in their names, so each source that the key starts with is tried."""
    why = ""
    for source in catalog.config.sources:
        if key.startswith(f"{source}."):
            field = key.removeprefix(f"{source}.")
            schema = catalog.schema(source).for_paths([field])
            if field in (*schema.fields, EVERY_FIELD):
                return
            why = f" {schema.explain(field)}"
    raise InputError(f"--allow-loss {key} names no field of a source.{why}", "write it as SOURCE.FIELD")


def _starting_gaps(evaluator: CandidateEvaluator, target: Target, overrides: Overrides) -> list[Gap]:
    """Return the gap that the cycle starts from, then the others. What a person names, or a sample shows, is first."""
    name = target.name
    if target.action == "onboard":
        return [Gap(kind="new-source", source=name, records=0, message=f"{name} has no adapter.")]
    before = evaluator.before
    request = _request_gap(target, before.sources[name].records if name in before.sources else 0)
    if target.action != "fix":
        return [request]

    scores = evaluate(before, gold=None, only=name)
    gaps = _gaps_of(evaluator, scores, name, overrides, in_sample=False)
    if target.sample:
        gaps = _gaps_of(evaluator, scores, name, overrides, in_sample=True) + gaps
        gaps.sort(key=lambda gap: not (gap.in_sample and gap.kind in FAILURE_KINDS))
    if not overrides.fields and not overrides.pins:
        return gaps or [request]
    named = [gap for gap in gaps if gap.field in overrides.fields or gap.column in overrides.pins]
    return (named or [request]) + [gap for gap in gaps if gap not in named]


def _gaps_of(
    evaluator: CandidateEvaluator, scores: Evaluation, name: str, overrides: Overrides, *, in_sample: bool
) -> list[Gap]:
    source = evaluator.before.get(name, in_sample=in_sample)
    score = scores.score(name, in_sample=in_sample)
    if source and score:
        gaps = find_gaps(source, without_accepted_warnings(evaluator.head, name, score, overrides.fields))
    else:
        message = "The adapter no longer fits the file or the schema."
        gaps = [Gap(kind="unreadable", source=name, records=0, message=message)]
    return [gap.model_copy(update={"in_sample": in_sample}) for gap in gaps]


def _request_gap(target: Target, records: int) -> Gap:
    what = target.revises if target.action == "undo" else target.name
    return Gap(
        kind="request", source=target.name, records=records, message=f"A person asked to {target.action} {what}."
    )
