"""The one cycle, for every track: gap, scope gate, proposer, applier, evaluator, and the acceptance gate."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Generic

from ratchet.core import gate, remarks
from ratchet.core.change import Answer, Attempt, Change, Effort, EvidenceT, Scope, Target
from ratchet.core.evaluation import evaluate_attempt, refuse
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal, Reason
from ratchet.core.proposer import UNJUDGED, NoAnswerError, Proposed, Proposer
from ratchet.core.subject import BriefT, Subject
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace

ScopeGate = Callable[[Target, Gap, Scope], Answer]
"""Asks a person to agree to a scope. It raises a `RatchetError` if they do not."""
ABSTAINED = Reason(code="abstained", message="The agent proposes no change.")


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
        proposed = self.propose()
        with self.keeping(proposed):
            change = self.evaluate(proposed)
        gate.submit(self.workspace, change)
        return change

    @contextmanager
    def keeping(self, proposed: Proposed) -> Iterator[None]:
        """Whatever stops a paid answer on its way to the gate, keep its edits and record its cost."""
        self._keep(proposed.last_passed)
        try:
            yield
        except BaseException:
            if self.proposer.is_paid:
                self._keep(proposed.proposal)
                # The first error is the one to report.
                with suppress(RatchetError):
                    self._record_cost(proposed.effort, UNJUDGED)
            raise

    def propose(self) -> Proposed:
        started = time.monotonic()
        try:
            proposed = self.proposer.propose(self.subject.brief, self.feedback)
        except NoAnswerError as failure:
            self.record_failure(failure)
            raise failure.error from None
        seconds = round(time.monotonic() - started, 2)
        return proposed._replace(effort=proposed.effort.model_copy(update={"seconds": seconds}))

    def feedback(self, proposal: Proposal) -> EvidenceT:
        """Evaluate a proposal without gold."""
        attempt = self._attempt(Proposed(proposal, Effort(kind=self.proposer.kind)))
        return evaluate_attempt(self.subject.evaluator, attempt, gold=False).evidence

    def evaluate(self, proposed: Proposed) -> Change[EvidenceT]:
        """Evaluate the final proposal, with gold."""
        attempt = self._attempt(proposed)
        if proposed.effort.is_agent and not proposed.proposal.edits:
            return refuse(self.subject.evaluator, attempt, [ABSTAINED])
        change = evaluate_attempt(self.subject.evaluator, attempt, gold=True)
        gap = self.subject.addressed_gap(change.evidence)
        return replace(change, attempt=attempt.model_copy(update={"gap": gap}))

    def record_failure(self, failure: NoAnswerError) -> None:
        """Leave a receipt for a proposer that was paid and gave no answer, and keep any edits that had passed."""
        self._keep(failure.last_passed)
        self._record_cost(failure.effort, failure.summary)

    def _keep(self, proposal: Proposal | None) -> None:
        if proposal:
            remarks.keep(self.workspace, self.subject.target, proposal, "Edits that were not judged to the end")

    def _record_cost(self, effort: Effort, why: str) -> None:
        if not (effort.input_tokens or effort.output_tokens):
            return
        self.workspace.repo.reopen()
        attempt = self._attempt(Proposed(Proposal(edits=[]), effort))
        reasons = [Reason(code="no-answer", message=why)]
        try:
            change = refuse(self.subject.evaluator, attempt, reasons)
        except RatchetError:
            change = refuse(self.subject.evaluator, attempt, reasons, gold=False)  # Gold may be what is broken.
        gate.submit(self.workspace, change)

    def _attempt(self, proposed: Proposed) -> Attempt:
        return Attempt(
            **dict(self.subject.target),
            gap=self.subject.gap,
            scope=self.scope,
            agreed=self.agreed,
            proposer=proposed.effort,
            proposal=proposed.proposal,
            advice=proposed.advice,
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
