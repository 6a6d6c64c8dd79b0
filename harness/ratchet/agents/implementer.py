"""The implementer as a proposer: through the SDK, or as an agent that someone else runs."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ratchet.agents.credentials import describe_connection
from ratchet.agents.usage import AgentError, AgentInterruptedError
from ratchet.core.briefing import Briefing
from ratchet.core.change import Effort, Retry, Scope
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import BriefT, Feedback, NoAnswerError, Proposed, Proposer
from ratchet.core.views.text import count
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import RatchetError

if TYPE_CHECKING:
    from ratchet.agents.team import Team

Prepare = Callable[[BriefT, Scope, AgentConfig], Briefing[Any]]
"""A track's way to make a briefing from its brief."""
ANY_CLIENT = "the model of Claude Code, or of another MCP client"
"""Whoever takes up a briefing that a person has opened."""


class Implementer(Proposer[BriefT]):
    kind = "claude"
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
        team = self.team(feedback)
        with as_no_answer(team):
            return asyncio.run(team.propose())

    def team(self, feedback: Feedback) -> "Team":
        from ratchet.agents.team import Team  # noqa: PLC0415 - the SDK takes a second to import

        return Team(self.briefing, feedback, self.config)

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
    """Claude Code or another client runs the agent, so Ratchet can neither cap nor count what it spends."""

    def __init__(self, config: AgentConfig, prepare: Prepare[BriefT], kind: str, recipient: str = ANY_CLIENT) -> None:
        super().__init__(config, prepare)
        self.kind = kind
        self._whose = recipient

    def take_answer(self, proposal: Proposal, retries: list[Retry], **effort: Any) -> None:
        # With no attempts left, the answer that was refused last is submitted, and is not a further attempt.
        retries = retries[: self.config.attempts - 1]
        attempts = len(retries) + bool(proposal.edits)
        self._answer = Proposed(proposal, Effort(kind=self.kind, attempts=attempts, retries=retries, **effort))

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
    """Turn whatever stops the agents into a `NoAnswerError`, which has what they cost."""
    try:
        yield
    except (KeyboardInterrupt, asyncio.CancelledError):
        interrupted = AgentInterruptedError()
        raise NoAnswerError(interrupted, interrupted.summary, team.effort) from None
    except AgentError as error:
        raise NoAnswerError(error, error.summary, team.effort) from None
    except RatchetError as error:
        raise NoAnswerError(error, "The agent's answer could not be evaluated.", team.effort) from None
