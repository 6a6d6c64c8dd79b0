"""Shows the log and single receipts in a terminal."""

from collections.abc import Sequence

from ratchet.core.change import Answer
from ratchet.core.history import Log, LogEntry, Totals
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import Doubts, Receipt
from ratchet.core.track import TracedValue, get_track
from ratchet.core.views.change import describe_gap
from ratchet.core.views.text import count, join_sections, labelled, paragraphs, position, value, wrapped

HOW_ANSWERED = {
    "option": "with --yes",
    "terminal": "in a terminal",
    "command": "by command",
    "client": "in an MCP client",
}
INDENT = " " * 14


def log_screen(log: Log) -> list[str]:
    lines = []
    for entry in log.attempts:
        what = f"{entry.action} {entry.name}, by {entry.proposer.kind}"
        lines.append(f"{entry.id}  {entry.at:%Y-%m-%d %H:%M}  {entry.status:<8}  {what}")
        lines += wrapped(_explain(entry), INDENT)
        if entry.totals and (entry.totals.attempts > 1 or entry.totals.input_tokens):
            lines += wrapped(f"in all: {_describe_totals(entry.totals)}", INDENT)
    return lines


def receipt_screen(receipt: Receipt, traced: Sequence[TracedValue]) -> list[str]:
    title = f"Receipt {receipt.id}: {receipt.action} {receipt.name}, {receipt.status} {receipt.at:%Y-%m-%d %H:%M} UTC"
    values = [f"{item.field}, {position(item.record, item.row)}: {value(item.input)}" for item in traced]
    return join_sections(
        [
            [title],
            labelled(_facts(receipt), len(INDENT)),
            *get_track(receipt.track).views.receipt_sections(receipt),
            ["Traced, as found in the data today:", *paragraphs(values, "  ", "    ")] if values else [],
        ]
    )


def _explain(entry: LogEntry) -> str:
    if not entry.reasons:
        return entry.reason or entry.gap.message
    codes = ", ".join(dict.fromkeys(map(_code, entry.reasons)))
    return f"{codes}: {entry.reasons[-1].message}"


def _describe_totals(totals: Totals) -> str:
    parts = [count(totals.attempts, "attempt")]
    if totals.input_tokens:
        parts.append(count(totals.input_tokens + totals.output_tokens, "token"))
    if totals.cost_usd is not None:
        parts.append(f"${totals.cost_usd:.4f}")
    return ", ".join([*parts, f"{totals.seconds:.1f} s"])


def _facts(receipt: Receipt) -> list[tuple[str, str]]:
    rows = [
        ("Gap", describe_gap(receipt.gap)),
        ("Scope", ", ".join(receipt.scope.files.change + receipt.scope.files.create)),
        *(("Sent", line) for line in receipt.scope.sends),
        ("Agreed", _describe_answer(receipt.agreed)),
        ("Proposer", receipt.proposer.describe()),
        *(("Sent back", ", ".join(retry.reasons)) for retry in receipt.proposer.retries),
        ("Doubts", _describe_doubts(receipt.doubts) if receipt.doubts else ""),
        ("Revises", receipt.revises or ""),
        ("Put back", ", ".join(receipt.restored)),
        ("Failed first", ", ".join(receipt.failed_first)),
        *(("Refused", f"{_code(reason)}: {reason.message}") for reason in receipt.reasons),
    ]
    if decision := receipt.decision:
        rows.append((receipt.status.capitalize(), _describe_answer(decision.answer)))
        rows.append(("Reason", decision.reason or ""))
        rows += [("Waived", get_track(receipt.track).views.describe_loss(loss)) for loss in decision.waived]
        rows.append(("Warnings", ", ".join(decision.over_warnings)))
    for label, steps in (("File", receipt.steps), ("Settings", receipt.settings)):
        for step in steps:
            rows.append((label, f"{step.path} {(step.before or 'none')[:12]} -> {(step.after or 'none')[:12]}"))
    return [*rows, ("Evaluator", receipt.regime.evaluator)]


def _describe_doubts(doubts: Doubts) -> str:
    review = "no review" if doubts.findings is None else f"{count(doubts.findings, 'finding')} of the reviewer"
    earlier = f", and {doubts.earlier_findings} on an earlier answer" if doubts.earlier_findings else ""
    return f"{count(doubts.questions, 'question')}, {review}{earlier}"


def _code(reason: Reason) -> str:
    return f"{reason.code} ({reason.field})" if reason.field else reason.code


def _describe_answer(answer: Answer) -> str:
    return f"{answer.by}, {HOW_ANSWERED[answer.how]}, {answer.at:%Y-%m-%d %H:%M} UTC"
