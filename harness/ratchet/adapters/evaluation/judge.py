"""The rules that a change to adapters must meet. They take values and return reasons."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ratchet.adapters.evaluation.scores import GOLD_SCORES, Evaluation, SourceScore
from ratchet.adapters.evidence import FieldChange, FieldRef, Trace, traces
from ratchet.adapters.standard.entry import BARS, FILE_BAR
from ratchet.core.change import EVERY_FIELD, Loss
from ratchet.core.proposal import Reason

MUST_IMPROVE = ("onboard", "fix")
"""The actions that are refused unless something gets better."""
LOST = "lost"
REWRITTEN = "rewritten"
"""The measures that are counted record by record. Such a loss goes from a field's values to those that it spares."""


@dataclass(frozen=True)
class Verdict:
    reasons: list[Reason]
    """Why the change is refused."""
    losses: list[Loss]
    """The losses that the scope allows."""


@dataclass(frozen=True)
class ScorePair:
    """One source, or its sample, before and after a change."""

    name: str
    in_sample: bool
    before: SourceScore | None
    after: SourceScore | None

    def loss(self, field: str, measure: str, before: float, after: float | None) -> Loss:
        loss = Loss(source=self.name, field=field, measure=measure, before=before, after=after)
        in_rows = measure not in GOLD_SCORES and any(score and score.rows for score in (self.before, self.after))
        return loss.model_copy(update={"in_sample": self.in_sample, "in_rows": in_rows})


def judge(
    before: Evaluation,
    after: Evaluation,
    changes: Sequence[FieldChange],
    allowed: list[str],
    *,
    must_improve: bool,
    rewritable: Sequence[str] = (),
) -> Verdict:
    """`allowed` names the fields that may lose any ground, and `rewritable` those whose values may only change."""

    def is_in_scope(loss: Loss) -> bool:
        may_rewrite = EVERY_FIELD in rewritable or loss.key in rewritable
        return loss.is_within(allowed) or (loss.measure == REWRITTEN and may_rewrite)

    losses = all_losses(before, after, changes)
    reasons = [regression(loss) for loss in losses if not is_in_scope(loss)]
    values_differ = any(_alters_records(change, before, after) for change in changes)
    if must_improve and not (losses or values_differ or improves(before, after)):
        message = "No count, score or warning gets better, and no output value changes."
        reasons.append(Reason(code="no-progress", message=message))
    return Verdict(reasons, [loss for loss in losses if is_in_scope(loss)])


def _alters_records(change: FieldChange, before: Evaluation, after: Evaluation) -> bool:
    """A row may gain a value that its record had already from another row, and that alters nothing."""
    old, new = (side.score(change.source, in_sample=change.in_sample) for side in (before, after))
    if old and new and new.rows and not (change.difference.lost or change.difference.changed):
        return change.difference.gained > 0 and new.produced(change.field) > old.produced(change.field)
    return not change.difference.is_empty


def all_losses(before: Evaluation, after: Evaluation, changes: Sequence[FieldChange]) -> list[Loss]:
    return find_losses(before, after, altered_fields(changes)) + value_losses(before, after, traces(changes))


def altered_fields(changes: Sequence[FieldRef]) -> dict[str, set[str]]:
    """Return the fields that change, by source."""
    fields = defaultdict(set)
    for change in changes:
        fields[change.source].add(change.field)
    return dict(fields)


def find_losses(before: Evaluation, after: Evaluation, altered: Mapping[str, Collection[str]]) -> list[Loss]:
    """Return every figure that gets worse. If a gold score drops, every changed field of its source needs a waiver."""
    return [loss for pair in _pairs(before, after) for loss in _losses(pair, sorted(altered.get(pair.name, ())))]


def value_losses(before: Evaluation, after: Evaluation, changes: Sequence[Trace]) -> list[Loss]:
    """Return the ground that no total shows: values that are rewritten, or lost while others are gained or kept."""
    losses = []
    for change in changes:
        scores = [side.score(change.source, in_sample=change.in_sample) for side in (before, after)]
        had, has = (score.ground_of(change.field) if score else 0 for score in scores)
        pair = ScorePair(change.source, change.in_sample, *scores)
        if change.lost and (change.gained or had - has < change.lost):
            losses.append(pair.loss(change.field, LOST, had, had - change.lost))
        if change.changed:
            losses.append(pair.loss(change.field, REWRITTEN, had, had - change.changed))
    return losses


