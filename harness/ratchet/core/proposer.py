"""What the cycle asks of a proposer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ratchet.core.change import Effort, Evidence, Scope
from ratchet.core.proposal import Advice, Proposal
from ratchet.workspace.errors import RatchetError

BriefT = TypeVar("BriefT", contravariant=True)
Feedback = Callable[[Proposal], Evidence]
"""Evaluates a proposal without gold, and writes nothing. An agent hears of it only through its briefing."""


class Proposed(NamedTuple):
    proposal: Proposal
    effort: Effort
    advice: Advice | None = None


class NoAnswerError(Exception):
    """A proposer failed. The cycle records its effort and `summary` in a receipt, and then raises `error`."""

    def __init__(self, error: RatchetError, summary: str, effort: Effort) -> None:
        self.error = error
        self.summary = summary
        self.effort = effort


class Proposer(ABC, Generic[BriefT]):
    kind: str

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
