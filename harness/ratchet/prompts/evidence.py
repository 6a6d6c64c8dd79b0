"""The evidence for a change to a prompt, and its receipt. Both are stored, so their keys are fixed."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from ratchet.core.change import Effort, Evidence, Regime
from ratchet.core.receipts.receipt import Decision, Receipt
from ratchet.prompts.results import GATE_VERSION, ClimbResult, PromptScore, alpha_at
from ratchet.workspace.files import Recording
from ratchet.workspace.models import Frozen

# Format version 1 gives every receipt and outcome the keys of the adapter track. For a prompt they are empty.
EmptyTable = Annotated[dict[str, None], Field(max_length=0)]
EmptyList = Annotated[list[None], Field(max_length=0)]


class PromptRegime(Regime):
    schemas: EmptyTable = {}
    data: EmptyTable = {}
    samples: EmptyTable = {}


class PromptScores(Frozen):
    sources: EmptyTable = {}
    prompts: dict[str, PromptScore] = Field(default={}, exclude_if=lambda prompts: not prompts)


class PromptEvidence(Evidence):
    regime: PromptRegime
    before: PromptScores
    after: PromptScores | None = None
    fields: EmptyList = []
    prompt: ClimbResult | None = Field(default=None, exclude_if=lambda result: result is None)

    @classmethod
    def of(cls, name: str, base: Recording | None, result: ClimbResult | None = None) -> "PromptEvidence":
        """Return the evidence of a climb, or without a result, that of a change which nothing has measured."""
        regime = PromptRegime(evaluator=f"prompt gate {GATE_VERSION}", files=base.digests if base else {})
        if result is None:
            return cls(regime=regime, before=PromptScores(), after=PromptScores(), affected=[name])
        before, after = result.scores
        return cls(
            regime=regime,
            before=PromptScores(prompts={name: before} if before else {}),
            after=PromptScores(prompts={name: after}) if after else None,
            affected=[name],
            prompt=result,
        )

    def receipt_fields(self) -> dict[str, Any]:
        result = self.prompt.without_values() if self.prompt else None
        return {"before": self.before, "after": self.after, "prompt": result}


class PromptReceipt(Receipt):
    VOCABULARY: ClassVar = frozenset({"mutations", "prompt-errors", "not-proven", "overfit", "anomaly", "regression"})

    track: Literal["prompt"]
    action: Literal["climb", "undo", "adopt"]
    regime: PromptRegime
    before: PromptScores
    after: PromptScores | None
    trace: EmptyList = []
    prompt: ClimbResult | None = Field(default=None, exclude_if=lambda result: result is None)

    def problems_in_figures(self, decision: Decision) -> list[str]:
        if self.after is None:
            return ["It has landed without figures."]
        if decision.waived:
            return ["It waives a loss that its figures do not show."]
        if self.status == "adopted" or (self.action == "undo" and self.revises):
            return []
        problem = self._proof_problem(self.after)
        return [problem] if problem else []

    def total_effort(self) -> Effort:
        """The calls to the prompt's model are counted in one budget with the agent's tokens."""
        if self.prompt is None:
            return self.proposer
        spend = self.prompt.spend.model_dump(include={"input_tokens", "output_tokens", "cost_usd"}, exclude_none=True)
        return self.proposer.model_copy(update=spend)

    def _proof_problem(self, after: PromptScores) -> str | None:
        result = self.prompt
        if not (result and result.look and result.proof and result.finalist):
            return "It changes a prompt without a look at the holdout that passed."
        if result.look.alpha != alpha_at(result.look.k) or not result.proof.p <= result.look.alpha:
            return "Its p does not meet the level of its look."
        if [step.after for step in self.steps] != [result.finalist.sha256]:
            return "It lands another prompt than its finalist."
        if result.scores != (self.before.prompts.get(self.name), after.prompts.get(self.name)):
            return "Its scores are not those of its evidence."
        return None
