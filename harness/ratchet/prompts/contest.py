"""The prompt gate: a search on train, then one look at the holdout for its finalist."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, pstdev
from typing import Any

from ratchet.core.proposal import Reason
from ratchet.prompts import guards, statistics
from ratchet.prompts.budget import Cost, estimate
from ratchet.prompts.calls import Caller, ModelChangedError
from ratchet.prompts.comparing import Paired
from ratchet.prompts.data import Row, digest
from ratchet.prompts.ledger import Ledger, Verdict
from ratchet.prompts.results import ClimbResult, Comparison, Look, Proof, alpha_at
from ratchet.prompts.scoring import Result
from ratchet.prompts.search import Entrant, Mutate, Search
from ratchet.prompts.split import digests, rows_in
from ratchet.prompts.task import Task, changes, text_digest

OVERFIT = "The gain on train is well above the gain on the holdout, so the search has partly fitted noise."
UNREAD = (
    "Most replies on train do not parse, so the scores say little. Ask for the answer alone, raise max_tokens, "
    "or give a `score` function."
)


@dataclass(frozen=True)
class Decided:
    evidence: ClimbResult
    reasons: list[Reason]
    """Empty if the finalist passed."""


def measure(
    task: Task, caller: Caller, prompts: Sequence[str], rows: Sequence[Row], work: str, *, private: bool = False
) -> list[list[Result]]:
    replies = iter(caller.ask([one for text in prompts for one in task.requests(text, rows)], work, private=private))
    return [[task.scorer.result(next(replies), row) for row in rows] for _ in prompts]


def on_holdout(task: Task, caller: Caller, finalist: str) -> Paired:
    units = task.split.holdout
    before, after = measure(task, caller, [task.incumbent, finalist], rows_in(units), "The holdout", private=True)
    # A failed call counts against the finalist on either side, so that an outage cannot produce a win.
    before = [one._replace(score=task.scorer.best) if one.reply is None else one for one in before]
    return Paired(task.scorer, units, before, after)


@dataclass
class Contest:
    task: Task
    caller: Caller
    ledger: Ledger
    warnings: list[str] = field(default_factory=list)
    _result: Search | None = None
    _refusal: list[Reason] = field(default_factory=list)

    def search(self, mutate: Mutate, rounds: int) -> str | None:
        """Search on train, and return the finalist's text if there is one. The holdout is not scored."""
        task = self.task
        if not task.split.train:
            self._refusal = [self._reason("No unit falls on the train side. Add rows, or smaller groups.")]
            return None
        if not statistics.can_pass(len(task.split.holdout), self._next_alpha) and not self._may_resume:
            self._refusal = [self._too_small()]
            return None
        self.ledger.train_on(digests([*task.split.train, *task.split.few_shot]))
        search = self._result = self._search(mutate, rounds)
        if search.leak:
            self._refusal = [search.leak]
        elif not search.tried:
            self._refusal = [self._reason("No candidate differs from the incumbent, so no look was spent.")]
        elif search.finalist is None:
            message = "No candidate beats the incumbent on train and clears the guards, so no look was spent."
            self._refusal = [*search.dropped, self._reason(message)]
        else:
            return search.finalist.candidate.text
        return None

    def train_result(self) -> Decided:
        """Return what the search found, without a look at the holdout."""
        return self._refused(self._result, *self._refusal)

    def decide(self) -> Decided:
        """Spend one look at the holdout on the search's finalist, if it has one."""
        if self._refusal or self._result is None or self._result.finalist is None:
            return self.train_result()
        return self._look(self._result, self._result.finalist)

    def _search(self, mutate: Mutate, rounds: int) -> Search:
        task, caller = self.task, self.caller
        if caller.budget.limited:
            requests = task.requests(task.incumbent, rows_in(task.split.holdout))
            caller.budget.reserved = estimate(task.model, [*caller.missing(requests), *requests])

        def attempt() -> Search:
            return Search(task, lambda *asked: measure(task, caller, *asked)).run(mutate, rounds)

        try:
            return attempt()
        except ModelChangedError as error:
            self.warnings.append(f"{error.cause} The incumbent was measured again.")
            return attempt()
        finally:
            caller.budget.reserved = Cost()

    def _look(self, search: Search, finalist: Entrant) -> Decided:
        task, caller, text = self.task, self.caller, finalist.candidate.text
        prompts, regime = (text_digest(task.incumbent), text_digest(text)), task.regime(caller.reported)
        holdout, train, searched = digests(task.split.holdout), finalist.paired.comparison(), caller.spend
        self._warn(finalist, train, regime)
        earlier = self.ledger.earlier(prompts, regime, holdout)
        verdict = earlier and self.ledger.verdict(earlier.id)
        if earlier and verdict and verdict != "passed":
            self.warnings.append("These two prompts have met before. That verdict stands, and no look was spent.")
            return self._refused(search, self._rejection(verdict, finalist), look=earlier)
        if caller.budget.limited:
            rows = rows_in(task.split.holdout)
            missing = caller.missing([*task.requests(task.incumbent, rows), *task.requests(text, rows)])
            caller.budget.require(estimate(task.model, missing))
        look = self.ledger.spend(task.name, prompts, regime, holdout, len(task.split.holdout))
        if look is None:
            return self._refused(search, self._too_small())
        paired = on_holdout(task, caller, text)
        if any(one.reply is None for one in (*paired.before, *paired.after)):
            self.warnings.append("Some calls on the holdout failed. Each was counted against the finalist.")
        verdict, proof = self._judge(paired, train, look, digest(regime))
        verdict = self.ledger.settle(look, verdict)
        if verdict != "passed":
            return self._refused(search, self._rejection(verdict, finalist), look=look, spend=searched)
        if proof and guards.overfit(train, proof.holdout):
            self.warnings.append(f"{OVERFIT} Go by the holdout.")
        return Decided(self._evidence(search, look=look, proof=proof), [])

    def _warn(self, finalist: Entrant, train: Comparison, regime: dict[str, str]) -> None:
        task = self.task
        earlier = [one.regime for one in self.ledger.looks if one.name == task.name]
        if earlier and (changed := changes(earlier[-1], regime)):
            self.warnings.append(f"Changed since the last look: {changed}. No earlier score is compared with these.")
        if guards.too_good(train, task.scorer):
            self.warnings.insert(0, "The result on train may be too good to be true. Check that no label has leaked.")
        if guards.no_better_than_constant(finalist.paired):
            self.warnings.append("On train, one fixed answer for every row would score as well as the finalist.")

    def _judge(self, paired: Paired, train: Comparison, look: Look, seed: str) -> tuple[Verdict, Proof | None]:
        config, outcomes = self.task.config, paired.outcomes()
        test, p = statistics.paired_test(outcomes, look.alpha, seed)
        if p > look.alpha or guards.anomaly(paired) or guards.under_floor(paired.classes, config.floors):
            return "not-proven", None
        holdout = paired.comparison()
        if config.strict and guards.overfit(train, holdout):
            return "overfit", None
        interval = statistics.interval(outcomes, seed)
        return "passed", Proof(holdout=holdout, test=test, p=p, interval=interval, outcomes=outcomes)

    def _rejection(self, verdict: Verdict, finalist: Entrant) -> Reason:
        """Made from train alone, so that it is the same however near the finalist came."""
        if verdict == "overfit":
            return self._reason(OVERFIT, "overfit")
        moves, exact = finalist.paired.differences, self.task.scorer.metric == "exact"
        needed = statistics.units_needed(fmean(moves), pstdev(moves), self._next_alpha, right_or_wrong=exact)
        return self._reason(
            "Not proven, which does not mean no better. To prove a gain like the one on train four times in five, "
            f"the next look needs a holdout of at least {needed:,} units."
        )

    def _too_small(self) -> Reason:
        return self._reason(
            f"A holdout of {len(self.task.split.holdout):,} units can give no p as low as {self._next_alpha:.2g}, "
            "the level of the next look, so no look was spent. Add labelled data."
        )

    @property
    def _next_alpha(self) -> float:
        return alpha_at(self.ledger.next_k(digests(self.task.split.holdout)))

    @property
    def _may_resume(self) -> bool:
        mine = (one for one in self.ledger.looks if one.incumbent == text_digest(self.task.incumbent))
        return any(self.ledger.verdict(one.id) in (None, "passed") for one in mine)

    def _reason(self, message: str, code: str = "not-proven") -> Reason:
        return Reason(code=code, message=message, source=self.task.name)

    def _refused(self, search: Search | None, *reasons: Reason, **facts: Any) -> Decided:
        return Decided(self._evidence(search, **facts), list(reasons))

    def _evidence(self, search: Search | None, **facts: Any) -> ClimbResult:
        task, regime = self.task, self.task.regime(self.caller.reported)
        facts = {"spend": self.caller.spend, **facts}
        if search:
            facts["candidates"] = list(search.tried.values())
        if search and not search.leak and (best := search.finalist or search.closest):
            train = best.paired.comparison()
            facts |= {"train": train, "mended": best.paired.examples(1), "broken": best.paired.examples(-1)}
            facts["finalist"] = search.tried[best.candidate.text] if search.finalist else None
            if min(train.unparsed) > train.rows / 2:
                self.warnings.append(UNREAD)
        if search and search.failed:
            self.warnings.append(f"{search.failed:,} of the calls on train failed, and each took the worst score.")
        return ClimbResult(
            metric=task.scorer.metric,
            regime=regime,
            fingerprint=digest(regime),
            incumbent=text_digest(task.incumbent),
            warnings=[*self.warnings, *task.warnings],
            **facts,
        )
