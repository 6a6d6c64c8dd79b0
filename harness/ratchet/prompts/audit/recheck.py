"""Evaluates a change to a prompt without calling a model."""

from collections.abc import Mapping

from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.core.subject import Evaluator
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.digests import text_digest
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.results import ClimbResult, alpha_at
from ratchet.prompts.scorers import guards
from ratchet.prompts.task import REPORTED_MODEL, describe_regime_change
from ratchet.workspace.files import Recording
from ratchet.workspace.git import Tree


class UnmeasuredEvaluator(Evaluator[PromptEvidence]):
    """Going back to an earlier prompt is a person's decision. It claims no gain, so it spends no look."""

    def __init__(self, head: Tree, name: str) -> None:
        self.head = head
        self.base = Recording(head)
        self._name = name

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> PromptEvidence:
        return self.evaluate_base(gold=gold)

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return PromptEvidence.of(self._name, self.base)


class RecheckEvaluator(Evaluator[PromptEvidence]):
    """Tells whether the result of an earlier climb still holds."""

    def __init__(self, prompt: CommittedPrompt, attempt: Attempt, result: ClimbResult) -> None:
        self.head = prompt.head
        self.base = prompt.files
        self._prompt = prompt
        self._attempt = attempt
        self._result = result

    def evaluate(self, attempt: Attempt, files: Mapping[str, str | None], *, gold: bool) -> PromptEvidence:
        finalist = self._result.finalist
        digests = {path: text_digest(text or "") for path, text in files.items()}
        problem = self._why_stale()
        if problem is None and (finalist is None or digests != {self._prompt.path: finalist.sha256}):
            problem = "The edits do not give the finalist that was measured."
        return self._evidence(problem)

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self._evidence(self._why_stale())

    def _evidence(self, problem: str | None) -> PromptEvidence:
        name = self._attempt.name
        if problem is None:
            return PromptEvidence.of(name, self.base, self._result)
        # A refused change reveals nothing of the holdout.
        evidence = PromptEvidence.of(name, self.base, self._result.model_copy(update={"proof": None}))
        reason = Reason(code="not-proven", message=f"{problem} Climb again.", source=name)
        return evidence.model_copy(update={"reasons": [reason]})

    def _why_stale(self) -> str | None:
        task = self._prompt.task
        ledger = self._prompt.ledger
        result = self._result
        if not (result.train and result.proof and result.look and ledger.verdict(result.look.id) == "passed"):
            return "The ledger has no look that this change passed."
        look = next(look for look in ledger.looks if look.id == result.look.id)
        if result.proof.p > alpha_at(k := ledger.current_k(look)):
            return f"With the looks of other clones this is look {k}, and at that level it does not pass."
        if text_digest(task.incumbent) != result.incumbent or [self._prompt.path] != self._attempt.scope.files.change:
            return "The prompt that the finalist beat is no longer the incumbent."
        if changed := describe_regime_change(result.regime, task.regime(result.regime[REPORTED_MODEL])):
            return f"Changed since it was measured: {changed}. Scores from two regimes are never pooled."
        classes = [*result.train.classes, *result.proof.holdout.classes]
        if problem := guards.find_missed_floor(classes, task.config.floors):
            return f"The finalist {problem}."
        if task.config.strict and guards.is_overfit(result.train, result.proof.holdout):
            return "The overfit guard fires, and the config is now strict."
        return None
