"""Tells whether the result of an earlier climb or comparison still holds. It calls no model."""

from ratchet.core.change import Attempt
from ratchet.core.proposal import Reason
from ratchet.prompts.committed import CommittedPrompt
from ratchet.prompts.config_edits import ConfigEdit
from ratchet.prompts.digests import text_digest
from ratchet.prompts.evaluator import ChangedFiles, PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence
from ratchet.prompts.results import ClimbResult, alpha_at
from ratchet.prompts.scorers import falls, guards
from ratchet.prompts.task import configured_part, describe_regime_change

OTHER_EDITS = "The edits do not give the finalist that was measured."
OTHER_INCUMBENT = "The prompt that the finalist met is no longer the incumbent."


class RecheckEvaluator(PromptEvaluator):
    def __init__(self, prompt: CommittedPrompt, attempt: Attempt, result: ClimbResult, edit: ConfigEdit | None) -> None:
        super().__init__(prompt.head, attempt.name, edit, prompt.files)
        self._prompt = prompt
        self._attempt = attempt
        self._result = result

    def evaluate(self, attempt: Attempt, files: ChangedFiles, *, gold: bool) -> PromptEvidence:
        return self._evidence(files, self._why_stale() or self._why_another_change(files) or self._why_against_policy())

    def evaluate_base(self, *, gold: bool) -> PromptEvidence:
        return self._evidence({}, self._why_stale() or OTHER_EDITS)

    def _evidence(self, files: ChangedFiles, problem: str | None) -> PromptEvidence:
        if problem is None:
            return self.evidence(files, self._result)
        # A refused change reveals nothing of the holdout.
        sealed = self._result.model_copy(update={"proof": None, "costs": None})
        message = f"{problem} {self._attempt.action.capitalize()} again."
        return self.evidence(files, sealed, [Reason(code="not-proven", message=message, source=self.name)])

    def _why_stale(self) -> str | None:
        ledger = self._prompt.ledger
        result = self._result
        if not (result.proof and result.look and ledger.verdict(result.look.id) == "passed"):
            return "The ledger has no look that this change passed."
        look = next(look for look in ledger.looks if look.id == result.look.id)
        if result.proof.p > alpha_at(k := ledger.current_k(look)):
            return f"With the looks of other clones this is look {k}, and at that level it does not pass."
        return OTHER_INCUMBENT if text_digest(self._prompt.task.incumbent.text) != result.incumbent else None

    def _why_another_change(self, files: ChangedFiles) -> str | None:
        prompt = self._prompt
        result = self._result
        if self._attempt.action == "compare":
            prompt = prompt.against(self.after(files), result.margin)
            digest = self.digest_of_edit(files)
        elif list(files) == [prompt.path]:
            digest = text_digest(files[prompt.path] or "")
        else:
            return OTHER_INCUMBENT
        if changed := describe_regime_change(configured_part(result.regime), prompt.task.configured_regime):
            return f"Changed since it was measured: {changed}. Scores from two regimes are never pooled."
        return None if result.finalist and digest == result.finalist.sha256 else OTHER_EDITS

    def _why_against_policy(self) -> str | None:
        config = self._prompt.task.config
        train, proof = self._result.train, self._result.proof
        assert train and proof
        for side in (train, proof.holdout):
            if problem := falls.find_missed_floor(side.guarded, config.floors):
                return f"The finalist {problem}."
        if config.strict and guards.is_overfit(train, proof.holdout):
            return "The overfit guard fires, and the config is now strict."
        return None
