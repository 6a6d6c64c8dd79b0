"""The screens of the two gates. The review shows what changes, its effect, what stays, and then the decision."""

from collections.abc import Sequence

from ratchet.core.change import AnyChange, Attempt, Scope
from ratchet.core.gaps import Gap
from ratchet.core.gate import approve_command
from ratchet.core.track import ReviewText, get_track
from ratchet.core.views.doubts import doubts
from ratchet.core.views.queue import remark_lines
from ratchet.core.views.text import count, join_sections, labelled, paragraphs, wrapped

COMMAND_WIDTH = 43
NOTHING_SENT = "nothing; no data leaves this machine"


def describe_gap(gap: Gap) -> str:
    return f"{gap.message} ({count(gap.records, 'record')})" if gap.records else gap.message


def scope_screen(name: str, gap: Gap, scope: Scope, replaces: AnyChange | None) -> list[str]:
    rewritable = [*scope.allow_rewrite, "the fields that you edited"] if scope.allow_edited else scope.allow_rewrite
    rows = [
        ("Gap", describe_gap(gap)),
        ("May change", ", ".join(scope.files.change)),
        ("May add", ", ".join(scope.files.create)),
        ("May lose", ", ".join(scope.allow_loss)),
        ("May rewrite", ", ".join(rewritable)),
        *(("Sends", line) for line in scope.sends or [NOTHING_SENT]),
        ("Budget", scope.budget or ""),
        ("Replaces", f"the pending change {replaces.attempt.id}, if this one passes" if replaces else ""),
    ]
    return [f"Scope for {name}", *labelled(rows, 13, "  ")]


def review_screen(change: AnyChange, remarks: Sequence[str] = ()) -> list[str]:
    attempt = change.attempt
    evidence = change.evidence
    text = get_track(attempt.track).views.review(attempt, evidence)
    title = f"{change.status.capitalize()} change {attempt.id}: {attempt.action} {attempt.name}"
    if text.size:
        title += f", {text.size}"
    return join_sections(
        [
            [title, *labelled([("Gap", attempt.gap.message), ("Proposer", attempt.proposer.describe())], 10)],
            text.warnings,
            evidence.diff.split("\n") if evidence.diff else [],
            paragraphs(attempt.proposal.summary.splitlines(), "| ", "|   "),
            *text.sections,
            *doubt_sections(attempt),
            remark_lines(attempt.name, remarks),
            paragraphs(evidence.notes, "", "  "),
            _refusal(change, text) if evidence.reasons else _decision(change, text),
        ]
    )


def doubt_sections(attempt: Attempt) -> list[list[str]]:
    """Return what agents have left for the person. Their words stand behind a bar, so that none can pose as ours."""
    return [[*wrapped(title), *paragraphs(texts, "| - ", "|   ")] for title, texts in doubts(attempt).items()]


def _refusal(change: AnyChange, text: ReviewText) -> list[str]:
    lines = []
    for reason in change.evidence.reasons:
        first, *rest = reason.message.splitlines() or [""]
        lines += wrapped(first, f"Refused, {reason.code}: ", "  ")
        lines += [f"  | {line}" for line in rest]
    return [*lines, f"Nothing has changed. The attempt is on record: ratchet show {change.attempt.id}", *text.advice]


def _decision(change: AnyChange, text: ReviewText) -> list[str]:
    attempt = change.attempt
    track = get_track(attempt.track)
    lines = paragraphs(map(track.views.describe_loss, change.evidence.losses), "Needs a waiver: ", "  ")
    summary = f"{', '.join(text.summary).capitalize()}. " if text.summary else ""
    if lack := change.evidence.lack():
        lines += [*wrapped(f"{summary}{lack.cause}"), "", *_command(lack.command, lack.effect)]
    else:
        lines += [*wrapped(f"{summary}Nothing has landed yet."), ""]
        lines += _command(approve_command(change), "commit the change and its receipt")
    if track.amendable_file(attempt):
        lines += _command(f"ratchet review {attempt.id} --edit", "amend it, and judge it again")
    return lines + _command(f"ratchet reject {attempt.id} --reason TEXT", "drop it, and keep its receipt")


def _command(command: str, effect: str) -> list[str]:
    if len(command) < COMMAND_WIDTH:
        return [f"  {command:<{COMMAND_WIDTH}}{effect}"]
    return [f"  {command}", f"  {'':<{COMMAND_WIDTH}}{effect}"]
