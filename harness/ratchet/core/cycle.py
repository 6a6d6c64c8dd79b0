"""The one cycle, for every track: gap, scope gate, proposer, applier, evaluator, and the acceptance gate."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from ratchet.core import gate
from ratchet.core.change import Answer, Attempt, Change, Effort, EvidenceT, Scope, Target
from ratchet.core.evaluation import evaluate_attempt, refuse
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal, Reason
from ratchet.core.proposer import NoAnswerError, Proposer
from ratchet.core.track import BriefT, Subject
from ratchet.workspace.workspace import Workspace

ScopeGate = Callable[[Target, Gap, Scope], Answer]
"""Asks a person to agree to a scope. It raises a `RatchetError` if they do not."""


@dataclass(frozen=True)
class Cycle(Generic[BriefT, EvidenceT]):
    """A cycle whose scope a person has agreed to."""

    workspace: Workspace
    subject: Subject[BriefT, EvidenceT]
    proposer: Proposer[BriefT]
    scope: Scope
    agreed: Answer

    def run(self) -> Change[EvidenceT]:
        """Get a proposal and evaluate it. It then waits for a person, or is refused and leaves its receipt."""
        attempt = self._propose()
        change = evaluate_attempt(self.subject.evaluator, attempt, gold=True)
        gap = self.subject.addressed_gap(change.evidence)
        change = replace(change, attempt=attempt.model_copy(update={"gap": gap}))
        gate.submit(self.workspace, change)
        return change

    def feedback(self, proposal: Proposal) -> list[Reason]:
        """Return why a proposal would be refused, as far as that can be told without gold."""
        attempt = self._attempt(proposal, Effort(kind=self.proposer.kind))
        return self.subject.feedback(evaluate_attempt(self.subject.evaluator, attempt, gold=False).evidence)

    def _propose(self) -> Attempt:
        started = time.monotonic()
        try:
            proposal, effort = self.proposer.propose(self.subject.brief, self.feedback)
        except NoAnswerError as failure:
            self._record_failure(failure)
            raise failure.error from None
        return self._attempt(proposal, effort.model_copy(update={"seconds": round(time.monotonic() - started, 2)}))

    def _record_failure(self, failure: NoAnswerError) -> None:
        """Leave a receipt for a proposer that was paid and gave no answer."""
        if not (failure.effort.input_tokens or failure.effort.output_tokens):
            return
        self.workspace.repo.reopen()
        attempt = self._attempt(Proposal(edits=[]), failure.effort)
        reason = Reason(code="no-answer", message=failure.summary)
        gate.submit(self.workspace, refuse(self.subject.evaluator, attempt, [reason]))

    def _attempt(self, proposal: Proposal, effort: Effort) -> Attempt:
        return Attempt(
            **dict(self.subject.target),
            gap=self.subject.gap,
            scope=self.scope,
            agreed=self.agreed,
            proposer=effort,
            proposal=proposal,
        )


def begin_cycle(
    workspace: Workspace, subject: Subject[BriefT, EvidenceT], proposer: Proposer[BriefT], scope_gate: ScopeGate
) -> Cycle[BriefT, EvidenceT]:
    """Put the scope to a person. Nothing is sent or spent before they agree."""
    scope = proposer.extend_scope(subject.brief, subject.scope)
    if proposer.kind == "person":
        scope = scope.model_copy(update={"allow_edited": True})
    agreed = scope_gate(subject.target, subject.gap, scope)
    return Cycle(workspace, subject, proposer, scope, agreed)
