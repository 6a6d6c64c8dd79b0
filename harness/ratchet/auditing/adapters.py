"""`verify` for adapters: both sides are scored again, and put to the judge again."""

from collections.abc import Iterator
from typing import Any

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.baseline import baseline, bystander, if_whole
from ratchet.adapters.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.sources.source import Source
from ratchet.adapters.trace import dead_mappings
from ratchet.auditing.past import Past
from ratchet.judge import judge
from ratchet.models.change import MUST_IMPROVE, Delivery
from ratchet.receipts.issuing import traces, without_values
from ratchet.receipts.statement import Receipt


def differences(past: Past, receipt: Receipt, *, warnings: bool) -> Iterator[str]:
    before, after = _sides(past, receipt)
    gold = past.files(receipt, after=False)
    was, now = evaluate(before, gold), evaluate(after, gold)
    for label, claimed, found in (("before", receipt.before, was), ("after", receipt.after or Evaluation(), now)):
        yield from _differing(label, _figures(claimed, warnings), _figures(without_values(found), warnings))
    if receipt.after is None or receipt.status == "adopted":
        return
    fields = field_changes(before, after)
    if traces(fields) != receipt.trace:
        yield "The trace differs."
    if receipt.landed:
        # Where only a warning got better, another evaluator cannot be asked to agree.
        must_improve = receipt.action in MUST_IMPROVE and warnings and not before.is_broken(receipt.name)
        reasons, _ = judge(was, now, fields, receipt.scope.allow_loss, must_improve=must_improve)
        dead = dead_mappings(after.deliveries(receipt.name), fields) if receipt.name in after.sources else []
        yield from (f"The judge would refuse it: {reason.code}." for reason in dead + reasons)


def _figures(evaluation: Evaluation, warnings: bool) -> dict[str, Any]:
    hidden = {} if warnings else {"__all__": {"warnings"}}
    return evaluation.model_dump(exclude={"sources": hidden, "samples": hidden})


def _differing(where: str, claimed: Any, found: Any) -> Iterator[str]:
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in {**claimed, **found}:
            yield from _differing(f"{where}.{key}", claimed.get(key), found.get(key))
    elif claimed != found:
        short = not any(isinstance(value, dict | list) for value in (claimed, found))
        yield f"{where} is {found}; the receipt says {claimed}." if short else f"{where} differs."


def _sides(past: Past, receipt: Receipt) -> tuple[SourceSet, SourceSet]:
    """The sources before and after, built from what the receipt was computed from and from none of its figures."""
    catalog, regime = past.catalog(receipt), receipt.regime
    base, files = past.files(receipt, after=False), past.files(receipt, after=receipt.after is not None)

    def candidates(group: dict[str, list[Delivery]]) -> dict[str, Source]:
        data = {name: past.data(name, group[name]) for name in sorted(group) if adapter_path(name) in files.digests}
        return {name: bystander(catalog, name, files, data[name]) for name in data}

    after = SourceSet(candidates(regime.data), candidates(regime.samples))
    before = baseline(catalog, base, after)
    if receipt.name in regime.data and receipt.name not in after.sources:
        retired = if_whole(catalog, receipt.name, base, past.data(receipt.name, regime.data[receipt.name]))
        before = SourceSet(dict(sorted({**before.sources, **({receipt.name: retired} if retired else {})}.items())))
    return before, after if receipt.after else SourceSet({})
