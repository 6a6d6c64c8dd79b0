"""Searches the adapter's own vocabulary for the shortest adapter that gives a person's examples."""

from contextlib import suppress
from dataclasses import dataclass, replace

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.examples.misses import find_misses
from ratchet.adapters.matcher.by_example.finishing import finish
from ratchet.adapters.matcher.by_example.limit import TimeLimit
from ratchet.adapters.matcher.by_example.rounds import for_all_examples
from ratchet.adapters.matcher.by_example.solving import Solution, solve
from ratchet.adapters.matcher.by_example.studied import studied_examples, varied
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.matcher.by_example.unshown import with_unshown
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.overrides import apply_overrides
from ratchet.adapters.matcher.repairs import repair_adapter
from ratchet.adapters.matcher.serials import use_workbook_epoch
from ratchet.adapters.matcher.shapes import Shape, candidate_shapes
from ratchet.adapters.matcher.tables import ChosenTable, choose_table
from ratchet.workspace.errors import AmbiguityError, InputError, RatchetError

MAX_QUESTIONS = 2
STEP_COST = 1.5
RIVAL_MARGIN = 0.35
DROPPING_TOTALS_GAIN = 5.0
"""No example can show that a total is no record, so such a step is taken wherever it loses no example."""


@dataclass(frozen=True)
class _Found:
    solution: Solution
    steps_cost: float = 0.0

    @property
    def rank(self) -> tuple[int, float]:
        return self.solution.misses, self.solution.cost + self.steps_cost


def draft_by_example(brief: Brief, before: Adapter | None, examples: Examples) -> AdapterDraft:
    return _onboard(brief, examples) if before is None else _repair(repair_adapter(brief, before), examples)


def _onboard(brief: Brief, examples: Examples) -> AdapterDraft:
    """Return a first adapter. The examples choose its table, its steps, its key and its rules."""
    brief = replace(brief, schema=brief.schema.for_paths(examples.fields))
    limit = TimeLimit()
    studied = varied(examples.records)
    solution = for_all_examples(_best_reading(brief, studied, limit).solution, examples, studied, limit)
    draft = with_unshown(finish(solution, limit), solution, replace(examples, records=studied))
    use_workbook_epoch(draft)
    return draft


def _repair(draft: AdapterDraft, examples: Examples) -> AdapterDraft:
    """Change those rules of an adapter that do not give the examples. Its steps stay as they are."""
    brief = draft.brief
    if not find_misses(examples, *(delivery.with_adapter(draft.adapter) for delivery in draft.deliveries)):
        return draft
    limit = TimeLimit()
    studied = varied(examples.records)
    solutions = []
    for delivery in draft.deliveries:
        own = replace(brief, data=delivery.data, sample=None, schema=draft.schema.for_paths(examples.fields))
        table = Table(draft.continued(own, draft.adapter))
        solutions.append(solve(table, studied_examples(studied, table), limit))
    best = min(solutions, key=lambda solution: (solution.lost, solution.misses))
    repaired = finish(for_all_examples(best, examples, studied, limit), limit)
    return repaired.continued(brief, repaired.adapter)


def _best_reading(brief: Brief, examples: list[Example], limit: TimeLimit, depth: int = 0) -> _Found:
    """If the file can be read in several ways, try each. Raise the question unless the examples settle it."""
    try:
        return _best_shape(brief, choose_table(brief, brief.data), examples, limit)
    except AmbiguityError as question:
        found = []
        for choice in question.choices if depth < MAX_QUESTIONS else []:
            if choice.read and not choice.asks_for:
                overrides = replace(brief.overrides, read={**brief.overrides.read, **choice.read})
                with suppress(RatchetError):
                    one = _best_reading(replace(brief, overrides=overrides), examples, limit, depth + 1)
                    one.solution.table.draft.notes.append(f"{question.cause} The examples settle it: {choice.label}.")
                    found.append(one)
        found.sort(key=lambda one: one.rank)
        if not found or found[0].solution.misses or any(_is_rival(other, found[0]) for other in found[1:]):
            raise
        return found[0]


def _is_rival(other: _Found, best: _Found) -> bool:
    """Tell whether another way to read the file gives the examples about as well, and gives other rows."""
    is_close = other.rank < (0, best.rank[1] + RIVAL_MARGIN)
    return is_close and not other.solution.table.sample.equals(best.solution.table.sample)


def _best_shape(brief: Brief, chosen: ChosenTable, examples: list[Example], limit: TimeLimit) -> _Found:
    best: _Found | None = None
    problem = None
    for shape in candidate_shapes(brief, chosen.read):
        steps_cost = _steps_cost(shape)
        if best and not best.solution.misses and best.rank[1] <= best.solution.least_cost + steps_cost:
            continue
        if best and limit.has_passed():
            break
        try:
            draft = AdapterDraft(brief, shape.adapter)
            if best:
                draft.fits = best.solution.table.draft.fits
            draft.notes += filter(None, [*chosen.notes, shape.note])
            if not draft.source.rows:
                continue
            apply_overrides(draft)
            table = Table(draft)
            rival = best.solution if best else None
            found = _Found(solve(table, studied_examples(examples, table), limit, rival), steps_cost)
        except RatchetError as error:
            problem = problem or error  # A column that `--map` names may be in another shape alone.
            continue
        best = min(best or found, found, key=lambda one: one.rank)
    if best is None:
        name = brief.data.paths[0].name
        raise problem or InputError(f"{name} has a header but no records.", "onboard a delivery that has some")
    return best


def _steps_cost(shape: Shape) -> float:
    costs = [
        -DROPPING_TOTALS_GAIN if move.kind == "totals" else STEP_COST - move.plausibility / 2 for move in shape.moves
    ]
    return sum(costs)
