"""The rules that a change to adapters must meet. Values in, reasons out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Final

from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.core.proposal import Reason
from ratchet.models.change import EVERY_FIELD, AboutField, FieldChange, Loss

GOLD_SCORES: Final = ("schema_f1", "value_recall", "correct_records")
Altered = Mapping[str, Collection[str]]


def judge(
    before: Evaluation, after: Evaluation, fields: Sequence[FieldChange], allowed: list[str], *, must_improve: bool
) -> tuple[list[Reason], list[Loss]]:
    """The reasons to refuse, and the losses that the scope allows."""
    lost = losses(before, after, altered_fields(fields))
    reasons = [regression(loss) for loss in lost if not loss.within(allowed)]
    values_differ = any(any(one.difference.counts) for one in fields)
    if must_improve and not (lost or values_differ or improved(before, after)):
        message = "No count, score or warning gets better, and no output value changes."
        reasons.append(Reason(code="no-progress", message=message))
    return reasons, [loss for loss in lost if loss.within(allowed)]


def altered_fields(fields: Sequence[AboutField]) -> Altered:
    return {one.source: {other.field for other in fields if other.source == one.source} for one in fields}


def losses(before: Evaluation, after: Evaluation, altered: Altered) -> list[Loss]:
    """All ground given back. A fall in a gold score is laid to each field that was altered."""
    return [
        loss
        for name, was, now, in_sample in _pairs(before, after)
        if was is not None
        for loss in _lost(name, was, now, sorted(altered.get(name, ())), in_sample)
    ]


def regression(loss: Loss) -> Reason:
    where = f"{loss.source} (sample)" if loss.in_sample else loss.source
    if loss.measure == "produced":
        message = f"{where}: {loss.field} falls from {loss.before:,} produced values to {loss.after or 0:,}."
    elif loss.measure == "records":
        message = f"{where} falls from {loss.before:,} records to {loss.after or 0:,}."
    else:
        score = "no score" if loss.after is None else f"{loss.after:.3f}"
        change = "" if loss.field == EVERY_FIELD else f" with the change to {loss.field}"
        message = f"{where}: {loss.measure} falls from {loss.before:.3f} to {score}{change}."
    field = None if loss.field == EVERY_FIELD else loss.field
    return Reason(code="regression", message=message, source=loss.source, field=field)


def improved(before: Evaluation, after: Evaluation) -> bool:
    return any(now is not None and _better(was, now) for _, was, now, _ in _pairs(before, after))


def _pairs(before: Evaluation, after: Evaluation) -> Iterator[tuple[str, SourceScore | None, SourceScore | None, bool]]:
    for was, now, in_sample in ((before.sources, after.sources, False), (before.samples, after.samples, True)):
        for name in {**was, **now}:
            yield name, was.get(name), now.get(name), in_sample


def _lost(name: str, was: SourceScore, now: SourceScore | None, altered: list[str], in_sample: bool) -> Iterator[Loss]:
    if now is None or now.records < was.records:
        records = None if now is None else now.records
        yield Loss(
            source=name, field=EVERY_FIELD, measure="records", before=was.records, after=records, in_sample=in_sample
        )
    if now is None:
        return
    for field, counts in was.fields.items():
        produced = now.fields[field].produced if field in now.fields else 0
        if produced < counts.produced:
            yield Loss(
                source=name,
                field=field,
                measure="produced",
                before=counts.produced,
                after=produced,
                in_sample=in_sample,
            )
    for score in GOLD_SCORES:
        old, new = getattr(was, score), getattr(now, score)
        if old is not None and (new is None or new < old):
            for field in altered or [EVERY_FIELD]:
                yield Loss(source=name, field=field, measure=score, before=old, after=new, in_sample=in_sample)


def _better(was: SourceScore | None, now: SourceScore) -> bool:
    if was is None:
        return any(counts.produced for counts in now.fields.values())
    for field, counts in now.fields.items():
        old = was.fields.get(field)
        if counts.produced > (old.produced if old else 0) or (old and counts.failed < old.failed):
            return True
    if any((getattr(now, score) or 0) > (getattr(was, score) or 0) for score in GOLD_SCORES):
        return True
    return bool({(one.field, one.kind) for one in was.warnings} - {(one.field, one.kind) for one in now.warnings})
