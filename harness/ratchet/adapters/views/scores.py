"""Shows evaluations and gaps in a terminal."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from ratchet.adapters.evaluation.scores import GOLD_SCORES, Evaluation, FieldWarning, SourceScore, Yield
from ratchet.adapters.views.previews import flow_lines
from ratchet.adapters.views.rows import item_notes, row_figures
from ratchet.core.gaps import Gap
from ratchet.core.views.text import count, figure, join_sections, paragraphs, table, value, wrapped

YIELD_HEADINGS = ["produced", "empty", "dropped", "failed"]
MAX_GAPS = 30
MAX_GAPS_OF_A_KIND = 3
MAX_VALUES = 3


def evaluation_screen(evaluation: Evaluation) -> list[str]:
    sections = []
    for name, score in evaluation.sources.items():
        gold = ", ".join(f"{measure} {after}" for measure, _, after in gold_moves(None, score))
        title = f"{name}: {count(score.records, 'record')}, {gold or 'no gold'}"
        yields = [*yield_table(score.fields, score.mapping), *paragraphs(item_notes(score), "", "  ")]
        sections.append([title, *yields, *flow_lines(None, score), *warning_lines(name, score.warnings)])
    return join_sections(sections) or ["There are no sources yet. Next: ratchet onboard FILE"]


def yield_table(fields: Mapping[str, Yield], mapping: Mapping[str, str]) -> list[str]:
    rows = [["  field", "column" if mapping else "", *YIELD_HEADINGS]]
    for field, counts in fields.items():
        column = "(a constant)" if counts.constant else mapping.get(field, "")[:28]
        rows.append([f"  {field}", column, *(f"{getattr(counts, state):,}" for state in YIELD_HEADINGS)])
    return table(rows, left=2, fit=bool(mapping))


def yield_change(before: SourceScore | None, after: SourceScore | None, field: str) -> list[str]:
    """Return the cells under `YIELD_HEADINGS` for one field of a change."""
    produced = f"{_produced(before, field):,} -> {_produced(after, field):,}"
    if after is None or field not in after.fields:
        return [produced, "", "", ""]
    counts = after.fields[field]
    return [produced, f"{counts.empty:,}", f"{counts.dropped:,}", f"{counts.failed:,}"]


def all_fields(before: SourceScore | None, after: SourceScore) -> list[str]:
    return list(before.fields | after.fields if before else after.fields)


def gold_moves(before: SourceScore | None, after: SourceScore | None) -> list[tuple[str, str, str]]:
    """Return the name of each gold score that there is, with its figure before and after."""
    return [
        (measure, figure(getattr(before, measure, None)), figure(getattr(after, measure)))
        for measure in GOLD_SCORES
        if getattr(after, measure, None) is not None
    ]


def moved_figures(before: Evaluation, after: Evaluation) -> list[list[str]]:
    """Return the source, the name and both values of each figure that differs."""
    rows = []
    for name, new in after.sources.items():
        old = before.score(name)
        counts = []
        if new.rows or (old and old.rows):
            earlier = row_figures(old)
            counts += [(label, f"{earlier.get(label, 0):,}", f"{now:,}") for label, now in row_figures(new).items()]
        for field in all_fields(old, new):
            label = f"{field} (items)" if new.list_of(field) or (old and old.list_of(field)) else field
            counts.append((label, f"{_produced(old, field):,}", f"{new.produced(field):,}"))
        rows += [[name, label, was, now] for label, was, now in counts + gold_moves(old, new) if was != now]
    return rows


def warning_lines(source: str, warnings: Sequence[FieldWarning]) -> list[str]:
    lines = []
    for warning in warnings:
        text = f"{warning.kind} on {source}.{warning.field}: {warning.message}"
        if warning.values:
            text += f" For example: {', '.join(map(value, warning.values[:MAX_VALUES]))}."
        lines += wrapped(text, "! ")
    return lines


def gaps_screen(gaps: Sequence[Gap]) -> list[str]:
    if not gaps:
        return ["No source has a gap."]
    listed = _gaps_to_list(gaps)
    lines = [f"{'records':>10}  gap", *_gap_lines([gap for gap in listed if gap.urgent])]
    if doubts := [gap for gap in listed if not gap.urgent]:
        lines += ["", "Warnings, and gaps that a fix is unlikely to close:", *_gap_lines(doubts)]
    if len(gaps) > len(listed):
        lines.append(f"{len(gaps) - len(listed):,} more; --json lists them all.")
    if gaps[0].urgent:
        lines += ["", f"Next: {gaps[0].command or shlex.join(['ratchet', 'fix', gaps[0].source])}"]
    return lines


def _gaps_to_list(gaps: Sequence[Gap]) -> list[Gap]:
    seen: Counter[tuple[str, str, str | None]] = Counter()
    listed = []
    for gap in gaps:
        seen[gap.source, gap.kind, gap.field] += 1
        if seen[gap.source, gap.kind, gap.field] <= MAX_GAPS_OF_A_KIND:
            listed.append(gap)
    return listed[:MAX_GAPS]


def _gap_lines(gaps: Sequence[Gap]) -> list[str]:
    lines = []
    for gap in gaps:
        text = f"{gap.source}: {gap.message}"
        if gap.examples:
            text += f" {value(gap.examples[0].value)} {gap.why}."
        lines += wrapped(text, f"{gap.records:>10,}  ")
    return lines


def _produced(score: SourceScore | None, field: str) -> int:
    return score.produced(field) if score else 0
