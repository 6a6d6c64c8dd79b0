"""Holds a solution, which was found from some of many examples, against all of them."""

from dataclasses import replace

from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.examples.misses import Misses, find_misses
from ratchet.adapters.matcher.by_example.finishing import with_solution
from ratchet.adapters.matcher.by_example.limit import TimeLimit
from ratchet.adapters.matcher.by_example.solving import Solution, solve
from ratchet.adapters.matcher.by_example.studied import studied_examples, varied

MAX_ROUNDS = 10
MIN_PROGRESS = 0.05
"""A round is followed by another only if it has given this share of the examples that were missed."""


def for_all_examples(solution: Solution, examples: Examples, studied: list[Example], limit: TimeLimit) -> Solution:
    """Add to the studied examples some of those that are missed, and search again, for as long as that helps."""
    if len(studied) == len(examples.records):
        return solution
    solution, misses = _without_memories(solution, examples)
    for _ in range(MAX_ROUNDS):
        known = {example.number for example in studied}
        further = varied([example for example in misses.missed if example.number not in known])
        if not further or limit.has_passed():
            break
        studied = [*studied, *further]
        again = solve(solution.table, studied_examples(studied, solution.table), limit, earlier=solution.rules)
        again, fewer = _without_memories(again, examples)
        is_worth_another = len(fewer) < len(misses) * (1 - MIN_PROGRESS)
        if len(fewer) < len(misses):
            solution, misses = again, fewer
        if not is_worth_another:
            break
    return solution


def _without_memories(solution: Solution, examples: Examples) -> tuple[Solution, Misses]:
    """Take back the cases and lookups that give next to no examples beyond those that they were made from."""
    misses = _misses(solution, examples)
    for field, found in solution.rules.items():
        if found.simpler is None or field not in solution.goals or not misses:
            continue
        missed = solution.goals[field].missed(found.simpler)
        rules, all_missed = solution.rules | {field: found.simpler}, solution.missed | {field: missed}
        simpler = replace(solution, rules=rules, missed=all_missed)
        more = _misses(simpler, examples)
        if len(more) - len(misses) <= missed - solution.missed[field] + MIN_PROGRESS * len(misses):
            solution, misses = simpler, more
    return solution, misses


def _misses(solution: Solution, examples: Examples) -> Misses:
    return find_misses(examples, solution.table.source.with_adapter(with_solution(solution).adapter))
