"""The records behind the figures of a review."""

from ratchet.core.views.text import count, value
from ratchet.links.evidence import LinkEvidence, Question
from ratchet.links.views import figures
from ratchet.links.views.terminal import clipped, record_line

MAX_VALUE = 34


def example_sections(evidence: LinkEvidence) -> list[list[str]]:
    examples = evidence.examples
    return [
        _largest(evidence),
        _conflicts(evidence),
        _pairs("Joined, for example", examples.joined),
        _pairs("Split, for example", examples.split),
        _pairs("Answered pairs that turn wrong, for example", examples.turned_wrong),
        _rewritten(evidence),
    ]


def _largest(evidence: LinkEvidence) -> list[str]:
    lines = []
    for entity in evidence.examples.largest:
        among = ", among them" if entity.size > len(entity.records) else ""
        lines += [f"  {count(entity.size, 'record')}{among}", *map(record_line, entity.records)]
    return ["The largest entities", *lines] if lines else []


def _conflicts(evidence: LinkEvidence) -> list[str]:
    lines = []
    for field, counts in figures.conflicts(evidence.after) if evidence.after else []:
        values = ", ".join(value(text, MAX_VALUE) for text in evidence.examples.conflicts[field])
        lines += [clipped(f"  {field}, in {counts}"), clipped(f"    {values}")]
    return ["Linked records differ in", *lines] if lines else []


def _pairs(title: str, pairs: list[Question]) -> list[str]:
    lines = [line for pair in pairs for line in (record_line(pair.left, "  - "), record_line(pair.right))]
    return [title, *lines] if lines else []


def _rewritten(evidence: LinkEvidence) -> list[str]:
    lines = []
    for field, entities in evidence.difference.rewritten.items() if evidence.difference else ():
        before, after = (clipped(text, MAX_VALUE) for text in evidence.examples.rewritten[field])
        lines += [clipped(f"  {field}, in {count(entities, 'merged record')}"), f"    {before} -> {after}"]
    return ["The merge rules rewrite", *lines] if lines else []
