"""Makes the receipt of a change. This is where the user's data and an agent's words are left out."""

from ratchet.core.change import AnyChange, Attempt, Evidence, now
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import FORMAT_VERSION, Decision, Doubts, Receipt, ReceiptStatus, Step
from ratchet.core.receipts.restoring import restore_hunks
from ratchet.core.track import Governance, get_track
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, digest_of, read_text, sha256


def issue(change: AnyChange, base: Files, status: ReceiptStatus, decision: Decision | None = None) -> Receipt:
    attempt = change.attempt
    evidence: Evidence = change.evidence
    track = get_track(attempt.track)
    files = sorted((path, text) for path, text in evidence.files.items() if path != CONFIG)
    receipt: Receipt = track.receipt_model(
        format_version=FORMAT_VERSION,
        id=attempt.id,
        status=status,
        at=now(),
        track=attempt.track,
        action=attempt.action,
        name=attempt.name,
        gap=attempt.gap.model_copy(update={"examples": [], "why": ""}),
        scope=attempt.scope,
        agreed=attempt.agreed,
        proposer=attempt.proposer,
        edits_sha256=attempt.proposal.digest,
        summary_sha256=sha256(attempt.proposal.summary.encode(errors="replace")),
        doubts=_doubts(attempt),
        revises=attempt.revises,
        steps=[_step(track.governance, base, path, text, status) for path, text in files],
        regime=evidence.regime,
        reasons=[_without_quotes(reason, evidence) for reason in evidence.reasons],
        decision=decision,
        **evidence.receipt_fields(),
    )
    return receipt


def _doubts(attempt: Attempt) -> Doubts | None:
    advice, questions = attempt.advice, len(attempt.proposal.questions)
    if advice is None:
        return Doubts(questions=questions, findings=None, earlier_findings=0) if questions else None
    findings = None if advice.failure else len(advice.findings)
    return Doubts(questions=questions, findings=findings, earlier_findings=len(advice.earlier))


def _step(governance: Governance, base: Files, path: str, new: str | None, status: ReceiptStatus) -> Step:
    restore = None
    if status == "approved" and new is not None and (old := read_text(base, path)) is not None:
        restore = restore_hunks(old, new, lambda lines: governance.holds_no_data(path, lines))
    after = None if new is None else sha256(new.encode())
    return Step(path=path, before=digest_of(base, path), after=after, restore=restore)


def _without_quotes(reason: Reason, evidence: Evidence) -> Reason:
    return reason.model_copy(update={"message": evidence.GENERAL_MESSAGES.get(reason.code, reason.message)})