def regression(loss: Loss) -> Reason:
    field = None if loss.field == EVERY_FIELD else loss.field
    return Reason(code="regression", message=describe_loss(loss), source=loss.source, field=field)


def describe_loss(loss: Loss) -> str:
    where = f"{loss.source} (sample)" if loss.in_sample else loss.source
    if loss.in_rows:
        return f"{where}: {_describe_rows(loss)}."
    if loss.measure == "produced":
        return f"{where}: {loss.field} falls from {loss.before:,} produced values to {loss.after or 0:,}."
    if loss.measure in BARS:
        return f"{loss.source}: run will expect {_describe_bar(loss)}, not {loss.before:.0%}."
    if loss.measure in (LOST, REWRITTEN):
        share = f"{loss.before - (loss.after or 0):,} of its {loss.before:,} values"
        if loss.measure == LOST:
            return f"{where}: {loss.field} loses {share}, whatever other records gain."
        return f"{where}: {loss.field} has {share} rewritten."
    if loss.measure == "records":
        return f"{where} falls from {loss.before:,} records to {loss.after or 0:,}."
    score = "no score" if loss.after is None else f"{loss.after:.3f}"
    cause = "" if loss.field == EVERY_FIELD else f" with the change to {loss.field}"
    return f"{where}: {loss.measure} falls from {loss.before:.3f} to {score}{cause}."


def _describe_bar(loss: Loss) -> str:
    whose = "each file's " if loss.measure == FILE_BAR else ""
    if loss.field == EVERY_FIELD:
        return f"the steps to keep {loss.after or 0:.0%} of {whose}source rows"
    return f"{loss.field} in {loss.after or 0:.0%} of {whose}records"


def _describe_rows(loss: Loss) -> str:
    after = loss.after or 0
    if loss.measure == "records":
        return f"the source rows that reach a record fall from {loss.before:,} to {after:,}"
    if loss.measure == "produced":
        return f"the source rows that give {loss.field} a value fall from {loss.before:,} to {after:,}"
    what = "lost" if loss.measure == LOST else "rewritten"
    return (
        f"{loss.field} has a value {what} in {loss.before - after:,} of the {loss.before:,} source rows that gave one"
    )


def _pairs(before: Evaluation, after: Evaluation) -> Iterator[ScorePair]:
    for name in before.sources | after.sources:
        yield ScorePair(name, False, before.sources.get(name), after.sources.get(name))
    for name in before.samples | after.samples:
        yield ScorePair(name, True, before.samples.get(name), after.samples.get(name))


def _losses(pair: ScorePair, altered: list[str]) -> Iterator[Loss]:
    before, after = pair.before, pair.after
    if before is None:
        return
    if after is None:
        yield pair.loss(EVERY_FIELD, "records", before.kept_rows, None)
        return
    if after.kept_rows < before.kept_rows:
        yield pair.loss(EVERY_FIELD, "records", before.kept_rows, after.kept_rows)
    for field in before.fields:
        if after.ground_of(field) < before.ground_of(field):
            yield pair.loss(field, "produced", before.ground_of(field), after.ground_of(field))
    for measure in GOLD_SCORES:
        old = getattr(before, measure)
        new = getattr(after, measure)
        if old is not None and (new is None or new < old):
            yield from (pair.loss(field, measure, old, new) for field in altered or [EVERY_FIELD])


def improves(before: Evaluation, after: Evaluation) -> bool:
    return any(map(_improves, _pairs(before, after)))


def _improves(pair: ScorePair) -> bool:
    before, after = pair.before, pair.after
    if after is None:
        return False
    if before is None:
        return any(counts.produced for counts in after.fields.values())
    for field, counts in after.fields.items():
        gains = after.ground_of(field) > before.ground_of(field) and counts.produced > before.produced(field)
        fails_less = field in before.fields and counts.failed < before.fields[field].failed
        # To drop the rows that fail mends nothing.
        if gains or (fails_less and after.table_rows >= before.table_rows):
            return True
    if after.table_rows == before.table_rows and after.records != before.records:
        return True  # The same rows are gathered into other records.
    if any((getattr(after, measure) or 0) > (getattr(before, measure) or 0) for measure in GOLD_SCORES):
        return True
    return bool(before.warning_kinds() - after.warning_kinds())
