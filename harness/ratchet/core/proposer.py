"""What the cycle asks of a proposer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ratchet.core.change import Effort, Scope
from ratchet.core.proposal import Proposal, Reason
from ratchet.workspace.errors import RatchetError

BriefT = TypeVar("BriefT", contravariant=True)
Feedback = Callable[[Proposal], list[Reason]]
"""Returns why a proposal would be refused, as far as that can be told without gold."""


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
    def propose(self, brief: BriefT, feedback: Feedback) -> tuple[Proposal, Effort]: ...


@dataclass
class ReadyEdits(Proposer[object]):
    """Edits that were written before the cycle began."""

    proposal: Proposal
    kind: str = "edits"

    def propose(self, brief: object, feedback: Feedback) -> tuple[Proposal, Effort]:
        return self.proposal, Effort(kind=self.kind)
