"""Compares two changes to one source that have both passed, and says whether a change leaves anything to do."""

from ratchet.adapters.brief import Brief
from ratchet.adapters.evaluation.accepted import without_accepted_warnings
from ratchet.adapters.evaluation.candidate import CandidateEvaluator
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.gaps import find_gaps
from ratchet.adapters.evaluation.gold import wrongly_mapped
from ratchet.adapters.evaluation.judge import REWRITTEN, all_losses, describe_loss, improves
from ratchet.adapters.evaluation.scores import GOLD_SCORES, SourceScore
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.core.agenda import Comparison
from ratchet.core.change import EVERY_FIELD, Loss
from ratchet.core.gaps import Gap

DOUBTED_COLUMN = ("guess", "wrong-column")


def open_gaps(evaluator: CandidateEvaluator, brief: Brief, evidence: AdapterEvidence | None) -> list[Gap]:
    """Return the gaps that a change might close. An unused column that no field could take is none of them."""
    gaps = brief.gaps
    if evidence and evidence.after:
        score = without_accepted_warnings(evaluator.head, brief.name, evidence.after.sources[brief.name], set())
        gaps = find_gaps(evaluator.candidate(evidence.files).sources[brief.name], score)
    return [gap for gap in gaps if gap.kind != "request" and (gap.urgent or gap.kind != "unused-column")]


def compare_candidates(
    evaluator: CandidateEvaluator, name: str, old: AdapterEvidence, new: AdapterEvidence
) -> Comparison:
    """Hold the new change to the old one as the judge holds a change to its base, but let it correct values."""
    assert old.after and new.after
    before, after = old.after.only([name]), new.after.only([name])
    old_sources = evaluator.candidate(old.files)
    changes = field_changes(old_sources, evaluator.candidate(new.files))
    changes = [change for change in changes if change.source == name]
    old_score, new_score = before.sources[name], after.sources[name]
    doubted = {field for field, kind in old_score.warning_kinds() if kind in DOUBTED_COLUMN}
    if (new_score.schema_f1 or 0) > (old_score.schema_f1 or 0):
        doubted |= wrongly_mapped(old_sources.sources[name], evaluator.base)
    losses = all_losses(before, after, changes)
    losses = [loss for loss in losses if not _is_correction(loss, old_score, new_score, doubted)]
    return Comparison(
        worse=list(dict.fromkeys(map(describe_loss, losses))),
        gains=improves(before, after),
        differs=any(not change.difference.is_empty for change in changes),
        rewrites=any(change.difference.changed or change.difference.lost for change in changes),
    )


def _is_correction(loss: Loss, old: SourceScore, new: SourceScore, doubted: set[str]) -> bool:
    """Nobody has approved the old values. Fewer are no loss in a field whose column was wrong or in doubt."""
    if loss.measure in GOLD_SCORES:
        return False
    if loss.measure == REWRITTEN or loss.field in doubted:
        return True
    # Rows that lack a required field may be no records, such as totals.
    lacking = [warning.field for warning in old.warnings if warning.kind == "missing-required"]
    incomplete = max((old.records - old.produced(field) for field in lacking if old.produced(field)), default=0)
    dropped = old.kept_rows - new.kept_rows
    return 0 < dropped <= incomplete and (loss.field == EVERY_FIELD or loss.before - (loss.after or 0) <= dropped)
