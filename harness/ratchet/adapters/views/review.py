"""The adapter track's part of the review screen."""

import shlex
from collections import Counter
from itertools import groupby, product

from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.adapters.evidence import AdapterEvidence, ChangedRecord, FieldChange, TracedRecord
from ratchet.adapters.previews import SentRows
from ratchet.adapters.views.examples import example_advice
from ratchet.adapters.views.previews import flow_lines, record_lines, sent_lines
from ratchet.adapters.views.rows import flow, item_notes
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
            *_flow_sections(evidence, evidence.after),
            _field_lines(evidence, evidence.after),
            *_record_sections(evidence),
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
    return position(example.record, example.row, example.file if _has_several_files(evidence, change) else None)


def _has_several_files(evidence: AdapterEvidence, change: FieldChange) -> bool:
    return len(evidence.regime.deliveries(change.source, in_sample=change.in_sample)) > 1


def sent_row_of(evidence: AdapterEvidence, change: FieldChange) -> SentRows | None:
    """Return the source row of a field's trace, if the steps made the cell that the field reads."""
    preview = evidence.preview(change.source, in_sample=change.in_sample)
    return preview.traced.get(change.field) if preview else None


def describe_difference(evidence: AdapterEvidence, change: FieldChange) -> str:
    difference = change.difference
    scores = [
        side.score(change.source, in_sample=change.in_sample) for side in (evidence.before, evidence.after) if side
    ]
    if any(score and score.rows for score in scores):
        effects = {"changed": difference.changed, "lost": difference.lost}
        return "values " + " and ".join(
            f"{how} in {count(rows, 'source row')}" for how, rows in effects.items() if rows
        )
    return f"{count(difference.changed, 'value')} changed and {difference.lost:,} lost"


def _label(name: str, in_sample: bool) -> str:
    return f"{name} (sample)" if in_sample else name


def _flow_sections(evidence: AdapterEvidence, after: Evaluation) -> list[list[str]]:
    sections = []
    for name, in_sample in product(evidence.affected, (False, True)):
        old, new = (side.score(name, in_sample=in_sample) for side in (evidence.before, after))
        if new and (new.rows or (old and old.rows)):
            preview = evidence.preview(name, in_sample=in_sample)
            sections.append(flow_lines(old, new, _label(name, in_sample), evidence.outlines.get(name), preview))
    return sections


def _record_sections(evidence: AdapterEvidence) -> list[list[str]]:
    sections = []
    for preview in evidence.previews:
        title = f"Some records of {_label(preview.source, preview.in_sample)}, under their rows in {preview.file}"
        if preview.records:
            sections.append(wrapped(title) + record_lines(preview))
    return sections


def _field_lines(evidence: AdapterEvidence, after: Evaluation) -> list[str]:
    lines = []
    for (name, in_sample), changes in groupby(evidence.fields, lambda change: (change.source, change.in_sample)):
        lines += _row(_label(name, in_sample), YIELD_HEADINGS)
        old = evidence.before.score(name, in_sample=in_sample)
        new = after.score(name, in_sample=in_sample)
        for change in changes:
            sign = " " if change.has_same_rule else SIGNS[change.kind]
            label = f"{sign} {change.field} <- {change.reads}, as {change.normalizer}"
            lines += _row(label, yield_change(old, new, change.field))
            lines += _trace_lines(evidence, change) + paragraphs(_examples(evidence, change), "    ", "      ")
        lines += paragraphs(item_notes(new) if new else [], "", "  ")
    return lines


def _row(label: str, cells: list[str]) -> list[str]:
    """Put the figures at the right edge, on a line of their own if the label leaves no room."""
    label = inline(label)
    figures = COLUMNS.format(*cells).lstrip()
    room = WIDTH - len(figures) - 1
    if len(label) <= room:
        return [f"{label:<{room}} {figures}".rstrip()]
    return [*wrapped(label[2:], label[:2], "      "), f"{figures:>{WIDTH}}".rstrip()]


def _trace_lines(evidence: AdapterEvidence, change: FieldChange) -> list[str]:
    """Follow one source row through the steps, the case and the rule."""
    traced = change.traced
    if traced is None:
        return []
    lines = []
    where = place_of(evidence, change, traced)
    if sent := sent_row_of(evidence, change):
        file = f" of {inline(traced.file or '')}" if _has_several_files(evidence, change) else ""
        lines = sent_lines(sent, "    ", with_blanks=True, after_number=f"{file}, as sent")
        where = f"{position(traced.record, None)}, after the steps"
    texts = [f"{where}: {value(traced.input)} -> {value(traced.output)}"]
    return lines + paragraphs([*texts, traced.case] if traced.case else texts, "    ", "      ")


def _examples(evidence: AdapterEvidence, change: FieldChange) -> list[str]:
    lines = []
    for failing in change.failing[:MAX_EXAMPLES]:
        where = place_of(evidence, change, failing)
        if failing.records > 1:
            where += f" and {failing.records - 1:,} more"
        lines.append(f"failed: {value(failing.value)} {failing.why}, in {where}")
    difference = change.difference
    if difference.examples:
        lines.append(f"{describe_difference(evidence, change)}:")
    # A step acts on every field alike, and the same rows would be listed under each.
    for example in difference.examples[: 1 if change.has_same_rule else MAX_EXAMPLES]:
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
    distinct = {(change.source, change.field, change.kind) for change in evidence.fields if not change.has_same_rule}
    counts: Counter[str] = Counter(kind for _, _, kind in distinct)
    phrases = _reshaping_phrases(evidence)
    phrases += [f"{count(counts[kind], 'field')} {kind} ({sign})" for kind, sign in SIGNS.items() if counts[kind]]
    return phrases if evidence.losses else [*phrases, "no value is lost or rewritten"]


def _reshaping_phrases(evidence: AdapterEvidence) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for name, outlines in evidence.outlines.items():
        if evidence.after and (score := evidence.after.score(name)):
            counts.update((line.noun, line.sign) for line in flow(evidence.before.score(name), score, outlines))
    return [
        f"{count(counts[noun, sign], noun)} {kind} ({sign})"
        for noun, (kind, sign) in product(("step", "record key"), SIGNS.items())
        if counts[noun, sign]
    ]


def _quoted(word: str) -> str:
    """Quote a word for the shell, even if it does not need it."""
    return f"'{word}'" if shlex.quote(word) == word else shlex.quote(word)


def _advice(attempt: Attempt, evidence: AdapterEvidence) -> list[str]:
    if not evidence.reasons:
        return []
    advice = []
    if regressions := [reason for reason in evidence.reasons if reason.code == "regression"]:
        whole = {reason.source for reason in regressions if reason.field is None}
        fewest = dict.fromkeys(
            f"{one.source}.{EVERY_FIELD if one.source in whole else one.field}" for one in regressions
        )
        options = " ".join(f"--allow-loss {_quoted(key)}" for key in fewest)
        advice.append(f"If that loss is right, add {options}.")
    first_code = evidence.reasons[0].code
    if first_code == "tests-failed" and attempt.removes:
        advice.append("Only a person changes tests: first remove those that need the removed files, and commit.")
    if first_code == "no-progress" and not evidence.diff:
        if evidence.examples:
            advice.append("The adapter gives every example already.")
        advice.append("Say what to change with --map or --set, or ask an agent with --proposer claude.")
    return advice + example_advice(attempt, evidence)
