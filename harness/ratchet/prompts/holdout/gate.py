"""The prompt gate: a search on train, then one look at the holdout for its finalist."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.core.proposal import Reason
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.clients.costs import CallCost
from ratchet.prompts.dataset.split import rows_in
from ratchet.prompts.digests import json_digest, text_digest
from ratchet.prompts.errors import ModelChangedError, PromptRunError
from ratchet.prompts.holdout import explaining
from ratchet.prompts.holdout.ledger import Ledger, LookKey, LookVerdict
from ratchet.prompts.holdout.look import decide_look, measure_holdout
from ratchet.prompts.measuring import expected_cost, running_cost
from ratchet.prompts.results import ClimbResult, HoldoutLook, PairedComparison, RunningCost, alpha_at
from ratchet.prompts.scorers import guards, statistics
from ratchet.prompts.scorers.paired import PairedResults
from ratchet.prompts.search.candidates import ProposeCandidates
from ratchet.prompts.search.halving import ScoredCandidate, TrainSearchResult, run_search
from ratchet.prompts.task import PromptTask, describe_regime_change, settled_part
from ratchet.prompts.version import PromptVersion

NEW_LOOK = "a look that is yet to be spent"


@dataclass(frozen=True)
class TrainOutcome:
    """How a climb stands before any look at the holdout."""

    search: TrainSearchResult = field(default_factory=TrainSearchResult)
    reasons: Sequence[Reason] = ()
    """Why the climb is refused without a look. It is empty if there is a finalist."""
    warnings: Sequence[str] = ()

    @property
    def finalist(self) -> ScoredCandidate | None:
        return None if self.reasons else self.search.finalist


@dataclass(frozen=True)
class GateDecision:
    result: ClimbResult
    reasons: list[Reason]
    """Why the climb is refused. It is empty if the finalist passed."""


@dataclass(frozen=True)
class PromptGate:
    """Call `search`, and give what it returns to `decide`. A comparison is a search with one candidate."""

    task: PromptTask
    client: ModelClient
    ledger: Ledger

    def search(self, propose: ProposeCandidates, rounds: int) -> TrainOutcome:
        """Look for a finalist on train. The holdout is not scored."""
        task = self.task
        if not task.split.train:
            return TrainOutcome(reasons=[self._reason("No unit falls on the train side. Add rows, or smaller groups.")])
        if not statistics.can_pass(len(task.split.holdout), self._next_alpha()) and not self._may_resume_a_look():
            return TrainOutcome(reasons=[self._holdout_too_small()])
        self.ledger.record_split(task.name, task.config, task.split)
        warnings = []
        # There is no finalist yet, so it is taken to be as long as the incumbent.
        self.client.budget.reserved = self._cost_of_look(task.edit or task.incumbent, NEW_LOOK)
        try:
            search = run_search(task, self.client, propose, rounds)
        except ModelChangedError as error:
            warnings.append(f"{error.cause} The incumbent was measured again.")
            search = run_search(task, self.client, propose, rounds)
        finally:
            self.client.budget.reserved = CallCost()
        return TrainOutcome(search, self._why_no_look(search), warnings)

    def decide_without_look(self, outcome: TrainOutcome) -> GateDecision:
        return GateDecision(self._result_on_train(outcome), list(outcome.reasons))

    def decide(self, outcome: TrainOutcome) -> GateDecision:
        """Spend one look at the holdout on the finalist, if there is one."""
        finalist = outcome.finalist
        if finalist is None:
            return self.decide_without_look(outcome)
        # This is all that a refusal shows, so nothing of the holdout can be in it.
        result = self._result_on_train(outcome)
        key = self._look_key(finalist)
        earlier = self.ledger.find_look(key)
        if earlier and (verdict := self.ledger.verdict(earlier.id)) and verdict != "passed":
            met = "These two prompts have met before. That verdict stands, and no look was spent."
            return self._refusal(_with_warnings(result, [met]), earlier, verdict, finalist)
        self.client.budget.require(self._cost_of_look(finalist.candidate.version, earlier.id if earlier else NEW_LOOK))
        look = self.ledger.spend_look(self.task.name, key)
        if look is None:
            return GateDecision(result, [self._holdout_too_small()])
        return self._look(look, result, finalist)

    def _look(self, look: HoldoutLook, result: ClimbResult, finalist: ScoredCandidate) -> GateDecision:
        assert result.train
        paired = measure_holdout(self.task, self.client, finalist.candidate.version, look.id)
        if self.task.margin and guards.has_broken_down(finalist.paired, paired):
            self.client.forget_replies()
            raise PromptRunError(explaining.BROKEN_DOWN, "check the model and the judge; a rerun asks again")
        verdict, proof = decide_look(self.task, paired, result.train, look.alpha, seed=result.fingerprint)
        verdict = self.ledger.record_verdict(look, verdict)
        if proof is None or verdict != "passed":
            return self._refusal(result, look, verdict, finalist)
        revealed = {"look": look, "proof": proof, "spend": self.client.spend, "costs": self._running_costs(paired)}
        warnings = explaining.proof_warnings(self.task, result.train, proof)
        return GateDecision(_with_warnings(result, warnings).model_copy(update=revealed), [])

    def _look_key(self, finalist: ScoredCandidate) -> LookKey:
        task = self.task
        regime = task.regime(self.client)
        return LookKey(text_digest(task.incumbent.text), finalist.candidate.digest, regime, task.split.holdout)

    def _cost_of_look(self, finalist: PromptVersion, look: str) -> CallCost:
        if not self.client.budget.is_limited:
            return CallCost()
        rows = rows_in(self.task.split.holdout)
        sides = (self.task.incumbent, finalist)
        return sum((expected_cost(self.task.scorer, self.client, side, rows, look) for side in sides), CallCost())

    def _next_alpha(self) -> float:
        return alpha_at(self.ledger.next_k(self.task.split.holdout))

    def _may_resume_a_look(self) -> bool:
        """Tell whether the incumbent has a look that was not refused. Such a look keeps its level if it is resumed."""
        incumbent = text_digest(self.task.incumbent.text)
        looks = [look for look in self.ledger.looks if look.incumbent == incumbent]
        return any(self.ledger.verdict(look.id) in (None, "passed") for look in looks)

    def _why_no_look(self, search: TrainSearchResult) -> list[Reason]:
        if search.finalist is None:
            return [*search.dropped, self._reason(explaining.why_no_finalist(self.task, search))]
        if self.task.margin is None or self.ledger.find_look(self._look_key(search.finalist)):
            return []
        problem = explaining.why_margin_is_useless(self.task, search.finalist.paired, self._next_alpha())
        return [self._reason(problem)] if problem else []

    def _holdout_too_small(self) -> Reason:
        return self._reason(
            f"A holdout of {len(self.task.split.holdout):,} units can give no p as low as {self._next_alpha():.2g}, "
            "the level of the next look, so no look was spent. Add labelled data."
        )

    def _refusal(
        self, result: ClimbResult, look: HoldoutLook, verdict: LookVerdict, finalist: ScoredCandidate
    ) -> GateDecision:
        if verdict == "overfit":
            reason = self._reason(explaining.OVERFIT, "overfit")
        else:
            reason = self._reason(explaining.not_proven(self.task, finalist.paired, self._next_alpha()))
        return GateDecision(result.model_copy(update={"look": look}), [reason])

    def _reason(self, message: str, code: str = "not-proven") -> Reason:
        return Reason(code=code, message=message, source=self.task.name)

    def _finalist_warnings(
        self, finalist: ScoredCandidate, train: PairedComparison, regime: dict[str, str]
    ) -> list[str]:
        warnings = []
        if finalist.paired.gain > 0 and guards.is_too_good(train, self.task.scorer):
            warnings.append("The result on train may be too good to be true. Check that no label has leaked.")
        looks = [look for look in self.ledger.looks if look.name == self.task.name]
        if looks and (changed := describe_regime_change(settled_part(looks[-1].regime), settled_part(regime))):
            warnings.append(f"Changed since the last look: {changed}. No earlier score is compared with these.")
        if guards.is_no_better_than_constant(finalist.paired):
            warnings.append("On train, one fixed answer for every row would score as well as the finalist.")
        return warnings

    def _running_costs(self, paired: PairedResults) -> tuple[RunningCost, RunningCost] | None:
        if self.task.edit is None:
            return None
        before = running_cost(self.task.incumbent, paired.before)
        after = running_cost(self.task.edit, paired.after)
        return (before, after) if before and after else None

    def _result_on_train(self, outcome: TrainOutcome) -> ClimbResult:
        search = outcome.search
        regime = self.task.regime(self.client)
        best = search.finalist or search.closest
        train = best.paired.comparison() if best else None
        warnings = self._finalist_warnings(outcome.finalist, train, regime) if outcome.finalist and train else []
        return ClimbResult(
            metric=self.task.scorer.metric,
            regime=regime,
            fingerprint=json_digest(regime),
            incumbent=text_digest(self.task.incumbent.text),
            finalist=search.tried[search.finalist.candidate.digest] if search.finalist else None,
            candidates=list(search.tried.values()),
            train=train,
            margin=self.task.margin,
            costs=self._running_costs(best.paired) if best else None,
            warnings=[*warnings, *outcome.warnings, *explaining.search_warnings(search, train), *self.task.warnings],
            spend=self.client.spend,
            mended=best.paired.most_improved() if best else [],
            broken=best.paired.most_worsened() if best else [],
        )


def _with_warnings(result: ClimbResult, warnings: Sequence[str]) -> ClimbResult:
    return result.model_copy(update={"warnings": [*result.warnings, *warnings]})
