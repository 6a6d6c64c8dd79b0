"""`check` for adapters: scores the working tree's adapters beside those of the base, on the data at hand."""

from collections.abc import Iterator, Sequence

from ratchet.adapters.catalog import Catalog, Precount
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.delivery.drift import drifted_fields
from ratchet.adapters.evaluation.baseline import baseline
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate, require_columns
from ratchet.adapters.evaluation.judge import altered_fields, find_losses, regression
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evaluation.trace import dead_mappings
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.schema import Schema
from ratchet.adapters.views.scores import moved_figures
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.change import Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, load_config, parse_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.workspace import Workspace


class BranchCatalog(Catalog):
    """The base's policy, with the sources and the fields that the branch adds. It can change none that the base has."""

    def __init__(self, workspace: Workspace, policy: Files, cache: Cache) -> None:
        branch_config = load_config(workspace.disk)
        self.branch = Catalog(workspace.root, workspace.disk, branch_config, cache)
        base = load_config(policy).document if policy.read(CONFIG) is not None else {}
        sources = {**branch_config.document.get("sources", {}), **base.get("sources", {})}
        super().__init__(workspace.root, policy, parse_config({**base, "sources": sources}), cache)

    def schema(self, name: str) -> Schema:
        branch_schema = self.branch.schema(name)
        is_named = self.config.sources[name].schema_path or self.config.schema_path
        if not is_named or self.policy.read(self.config.schema_of(name)) is None:
            return branch_schema
        base_schema = super().schema(name)
        return Schema({**branch_schema.fields, **base_schema.fields}, base_schema.files)


def check_adapters(archive: Archive, base: CheckBase) -> TrackCheck:
    with Cluster.connect(base.cluster) as cluster:
        return _check(archive, base, cluster.count if cluster else None)


def _check(archive: Archive, base: CheckBase, precount: Precount | None) -> TrackCheck:
    disk = archive.workspace.disk
    catalog = BranchCatalog(archive.workspace, base.policy, archive.cache)
    after = SourceSet({name: catalog.source(name, disk) for name in sorted(catalog.branch.names(disk))})
    if precount:
        precount(list(after.sources.values()))
    before = baseline(catalog, base.files, after, precount)
    scores_after = evaluate(after, base.policy)
    scores_before = evaluate(before, base.policy)
    changes = field_changes(before, after)
    losses = find_losses(scores_before, scores_after, altered_fields(changes))

    waived = _waived(losses, store.of_type(base.branch_receipts, AdapterReceipt))
    if waived:
        # A waiver excuses the loss that its receipt shows, and none that was added to it afterwards.
        at_waiver = baseline(catalog, archive.as_approved(disk, base.branch_receipts), after, precount)
        altered_since = altered_fields(field_changes(at_waiver, after))
        lost_since = find_losses(evaluate(at_waiver, base.policy), scores_after, altered_since)
        waived = [loss for loss in waived if _kind(loss) not in map(_kind, lost_since)]

    reasons = _removed_sources(base, catalog.config, after)
    for source in after.sources.values():
        reasons += dead_mappings([source], changes)
    reasons += [regression(loss) for loss in losses if loss not in waived]
    if not reasons:
        _require_data(after)
    receipts = store.of_type(archive.receipts, AdapterReceipt)
    return TrackCheck(
        reasons=reasons,
        confirmed=f"nothing is lost without a waiver in {', '.join(after.sources)}" if after.sources else "",
        waived=waived,
        notes=[] if reasons or waived else list(_drift_notes(scores_after, receipts, catalog.config.drift.points)),
        advice=_advice(reasons),
        moved=moved_figures(scores_before, scores_after),
        before=scores_before.model_dump(mode="json"),
        after=scores_after.model_dump(mode="json"),
    )


def _kind(loss: Loss) -> tuple[str, str]:
    return loss.key, loss.measure


def _waived(losses: list[Loss], receipts: Sequence[AdapterReceipt]) -> list[Loss]:
    kinds = {_kind(loss) for receipt in receipts if receipt.decision for loss in receipt.decision.waived}
    return [loss for loss in losses if _kind(loss) in kinds]


def _removed_sources(base: CheckBase, config: AdapterConfig, after: SourceSet) -> list[Reason]:
    """Return a reason for each source that the base has and the working tree lacks, unless a receipt retires it."""
    retired = {path for path, step in store.last_steps(base.branch_receipts).items() if step.after is None}
    names = {*config.sources, *(receipt.name for receipt in store.of_type(base.base_receipts, AdapterReceipt))}
    return [
        Reason(code="regression", message=f"{name} was removed without a receipt. Use ratchet retire.", source=name)
        for name in sorted(names - after.sources.keys())
        if base.files.read(adapter_path(name)) is not None and adapter_path(name) not in retired
    ]


def _require_data(after: SourceSet) -> None:
    for source in after.sources.values():
        require_columns(source)
        if not source.records:
            raise InputError(f"{source.name} has no records, so nothing can be checked.", "fetch its file")


def _drift_notes(scores: Evaluation, receipts: Sequence[AdapterReceipt], points: float) -> Iterator[str]:
    """Point out yield that has fallen since its approval because of the data or the schema, and not an adapter."""
    last_approved = {receipt.name: receipt.after.score(receipt.name) for receipt in receipts if receipt.after}
    for name, score in scores.sources.items():
        if approved := last_approved.get(name):
            for field, share in drifted_fields(score.fields, score.records, [approved], points).items():
                shares = f"{score.produced(field) / score.records:.0%} of records against {share:.0%} approved"
                yield f"{name}: {field} is produced in {shares}: run stops."


def _advice(reasons: list[Reason]) -> list[str]:
    if any(reason.code == "regression" and reason.field for reason in reasons):
        return ["To accept a loss on purpose, take the edit out and make it with ratchet fix --allow-loss."]
    return []
