"""The implementer as a proposer: through the SDK, or as an agent that someone else runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ratchet.agents.credentials import describe_connection
from ratchet.agents.usage import AgentError, AgentInterruptedError, Stopwatch
from ratchet.core.briefing import Briefing
from ratchet.core.change import Effort, Retry, Scope
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import UNJUDGED, BriefT, Feedback, NoAnswerError, Proposed, Proposer
from ratchet.core.views.text import count
from ratchet.workspace.config import AgentConfig

if TYPE_CHECKING:
    from ratchet.agents.team import Team

Prepare = Callable[[BriefT, Scope, AgentConfig], Briefing[Any]]
"""A track's way to make a briefing from its brief."""
ANY_CLIENT = "the model of Claude Code, or of another MCP client"
"""Whoever takes up a briefing that a person has opened."""


class Implementer(Proposer[BriefT]):
    kind = "claude"
    is_paid = True
    briefing: Briefing[Any]
    """This is set by `extend_scope`, so that what is sent is exactly what the person agreed to."""

    def __init__(self, config: AgentConfig, prepare: Prepare[BriefT]) -> None:
        self.config = config
        self._prepare = prepare

    def extend_scope(self, brief: BriefT, scope: Scope) -> Scope:
        self.briefing = self._prepare(brief, scope, self.config)
        first, *rest = self.briefing.sends
        sends = [f"to {self._recipient()}: {first}", *rest, *self._connection()]
        return scope.model_copy(update={"sends": sends, "budget": self._budget()})

    def propose(self, brief: BriefT, feedback: Feedback) -> Proposed:
        import asyncio  # noqa: PLC0415 - slow to import, and a cycle with no agent needs none of it

        team = self.team(feedback)
        with as_no_answer(team):
            return asyncio.run(team.propose())

    def team(self, feedback: Feedback, busy: Stopwatch | None = None) -> "Team":
        from ratchet.agents.team import Team  # noqa: PLC0415 - the SDK takes a second to import

        return Team(self.briefing, feedback, self.config, busy)

    def _recipient(self) -> str:
        return self.config.model or "Claude"

    def _connection(self) -> list[str]:
        return [describe_connection()]

    def _budget(self) -> str:
        config = self.config
        limits = f"${config.dollars:g}, {config.turns} turns and {config.seconds:g} s in all"
        review = " and a second agent's review" if config.reviewer else ""
        return f"{limits}, over at most {count(config.attempts, 'attempt')}{review}"


class OutsideAgent(Implementer[BriefT]):
    """Claude Code or another client runs the agent, so it has no reviewer, and Ratchet cannot cap what it spends."""

    def __init__(self, config: AgentConfig, prepare: Prepare[BriefT], kind: str, recipient: str = ANY_CLIENT) -> None:
        super().__init__(config.model_copy(update={"reviewer": False}), prepare)
        self.kind = kind
        self._whose = recipient

    def take_answer(
        self, proposal: Proposal, retries: list[Retry], last_passed: Proposal | None = None, **effort: Any
    ) -> None:
        # With no attempts left, the answer that was refused last is submitted, and is not a further attempt.
        retries = retries[: self.config.attempts - 1]
        attempts = len(retries) + bool(proposal.edits)
        spent = Effort(kind=self.kind, attempts=attempts, retries=retries, **effort)
        self._answer = Proposed(proposal, spent, last_passed=last_passed)

    def propose(self, brief: BriefT, feedback: Feedback) -> Proposed:
        return self._answer

    def _recipient(self) -> str:
        return self._whose

    def _connection(self) -> list[str]:
        return []

    def _budget(self) -> str:
        return (
            f"at most {count(self.config.attempts, 'attempt')} and {self.config.turns} tries, on your agent's account"
        )


@contextmanager
def as_no_answer(team: "Team") -> Iterator[None]:
    """Turn whatever stops the agents into a `NoAnswerError`, which has their cost and their last edits that passed."""
    import asyncio  # noqa: PLC0415 - slow to import, and a cycle with no agent needs none of it

    try:
        yield
    except (Exception, KeyboardInterrupt, asyncio.CancelledError) as error:
        cause = error if isinstance(error, Exception) else AgentInterruptedError()
        summary = cause.summary if isinstance(cause, AgentError) else UNJUDGED
        raise NoAnswerError(cause, summary, team.effort, team.trials.last_passed) from None
