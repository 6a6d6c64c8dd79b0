"""What a change is worth, in one line."""

from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.views.scores import gold_moves
from ratchet.core.views.text import count


def describe_gain(name: str, evidence: AdapterEvidence) -> str:
    before = evidence.before.score(name)
    after = evidence.after.score(name) if evidence.after else None
    if after is None:
        return "the source is removed"
    changes = evidence.fields
    counts = [
        ("field", "added", sum(change.kind == "added" and not change.in_sample for change in changes)),
        ("value", "gained", sum(change.difference.gained for change in changes)),
        ("value", "rewritten", sum(change.difference.changed for change in changes)),
        ("value", "lost", sum(change.difference.lost for change in changes)),
    ]
    phrases = [f"{count(number, noun)} {what}" for noun, what, number in counts if number] or ["the same values"]
    if before and _failing(before):
        phrases.append(f"failing values {_failing(before):,} -> {_failing(after):,}")
    elif _failing(after):
        phrases.append(f"{count(_failing(after), 'value')} failing")
    for measure, was, now in gold_moves(before, after):
        phrases.append(f"{measure} {was} -> {now}" if before else f"{measure} {now}")
    return ", ".join(phrases)


def _failing(score: SourceScore) -> int:
    return sum(counts.failed for counts in score.fields.values())
