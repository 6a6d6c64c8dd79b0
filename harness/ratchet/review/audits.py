"""Audits, verifications and checks, for a terminal or a pull request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ratchet.judge import regression
from ratchet.review.scores import gold_moves
from ratchet.review.text import inline, table, wrapped

if TYPE_CHECKING:
    from ratchet.auditing.audit import Audit
    from ratchet.auditing.check import Check
    from ratchet.auditing.verify import Verification

INDENT = " " * 14


def audit_screen(audit: "Audit", *, staged: bool) -> list[str]:
    lines = []
    for one in audit.commits:
        lines.append(f"{one.commit[:12]}  {one.status:<9}  {inline(one.subject)}")
        receipts = f"; receipt {', '.join(one.receipts)}" if one.receipts else ""
        lines += wrapped(f"{', '.join(one.files)}{receipts}", INDENT)
        lines += [line for detail in one.details for line in wrapped(detail, INDENT)]
        lines += wrapped(f"{one.author}; signature: {one.signature}", INDENT)
    if audit.policy:
        lines += ["", "Changes to policy, which are a person's to make:"]
    for change in audit.policy:
        lines += wrapped(f"{change.subject} ({', '.join(change.files)})", f"{change.commit[:12]}  ")
    lines += ["", _summary((one.status for one in audit.commits), "No commit touches a governed file.")]
    if any(one.status == "uncovered" for one in audit.commits):
        way = (
            "ratchet fix SOURCE --worktree"
            if staged
            else "read each uncovered commit, then ratchet adopt --reason TEXT"
        )
        lines.append(f"Next: {way}")
    for one in [one for one in audit.commits if one.status == "tampered"][:1]:
        lines.append(
            f"Nothing adopts tampering. Once it is explained, audit from there: ratchet audit {one.commit[:12]}.."
        )
    return lines


def verification_screen(verification: "Verification") -> list[str]:
    lines = []
    for one in verification.receipts:
        lines += [f"{one.id}  {one.status}", *(line for detail in one.details[:10] for line in wrapped(detail, INDENT))]
    return [*lines, _summary((one.status for one in verification.receipts), "There are no approved receipts.")]


def check_screen(check: "Check") -> list[str]:
    moved = list(_moved(check))
    lines = table([["source", "figure", "before", "after"], *moved], left=2) if moved else []
    return lines + [line for sentence in _verdict(check) for line in wrapped(sentence, "", "  ")]


def check_markdown(check: "Check") -> str:
    """It holds no partner value: a pull request is read by more people than the data."""
    lines = [f"### Ratchet: {check.status}", ""]
    if moved := list(_moved(check)):
        lines += ["| source | figure | before | after |", "|---|---|--:|--:|"]
        lines += [*(f"| {' | '.join(map(_escaped, row))} |" for row in moved), ""]
    return "\n".join(lines + [f"- {_escaped(sentence)}" for sentence in _verdict(check)]) + "\n"


def _moved(check: "Check") -> Iterator[list[str]]:
    for name, now in check.after.sources.items():
        was = check.before.sources.get(name)
        for field in {**(was.fields if was else {}), **now.fields}:
            old, new = (side.fields[field].produced if side and field in side.fields else 0 for side in (was, now))
            if old != new:
                yield [name, field, f"{old:,}", f"{new:,}"]
        yield from ([name, score, old, new] for score, old, new in gold_moves(was, now) if old != new)


def _verdict(check: "Check") -> Iterator[str]:
    yield from (f"Waived by a receipt: {regression(loss).message}" for loss in check.waived)
    yield from (f"Fails, {reason.code}: {reason.message}" for reason in check.reasons)
    yield from check.notes
    if any(reason.code == "regression" and reason.field for reason in check.reasons):
        yield "To give ground back on purpose, take the edit out and make it with ratchet fix --allow-loss."
    if not check.reasons:
        scored = f", and no ground is lost without a waiver in {', '.join(check.after.sources)}"
        yield f"The check passes: no prompt has changed without a receipt{scored if check.after.sources else ''}."


def _escaped(text: str) -> str:
    """A backslash stops Markdown and HTML, but not a mention or a link made of bare text: an entity does."""
    return re.sub(
        r"[^\w ,.()-]|_|(?<=www)\.", lambda match: f"&#{ord(match[0])};" + "&#8203;" * (match[0] in "@#:"), inline(text)
    )


def _summary(statuses: Iterable[str], none: str) -> str:
    counts = Counter(statuses)
    return f"{', '.join(f'{number:,} {status}' for status, number in counts.items())}." if counts else none
