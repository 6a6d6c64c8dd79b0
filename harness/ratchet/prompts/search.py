"""Successive halving on train, for as many rounds as bring new candidates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ratchet.core.proposal import Reason
from ratchet.prompts import guards
from ratchet.prompts.comparing import Paired, failed
from ratchet.prompts.data import Row
from ratchet.prompts.results import Tried
from ratchet.prompts.scoring import Result
from ratchet.prompts.split import Unit, rows_in
from ratchet.prompts.task import Task, text_digest

STAGES = (0.25, 0.5, 1)
FEWEST_KEPT = 2
LEAK = "quotes text that only the holdout has"
COPY = "copies a train input that `few_shot` does not list"


class Candidate(NamedTuple):
    name: str
    text: str


@dataclass(frozen=True)
class Standing:
    """All that a source of mutations is told. Nothing in it comes from the holdout."""

    round: int
    prompt: str
    """The best so far."""
    rows: Sequence[Row]
    results: Sequence[Result]
    best_score: float


Mutate = Callable[[Standing], list[Candidate]]
Measure = Callable[[Sequence[str], Sequence[Row], str], list[list[Result]]]
"""Each prompt's results on some rows. The last argument names the work."""


@dataclass(frozen=True)
class Entrant:
    """A candidate beside the incumbent, on as much of train as it has run on."""

    candidate: Candidate
    paired: Paired
    anomaly: str | None

    @property
    def rank(self) -> tuple[bool, float, int, str]:
        """One that looks anomalous goes last, so that it takes no sound candidate's place."""
        return bool(self.anomaly), -self.paired.gain, len(self.candidate.text), text_digest(self.candidate.text)


@dataclass
class Search:
    task: Task
    measure: Measure
    tried: dict[str, Tried] = field(default_factory=dict)
    """By text."""
    dropped: list[Reason] = field(default_factory=list)
    leak: Reason | None = None
    """Set if a candidate quotes the holdout. Its author has then seen it, so no candidate can be trusted."""
    finalist: Entrant | None = None
    closest: Entrant | None = None
    """The best on all of train, fit to go on or not."""
    failed: int = 0

    def run(self, mutate: Mutate, rounds: int) -> "Search":
        task, rows = self.task, rows_in(self.task.split.train)
        [incumbent] = self._measure([task.incumbent], rows, "The incumbent on train")
        for number in range(1, rounds + 1):
            best = self.finalist
            prompt, results = (best.candidate.text, best.paired.after) if best else (task.incumbent, incumbent)
            offered = mutate(Standing(number, prompt, rows, results, task.scorer.best))
            known = len(self.tried)
            candidates = self._admit(offered, number)
            if self.leak or len(self.tried) == known:
                break
            for entrant in self._halve(candidates, incumbent, number):
                self._consider(entrant)
        return self

    def _admit(self, offered: Sequence[Candidate], number: int) -> list[Candidate]:
        screened = screen(self.task, [one for one in offered if one.text not in self.tried])
        for one, fault in screened:
            self.tried[one.text] = Tried(name=one.name, round=number, sha256=text_digest(one.text))
            if fault:
                self._drop(one, "anomaly", fault)
            if fault == LEAK:
                self.leak = self.dropped[-1]
        return [one for one, fault in screened if not fault]

    def _measure(self, prompts: Sequence[str], rows: Sequence[Row], work: str) -> list[list[Result]]:
        results = self.measure(prompts, rows, work)
        self.failed += sum(map(failed, results))
        return results

    def _halve(self, candidates: list[Candidate], incumbent: list[Result], number: int) -> list[Entrant]:
        results: dict[Candidate, list[Result]] = {one: [] for one in candidates}
        entrants: list[Entrant] = []
        done = 0
        for units, kept in stages(self.task.split.train, len(candidates)):
            for cut in entrants[kept:]:
                if cut.anomaly:
                    self._drop(cut.candidate, "anomaly", cut.anomaly)
            candidates, rows = [one.candidate for one in entrants[:kept]] or candidates, rows_in(units)
            work = f"Round {number}: {len(candidates)} on {len(rows):,} rows"
            entrants, before = [], incumbent[: len(rows)]
            for one, more in zip(
                candidates, self._measure([one.text for one in candidates], rows[done:], work), strict=True
            ):
                results[one] = results[one] + more
                paired = Paired(self.task.scorer, units, before, results[one])
                entrants.append(Entrant(one, paired, guards.anomaly(paired)))
                self._note(one, rows=len(rows), gain=paired.gain)
            entrants.sort(key=lambda one: one.rank)
            done = len(rows)
        return entrants

    def _consider(self, entrant: Entrant) -> None:
        if self.closest is None or entrant.rank < self.closest.rank:
            self.closest = entrant
        floors = self.task.config.floors
        if entrant.anomaly:
            self._drop(entrant.candidate, "anomaly", entrant.anomaly)
        elif floors and (fault := guards.under_floor(entrant.paired.classes, floors)):
            self._drop(entrant.candidate, "regression", fault)
        elif entrant.paired.gain > 0 and (self.finalist is None or entrant.rank < self.finalist.rank):
            self.finalist = entrant

    def _drop(self, candidate: Candidate, code: str, why: str) -> None:
        self._note(candidate, dropped=why)
        self.dropped.append(Reason(code=code, message=f"{candidate.name} {why}.", source=self.task.name))

    def _note(self, candidate: Candidate, **facts: object) -> None:
        self.tried[candidate.text] = self.tried[candidate.text].model_copy(update=facts)


def screen(task: Task, offered: Sequence[Candidate], *, holdout: bool = True) -> list[tuple[Candidate, str | None]]:
    """Each distinct new prompt, with the guard that it trips among those that need no call."""
    first = {one.text: one for one in reversed(offered)}
    new = [one for one in offered if first[one.text] is one and one.text != task.incumbent]
    whole, templates = task.template(task.incumbent), [task.template(one.text) for one in new]
    sides = guards.copied(templates, whole, task.split if holdout else replace(task.split, holdout=[]))
    faults = (
        {"holdout": LEAK, "train": COPY}[side]
        if side
        else guards.misfilled(text, whole, task.rows[0], task.config.fill)
        for text, side in zip(templates, sides, strict=True)
    )
    return list(zip(new, faults, strict=True))


def stages(train: Sequence[Unit], candidates: int) -> list[tuple[Sequence[Unit], int]]:
    """The units of each stage, and how many candidates run on them: 20, 10 and 5 of twenty."""
    return [
        (train[: math.ceil(len(train) * share)], min(candidates, max(FEWEST_KEPT, math.ceil(candidates / 2**cuts))))
        for cuts, share in enumerate(STAGES)
    ]
