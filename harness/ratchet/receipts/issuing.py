"""From a change to its receipt. This is where every partner value and every word of an agent is left behind."""

from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.core.proposal import Reason
from ratchet.models.change import Change, FieldChange, now
from ratchet.receipts.restoring import restore_hunks
from ratchet.receipts.statement import Decision, Receipt, Status, Step, Trace
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Files, read_text, sha256

# The messages of these reasons can quote a cell, an edit or a test's output.
IN_GENERAL = {
    "bad-edit": "An edit did not apply, or left no valid file.",
    "out-of-scope": "An edit lay outside the agreed scope.",
    "bad-trace": "A trace row was missing, or did not replay.",
    "dead-mapping": "A field that the change maps or alters produces nothing.",
    "tests-failed": "The workspace's tests failed on the candidate.",
}


def issue(change: Change, base: Files, status: Status, decision: Decision | None = None) -> Receipt:
    attempt, findings = change.attempt, change.findings
    return Receipt(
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
        revises=attempt.revises,
        steps=[_step(path, base, text, status) for path, text in sorted(findings.files.items()) if path != CONFIG],
        regime=findings.regime,
        before=without_values(findings.before),
        after=findings.after and without_values(findings.after),
        trace=traces(findings.fields),
        prompt=findings.prompt and findings.prompt.without_values(),
        reasons=[_in_general(reason) for reason in findings.reasons],
        decision=decision,
    )


def traces(fields: list[FieldChange]) -> list[Trace]:
    return [
        Trace(
            source=field.source,
            field=field.field,
            in_sample=field.in_sample,
            record=field.traced.record if field.traced else None,
            **field.difference.model_dump(exclude={"examples"}),
        )
        for field in fields
    ]


def without_values(evaluation: Evaluation) -> Evaluation:
    def plain(scores: dict[str, SourceScore]) -> dict[str, SourceScore]:
        return {
            name: score.model_copy(
                update={"warnings": [one.model_copy(update={"values": []}) for one in score.warnings]}
            )
            for name, score in scores.items()
        }

    return evaluation.model_copy(update={"sources": plain(evaluation.sources), "samples": plain(evaluation.samples)})


def _step(path: str, base: Files, text: str | None, status: Status) -> Step:
    old = base.read(path)
    restorable = status == "approved" and old is not None and text is not None
    return Step(
        path=path,
        before=None if old is None else sha256(old),
        after=None if text is None else sha256(text.encode()),
        restore=restore_hunks(path, read_text(base, path) or "", text or "") if restorable else None,
    )


def _in_general(reason: Reason) -> Reason:
    return reason.model_copy(update={"message": IN_GENERAL.get(reason.code, reason.message)})
