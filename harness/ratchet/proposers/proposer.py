"""What the cycle asks of a proposer, and the two that need no model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from ratchet.adapters.brief import Brief
from ratchet.core.proposal import Proposal, Reason
from ratchet.models.change import Effort, ProposerKind, Scope
from ratchet.workspace.errors import RatchetError

Feedback = Callable[[Proposal], list[Reason]]
"""Why a proposal would be refused, as far as can be told without gold."""


class Unanswered(Exception):
    """A proposer failed. The cycle puts its effort on record, and then raises `error`."""

    def __init__(self, error: RatchetError, effort: Effort) -> None:
        self.error, self.effort = error, effort


class Proposer(ABC):
    kind: ProposerKind

    def terms(self, brief: Brief, scope: Scope) -> Scope:
        """The scope, with whatever else a person must agree to: what leaves the machine, and the budget."""
        return scope

    @abstractmethod
    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]: ...


class Matcher(Proposer):
    kind: ProposerKind = "matcher"

    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]:
        from ratchet.adapters import matcher

        return matcher.propose(brief), Effort(kind=self.kind)


@dataclass
class Ready(Proposer):
    """Edits that were written before the cycle began."""

    proposal: Proposal
    kind: ProposerKind = "edits"

    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]:
        return self.proposal, Effort(kind=self.kind)
