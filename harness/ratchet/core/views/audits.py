"""Shows audits, verifications and checks in a terminal or in a pull request."""

import re
from collections import Counter
from collections.abc import Iterable

from ratchet.core.audit.audit import Audit
from ratchet.core.audit.check import ChangedField, Check
from ratchet.core.audit.verify import Verification
from ratchet.core.track import get_track
from ratchet.core.views.text import inline, join_sections, paragraphs, table, wrapped

INDENT = " " * 14
MAX_DETAILS = 10
FIELD_HEADINGS = ["name", "field", "reads", "gained", "lost", "changed"]


def audit_screen(audit: Audit, next_step: str) -> list[str]:
    """`next_step` says what to do about a commit that no receipt covers."""
    lines = []
    for commit in audit.commits:
        files = ", ".join(commit.files)
        if commit.receipts:
            files += f"; receipt {', '.join(commit.receipts)}"
        lines.append(f"{commit.commit[:12]}  {commit.status:<9}  {inline(commit.subject)}")
        lines += paragraphs([files, *commit.details, f"{commit.author}; signature: {commit.signature}"], INDENT)
    if audit.policy:
        lines += ["", "Changes to policy, which are a person's to make:"]
    for change in audit.policy:
        lines += wrapped(f"{change.subject} ({', '.join(change.files)})", f"{change.commit[:12]}  ")
    statuses = [commit.status for commit in audit.commits]
    lines += ["", _count_statuses(statuses) or "No commit touches a governed file."]
    if "uncovered" in statuses:
        lines.append(f"Next: {next_step}")
    if "tampered" in statuses:
        newest = audit.commits[statuses.index("tampered")].commit[:12]
        lines.append("A receipt that was deleted, as by git revert, comes back with: ratchet adopt --reason TEXT")
        lines.append(f"Other tampering stays. Once it is explained, audit from there: ratchet audit {newest}..")
    return lines


def verification_screen(verification: Verification) -> list[str]:
    lines = []
    for receipt in verification.receipts:
        lines += [f"{receipt.id}  {receipt.status}", *paragraphs(receipt.details[:MAX_DETAILS], INDENT)]
    summary = _count_statuses(receipt.status for receipt in verification.receipts)
    return [*lines, summary or "There are no approved receipts."]


def check_screen(check: Check) -> list[str]:
    sections = [table(rows, left=left, fit=True) for rows, left in _tables(check)]
    return join_sections([*sections, paragraphs(_verdict(check), "", "  ")])


def check_markdown(check: Check) -> str:
    """Return a summary without any of the user's data, because more people may read a pull request than the data."""
    lines = [f"### Ratchet: {check.status}", ""]
    for (headings, *rows), left in _tables(check):
        lines += [f"| {' | '.join(headings)} |", "|" + "---|" * left + "--:|" * (len(headings) - left)]
        lines += [f"| {' | '.join(map(_escape_markdown, row))} |" for row in rows]
        lines.append("")
    lines += [f"- {_escape_markdown(sentence)}" for sentence in _verdict(check)]
    return "\n".join(lines) + "\n"


def _tables(check: Check) -> list[tuple[list[list[str]], int]]:
    """Return the rows of each table, headings first, and how many of its columns hold text."""
    tables = []
    if fields := [_field_row(changed) for part in check.tracks.values() for changed in part.fields]:
        tables.append(([FIELD_HEADINGS, *fields], 3))
    if moved := _moved(check):
        tables.append(([["name", "figure", "before", "after"], *moved], 2))
    return tables


def _field_row(changed: ChangedField) -> list[str]:
    reads = changed.after or "nothing"
    if changed.before not in (None, changed.after):
        reads += f" (was {changed.before})"
    counts = [f"{number:,}" for number in (changed.gained, changed.lost, changed.changed)]
    return [changed.source, changed.field, reads, *counts]


def _moved(check: Check) -> list[list[str]]:
    return [row for part in check.tracks.values() for row in part.moved]


def _verdict(check: Check) -> list[str]:
    sentences = []
    for track, part in check.tracks.items():
        sentences += [f"Waived by a receipt: {get_track(track).views.describe_loss(loss)}" for loss in part.waived]
        sentences += [f"Fails, {reason.code}: {reason.message}" for reason in part.reasons]
        if part.verified:
            sentences.append(f"Receipts verified: {', '.join(part.verified)}.")
        sentences += part.notes + part.advice
    if check.status == "passed":
        confirmed = ", and ".join(part.confirmed for part in check.tracks.values() if part.confirmed)
        sentences.append(f"The check passes: {confirmed or 'there is nothing to check yet'}.")
    return sentences


def _escape_markdown(text: str) -> str:
    """Write each special character as an entity. A backslash would not stop a mention or a bare link."""

    def escape(match: re.Match[str]) -> str:
        entity = f"&#{ord(match[0])};"
        # GitHub still links an entity, unless a zero-width space follows it.
        return f"{entity}&#8203;" if match[0] in "@#:" else entity

    return re.sub(r"[^\w ,.()-]|_|(?<=www)\.", escape, inline(text))


def _count_statuses(statuses: Iterable[str]) -> str:
    counts = [f"{number:,} {status}" for status, number in Counter(statuses).items()]
    return f"{', '.join(counts)}." if counts else ""
