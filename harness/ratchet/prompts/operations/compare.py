"""`prompt compare` as a cycle. The person's edit is its proposal, and the one candidate of its search."""

from ratchet.core import applier
from ratchet.core.change import Attempt, Change, FileScope, Scope
from ratchet.core.cycle import ScopeGate, begin_cycle
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import ReadyEdits
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.evaluator import ChangedFiles, PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.holdout.gate import PromptGate
from ratchet.prompts.operations.comparison import Comparison
from ratchet.prompts.operations.plan import ClimbPlan, plan_climb
from ratchet.prompts.operations.scope import PromptSubject, describe_sending
from ratchet.prompts.search.mutations import ReadyCandidate


class ComparisonEvaluator(PromptEvaluator):
    def __init__(self, comparison: Comparison, client: ModelClient) -> None:
        prompt = comparison.prompt
        super().__init__(prompt.head, prompt.task.name, comparison.config_edit, prompt.files)
        self._gate = PromptGate(prompt.task, client, prompt.ledger)
        self._mutator = ReadyCandidate(comparison.candidate)

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        # The time that a person took to agree to the scope does not count against the budget.
        self._gate.client.budget.restart_clock()
        decision = self._gate.decide(self._gate.search(self._mutator.propose, rounds=1))
        return self.evidence(files, decision.result, decision.reasons)


class ComparisonSubject(PromptSubject[None]):
    def __init__(self, comparison: Comparison, client: ModelClient) -> None:
        super().__init__("compare", comparison.prompt, client)
        removed = [path for path, text in comparison.edited.items() if text is None]
        self.target = self.target.model_copy(update={"removes": removed})
        self.scope = Scope(
            files=FileScope(change=sorted(comparison.files)),
            sends=describe_sending(comparison.prompt.task),
            budget=f"{client.budget.describe()}; one look at the holdout",
        )
        self.brief = None
        self.evaluator = ComparisonEvaluator(comparison, client)


def compare(comparison: Comparison, max_calls: int | None, scope_gate: ScopeGate) -> Change[PromptEvidence]:
    prompt = comparison.prompt
    edits = [applier.rewrite(path, prompt.head, text) for path, text in comparison.edited.items() if text is not None]
    with prompt.open_client(max_calls) as client:
        subject = ComparisonSubject(comparison, client)
        return begin_cycle(prompt.workspace, subject, ReadyEdits(Proposal(edits=edits)), scope_gate).run()


def dry_run(comparison: Comparison, max_calls: int | None) -> ClimbPlan:
    prompt = comparison.prompt
    with prompt.open_client(max_calls) as client:
        return plan_climb(prompt.task, prompt.ledger, client, ReadyCandidate(comparison.candidate), rounds=1)
