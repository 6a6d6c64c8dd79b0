"""The adapter track's part of the review screen."""

from collections import Counter
from itertools import groupby

from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import AdapterEvidence, ChangedRecord, FieldChange, TracedRecord
from ratchet.adapters.views.scores import YIELD_HEADINGS, gold_moves, warning_lines, yield_change
from ratchet.core.change import EVERY_FIELD, Attempt
from ratchet.core.gaps import Example
from ratchet.core.track import ReviewText
from ratchet.core.views.text import WIDTH, count, inline, paragraphs, position, value, wrapped

SIGNS = {"added": "+", "altered": "~", "removed": "-"}
COLUMNS = "{:>22} {:>7} {:>7} {:>7}"
LABEL_WIDTH = 16
MAX_EXAMPLES = 3


def review_text(attempt: Attempt, evidence: AdapterEvidence) -> ReviewText:
    score = (evidence.after or evidence.before).score(attempt.name)
    sections = []
    if evidence.after:
        sections = [
            _field_lines(evidence, evidence.after),
            _score_lines(evidence, evidence.after),
            _warning_lines(evidence, evidence.after),
        ]
    return ReviewText(
        sections,
        size=count(score.records, "record") if score else "",
        summary=_summary(evidence),
        advice=_advice(attempt, evidence),
    )


def place_of(evidence: AdapterEvidence, change: FieldChange, example: Example | TracedRecord | ChangedRecord) -> str:
    """Say where an example is. The file is named only if the source has several."""
    has_several = len(evidence.regime.deliveries(change.source, in_sample=change.in_sample)) > 1
    return position(example.record, example.row, example.file if has_several else None)


def _field_lines(evidence: AdapterEvidence, after: Evaluation) -> list[str]:
    lines = []
    for (name, in_sample), changes in groupby(evidence.fields, lambda change: (change.source, change.in_sample)):
        lines += _row(f"{name} (sample)" if in_sample else name, YIELD_HEADINGS)
        old = evidence.before.score(name, in_sample=in_sample)
        new = after.score(name, in_sample=in_sample)
        for change in changes:
            label = f"{SIGNS[change.kind]} {change.field} <- {change.reads}, as {change.normalizer}"
            lines += _row(label, yield_change(old, new, change.field))
            lines += paragraphs(_examples(evidence, change), "    ", "      ")
    return lines


def _row(label: str, cells: list[str]) -> list[str]:
    """Put the figures at the right edge, on a line of their own if the label leaves no room."""
    label = inline(label)
    figures = COLUMNS.format(*cells).lstrip()
    room = WIDTH - len(figures) - 1
    if len(label) <= room:
        return [f"{label:<{room}} {figures}".rstrip()]
    return [label, f"{figures:>{WIDTH}}".rstrip()]


def _examples(evidence: AdapterEvidence, change: FieldChange) -> list[str]:
    lines = []
    if traced := change.traced:
        lines.append(f"{place_of(evidence, change, traced)}: {value(traced.input)} -> {value(traced.output)}")
    for failing in change.failing[:MAX_EXAMPLES]:
        where = place_of(evidence, change, failing)
        if failing.records > 1:
            where += f" and {failing.records - 1:,} more"
        lines.append(f"failed: {value(failing.value)} {failing.why}, in {where}")
    difference = change.difference
    if difference.examples:
        lines.append(f"{count(difference.changed, 'value')} changed and {difference.lost:,} lost:")
    for example in difference.examples[:MAX_EXAMPLES]:
        outputs = f"gave {value(example.before)}, now {value(example.after)}"
        lines.append(f"  {place_of(evidence, change, example)}: {value(example.input)} {outputs}")
    return lines


def _score_lines(evidence: AdapterEvidence, after: Evaluation) -> list[str]:
    lines = []
    for name in evidence.affected:
        old = evidence.before.score(name)
        new = after.score(name)
        rows = [(measure, f"{was} -> {now}") for measure, was, now in gold_moves(old, new)]
        if old and new and old.records != new.records:
            rows.insert(0, ("records", f"{old.records:,} -> {new.records:,}"))
        if new and new.schema_f1 is None:
            rows.append(("schema_f1", f"not scored: there is no committed gold/{name}.json"))
        prefix = f"{name}: " if len(evidence.affected) > 1 else ""
        lines += [f"{label:<{LABEL_WIDTH}}{prefix}{text}" for label, text in rows]
    if others := [name for name in after.sources if name not in evidence.affected]:
        lines += wrapped(f"unchanged ({', '.join(others)})", f"{'Other sources':<{LABEL_WIDTH}}")
    return lines


def _warning_lines(evidence: AdapterEvidence, after: Evaluation) -> list[str]:
    """Show every warning on an affected source. A change can also add or remove one on a peer."""
    lines = []
    for name, score in after.sources.items():
        old_score = evidence.before.score(name)
        old_kinds = old_score.warning_kinds() if old_score else set()
        hidden = set() if name in evidence.affected else old_kinds
        lines += warning_lines(name, [item for item in score.warnings if (item.field, item.kind) not in hidden])
        if sample := after.score(name, in_sample=True):
            further = [item for item in sample.warnings if (item.field, item.kind) not in score.warning_kinds()]
            lines += warning_lines(f"{name} (sample)", further)
        if removed := sorted(f"{kind} on {name}.{field}" for field, kind in old_kinds - score.warning_kinds()):
            lines += wrapped(", ".join(removed), "Warnings removed: ", "  ")
    return lines


def _summary(evidence: AdapterEvidence) -> list[str]:
    distinct = {(change.source, change.field, change.kind) for change in evidence.fields}
    counts: Counter[str] = Counter(kind for _, _, kind in distinct)
    phrases = [f"{count(counts[kind], 'field')} {kind} ({sign})" for kind, sign in SIGNS.items() if counts[kind]]
    return phrases if evidence.losses else [*phrases, "no value is lost or rewritten"]


def _advice(attempt: Attempt, evidence: AdapterEvidence) -> list[str]:
    if not evidence.reasons:
        return []
    advice = []
    if regressions := [reason for reason in evidence.reasons if reason.code == "regression"]:
        keys = dict.fromkeys(f"{reason.source}.{reason.field or EVERY_FIELD}" for reason in regressions)
        options = " ".join(f"--allow-loss '{key}'" for key in keys)
        advice.append(f"If that loss is right, add {options}.")
    first_code = evidence.reasons[0].code
    if first_code == "tests-failed" and attempt.removes:
        advice.append("Only a person changes tests: first remove those that need the removed files, and commit.")
    if first_code == "no-progress" and not evidence.diff:
        advice.append("Say what to change with --map or --set, or ask an agent with --proposer claude.")
    return advice
