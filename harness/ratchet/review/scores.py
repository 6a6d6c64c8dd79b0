"""Evaluations and gaps, for a terminal."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ratchet.adapters.evaluation.scores import Evaluation, FieldWarning, SourceScore, Yield
from ratchet.core.gaps import Gap
from ratchet.judge import GOLD_SCORES
from ratchet.review.text import count, figure, table, value, wrapped

if TYPE_CHECKING:
    from ratchet.adapting.production import Run

MAX_GAPS, MAX_OF_A_KIND = 30, 3


def evaluation_screen(evaluation: Evaluation) -> list[str]:
    lines = []
    for name, score in evaluation.sources.items():
        gold = [f", {key} {figure(getattr(score, key))}" for key in GOLD_SCORES if getattr(score, key) is not None]
        lines += ["", f"{name}: {count(score.records, 'record')}{''.join(gold) or ', no gold'}"]
        lines += [*yield_table(score.fields, score.mapping), *warning_lines(name, score.warnings)]
    return lines[1:] or ["There are no sources yet. Next: ratchet onboard FILE"]


def yield_table(fields: Mapping[str, Yield], mapping: Mapping[str, str]) -> list[str]:
    rows = [["  field", "column" if mapping else "", "produced", "empty", "dropped", "failed"]]
    for field, counts in fields.items():
        figures = (f"{number:,}" for number in (counts.produced, counts.empty, counts.dropped, counts.failed))
        rows.append([f"  {field}", "(a constant)" if counts.constant else mapping.get(field, "")[:28], *figures])
    return table(rows, left=2)


def run_screen(run: "Run") -> list[str]:
    under = f"under receipt {run.receipt}" if run.receipt else "with an adapter that no receipt covers"
    lines = [f"Wrote {count(run.records, 'record')} to {run.output}, {under}.", *yield_table(run.fields, {})]
    if run.incomplete:
        lines += wrapped(f"Records that lack a required field ({', '.join(run.lacking)}): {run.incomplete:,}.")
    for column, field in run.unread.items():
        fix = shlex.join(["ratchet", "fix", run.source, "--sample", "FILE", "--map", f"{column}={field}"])
        lines += wrapped(f"No rule fills {field}, although a column has its name. If that has values: {fix}", "", "  ")
    if run.defused:
        lines.append(f"{count(run.defused, 'cell')} got a leading ' so that no spreadsheet runs it as a formula.")
    return lines


def gold_moves(was: SourceScore | None, now: SourceScore | None) -> Iterator[tuple[str, str, str]]:
    """Each gold score that there is, before and after."""
    for score in GOLD_SCORES:
        if getattr(now, score, None) is not None:
            yield score, figure(getattr(was, score, None)), figure(getattr(now, score))


def warning_lines(source: str, warnings: Sequence[FieldWarning]) -> Iterator[str]:
    for warning in warnings:
        shown = f" For example: {', '.join(map(value, warning.values[:3]))}." if warning.values else ""
        yield from wrapped(f"{warning.kind} on {source}.{warning.field}: {warning.message}{shown}", "! ")


def gaps_screen(gaps: Sequence[Gap]) -> list[str]:
    if not gaps:
        return ["No source has a gap."]
    lines, seen, listed = [f"{'records':>10}  gap"], Counter[object](), []
    for gap in gaps:
        seen[kin := (gap.source, gap.kind, gap.field)] += 1
        listed += [gap] * (seen[kin] <= MAX_OF_A_KIND)
    listed = listed[:MAX_GAPS]
    for gap in listed:
        if gap is next((one for one in listed if not one.urgent), None):
            lines += ["", "Doubts, and what a fix is unlikely to mend:"]
        shown = "".join(f" {value(one.value)} {gap.why}." for one in gap.examples[:1])
        lines += wrapped(f"{gap.source}: {gap.message}{shown}", f"{gap.records:>10,}  ")
    if len(gaps) > len(listed):
        lines.append(f"{len(gaps) - len(listed):,} more; --json lists them all.")
    return lines + [f"\nNext: ratchet fix {shlex.quote(gap.source)}" for gap in gaps[:1] if gap.urgent]
