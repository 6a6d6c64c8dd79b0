"""The implementer as a proposer: through the SDK, or as a subagent whose answers Claude Code relays."""

from dataclasses import dataclass, field

from ratchet.adapters.brief import Brief
from ratchet.core.proposal import Proposal
from ratchet.models.agent import AgentConfig
from ratchet.models.change import Effort, ProposerKind, Retry, Scope
from ratchet.proposers.claude.briefing import Briefing, prepare, refusal
from ratchet.proposers.claude.spending import AgentError, Interrupted, Spent
from ratchet.proposers.proposer import Feedback, Proposer, Unanswered
from ratchet.workspace.errors import RatchetError


@dataclass
class Implementer(Proposer):
    config: AgentConfig
    kind: ProposerKind = field(default="claude", init=False)
    briefing: Briefing = field(init=False)

    def terms(self, brief: Brief, scope: Scope) -> Scope:
        self.briefing = prepare(brief, scope, self.config.records)
        model, budget = self._payee()
        first, *rest = self.briefing.sends
        return scope.model_copy(update={"sends": [f"to {model}: {first}", *rest], "budget": budget})

    def _payee(self) -> tuple[str, str]:
        """Who gets the data, and the budget."""
        return self.config.model or "Claude", self.config.describe()

    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]:
        text, files, spent = self.briefing.text, self.briefing.files, Spent()
        retries: list[Retry] = []

        def effort() -> Effort:
            return spent.effort.model_copy(update={"attempts": len(retries) + 1, "retries": retries})

        try:
            from ratchet.proposers.claude.dispatch import dispatch

            while True:
                proposal, spent = dispatch("implementer", files, text, Proposal, self.config, spent, brief.files)
                if len(retries) + 1 == self.config.attempts or not (reasons := feedback(proposal)):
                    return proposal, effort()
                retries.append(Retry.of(proposal, reasons))
                text += refusal(proposal, reasons)
        except KeyboardInterrupt:
            raise Unanswered(Interrupted(), effort()) from None
        except RatchetError as error:
            spent = error.spent if isinstance(error, AgentError) else spent
            raise Unanswered(error, effort()) from None


@dataclass
class Subagent(Implementer):
    """Claude Code has run the agent, so Ratchet can neither cap nor count what it spent."""

    proposal: Proposal
    retries: list[Retry]

    def _payee(self) -> tuple[str, str]:
        return "Claude Code's model", f"at most {self.config.attempts} attempts, on Claude Code's account"

    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]:
        # With no attempts left, the answer that was refused last is submitted, and is not a further attempt.
        retries = self.retries[: self.config.attempts - 1]
        return self.proposal, Effort(kind=self.kind, attempts=len(retries) + 1, retries=retries)
