"""The evidence for a change to a prompt, and its receipt. Both are stored, so their keys are fixed."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from ratchet.core.change import EVERY_FIELD, Effort, Evidence, Loss, Regime
from ratchet.core.receipts.receipt import Decision, Receipt, Step
from ratchet.prompts.config_edits import ConfigEdit, Values
from ratchet.prompts.digests import json_digest
from ratchet.prompts.results import GATE_VERSION, ClimbResult, PromptScore, alpha_at
from ratchet.prompts.scorers.falls import find_falls
from ratchet.prompts.setups import PATH_PREFIX, setup_path, without_text
from ratchet.workspace.config import CONFIG
from ratchet.workspace.files import Recording
from ratchet.workspace.models import Frozen

# Format version 1 gives every receipt and outcome the keys of the adapter track. For a prompt they are empty.
EmptyTable = Annotated[dict[str, None], Field(max_length=0)]
EmptyList = Annotated[list[None], Field(max_length=0)]
UNMEASURED = "unmeasured"
"""The measure of the loss of another prompt, whose replies the change affects as well."""


def evaluator_name(gate_version: str) -> str:
    return f"prompt gate {gate_version}"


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
    settings: list[Step] = Field(default=[], exclude_if=lambda steps: not steps)
    config_edit: ConfigEdit | None = Field(default=None, exclude_if=lambda edit: edit is None)
    """This is set in a comparison, and in the undoing of one."""
    earlier_values: Values = Field(default={}, exclude_if=lambda values: not values)
    """What the keys that it changes held before."""
    file: str | None = Field(default=None, exclude_if=lambda file: file is None)
    """The prompt's file once such a change has landed."""

    @classmethod
    def of(cls, name: str, base: Recording | None, result: ClimbResult | None = None) -> "PromptEvidence":
        """Return the evidence of a climb, or without a result, that of a change which nothing has measured."""
        regime = PromptRegime(evaluator=evaluator_name(GATE_VERSION), files=base.digests if base else {})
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
        figures = {"before": self.before, "after": self.after, "prompt": result}
        return {**figures, "settings": self.settings, "file": self.file, "earlier_values": self.earlier_values}

    def figures(self, *, across_versions: bool) -> object:
        return self.before, self.after, self.prompt


class PromptReceipt(Receipt):
    VOCABULARY: ClassVar = frozenset(
        {"mutations", "reflect", "prompt-errors", "not-proven", "overfit", "anomaly", "regression"}
    )

    track: Literal["prompt"]
    action: Literal["climb", "compare", "undo", "adopt"]
    regime: PromptRegime
    before: PromptScores
    after: PromptScores | None
    trace: EmptyList = []
    prompt: ClimbResult | None = Field(default=None, exclude_if=lambda result: result is None)
    file: str | None = Field(default=None, exclude_if=lambda file: file is None)
    """The prompt's file after a change whose steps may be on other files too."""
    earlier_values: Values = Field(default={}, exclude_if=lambda values: not values)
    """What the changed keys of the config held before. A squash may drop that version, and `undo` needs them."""

    def problems_in_figures(self, decision: Decision) -> list[str]:
        if self.after is None:
            return ["It has landed without figures."]
        if decision.waived != self.losses():
            return ["Its waivers are not for the losses that its figures show."]
        if self.status == "adopted" or (self.action == "undo" and self.revises):
            return []
        problem = self._proof_problem(self.after)
        return [problem] if problem else []

    def losses(self) -> list[Loss]:
        # Version 1 of the gate asked for no waivers.
        if self.status == "adopted" or self.regime.evaluator == evaluator_name("1"):
            return []
        return find_losses(self.name, self.prompt, self.settings)

    @property
    def setup_change(self) -> list[str | None]:
        """The prompt's set-up before and after, if the receipt changes more than its text. Otherwise it is empty."""
        for step in self.settings:
            before, after = without_text(step.before), without_text(step.after)
            if step.path == setup_path(self.name) and before != after:
                return [before, after]
        return []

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
        if not self._lands(result.finalist.sha256) or (result.margin and self.action != "compare"):
            return "It lands another prompt than its finalist."
        if result.scores != (self.before.prompts.get(self.name), after.prompts.get(self.name)):
            return "Its scores are not those of its evidence."
        return None

    def _lands(self, finalist: str) -> bool:
        if self.action == "compare":
            return edit_digest(self.name, {step.path: step.after for step in self.steps}, self.settings) == finalist
        keeps_own_setup = all(without_text(step.before) == without_text(step.after) for step in self.settings)
        return keeps_own_setup and [step.after for step in self.steps] == [finalist]


def edit_digest(name: str, digests: Mapping[str, str | None], settings: Sequence[Step]) -> str:
    """Return the digest by which the ledger knows an edit: that of the files that it writes, and of its set-up."""
    own = [(step.before, step.after) for step in settings if step.path == setup_path(name)]
    return json_digest({path: digest for path, digest in digests.items() if path != CONFIG}, own)


def find_losses(name: str, result: ClimbResult | None, settings: Sequence[Step]) -> list[Loss]:
    """Return each class or field that falls beyond chance, and each other prompt that the change affects."""
    losses = []
    if result and result.train and result.proof:
        measure = "recall" if result.metric == "exact" else "score"
        holdout = result.proof.holdout.guarded
        for fall in find_falls(result.train.guarded, holdout):
            where = "on the holdout" if fall in holdout else "over all rows"
            before, after = round(fall.before, 6), round(fall.after, 6)
            losses.append(Loss(source=name, field=fall.name, measure=f"{measure} {where}", before=before, after=after))
    for step in settings:
        if (other := step.path.removeprefix(PATH_PREFIX)) != name:
            losses.append(Loss(source=other, field=EVERY_FIELD, measure=UNMEASURED, before=0, after=None))
    return losses
