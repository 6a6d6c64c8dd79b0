"""Receipts, for a terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ratchet.core.proposal import Reason
from ratchet.history import Log, Totals
from ratchet.judge import regression
from ratchet.models.change import Answer
from ratchet.receipts.statement import Receipt
from ratchet.review.prompt import evidence_sections, warning_section
from ratchet.review.scores import gold_moves, warning_lines
from ratchet.review.text import count, table, value, wrapped

if TYPE_CHECKING:
    from ratchet.auditing.lookup import Lookup

HOW = {"option": "with --yes", "terminal": "in a terminal", "command": "by command"}


def log_screen(log: Log) -> list[str]:
    lines = []
    for entry in log.attempts:
        what = f"{entry.action} {entry.name}, by {entry.proposer.kind}"
        lines.append(f"{entry.id}  {entry.at:%Y-%m-%d %H:%M}  {entry.status:<8}  {what}")
        codes = ", ".join(dict.fromkeys(map(_code, entry.reasons)))
        codes += f": {entry.reasons[-1].message}" if codes and entry.action == "climb" else ""
        lines += wrapped(codes or entry.reason or entry.gap.message, " " * 14)
        if entry.totals and (entry.totals.attempts > 1 or entry.totals.input_tokens):
            lines += wrapped(f"in all: {effort(entry.totals)}", " " * 14)
    return lines or ["There have been no attempts yet. Next: ratchet onboard FILE, or ratchet prompt climb NAME"]


def effort(total: Totals) -> str:
    tokens = f", {count(total.input_tokens + total.output_tokens, 'token')}" if total.input_tokens else ""
    cost = "" if total.cost_usd is None else f", ${total.cost_usd:.4f}"
    return f"{count(total.attempts, 'attempt')}{tokens}{cost}, {total.seconds:.1f} s"


def receipt_screen(receipt: Receipt, lookups: Sequence["Lookup"]) -> list[str]:
    decision, gap = receipt.decision, receipt.gap
    rows = [
        ("Gap", f"{gap.message} ({count(gap.records, 'record')})" if gap.records else gap.message),
        ("Scope", ", ".join(receipt.scope.files.change + receipt.scope.files.create)),
        *(("Sent", line) for line in receipt.scope.sends),
        ("Agreed", _answer(receipt.agreed)),
        ("Proposer", receipt.proposer.describe()),
        *(("Sent back", ", ".join(retry.reasons)) for retry in receipt.proposer.retries),
        ("Revises", receipt.revises or ""),
        ("Failed first", ", ".join(receipt.failed_first)),
        *(("Refused", f"{_code(reason)}: {reason.message}") for reason in receipt.reasons),
    ]
    if decision:
        rows += [(receipt.status.capitalize(), _answer(decision.answer)), ("Reason", decision.reason or "")]
        rows += [("Waived", regression(loss).message) for loss in decision.waived]
        rows += [("Over", ", ".join(decision.over_warnings))]
    rows += [
        ("File", f"{step.path} {(step.before or 'none')[:12]} -> {(step.after or 'none')[:12]}")
        for step in receipt.steps
    ]
    data = [*receipt.regime.data.get(receipt.name, []), *receipt.regime.samples.get(receipt.name, [])]
    rows += [
        *(("Data", f"{one.name}, BLAKE3 {one.blake3[:12]}") for one in data),
        ("Evaluator", receipt.regime.evaluator),
    ]
    title = f"Receipt {receipt.id}: {receipt.action} {receipt.name}, {receipt.status} {receipt.at:%Y-%m-%d %H:%M} UTC"
    facts = [line for label, text in rows if text for line in wrapped(text, f"{label:<14}")]
    traced = [f"{one.field}, record {one.record:,}: {value(one.input)}" for one in lookups]
    return [
        title,
        "",
        *facts,
        *_figures(receipt),
        *(["", "Traced, as found in the source today:"] if traced else []),
        *(f"  {line}" for line in traced),
    ]


def _code(reason: Reason) -> str:
    return f"{reason.code} ({reason.field})" if reason.field else reason.code


def _answer(answer: Answer) -> str:
    return f"{answer.by}, {HOW[answer.how]}, {answer.at:%Y-%m-%d %H:%M} UTC"


def _figures(receipt: Receipt) -> Iterator[str]:
    if receipt.prompt:
        sections = [warning_section(receipt.prompt), *evidence_sections(receipt.prompt)]
        yield from (line for section in sections if section for line in ("", *section))
    if receipt.after is None:
        return
    for name in dict.fromkeys([receipt.name, *(row.source for row in receipt.trace)]):
        for label, before, after in (
            (name, receipt.before.sources, receipt.after.sources),
            (f"{name} (sample)", receipt.before.samples, receipt.after.samples),
        ):
            was, now = before.get(name), after.get(name)
            if now is None:
                continue
            rows = [[label, "column", "produced", "empty", "dropped", "failed"]]
            for field in {**(was.fields if was else {}), **now.fields}:
                old, new = was.fields.get(field) if was else None, now.fields.get(field)
                rest = [f"{number:,}" for number in (new.empty, new.dropped, new.failed)] if new else ["", "", ""]
                produced = f"{old.produced if old else 0:,} -> {new.produced if new else 0:,}"
                rows.append([f"  {field}", now.mapping.get(field, "")[:24], produced, *rest])
            yield from ("", *table(rows, left=2))
            yield from (f"  {score} {old} -> {new}" for score, old, new in gold_moves(was, now))
            yield from warning_lines(name, now.warnings)
