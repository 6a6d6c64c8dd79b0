"""The implementer as a proposer: through the SDK, or as a subagent whose answers Claude Code relays."""

from collections.abc import Callable

from ratchet.agents.briefing import Briefing, refusal_text
from ratchet.agents.usage import AgentError, AgentInterruptedError, Usage
from ratchet.core.change import Effort, Retry, Scope
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import BriefT, Feedback, NoAnswerError, Proposer
from ratchet.core.views.text import count
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import RatchetError


class Implementer(Proposer[BriefT]):
    """`prepare` is the track's way to make a briefing from its brief, the scope, and the number of records to send."""

    kind = "claude"
    briefing: Briefing
    """This is set by `extend_scope`, so that what is sent is exactly what the person agreed to."""

    def __init__(self, config: AgentConfig, prepare: Callable[[BriefT, Scope, int], Briefing]) -> None:
        self.config = config
        self._prepare = prepare

    def extend_scope(self, brief: BriefT, scope: Scope) -> Scope:
        self.briefing = self._prepare(brief, scope, self.config.records)
        first, *rest = self.briefing.sends
        return scope.model_copy(update={"sends": [f"to {self._recipient()}: {first}", *rest], "budget": self._budget()})

    def propose(self, brief: BriefT, feedback: Feedback) -> tuple[Proposal, Effort]:
        text = self.briefing.text
        usage = Usage()
        retries: list[Retry] = []
        try:
            from ratchet.agents.session import ask_agent  # noqa: PLC0415 - the SDK takes a second to import

            while True:
                files = self.briefing.files
                proposal, usage = ask_agent(
                    "implementer", files, text, Proposal, self.config, usage, self.briefing.definitions
                )
                is_last_attempt = len(retries) + 1 == self.config.attempts
                reasons = [] if is_last_attempt else feedback(proposal)
                if not reasons:
                    return proposal, _effort(usage, retries)
                retries.append(Retry.of(proposal, reasons))
                text += refusal_text(proposal, reasons)
        except KeyboardInterrupt:
            interrupted = AgentInterruptedError()
            raise NoAnswerError(interrupted, interrupted.summary, _effort(usage, retries)) from None
        except AgentError as error:
            raise NoAnswerError(error, error.summary, _effort(error.usage, retries)) from None
        except RatchetError as error:
            raise NoAnswerError(error, "The agent's answer could not be evaluated.", _effort(usage, retries)) from None

    def _recipient(self) -> str:
        return self.config.model or "Claude"

    def _budget(self) -> str:
        config = self.config
        limits = f"${config.dollars:g}, {config.turns} turns and {config.seconds:g} s in all"
        return f"{limits}, over at most {count(config.attempts, 'attempt')}"


class Subagent(Implementer[BriefT]):
    """Claude Code has run the agent, so Ratchet can neither cap nor count what it spent."""

    def __init__(
        self,
        config: AgentConfig,
        prepare: Callable[[BriefT, Scope, int], Briefing],
        proposal: Proposal,
        retries: list[Retry],
    ) -> None:
        super().__init__(config, prepare)
        self._proposal = proposal
        self._retries = retries

    def propose(self, brief: BriefT, feedback: Feedback) -> tuple[Proposal, Effort]:
        # With no attempts left, the answer that was refused last is submitted, and is not a further attempt.
        retries = self._retries[: self.config.attempts - 1]
        return self._proposal, Effort(kind=self.kind, attempts=len(retries) + 1, retries=retries)

    def _recipient(self) -> str:
        return "Claude Code's model"

    def _budget(self) -> str:
        return f"at most {self.config.attempts} attempts, on Claude Code's account"


def _effort(usage: Usage, retries: list[Retry]) -> Effort:
    return usage.effort.model_copy(update={"attempts": len(retries) + 1, "retries": retries})
