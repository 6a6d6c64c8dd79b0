"""Successive halving on train, for as many rounds as bring new candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ratchet.core.proposal import Reason
from ratchet.prompts.clients.client import ModelClient
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.dataset.split import RowUnit, rows_in
from ratchet.prompts.digests import text_digest
from ratchet.prompts.measuring import measure
from ratchet.prompts.results import CandidateResult
from ratchet.prompts.scorers import guards
from ratchet.prompts.scorers.paired import PairedResults, count_failed
from ratchet.prompts.scorers.scorer import ScoredReply
from ratchet.prompts.search.candidates import PromptCandidate, ProposeCandidates, TrainFeedback
from ratchet.prompts.search.screening import QUOTES_HOLDOUT, screen
from ratchet.prompts.task import PromptTask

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
        return bool(self.anomaly), -self.paired.gain, len(self.candidate.text), text_digest(self.candidate.text)


@dataclass
class TrainSearchResult:
    tried: dict[str, CandidateResult] = field(default_factory=dict)
    """Every candidate, by its text."""
    dropped: list[Reason] = field(default_factory=list)
    leak: Reason | None = None
    """Set if a candidate quotes the holdout. Its author has then seen it, so no candidate can be trusted."""
    finalist: ScoredCandidate | None = None
    closest: ScoredCandidate | None = None
    """The best candidate that ran on all of train, whether or not it may be the finalist."""
    failed_calls: int = 0


def run_search(task: PromptTask, client: ModelClient, propose: ProposeCandidates, rounds: int) -> TrainSearchResult:
    return _HalvingSearch(task, client).run(propose, rounds)


def halving_stages(train: Sequence[RowUnit], candidates: int) -> list[tuple[Sequence[RowUnit], int]]:
    """Return the units of each stage, and how many candidates run on them: 20, 10 and 5 of twenty."""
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
        rows = rows_in(task.split.train)
        [incumbent] = self._measure([task.incumbent], rows, "The incumbent on train")
        for round_number in range(1, rounds + 1):
            best_prompt = result.finalist.candidate.text if result.finalist else task.incumbent
            best_results = result.finalist.paired.after if result.finalist else incumbent
            offered = propose(TrainFeedback(round_number, best_prompt, rows, best_results, task.scorer.best))
            tried_before = len(result.tried)
            candidates = self._admit(offered, round_number)
            if result.leak or len(result.tried) == tried_before:
                break
            for scored in self._halve(candidates, incumbent, round_number):
                self._consider_as_finalist(scored)
        return result

    def _admit(self, offered: Sequence[PromptCandidate], round_number: int) -> list[PromptCandidate]:
        """Record the candidates that are new, and return those whose text passes the guards."""
        result = self._result
        new = [candidate for candidate in offered if candidate.text not in result.tried]
        admitted = []
        for candidate, problem in screen(self._task, new).items():
            digest = text_digest(candidate.text)
            result.tried[candidate.text] = CandidateResult(name=candidate.name, round=round_number, sha256=digest)
            if problem is None:
                admitted.append(candidate)
                continue
            reason = self._drop(candidate, "anomaly", problem)
            if problem == QUOTES_HOLDOUT:
                result.leak = reason
        return admitted

    def _halve(
        self, candidates: list[PromptCandidate], incumbent: list[ScoredReply], round_number: int
    ) -> list[ScoredCandidate]:
        """Return the candidates that reach all of train, the best first."""
        results: dict[PromptCandidate, list[ScoredReply]] = {candidate: [] for candidate in candidates}
        ranked: list[ScoredCandidate] = []
        rows_done = 0
        for units, kept in halving_stages(self._task.split.train, len(candidates)):
            if ranked:
                candidates = self._keep_best(ranked, kept)
            rows = rows_in(units)
            label = f"Round {round_number}: {len(candidates)} on {len(rows):,} rows"
            measured = self._measure([candidate.text for candidate in candidates], rows[rows_done:], label)
            ranked = []
            for candidate, new_results in zip(candidates, measured, strict=True):
                results[candidate] = results[candidate] + new_results
                paired = PairedResults(self._task.scorer, units, incumbent[: len(rows)], results[candidate])
                ranked.append(ScoredCandidate(candidate, paired, guards.find_anomaly(paired)))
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
        if scored.anomaly:
            self._drop(scored.candidate, "anomaly", scored.anomaly)
        elif floors and (problem := guards.find_missed_floor(scored.paired.classes, floors)):
            self._drop(scored.candidate, "regression", problem)
        elif scored.paired.gain > 0 and (result.finalist is None or scored.rank < result.finalist.rank):
            result.finalist = scored

    def _measure(self, prompts: Sequence[str], rows: Sequence[LabelledRow], label: str) -> list[list[ScoredReply]]:
        results = measure(self._task, self._client, prompts, rows, label)
        self._result.failed_calls += sum(map(count_failed, results))
        return results

    def _drop(self, candidate: PromptCandidate, code: str, problem: str) -> Reason:
        self._update_record(candidate, dropped=problem)
        reason = Reason(code=code, message=f"{candidate.name} {problem}.", source=self._task.name)
        self._result.dropped.append(reason)
        return reason

    def _update_record(self, candidate: PromptCandidate, **fields: object) -> None:
        tried = self._result.tried
        tried[candidate.text] = tried[candidate.text].model_copy(update=fields)
