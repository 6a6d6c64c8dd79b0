"""The prompt gate: a search on train, then one look at the holdout for its finalist."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, pstdev

from ratchet.core.proposal import Reason
from ratchet.prompts.clients.budget import CallCost, estimated_total
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.dataset.split import input_digests, rows_in
from ratchet.prompts.digests import json_digest, text_digest
from ratchet.prompts.errors import ModelChangedError
from ratchet.prompts.holdout.ledger import Ledger, LookKey, LookVerdict
from ratchet.prompts.holdout.look import judge_look, measure_holdout
from ratchet.prompts.results import ClimbResult, HoldoutLook, HoldoutProof, ModelSpend, PairedComparison, alpha_at
from ratchet.prompts.scorers import guards, statistics
from ratchet.prompts.scorers.paired import count_failed
from ratchet.prompts.search.candidates import ProposeCandidates
from ratchet.prompts.search.halving import ScoredCandidate, TrainSearchResult, run_search
from ratchet.prompts.task import PromptTask, describe_regime_change

OVERFIT = "The gain on train is well above the gain on the holdout, so the search has partly fitted noise."
MOSTLY_UNPARSED = (
    "Most replies on train do not parse, so the scores say little. Ask for the answer alone, raise max_tokens, "
    "or give a `score` function."
)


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
    """Call `search`, and give what it returns to `decide`."""

    task: PromptTask
    client: ModelClient
    ledger: Ledger

    def search(self, propose: ProposeCandidates, rounds: int) -> TrainOutcome:
        """Look for a finalist on train. The holdout is not scored."""
        split = self.task.split
        if not split.train:
            return TrainOutcome(reasons=[self._reason("No unit falls on the train side. Add rows, or smaller groups.")])
        if not statistics.can_pass(len(split.holdout), self._next_alpha()) and not self._may_resume_a_look():
            return TrainOutcome(reasons=[self._holdout_too_small()])
        self.ledger.record_training(input_digests([*split.train, *split.few_shot]))
        warnings = []
        self.client.budget.reserved = self._cost_to_reserve()
        try:
            search = run_search(self.task, self.client, propose, rounds)
        except ModelChangedError as error:
            warnings.append(f"{error.cause} The incumbent was measured again.")
            search = run_search(self.task, self.client, propose, rounds)
        finally:
            self.client.budget.reserved = CallCost()
        return TrainOutcome(search, self._why_no_look(search), warnings)

    def decide_without_look(self, outcome: TrainOutcome) -> GateDecision:
        return GateDecision(self._result(outcome.search, outcome.warnings, self.client.spend), list(outcome.reasons))

    def decide(self, outcome: TrainOutcome) -> GateDecision:
        """Spend one look at the holdout on the finalist, if there is one."""
        finalist = outcome.finalist
        if finalist is None:
            return self.decide_without_look(outcome)
        task = self.task
        text = finalist.candidate.text
        regime = task.regime(self.client.reported_model)
        key = LookKey(text_digest(task.incumbent), text_digest(text), regime, input_digests(task.split.holdout))
        train = finalist.paired.comparison()
        warnings = self._finalist_warnings(finalist, train, regime, outcome.warnings)
        search_spend = self.client.spend

        def refuse(reason: Reason, look: HoldoutLook | None = None) -> GateDecision:
            return GateDecision(self._result(outcome.search, warnings, search_spend, look), [reason])

        earlier = self.ledger.find_look(key)
        if earlier and (verdict := self.ledger.verdict(earlier.id)) and verdict != "passed":
            warnings.append("These two prompts have met before. That verdict stands, and no look was spent.")
            return refuse(self._rejection(verdict, finalist), earlier)
        self._require_budget_for_look(text)
        look = self.ledger.spend_look(task.name, key, len(task.split.holdout))
        if look is None:
            return refuse(self._holdout_too_small())
        paired = measure_holdout(task, self.client, text)
        if count_failed(paired.before) or count_failed(paired.after):
            warnings.append("Some calls on the holdout failed. Each was counted against the finalist.")
        verdict, proof = judge_look(paired, train, task.config, look.alpha, seed=json_digest(regime))
        verdict = self.ledger.record_verdict(look, verdict)
        if verdict != "passed":
            return refuse(self._rejection(verdict, finalist), look)
        if proof and guards.is_overfit(train, proof.holdout):
            warnings.append(f"{OVERFIT} Go by the holdout.")
        return GateDecision(self._result(outcome.search, warnings, self.client.spend, look, proof), [])

    def _cost_to_reserve(self) -> CallCost:
        """Estimate the look before there is a finalist, by taking it to be as long as the incumbent."""
        if not self.client.budget.is_limited:
            return CallCost()
        requests = self.task.requests(self.task.incumbent, rows_in(self.task.split.holdout))
        return estimated_total(self.task.model, [*self.client.uncached(requests), *requests])

    def _require_budget_for_look(self, finalist: str) -> None:
        if self.client.budget.is_limited:
            rows = rows_in(self.task.split.holdout)
            requests = [*self.task.requests(self.task.incumbent, rows), *self.task.requests(finalist, rows)]
            self.client.budget.require(estimated_total(self.task.model, self.client.uncached(requests)))

    def _next_alpha(self) -> float:
        return alpha_at(self.ledger.next_k(input_digests(self.task.split.holdout)))

    def _may_resume_a_look(self) -> bool:
        """Tell whether the incumbent has a look that was not refused. Such a look keeps its level if it is resumed."""
        incumbent = text_digest(self.task.incumbent)
        looks = [look for look in self.ledger.looks if look.incumbent == incumbent]
        return any(self.ledger.verdict(look.id) in (None, "passed") for look in looks)

    def _why_no_look(self, search: TrainSearchResult) -> list[Reason]:
        if search.leak:
            return [search.leak]
        if not search.tried:
            return [self._reason("No candidate differs from the incumbent, so no look was spent.")]
        if search.finalist is None:
            message = "No candidate beats the incumbent on train and clears the guards, so no look was spent."
            return [*search.dropped, self._reason(message)]
        return []

    def _holdout_too_small(self) -> Reason:
        return self._reason(
            f"A holdout of {len(self.task.split.holdout):,} units can give no p as low as {self._next_alpha():.2g}, "
            "the level of the next look, so no look was spent. Add labelled data."
        )

    def _rejection(self, verdict: LookVerdict, finalist: ScoredCandidate) -> Reason:
        """Explain a refused look from train alone, so that it reads the same however near the finalist came."""
        if verdict == "overfit":
            return self._reason(OVERFIT, "overfit")
        differences = finalist.paired.unit_differences
        needed = statistics.units_needed(
            fmean(differences),
            pstdev(differences),
            self._next_alpha(),
            right_or_wrong=self.task.scorer.metric == "exact",
        )
        return self._reason(
            "Not proven, which does not mean no better. To prove a gain like the one on train four times in five, "
            f"the next look needs a holdout of at least {needed:,} units."
        )

    def _reason(self, message: str, code: str = "not-proven") -> Reason:
        return Reason(code=code, message=message, source=self.task.name)

    def _finalist_warnings(
        self, finalist: ScoredCandidate, train: PairedComparison, regime: dict[str, str], from_search: Sequence[str]
    ) -> list[str]:
        warnings = []
        if guards.is_too_good(train, self.task.scorer):
            warnings.append("The result on train may be too good to be true. Check that no label has leaked.")
        warnings += from_search
        looks = [look for look in self.ledger.looks if look.name == self.task.name]
        if looks and (changed := describe_regime_change(looks[-1].regime, regime)):
            warnings.append(f"Changed since the last look: {changed}. No earlier score is compared with these.")
        if guards.is_no_better_than_constant(finalist.paired):
            warnings.append("On train, one fixed answer for every row would score as well as the finalist.")
        return warnings

    def _result(
        self,
        search: TrainSearchResult,
        warnings: Sequence[str],
        spend: ModelSpend,
        look: HoldoutLook | None = None,
        proof: HoldoutProof | None = None,
    ) -> ClimbResult:
        regime = self.task.regime(self.client.reported_model)
        best = None if search.leak else search.finalist or search.closest
        train = best.paired.comparison() if best else None
        warnings = list(warnings)
        if train and min(train.unparsed) > train.rows / 2:
            warnings.append(MOSTLY_UNPARSED)
        if search.failed_calls:
            warnings.append(f"{search.failed_calls:,} of the calls on train failed, and each took the worst score.")
        return ClimbResult(
            metric=self.task.scorer.metric,
            regime=regime,
            fingerprint=json_digest(regime),
            incumbent=text_digest(self.task.incumbent),
            finalist=search.tried[best.candidate.text] if best and search.finalist else None,
            candidates=list(search.tried.values()),
            train=train,
            look=look,
            proof=proof,
            warnings=[*warnings, *self.task.warnings],
            spend=spend,
            mended=best.paired.most_improved() if best else [],
            broken=best.paired.most_worsened() if best else [],
        )
