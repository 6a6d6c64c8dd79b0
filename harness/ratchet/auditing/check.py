"""`check`: the working tree's adapters beside their last approved versions, or beside another commit's."""

from collections.abc import Callable, Iterator, Sequence

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.baseline import baseline
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.drift import drifted
from ratchet.adapters.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate, require_columns
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.schema import Schema
from ratchet.adapters.trace import dead_mappings
from ratchet.auditing import governed
from ratchet.auditing.past import Past
from ratchet.core.proposal import Reason
from ratchet.judge import altered_fields, losses, regression
from ratchet.models.change import Loss
from ratchet.receipts import store
from ratchet.receipts.soundness import faults
from ratchet.receipts.statement import Receipt
from ratchet.workspace.cache import Cache
from ratchet.workspace.config import CONFIG, Config, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Overlay, sha256
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Check(Frozen):
    status: str
    reasons: list[Reason]
    waived: list[Loss]
    notes: list[str]
    """Yield that has fallen since its approval, through the data or the schema and not through an adapter."""
    before: Evaluation
    after: Evaluation


class BranchCatalog(Catalog):
    """The base's policy, with the sources and the fields that the branch adds. It can change none that the base has."""

    def __init__(self, branch: Catalog, policy: Files) -> None:
        self._branch = branch
        own = load_config(policy) if policy.read(CONFIG) is not None else Config()
        sources = {**branch.config.sources, **own.sources}
        super().__init__(branch.root, policy, own.model_copy(update={"sources": sources}), branch.cache)

    def schema(self, name: str) -> Schema:
        theirs = self._branch.schema(name)
        named = self.config.sources[name].schema_path or self.config.schema_path
        if named is None or self.policy.read(self.config.schema_of(name)) is None:
            return theirs
        ours = super().schema(name)
        return Schema({**theirs.fields, **ours.fields}, ours.files)


def check(workspace: Workspace, ref: str | None, cluster: Cluster | None) -> Check:
    disk, head = workspace.disk, workspace.repo.head()
    receipts = [receipt for receipt in store.landed(store.committed(head)) if not faults(receipt)]
    with Cache.fresh() as cache, Past.of(workspace, receipts, cache) as past:
        policy: Files = workspace.repo.at(ref) if ref else disk
        base = policy if ref else approved(past, receipts, head)
        fresh = [receipt for receipt in receipts if ref and policy.read(store.receipt_path(receipt.id)) is None]
        current = load_config(disk)
        catalog = BranchCatalog(Catalog(workspace.root, disk, current, cache), policy)
        kept = [name for name in sorted(current.sources) if disk.read(adapter_path(name)) is not None]
        after = SourceSet({name: catalog.source(name, disk) for name in kept})
        if score := cluster.score if cluster else None:
            score(after.sources.values())
        before, now = baseline(catalog, base, after, score), evaluate(after, policy)
        was, fields = evaluate(before, policy), field_changes(before, after, compare=False)
        lost = losses(was, now, altered_fields(fields))
        waived = _waived(
            lost,
            fresh,
            lambda: _lost_since(baseline(catalog, approved(past, fresh, disk), after, score), after, now, policy),
        )
        reasons = _removed(base, catalog.config, receipts if ref is None else [], fresh, kept)
        reasons += _unproven(base, disk, receipts if ref is None else [], fresh)
        reasons += [reason for source in after.sources.values() for reason in dead_mappings([source], fields)]
        reasons += [regression(loss) for loss in lost if loss not in waived]
        if not reasons:
            for source in after.sources.values():
                require_columns(source)
                if not source.records:
                    raise InputError(f"{source.name} has no records, so nothing can be checked.", "fetch its file")
        notes = [] if reasons or waived else list(_drifts(now, receipts, catalog.config.drift.points))
    return Check(
        status="failed" if reasons else "passed", reasons=reasons, waived=waived, notes=notes, before=was, after=now
    )


def _drifts(now: Evaluation, receipts: Sequence[Receipt], points: float) -> Iterator[str]:
    last = {one.name: one.after.sources.get(one.name) for one in receipts if one.after and one.track == "adapter"}
    for name, score in now.sources.items():
        for field, share in drifted(
            score.fields, score.records, [then] if (then := last.get(name)) else [], points
        ).items():
            produced = score.fields[field].produced / score.records
            yield f"{name}: {field} is produced in {produced:.0%} of records against {share:.0%} approved: run stops."


def approved(past: Past, receipts: Sequence[Receipt], otherwise: Files) -> Files:
    """Each file as its last receipt left it."""
    steps = (step for step, _ in store.last_steps(receipts).values())
    return Overlay(
        otherwise, {step.path: past.content(step.path, step.after) if step.after else None for step in steps}
    )


def _lost_since(waived_at: SourceSet, after: SourceSet, now: Evaluation, gold: Files) -> list[Loss]:
    return losses(evaluate(waived_at, gold), now, altered_fields(field_changes(waived_at, after, compare=False)))


def _waived(lost: list[Loss], fresh: Sequence[Receipt], since: Callable[[], list[Loss]]) -> list[Loss]:
    """A waiver excuses the loss that its receipt shows, and none that was added to it afterwards."""
    keys = {(loss.key, loss.measure) for one in fresh if one.decision for loss in one.decision.waived}
    if not any((loss.key, loss.measure) in keys for loss in lost):
        return []
    keys -= {(loss.key, loss.measure) for loss in since()}
    return [loss for loss in lost if (loss.key, loss.measure) in keys]


def _removed(
    base: Files, config: Config, earlier: Sequence[Receipt], fresh: Sequence[Receipt], kept: list[str]
) -> list[Reason]:
    """Sources that the base has and the working tree has not, unless a receipt retires them."""
    retired = {path for path, (step, _) in store.last_steps(fresh).items() if step.after is None}
    names = {*config.sources, *(receipt.name for receipt in earlier if receipt.track == "adapter")} - set(kept)
    return [
        Reason(code="regression", message=f"{name} was removed without a receipt. Use ratchet retire.", source=name)
        for name in sorted(names)
        if base.read(adapter_path(name)) is not None and adapter_path(name) not in retired
    ]


def _unproven(base: Files, now: Files, earlier: Sequence[Receipt], fresh: Sequence[Receipt]) -> list[Reason]:
    """Prompts that differ from the base's, with no chain of receipts between the two. No model is called."""

    def digest(files: Files, path: str) -> str | None:
        return None if (data := files.read(path)) is None else sha256(data)

    # By name, or pointing the config at another file would be a way round.
    approved_at = {one.name: step.path for one in earlier if one.track == "prompt" for step in one.steps}
    old, reasons = {**governed.prompts(base.read(CONFIG)), **approved_at}, []
    for name, path in governed.prompts(now.read(CONFIG)).items():
        start = digest(base, old.get(name, path))
        reached, standing = {start, digest(base, path)}, start
        for step in (step for one in fresh for step in one.steps if step.path == path):
            if step.before in reached or step.before is None:
                reached.add(standing := step.after)
        if digest(now, path) != standing:
            message = f"{path} has changed without a receipt. Use ratchet prompt climb, or commit and ratchet adopt."
            reasons.append(Reason(code="not-proven", message=message, source=name))
    return reasons
