"""One cycle on a source: gap, scope gate, proposer, examination, and the wait at the acceptance gate."""

import time
from collections.abc import Sequence

from ratchet import gate
from ratchet.adapters.brief import Overrides
from ratchet.adapters.evaluation.gaps import answered
from ratchet.adapting.bench import Bench, grant
from ratchet.adapting.briefing import brief_for, check_names, unheeded
from ratchet.core.proposal import Proposal, Reason
from ratchet.models.change import Attempt, Change, Effort, Findings, Scope, Target
from ratchet.proposers.disclosure import audible
from ratchet.proposers.proposer import Proposer, Unanswered
from ratchet.workspace.workspace import Workspace


class Cycle:
    """Making one takes it through the scope gate, and `finish` takes it to the acceptance gate."""

    def __init__(
        self,
        workspace: Workspace,
        target: Target,
        proposer: Proposer,
        agree: gate.Agree,
        overrides: Overrides,
        losses: Sequence[str],
    ) -> None:
        self._workspace, self._target, self._proposer = workspace, target, proposer
        self._bench = Bench(workspace, workspace.repo.head(), target)
        check_names(self._bench, target, overrides, losses)
        self._brief = brief_for(self._bench, target, overrides)
        self._scope = proposer.terms(self._brief, Scope(files=grant(target.name), allow_loss=list(losses)))
        self._agreed = agree(self._brief.gaps[0], self._scope)

    def finish(self) -> Change:
        started = time.monotonic()
        try:
            proposal, effort = self._proposer.propose(self._brief, self.feedback)
        except Unanswered as failure:
            self._record(failure)
            raise failure.error from None
        attempt = self._attempt(proposal, effort.model_copy(update={"seconds": round(time.monotonic() - started, 2)}))
        findings = self._examine(attempt, gold=True)
        gap = answered(self._brief.gaps, self._target, findings)
        return self._submit(attempt.model_copy(update={"gap": gap}), findings)

    def feedback(self, proposal: Proposal) -> list[Reason]:
        findings = self._examine(self._attempt(proposal, Effort(kind=self._proposer.kind)), gold=False)
        # A gain in a gold score alone is progress, and only the last examination can see that.
        reasons = [reason for reason in findings.reasons if reason.code != "no-progress"]
        return audible(reasons, self._brief, findings.files)

    def _examine(self, attempt: Attempt, *, gold: bool) -> Findings:
        findings = self._bench.examine(attempt, gold=gold)
        ignored = unheeded(self._brief, findings) if self._proposer.kind == "claude" else []
        return findings.model_copy(update={"reasons": findings.reasons + ignored})

    def _record(self, failure: Unanswered) -> None:
        """What was paid for stays on record. After a colon comes what the API or the agent said, which does not."""
        if failure.effort.input_tokens or failure.effort.output_tokens:
            self._workspace.repo.reopen()
            reason = Reason(code="no-answer", message=failure.error.cause.partition(":")[0])
            self._submit(self._attempt(Proposal(edits=[]), failure.effort), self._bench.refuse([reason]))

    def _attempt(self, proposal: Proposal, effort: Effort) -> Attempt:
        terms = {"gap": self._brief.gaps[0], "scope": self._scope, "agreed": self._agreed}
        return Attempt(**dict(self._target), **terms, proposer=effort, proposal=proposal)

    def _submit(self, attempt: Attempt, findings: Findings) -> Change:
        return gate.submit(self._workspace, Change(attempt=attempt, base=self._bench.head.commit, findings=findings))
