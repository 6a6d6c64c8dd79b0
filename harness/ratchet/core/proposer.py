"""What the cycle asks of a proposer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ratchet.core.change import Effort, Evidence, Scope
from ratchet.core.proposal import Advice, Proposal

BriefT = TypeVar("BriefT", contravariant=True)
Feedback = Callable[[Proposal], Evidence]
"""Evaluates a proposal without gold, and writes nothing. An agent hears of it only through its briefing."""
UNJUDGED = "The agent's answer could not be evaluated."


class Proposed(NamedTuple):
    proposal: Proposal
    effort: Effort
    advice: Advice | None = None
    last_passed: Proposal | None = None
    """The last edits that passed, if the proposal is a refused one or an abstention. They are kept for the person."""


class NoAnswerError(Exception):
    """A proposer failed. The cycle records its effort and `summary` in a receipt, and then raises `error`."""

    def __init__(self, error: Exception, summary: str, effort: Effort, last_passed: Proposal | None = None) -> None:
        self.error = error
        self.summary = summary
        self.effort = effort
        self.last_passed = last_passed


class Proposer(ABC, Generic[BriefT]):
    kind: str
    is_paid = False
    """Whether its edits are kept for the person when they cannot be judged."""

    def extend_scope(self, brief: BriefT, scope: Scope) -> Scope:
        """Add what else a person must agree to: what leaves the machine, and the budget."""
        return scope

    @abstractmethod
    def propose(self, brief: BriefT, feedback: Feedback) -> Proposed: ...


@dataclass
class ReadyEdits(Proposer[object]):
    """Edits that were written before the cycle began."""

    proposal: Proposal
    kind: str = "edits"

    def propose(self, brief: object, feedback: Feedback) -> Proposed:
        return Proposed(self.proposal, Effort(kind=self.kind))
