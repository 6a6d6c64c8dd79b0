"""Finds the key and the rules that give some examples from one shape of the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ratchet.adapters.examples.example import Example
from ratchet.adapters.matcher.by_example.choosing import RuleSearch
from ratchet.adapters.matcher.by_example.columns import COLUMN_COST
from ratchet.adapters.matcher.by_example.goal import Candidate, Goal
from ratchet.adapters.matcher.by_example.keys import find_key
from ratchet.adapters.matcher.by_example.layouts import GroupedLayout, Layout, on_one_row
from ratchet.adapters.matcher.by_example.likeness import form_of
from ratchet.adapters.matcher.by_example.limit import TimeLimit
from ratchet.adapters.matcher.by_example.table import MAX_HEADER_COST, Table


@dataclass
class Solution:
    table: Table
    rules: dict[str, Candidate] = field(default_factory=dict)
    key: list[str] = field(default_factory=list)
    missed: dict[str, int] = field(default_factory=dict)
    """For each field, how many of the values that are asked for it does not give."""
    lost: int = 0
    """How many values are in examples or items that have no row."""
    goals: dict[str, Goal] = field(default_factory=dict)
    hard: int = 0
    """How many fields no simple rule gives."""

    @property
    def misses(self) -> int:
        return self.lost + sum(self.missed.values())

    @property
    def inputs(self) -> list[list[str]]:
        """The columns whose values the rules give."""
        return [names for found in self.rules.values() if found.rule for names in found.rule.inputs]

    @property
    def cost(self) -> float:
        return sum(candidate.cost for candidate in self.rules.values())

    @property
    def least_cost(self) -> float:
        """What the rules might cost under other steps, which would leave a constant as it is."""
        costs = [
            found.cost if found.rule and found.rule.is_constant else min(found.cost, COLUMN_COST + MAX_HEADER_COST)
            for found in self.rules.values()
        ]
        return sum(costs)


def solve(
    table: Table,
    examples: list[Example],
    limit: TimeLimit,
    rival: Solution | None = None,
    earlier: Mapping[str, Candidate] = {},
) -> Solution:
    """Return the best solution. If it is plainly going to be worse than `rival`, it is left unfinished.

    The rival's rules are tried first, or else the `earlier` ones.
    """
    solver = _Solver(table, examples, limit, rival, rival.rules if rival else earlier)
    has_items = any(example.items for example in examples)
    grouped = solver.by_key() if has_items or table.source.adapter.key else None
    if grouped and (not grouped.misses or table.source.adapter.key):
        return grouped
    # A row gives one item of each list, so the further items are missed.
    further = sum(len(item) for example in examples for items in example.items.values() for item in items[1:])
    if any(known and known.misses < further for known in (grouped, rival)):
        return grouped or Solution(table, lost=further)
    flat = solver.row_by_row(further)
    if not has_items and any(flat.missed.values()) and flat.hard <= (rival or flat).hard:
        grouped = solver.by_key()
    return grouped if grouped and grouped.misses < flat.misses else flat


@dataclass
class _Solver:
    table: Table
    examples: list[Example]
    limit: TimeLimit
    rival: Solution | None
    earlier: Mapping[str, Candidate]

    def row_by_row(self, lost: int) -> Solution:
        wanted = [on_one_row(example, self.table.source.schema) for example in self.examples]
        return self._solve_fields(Solution(self.table, lost=lost), Layout.find(self.table, wanted))

    def by_key(self) -> Solution | None:
        key = find_key(self.table, self.examples, self.earlier)
        if key is None or not key.merges_rows:
            return None
        solution = Solution(self.table, dict(key.rules), list(key.rules) or self.table.source.adapter.key)
        if key.rules and all(len(spot.rows) == 1 for spot in key.layout.spots):
            first = solution.key[0]
            solution.rules[first] = replace(key.rules[first], doubts=(*key.rules[first].doubts, "key"))
        return self._solve_fields(solution, key.layout)

    def _solve_fields(self, solution: Solution, layout: Layout) -> Solution:
        """Take the fields with simple rules first, since they show which row each example came from."""
        specs = layout.schema.fields
        fields = [name for name in specs if name not in solution.rules and self.table.draft.in_scope(name)]
        # Two rows may differ only in a sign, and the wrong one would then spare the rule its case.
        fields.sort(key=lambda name: form_of(specs[name]) == "amount")
        hard = {}
        for name in fields:
            if goal := layout.goal(name):
                search = RuleSearch(self.table, goal, self.earlier.get(name))
                if simple := search.simple():
                    self._take(solution, layout, goal, simple)
                else:
                    hard[name] = search
        solution.hard = len(hard)
        solution.lost += layout.lost * max(1, len(specs))
        rival = self.rival
        is_hopeless = rival and (solution.lost > rival.lost or solution.hard > rival.hard + bool(rival.misses))
        for name, search in hard.items():
            if is_hopeless:
                solution.missed[name] = len(search.goal.needs)
            else:
                self._solve_hard_field(solution, layout, name)
        return solution

    def _solve_hard_field(self, solution: Solution, layout: Layout, name: str) -> None:
        goal = layout.goal(name)
        assert goal is not None
        taken = self.table.keys_of(solution.inputs)
        best = self._search(self.table, goal, taken)
        if isinstance(layout, GroupedLayout) and goal.field.kind == "list" and "[]" not in name:
            gathered = layout.gathering(name)
            if f"{name}[]" in gathered.schema.fields and (other_goal := gathered.goal(f"{name}[]")):
                other = self._search(self.table.with_schema(gathered.schema), other_goal, taken)
                if (other_goal.missed(other) + gathered.lost, other.cost) < (goal.missed(best), best.cost):
                    goal, best = other_goal, other
        self._take(solution, layout, goal, best)

    def _search(self, table: Table, goal: Goal, taken: list[str]) -> Candidate:
        search = RuleSearch(table, goal, self.earlier.get(goal.field.name), taken)
        return search.simple() or (search.best_so_far() if self.limit.has_passed() else search.thorough())

    def _take(self, solution: Solution, layout: Layout, goal: Goal, chosen: Candidate) -> None:
        name = goal.field.name
        solution.rules[name] = chosen
        solution.goals[name] = goal
        solution.missed[name] = goal.missed(chosen)
        layout.narrow(goal, chosen)
