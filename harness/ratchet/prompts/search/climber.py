"""The proposer of a climb. It brings the candidates, and never sees the holdout."""

from collections.abc import Callable

from ratchet.core.change import Scope
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposed, Proposer
from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.search.candidates import ProposeCandidates
from ratchet.prompts.search.mutations import PromptMutator

TrainSearch = Callable[[ProposeCandidates, int], Proposal]
"""The brief of a climb: it runs candidates on train for some rounds, and returns the edit that gives the finalist."""


class Climber(Proposer[TrainSearch]):
    def __init__(self, mutator: PromptMutator, rounds: int, budget: RunBudget) -> None:
        self.kind = mutator.effort.kind
        self._mutator = mutator
        self._rounds = rounds
        self._budget = budget

    def extend_scope(self, brief: TrainSearch, scope: Scope) -> Scope:
        parts = [self._budget.describe(), self._mutator.describe_budget(), "one look at the holdout"]
        sends = [*scope.sends, *self._mutator.describe_sending()]
        return scope.model_copy(update={"sends": sends, "budget": "; ".join(part for part in parts if part)})

    def propose(self, brief: TrainSearch, feedback: Feedback) -> Proposed:
        # The time that a person took to agree to the scope does not count against the budget.
        self._budget.restart_clock()
        proposal = brief(self._mutator.propose, self._rounds)
        return Proposed(proposal, self._mutator.effort)
