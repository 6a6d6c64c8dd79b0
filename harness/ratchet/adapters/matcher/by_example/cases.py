"""Combines rules that are each right for some rows into one rule with cases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from ratchet.adapters.conditions import CellTest, Condition
from ratchet.adapters.matcher.by_example.goal import RIGHT, Candidate, Goal, Grades, Mask
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.values.signs import HAS_AMOUNT, side_of, stated_sign
from ratchet.adapters.values.words import words

MAX_CASES = 8
MAX_BRANCHES = 16
MAX_LAST_BRANCHES = 5
MAX_CODES_TESTED = 40
CASE_COST = 1.0
FURTHER_CODE_COST = 0.3
NAMING_TEST_COST = 1.0
_KIND_WORDS = {"type", "kind", "typ", "tipo", "art", "action", "direction", "side", "sign", "ind", "indicator", "unit"}
_SOURCES = ("column", "columns", "join", "constant")


@dataclass(frozen=True)
class Test:
    key: str
    written: Any
    """The test as a `when` has it."""
    holds: Mask
    cost: float

    @property
    def codes(self) -> list[str]:
        return [self.written] if isinstance(self.written, str) else self.written if self.is_list else []

    @property
    def is_list(self) -> bool:
        return isinstance(self.written, list)

    @property
    def names_codes(self) -> bool:
        """Whether it asks for some codes, or for any but one."""
        excluded = self.written.get("not") if isinstance(self.written, dict) else None
        return bool(self.codes) or (isinstance(excluded, str) and excluded != "")

    @property
    def asks_for_value(self) -> bool:
        return self.written in ({"not": ""}, {"matches": HAS_AMOUNT})


Case = tuple[Test, Candidate]


def with_cases(table: Table, goal: Goal, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yield, for each rule that could serve the remaining rows, the cases that best serve those that it misses."""
    branches = _distinct_branches(goal, candidates)
    if not branches:
        return
    tests = list(_tests(table, goal, branches))
    for last in [*branches[:MAX_LAST_BRANCHES], goal.blank] if tests else []:
        cases: list[Case] = []
        grades = last.grades
        taken = np.zeros(len(grades), bool)
        while len(cases) < MAX_CASES and (case := _best_case(table, goal, tests, branches, grades, taken)):
            cases.append(case)
            grades = np.where(case[0].holds & ~taken, case[1].grades, grades)
            taken = taken | case[0].holds
        if cases:
            yield _combined(table, cases, last, grades)


