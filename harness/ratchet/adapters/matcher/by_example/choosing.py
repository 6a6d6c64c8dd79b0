"""Searches for one field's rule: simple rules first, and others only while some example is missed."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import polars as pl

from ratchet.adapters.examples.values import comparable_column
from ratchet.adapters.guesses import Topic
from ratchet.adapters.matcher.by_example import codes, columns
from ratchet.adapters.matcher.by_example.cases import with_cases
from ratchet.adapters.matcher.by_example.goal import Candidate, Goal
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.rules.converter import FAILED
from ratchet.adapters.rules.rule import Rule

MAX_FINALISTS = 8
MAX_PATCHED = 4
FAILURE_COST = 6.0
"""What it costs a rule to fail on every row of the file."""
ANY_FAILURE_COST = 0.4
BLANK_COST = 2.0
RIVAL_RULE_MARGIN = 0.45
"""A rule that costs less than this beyond the best one, and gives other values, makes that one a guess."""


class _Finalist(NamedTuple):
    candidate: Candidate
    values: pl.Series
    failures: int


@dataclass
class RuleSearch:
    table: Table
    goal: Goal
    earlier: Candidate | None = None
    """What was chosen under other steps. Most steps leave most columns as they are."""
    taken: Collection[str] = ()
    """The columns that fill other fields."""
    is_afresh: bool = False
    """Whether to pass over the field's present rule, and to doubt a rule that has any rival at all."""

    def __post_init__(self) -> None:
        field = self.goal.field.name
        draft = self.table.draft
        self._current = None if self.is_afresh else draft.rules.get(field)
        is_pinned = any(field in fields for fields in draft.brief.overrides.pins.values())
        is_set = not draft.all_settings(field).keys().isdisjoint({"column", "columns", "constant", "cases"})
        # A lone value or two may be in some other column by chance.
        needs = self.goal.needs
        is_chance = len(needs) < codes.MIN_SURE_EXAMPLES and all(need.is_alone for need in needs)
        self._is_fixed = self._current is not None and (is_pinned or is_set or is_chance)
        self._keys = self.table.keys_of(self._current.inputs) if self._current and self._is_fixed else self.table.keys
        self._likest: list[Candidate] = []
        self._candidates = [] if self._current else [self.goal.blank]
        self._stages = self._all_stages()

    def simple(self) -> Candidate | None:
        """Return a rule that reads a column and gives every example, if there is one."""
        self._candidates += next(self._stages, [])
        return self.best_so_far() if self._is_solved() else None

    def thorough(self) -> Candidate:
        """Return the best rule that there is, which may still miss examples. `simple` must have been tried."""
        while not self._is_solved() and (found := next(self._stages, None)) is not None:
            self._candidates += found
        best = self.best_so_far()
        if best.rule is None and self._likest and self.goal.missed(best) == len(self.goal.needs):
            # The refusal can then set the examples beside the cells that are so like them.
            return min(self._likest, key=lambda one: one.cost)
        plain = [one for one in self._candidates if one.cost == 0 or not _states_values(one.rule)]
        return replace(best, simpler=self._best_of(plain)) if best.cost and _states_values(best.rule) else best

    def _is_solved(self) -> bool:
        return any(not self.goal.missed(candidate) for candidate in self._candidates)

    def _all_stages(self) -> Iterator[list[Candidate]]:
        table, goal = self.table, self.goal
        own = self._current and columns.tried(table, goal, self._current, 0.0)
        if (own and not goal.missed(own)) or (not self._current and not goal.missed(goal.blank)):
            yield [own] if own else []
            return
        again = self._earlier_again()
        if again and again.rule and again.rule.inputs:
            yield [again]
            return
        found = [own, *columns.variants(table, goal, own)] if own else []
        like = columns.like_columns(table, goal, self._keys)
        from_like = columns.from_like_columns(table, goal, like)
        alike = [[table.name(key)] for key, count in like.items() if count == len(goal.needs)]
        self._likest = [one for one in from_like if one.rule and any(names in alike for names in one.rule.inputs)]
        yield found + from_like
        yield [again] if again else []

        places = goal.to_learn(min(self._candidates or [goal.blank], key=goal.missed).grades)
        others = columns.other_columns(table, goal, [key for key in self._keys if key not in like])
        found = []
        for key in others:
            found += columns.from_column(table, goal, key) if columns.may_give_values(table, goal, key) else []
        for key in self._keys:
            found += columns.from_parts(table, goal, key, places)
        found += columns.from_joined(table, goal, self._keys, places)
        found += codes.lookups(table, goal, self._keys, self.taken)
        if not self._is_fixed:
            found += codes.constants(table, goal)
        found += self._patched([*self._candidates, *found])
        if not self._is_fixed or own:
            found += with_cases(table, goal, [*self._candidates, *found])
        yield found + ([] if self._is_fixed else [goal.blank])

    def _earlier_again(self) -> Candidate | None:
        """Return the earlier choice, if it was a simple one and is still right."""
        earlier = self.earlier
        rule = earlier and earlier.rule
        if (
            not earlier
            or not rule
            or rule.cases
            or rule.columns
            or earlier.cost - earlier.penalty > codes.CONSTANT_COST
        ):
            return None
        again = columns.tried(self.table, self.goal, rule, 0)
        if not again or self.goal.missed(again):
            return None
        return replace(earlier, grades=again.grades, cost=earlier.cost - earlier.penalty)

    def _patched(self, candidates: list[Candidate]) -> Iterator[Candidate]:
        """Yield the best rules on one column, with exceptions for the cells that they get wrong."""
        goal = self.goal
        partial = [one for one in candidates if one.rule and len(one.rule.inputs) == 1 and goal.missed(one)]
        for base in sorted(partial, key=lambda one: (goal.missed(one), one.cost))[:MAX_PATCHED]:
            keys = self.table.keys_of(base.rule.inputs) if base.rule else []
            is_close = goal.gives_values(base.grades) or base.rule is self._current
            if keys and is_close and (patched := codes.with_exceptions(self.table, goal, base, keys[0])):
                yield patched

    def best_so_far(self) -> Candidate:
        return self._best_of(self._candidates)

    def _best_of(self, candidates: list[Candidate]) -> Candidate:
        """Of the rules that miss least, return the cheapest, given how each does on the rest of the file."""
        candidates = candidates or [self.goal.blank]
        fewest = min(map(self.goal.missed, candidates))
        leading = sorted((one for one in candidates if self.goal.missed(one) == fewest), key=lambda one: one.cost)
        if leading[0].cost == 0:
            return leading[0]
        best, *others = sorted(map(self._on_sample, leading[:MAX_FINALISTS]), key=lambda one: one.candidate.cost)
        doubts = set(best.candidate.doubts)
        question = None if best.candidate.is_settled else best.candidate.question
        for other in others:
            if other.failures > best.failures or not _differ(best, other):
                continue
            if best.candidate.question and other.candidate.question is best.candidate.question:
                question = best.candidate.question
            elif other.candidate.cost < best.candidate.cost + (inf if self.is_afresh else RIVAL_RULE_MARGIN):
                doubts.add(_topic(best.candidate.rule, other.candidate.rule))
        return replace(best.candidate, doubts=tuple(sorted(doubts)), question=question, is_settled=question is None)

    def _on_sample(self, candidate: Candidate) -> _Finalist:
        """A rule is less likely the more of the file it cannot read, or finds blank although no example is."""
        rule, goal, sample = candidate.rule, self.goal, self.table.sample
        if rule is None:
            return _Finalist(candidate, pl.Series(dtype=pl.String).clear(sample.height), 0)
        converted = self.table.bind(rule, goal.field).convert(sample)
        failures = int((converted["state"] == FAILED).sum())
        cost = FAILURE_COST * failures / sample.height + ANY_FAILURE_COST * bool(failures)
        if not goal.may_be_blank.any() and not goal.is_by_record:
            cost += (
                (FAILURE_COST if goal.field.required else BLANK_COST)
                * (converted["value"].null_count() - failures)
                / sample.height
            )
        values = comparable_column(converted["value"], goal.field)
        return _Finalist(replace(candidate.costing(cost), penalty=cost), values, failures)


def _states_values(rule: Rule | None) -> bool:
    return bool(rule and (rule.cases or rule.lookup))


def _differ(first: _Finalist, second: _Finalist) -> bool:
    """Tell whether the second rule gives some row a value that the first does not."""
    return bool((second.values.is_not_null() & second.values.ne_missing(first.values)).any())


def _topic(chosen: Rule | None, rival: Rule | None) -> Topic:
    if chosen and not chosen.inputs and not chosen.cases:
        return "constant"
    if chosen is None or rival is None or chosen.inputs != rival.inputs:
        return "column"
    signs = [[case.rule.sign for case in rule.all_cases] for rule in (chosen, rival)]
    if signs[0] != signs[1] or (len(set(signs[0])) > 1 and chosen.cases != rival.cases):
        return "sign"
    return "cases" if chosen.cases != rival.cases else "reading"
