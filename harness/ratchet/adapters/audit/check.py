"""`check` for adapters: scores the working tree's adapters beside those of the base, on the data at hand."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ratchet.adapters.audit.catalogs import BaseCatalog
from ratchet.adapters.audit.samples import check_samples
from ratchet.adapters.audit.waivers import BranchHistory, predates_the_rule
from ratchet.adapters.catalog import Catalog, Precount
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.delivery.drift import has_drifted
from ratchet.adapters.evaluation.baseline import baseline
from ratchet.adapters.evaluation.effects import field_changes, mapping_of
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate, require_columns
from ratchet.adapters.evaluation.judge import all_losses, regression
from ratchet.adapters.evaluation.trace import dead_mappings
from ratchet.adapters.evidence import FieldChange
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.schema_edits import rename_advice
from ratchet.adapters.standard.history import standard_of
from ratchet.adapters.views.scores import moved_figures
from ratchet.core.audit.archive import Archive
from ratchet.core.audit.check import ChangedField, CheckBase, TrackCheck
from ratchet.core.change import EVERY_FIELD, Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError, RatchetError


def check_adapters(archive: Archive, base: CheckBase) -> TrackCheck:
    with Cluster.connect(base.cluster) as cluster:
        return _check(archive, base, cluster.count if cluster else None)


def _check(archive: Archive, base: CheckBase, precount: Precount | None) -> TrackCheck:
    catalog = BaseCatalog(archive.workspace, base.policy, archive.cache)
    sources, reasons = catalog.branch_sources()
    after = SourceSet(sources)
    if precount:
        precount(list(after.sources.values()))
    before = baseline(catalog, base.files, after, precount)
    scores_after = evaluate(after, base.policy)
    scores_before = evaluate(before, base.policy)
    changes = _changes(before, after)
    losses = all_losses(scores_before, scores_after, changes)

    branch_receipts = store.of_type(base.branch_receipts, AdapterReceipt)
    waived = []
    for name, source in before.sources.items():
        history = BranchHistory(archive, base.policy, source, after.sources[name], branch_receipts)
        waived += history.waived([loss for loss in losses if loss.source == name])

    reasons += _removed_sources(base, catalog.config, after)
    for source in after.sources.values():
        reasons += dead_mappings([source], changes)
    reasons += [regression(loss) for loss in losses if loss not in waived]
    samples = check_samples(archive, base, catalog, before, after)
    reasons += samples.reasons
    waived += samples.waived
    if not reasons:
        _require_data(after)
    receipts = store.of_type(archive.receipts, AdapterReceipt)
    notes = list(_old_rule_notes(waived, branch_receipts))
    if not (reasons or waived):
        notes += _drift_notes(after, receipts, catalog.config.drift.points)
    return TrackCheck(
        reasons=reasons,
        confirmed=f"nothing is lost or rewritten without a waiver in {', '.join(sources)}" if sources else "",
        waived=waived,
        notes=notes + samples.notes,
        advice=_advice(reasons) + _rename_advice(archive, base, reasons),
        moved=moved_figures(scores_before, scores_after),
        fields=[_changed_field(before, after, change) for change in changes],
        before=scores_before.model_dump(mode="json"),
        after=scores_after.model_dump(mode="json"),
    )


def _changes(before: SourceSet, after: SourceSet) -> list[FieldChange]:
    """Leave out the fields that only the schema touches, to no effect, and the values that a reason would quote."""
    changes = []
    for change in field_changes(before, after):
        old, new = before.get(change.source), after.sources[change.source]
        is_same_rule = old and old.adapter.fields.get(change.field) == new.adapter.fields.get(change.field)
        if not (is_same_rule and change.difference.is_empty):
            changes.append(change.model_copy(update={"failing": []}))
    return changes


def _changed_field(before: SourceSet, after: SourceSet, change: FieldChange) -> ChangedField:
    was, now = (mapping_of(side.get(change.source), change.field) for side in (before, after))
    difference = change.difference
    return ChangedField(change.source, change.field, was, now, difference.gained, difference.lost, difference.changed)


def _old_rule_notes(waived: Sequence[Loss], receipts: Sequence[AdapterReceipt]) -> Iterator[str]:
    for receipt in receipts:
        if any(predates_the_rule(receipt, loss) for loss in waived):
            yield f"Receipt {receipt.id} has format version 1, under which rewritten values needed no waiver."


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


def _drift_notes(after: SourceSet, receipts: Sequence[AdapterReceipt], points: float) -> Iterator[str]:
    """Point out yield that has fallen since its approval because of the data or the schema, and not an adapter."""
    landed = store.landed(receipts)
    for name, source in after.sources.items():
        bars = standard_of(source, landed).bars
        for field, share in source.score.shares().items():
            if has_drifted(*share, bars.get(field, 0), points):
                what = "the steps keep" if field == EVERY_FIELD else f"{field} is produced in"
                unit = "source rows" if field == EVERY_FIELD else "records"
                yield f"{name}: {what} {share.fraction:.0%} of {unit} against {bars[field]:.0%} approved: run stops."


def _advice(reasons: list[Reason]) -> list[str]:
    if any(reason.code == "regression" and reason.field for reason in reasons):
        return ["To accept a loss on purpose, uncommit the edit and use ratchet fix --worktree --allow-loss."]
    return []


def _rename_advice(archive: Archive, base: CheckBase, reasons: list[Reason]) -> list[str]:
    advice = []
    for name in {reason.source for reason in reasons if reason.source}:
        # The base may have no config or no schema yet, and then nothing was renamed.
        with suppress(RatchetError):
            old, new = (
                Catalog(archive.workspace.root, files, load_config(files), archive.cache).schema(name)
                for files in (base.policy, archive.workspace.disk)
            )
            advice += rename_advice(old, new)
    return sorted(set(advice))