def _distinct_branches(goal: Goal, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Keep the cheapest of the rules that are right in the same places, and put those that give most first."""
    by_grades: dict[bytes, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        if "lookup" in candidate.doubts and not goal.missed(candidate):
            continue  # It remembers every example, so it would crowd out the branches that explain some.
        if candidate.rule and not candidate.rule.cases and goal.gives_values(candidate.grades):
            by_grades.setdefault(candidate.grades.tobytes(), candidate)
    return sorted(by_grades.values(), key=lambda one: -len(set(goal.owners[one.grades == RIGHT])))[:MAX_BRANCHES]


def _tests(table: Table, goal: Goal, branches: Sequence[Candidate]) -> Iterator[Test]:
    """Yield each test that tells some of the examples' rows from the others."""
    names = SchemaWords(table.source.schema)
    patterns = {
        (one.rule.column, one.rule.extract) for one in branches if one.rule and isinstance(one.rule.column, str)
    }
    for key in table.keys:
        cells = goal.cells(key)
        written = list(_ways_to_test(table, goal, key, names))
        name = table.name(key)
        written += sorted((({"matches": found}, 0.3) for own, found in patterns if own == name and found), key=str)
        for test, cost in written:
            (cell_test,) = Condition.parse({key: test}).alternatives[0]
            holds = _passes(cell_test, cells)
            if holds.any() and not holds.all():
                yield Test(key, test, holds, cost)
                yield Test(key, {"not": test}, ~holds, cost + 0.2 * (test != ""))


@lru_cache(maxsize=4096)
def _passes(test: CellTest, cells: tuple[str, ...]) -> Mask:
    """Most fields have the same rows, and so ask the same of each column."""
    return test.passes(pl.Series(cells, dtype=pl.String)).to_numpy()


def _ways_to_test(table: Table, goal: Goal, key: str, names: SchemaWords) -> Iterator[tuple[Any, float]]:
    cells = list(filter(None, dict.fromkeys(goal.cells(key))))
    yield "", 1.5
    figures = [cell for cell in cells if not re.search("[a-zA-Z]", cell)]
    if {bool(re.search("[1-9]", cell)) for cell in figures} == {True, False}:
        yield {"matches": HAS_AMOUNT}, 1.6
    if key not in table.code_columns:
        return
    known = table.counts(key)
    cost = 1.0 + np.log10(max(1, len(known))) - 0.6 * bool(_KIND_WORDS.intersection(words(key)))
    for code in cells[:MAX_CODES_TESTED]:
        is_telling = side_of(code) or stated_sign(goal.field, code) or names.name_similarity(code, goal.field) > 0.5
        own = cost - 0.7 * bool(is_telling) + 1.5 * bool(re.search(r"[0-9].*[0-9]", code))
        yield code, own
        # Codes such as "BUY - MARKET" and "BUY - LIMIT" are kinds of one thing.
        if (first := re.match(r"(\w+)( - |: ?| ?/ ?| \(| )", code)) and sum(
            one.startswith(first[0]) for one in known
        ) > 1:
            yield {"matches": rf"^{first[1]}\b"}, own + (0.2 if first[2] == " " else -0.1)


def _best_case(
    table: Table, goal: Goal, tests: Sequence[Test], branches: Sequence[Candidate], grades: Grades, taken: Mask
) -> Case | None:
    """Return the case that meets most further needs for its cost, and spoils none."""
    is_met = goal.met(grades)
    if is_met.all():
        return None
    free = np.array([test.holds for test in tests]) & ~taken
    best, best_rank = None, (0, 0, 0.0)
    for branch in branches:
        after = goal.met(np.where(free, branch.grades, grades))
        gains = np.where((is_met & ~after).any(axis=1), 0, (after & ~is_met).sum(axis=1))
        useful = [tests[index] for index in np.flatnonzero(gains).tolist()]
        scored = [(test, int(gain)) for test, gain in zip(useful, gains[gains > 0], strict=True)]
        for test in _lists_of_codes(useful):
            scored.append(
                (test, int(goal.met(np.where(test.holds & ~taken, branch.grades, grades)).sum() - is_met.sum()))
            )
        for test, gain in scored:
            # A record whose value is the default is met with no row at all, but more likely has one too.
            records = int(goal.met_by_any(test.holds).sum()) if goal.is_by_record else 0
            rank = (gain, records, -branch.cost - _test_cost(table, test, branch))
            if rank > best_rank:
                best, best_rank = (test, branch), rank
    return best


def _lists_of_codes(tests: Sequence[Test]) -> Iterator[Test]:
    by_column: dict[str, list[Test]] = {}
    for test in tests:
        if test.codes not in ([], [""]):
            by_column.setdefault(test.key, []).append(test)
    for key, own in by_column.items():
        if len(own) > 1:
            cost = min(test.cost for test in own) + FURTHER_CODE_COST * (len(own) - 1)
            yield Test(key, [test.written for test in own], np.any([test.holds for test in own], axis=0), cost)


def _test_cost(table: Table, test: Test, branch: Candidate) -> float:
    """To read a column where it has a value is usual. To list the values that it is read for is mere memory."""
    if branch.rule and branch.rule.is_constant:
        if _names(test, str(branch.rule.constant)):
            return NAMING_TEST_COST
        return test.cost + 2 * test.names_codes  # A lookup says the same, and stops the codes that it does not know.
    if branch.rule is None or branch.rule.column != table.name(test.key):
        return test.cost
    return 0.1 if test.asks_for_value else test.cost + 2 * test.names_codes


def _names(test: Test, value: str) -> bool:
    """Tell whether the test asks if a column that is named for a value is filled, as `Cancelled at` for `cancelled`."""
    return test.asks_for_value and bool(words(value)) and set(words(value)) <= set(words(test.key))


def _combined(table: Table, cases: list[Case], last: Candidate, grades: Grades) -> Candidate:
    parts = [branch for _, branch in cases] + ([last] if last.rule else [])
    options = [part.rule.model_dump(exclude_defaults=True) for part in parts if part.rule]
    shared = {option: value for option, value in options[0].items() if all(own.get(option) == value for own in options)}
    if any(own.get(option) != shared.get(option) for own in options for option in _SOURCES):
        shared = {option: value for option, value in shared.items() if option not in _SOURCES}
    own_options = [{option: value for option, value in own.items() if option not in shared} for own in options]
    whens = [{"when": {table.name(test.key): test.written}} for test, _ in cases] + [{}]
    written = [when | own for when, own in zip(whens, own_options, strict=False)]
    if all(case.keys() <= {"when", "column"} and case.get("when", _filled(case)) == _filled(case) for case in written):
        shared["columns"] = [case["column"] for case in written]
    else:
        shared["cases"] = written
    # Rules of one column are written once, with only their differences in the cases.
    by_input = {str(part.rule and part.rule.inputs): 0.0 for part in parts}
    for part in parts:
        name = str(part.rule and part.rule.inputs)
        by_input[name] = max(by_input[name], part.cost)
    cost = sum(by_input.values()) + sum(CASE_COST + _test_cost(table, *case) for case in cases)
    cost += 0.2 * bool(last.rule and last.cost > min(part.cost for part in parts))
    doubts = {doubt for part in parts for doubt in part.doubts}
    question = next((part.question for part in parts if part.question), None)
    return Candidate(Rule.model_validate(shared), cost, grades, question, tuple(sorted(doubts)))


def _filled(case: dict[str, Any]) -> dict[str, Any] | None:
    return {case["column"]: {"not": ""}} if isinstance(case.get("column"), str) else None
