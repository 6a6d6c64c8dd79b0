"""Examines a change to a prompt. It calls no model: it asks whether the evidence at hand still holds."""

from collections.abc import Iterator

from ratchet import applier
from ratchet.adapters.evaluation.scores import Evaluation
from ratchet.climbing.subject import Subject
from ratchet.core.proposal import Reason
from ratchet.models.change import Attempt, Change, Findings, Regime
from ratchet.models.proof import PromptEvidence, alpha_at
from ratchet.prompts import guards
from ratchet.prompts.task import GATE_VERSION, REPORTED, changes, text_digest
from ratchet.workspace.config import load_config
from ratchet.workspace.files import Recording
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

EVALUATOR = f"prompt gate {GATE_VERSION}"


def examine(workspace: Workspace, head: Tree, change: Change) -> Findings:
    attempt, evidence = change.attempt, change.findings.prompt
    if evidence is None:
        return findings(head, Recording(head), attempt, None, [])
    subject = Subject.at(workspace, head, attempt.name)
    reasons = [
        Reason(code="not-proven", message=f"{why} Climb again.", source=attempt.name)
        for why in _stale(subject, attempt, evidence)
    ]
    kept = evidence.model_copy(update={"proof": None}) if reasons else evidence
    return findings(head, subject.files, attempt, kept, reasons)


def findings(
    head: Tree, base: Recording, attempt: Attempt, evidence: PromptEvidence | None, reasons: list[Reason]
) -> Findings:
    protection = load_config(head).protection
    applied = applier.apply(attempt.proposal.edits, base, attempt.scope.files, protection, head.is_link)
    before, after = evidence.scores if evidence else (None, None)
    return Findings(
        reasons=reasons + applied.reasons,
        before=Evaluation(prompts={attempt.name: before} if before else {}),
        after=Evaluation(prompts={attempt.name: after}) if after else None if evidence else Evaluation(),
        regime=Regime(evaluator=EVALUATOR, files=base.digests),
        files=dict(applied.files),
        diff=applier.diff(head, applied.files),
        affected=[attempt.name],
        prompt=evidence,
    )


def _stale(subject: Subject, attempt: Attempt, evidence: PromptEvidence) -> Iterator[str]:
    task, train, proof = subject.task, evidence.train, evidence.proof
    if not (train and proof and evidence.look and subject.ledger.verdict(evidence.look.id) == "passed"):
        yield "The ledger has no look that this change passed."
        return
    looked = next(one for one in subject.ledger.looks if one.id == evidence.look.id)
    if proof.p > alpha_at(k := subject.ledger.k_of(looked)):
        yield f"With the looks of other clones this is look {k}, and at that level it does not pass."
    elif text_digest(task.incumbent) != evidence.incumbent or [subject.path] != attempt.scope.files.change:
        yield "The prompt that the finalist beat is no longer the incumbent."
    elif changed := changes(evidence.regime, task.regime(evidence.regime[REPORTED])):
        yield f"Changed since it was measured: {changed}. Scores from two regimes are never pooled."
    elif fault := guards.under_floor([*train.classes, *proof.holdout.classes], task.config.floors):
        yield f"The finalist {fault}."
    elif task.config.strict and guards.overfit(train, proof.holdout):
        yield "The overfit guard fires, and the config is now strict."
