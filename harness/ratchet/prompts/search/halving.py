"""Successive halving on train, for as many rounds as bring new candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.core.proposal import Reason
from ratchet.prompts.clients.client import ModelClient, Stage
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import RowUnit, rows_in
from ratchet.prompts.measuring import measure
from ratchet.prompts.results import CandidateResult
from ratchet.prompts.scorers import falls, guards
from ratchet.prompts.scorers.paired import PairedResults, count_failed
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.search.candidates import PromptCandidate, ProposeCandidates, TrainFeedback
from ratchet.prompts.search.screening import screen
from ratchet.prompts.task import PromptTask
from ratchet.prompts.version import PromptVersion

STAGE_SHARES = (0.25, 0.5, 1)
MIN_CANDIDATES_KEPT = 2


@dataclass(frozen=True)
class ScoredCandidate:
    """A candidate against the incumbent, on as much of train as it has run on."""

    candidate: PromptCandidate
    paired: PairedResults
    anomaly: str | None

    @property
    def rank(self) -> tuple[bool, float, int, str]:
        """The best sorts first. One with an anomaly sorts last, so that it takes no sound candidate's place."""
        return bool(self.anomaly), -self.paired.gain, len(self.candidate.version.text), self.candidate.digest


@dataclass
class TrainSearchResult:
    tried: dict[str, CandidateResult] = field(default_factory=dict)
    """Every candidate, by its digest."""
    dropped: list[Reason] = field(default_factory=list)
    finalist: ScoredCandidate | None = None
    closest: ScoredCandidate | None = None
    """The best candidate that ran on all of train, whether or not it may be the finalist."""
    failed_calls: int = 0


def run_search(task: PromptTask, client: ModelClient, propose: ProposeCandidates, rounds: int) -> TrainSearchResult:
    return _HalvingSearch(task, client).run(propose, rounds)


def halving_stages(train: Sequence[RowUnit], candidates: int) -> list[tuple[Sequence[RowUnit], int]]:
    """Return the units of each stage, and how many candidates run on them: 20, 10 and 5 of twenty."""
    if candidates == 1:
        return [(train, 1)]
    stages = []
    for halvings, share in enumerate(STAGE_SHARES):
        kept = max(MIN_CANDIDATES_KEPT, math.ceil(candidates / 2**halvings))
        stages.append((train[: math.ceil(len(train) * share)], min(candidates, kept)))
    return stages


class _HalvingSearch:
    def __init__(self, task: PromptTask, client: ModelClient) -> None:
        self._task = task
        self._client = client
        self._result = TrainSearchResult()

    def run(self, propose: ProposeCandidates, rounds: int) -> TrainSearchResult:
        task = self._task
        result = self._result
        rows = rows_in(task.searched)
        [incumbent] = self._measure([task.incumbent], rows, Stage("The incumbent on train"))
        for round_number in range(1, rounds + 1):
            best = result.finalist.candidate.version if result.finalist else task.incumbent
            best_results = result.finalist.paired.after if result.finalist else incumbent
            offered = propose(TrainFeedback(round_number, best, rows, best_results, task.scorer.best, task.columns))
            tried_before = len(result.tried)
            candidates = self._admit(offered, round_number)
            if len(result.tried) == tried_before:
                break
            for scored in self._halve(candidates, incumbent, round_number):
                self._consider_as_finalist(scored)
        return result

    def _admit(self, offered: Sequence[PromptCandidate], round_number: int) -> list[PromptCandidate]:
        """Record the candidates that are new, and return those whose text passes the guards."""
        result = self._result
        new = [candidate for candidate in offered if candidate.digest not in result.tried]
        admitted = []
        for candidate, problem in screen(self._task, new).items():
            digest = candidate.digest
            result.tried[digest] = CandidateResult(name=candidate.name, round=round_number, sha256=digest)
            if problem is None:
                admitted.append(candidate)
            else:
                self._drop(candidate, "anomaly", problem)
        return admitted

    def _halve(
        self, candidates: list[PromptCandidate], incumbent: list[ScoredReply], round_number: int
    ) -> list[ScoredCandidate]:
        """Return the candidates that reach all of train, the best first."""
        results: dict[PromptCandidate, list[ScoredReply]] = {candidate: [] for candidate in candidates}
        ranked: list[ScoredCandidate] = []
        rows_done = 0
        for units, kept in halving_stages(self._task.searched, len(candidates)):
            if ranked:
                candidates = self._keep_best(ranked, kept)
            rows = rows_in(units)
            stage = Stage(f"Round {round_number}: {len(candidates)} on {len(rows):,} rows", is_trial=True)
            measured = self._measure([candidate.version for candidate in candidates], rows[rows_done:], stage)
            ranked = []
            for candidate, new_results in zip(candidates, measured, strict=True):
                results[candidate] = results[candidate] + new_results
                paired = PairedResults(self._task.scorer, units, incumbent[: len(rows)], results[candidate])
                anomaly = guards.find_failures(paired) or guards.find_anomaly(paired)
                ranked.append(ScoredCandidate(candidate, paired, anomaly))
                self._update_record(candidate, rows=len(rows), gain=paired.gain)
            ranked.sort(key=lambda scored: scored.rank)
            rows_done = len(rows)
        return ranked

    def _keep_best(self, ranked: Sequence[ScoredCandidate], kept: int) -> list[PromptCandidate]:
        for scored in ranked[kept:]:
            if scored.anomaly:
                self._drop(scored.candidate, "anomaly", scored.anomaly)
        return [scored.candidate for scored in ranked[:kept]]

    def _consider_as_finalist(self, scored: ScoredCandidate) -> None:
        result = self._result
        if result.closest is None or scored.rank < result.closest.rank:
            result.closest = scored
        floors = self._task.config.floors
        is_good_enough = scored.paired.gain > -self._task.allowed_loss
        if scored.anomaly:
            self._drop(scored.candidate, "anomaly", scored.anomaly)
        elif floors and (problem := falls.find_missed_floor(scored.paired.guarded, floors)):
            self._drop(scored.candidate, "regression", problem)
        elif is_good_enough and (result.finalist is None or scored.rank < result.finalist.rank):
            result.finalist = scored

    def _measure(
        self, versions: Sequence[PromptVersion], rows: Sequence[LabelledRow], stage: Stage
    ) -> list[list[ScoredReply]]:
        results = measure(self._task.scorer, self._client, versions, rows, stage)
        self._result.failed_calls += sum(map(count_failed, results))
        return results

    def _drop(self, candidate: PromptCandidate, code: str, problem: str) -> None:
        self._update_record(candidate, dropped=problem)
        self._result.dropped.append(Reason(code=code, message=f"{candidate.name} {problem}.", source=self._task.name))

    def _update_record(self, candidate: PromptCandidate, **fields: object) -> None:
        tried = self._result.tried
        tried[candidate.digest] = tried[candidate.digest].model_copy(update=fields)
