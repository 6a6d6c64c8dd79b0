"""Searches the adapter's own vocabulary for the shortest adapter that gives a person's examples."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.examples.comparing import give_same_records
from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.matcher.alone import doubt_moves
from ratchet.adapters.matcher.by_example.doubting import misses_of, settle_decided, settle_shown
from ratchet.adapters.matcher.by_example.finishing import finish, with_solution
from ratchet.adapters.matcher.by_example.limit import TimeLimit
from ratchet.adapters.matcher.by_example.rounds import for_all_examples
from ratchet.adapters.matcher.by_example.solving import Solution, solve
from ratchet.adapters.matcher.by_example.studied import MAX_STUDIED, studied_examples, varied
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.matcher.by_example.unshown import with_unshown
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.overrides import apply_overrides
from ratchet.adapters.matcher.repairs import repair_adapter
from ratchet.adapters.matcher.serials import use_workbook_epoch
from ratchet.adapters.matcher.shapes import Shape, candidate_shapes
from ratchet.adapters.matcher.shapes.shape import Move
from ratchet.adapters.matcher.tables import ChosenTable, choose_table
from ratchet.workspace.errors import AmbiguityError, InputError, RatchetError

MAX_QUESTIONS = 2
STEP_COST = 1.5
RIVAL_READING_MARGIN = 0.35
"""A way to read the file that costs less than this beyond the best one, and gives other records, is asked about."""
MIN_WHOLE_OUTPUT = 10
MAX_STRAY_SHARE = 0.2
DROPPING_TOTALS_GAIN = 5.0
"""No example can show that a total is no record, so such a step is taken wherever it loses no example."""


@dataclass(frozen=True)
class _Found:
    solution: Solution
    shape: Shape
    unproven: tuple[Move, ...] = ()
    """The moves that the examples can do without."""

    @property
    def rank(self) -> tuple[int, float]:
        return self.solution.misses, self.solution.cost + _steps_cost(self.shape)

    @cached_property
    def records(self) -> int:
        source = self.solution.table.source
        return source.with_adapter(with_solution(self.solution).adapter).records if self.solution.key else source.rows


def draft_by_example(brief: Brief, before: Adapter | None, examples: Examples) -> AdapterDraft:
    return _onboard(brief, examples) if before is None else _repair(repair_adapter(brief, before), examples)


def _onboard(brief: Brief, examples: Examples) -> AdapterDraft:
    """Return a first adapter. The examples choose its table, its steps, its key and its rules."""
    brief = replace(brief, schema=brief.schema.for_paths(examples.fields))
    limit = TimeLimit()
    draft = _completed(_best_reading(brief, examples, limit), examples, limit)
    settle_shown(draft, examples)
    return draft


def _completed(found: _Found, examples: Examples, limit: TimeLimit) -> AdapterDraft:
    studied = varied(examples.records)
    solution = for_all_examples(found.solution, examples, studied, limit)
    draft = with_unshown(finish(solution, limit), solution, replace(examples, records=studied))
    doubt_moves(draft, found.unproven)
    use_workbook_epoch(draft)
    return draft


def _repair(draft: AdapterDraft, examples: Examples) -> AdapterDraft:
    """Change those rules of an adapter that do not give the examples, and settle its guesses. Its steps stay."""
    brief = draft.brief
    is_missing_some = bool(misses_of(draft, examples))
    if not (is_missing_some or draft.guesses):
        return draft
    limit = TimeLimit()
    studied = varied(examples.records)
    solutions = []
    for delivery in draft.deliveries:
        own = replace(brief, data=delivery.data, sample=None, schema=draft.schema.for_paths(examples.fields))
        table = Table(draft.continued(own, draft.adapter))
        solutions.append(solve(table, studied_examples(studied, table), limit))
    best = min(solutions, key=lambda solution: (solution.lost, solution.misses))
    if is_missing_some:
        best = for_all_examples(best, examples, studied, limit)
        repaired = finish(best, limit)
        draft = repaired.continued(brief, repaired.adapter)
    settle_decided(draft, best, examples, limit)
    return draft


def _best_reading(brief: Brief, examples: Examples, limit: TimeLimit, depth: int = 0) -> _Found:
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
        if not found or found[0].solution.misses:
            raise
        if any(_is_rival(other, found[0], examples, limit) for other in found[1:]):
            raise
        return found[0]


def _is_rival(other: _Found, best: _Found, examples: Examples, limit: TimeLimit) -> bool:
    """Tell whether another way to read the file gives the examples about as well, and gives other records."""
    is_close = other.rank < (0, best.rank[1] + RIVAL_READING_MARGIN)
    if not is_close or other.solution.table.sample.equals(best.solution.table.sample):
        return False
    first, second = (_completed(one, examples, limit) for one in (other, best))
    return not give_same_records(first.source.with_adapter(first.adapter), second.source.with_adapter(second.adapter))


def _best_shape(brief: Brief, chosen: ChosenTable, examples: Examples, limit: TimeLimit) -> _Found:
    best: _Found | None = None
    problem = None
    studied = varied(examples.records)
    tried = []
    for shape in candidate_shapes(brief, chosen.read):
        steps_cost = _steps_cost(shape)
        if best and not best.solution.misses and best.rank[1] <= best.solution.least_cost + steps_cost:
            continue
        if best and limit.has_passed():
            break
        try:
            found = _solved(brief, chosen, shape, studied, limit, best.solution if best else None)
        except RatchetError as error:
            problem = problem or error  # A column that `--map` names may be in another shape alone.
            continue
        if found:
            tried.append(found)
            best = _better(best or found, found, examples)
    if best is None:
        name = brief.data.paths[0].name
        raise problem or InputError(f"{name} has a header but no records.", "onboard a delivery that has some")
    as_good = [one.shape for one in tried if one.solution.misses <= best.solution.misses]
    unproven = [move for move in best.shape.moves if move.kind == "totals" or _is_lacking(move, as_good)]
    return replace(best, unproven=tuple(unproven))


def _solved(
    brief: Brief, chosen: ChosenTable, shape: Shape, studied: list[Example], limit: TimeLimit, rival: Solution | None
) -> _Found | None:
    """Return None if the shape has no rows."""
    draft = AdapterDraft(brief, shape.adapter)
    if not draft.source.rows:
        return None
    if rival:
        draft.fits = rival.table.draft.fits
    draft.steps_note = shape.note
    draft.notes += filter(None, [*chosen.notes, shape.note])
    apply_overrides(draft)
    table = Table(draft)
    return _Found(solve(table, studied_examples(studied, table), limit, rival), shape)


def _better(best: _Found, found: _Found, examples: Examples) -> _Found:
    return found if found.rank < best.rank and not _adds_records_for_strays(found, best, examples) else best


def _adds_records_for_strays(found: _Found, best: _Found, examples: Examples) -> bool:
    """Examples that match most of a shape's records are its whole output, so each further record is a miss too."""
    count = len(examples.records)
    share_missed = best.solution.misses / min(count, MAX_STUDIED)
    if count < MIN_WHOLE_OUTPUT or share_missed >= MAX_STRAY_SHARE or 2 * count <= best.records:
        return False
    return found.records - max(count, best.records) > share_missed * count


def _is_lacking(move: Move, shapes: list[Shape]) -> bool:
    return any(all(own.steps != move.steps for own in shape.moves) for shape in shapes)


def _steps_cost(shape: Shape) -> float:
    costs = [
        -DROPPING_TOTALS_GAIN if move.kind == "totals" else STEP_COST - move.plausibility / 2 for move in shape.moves
    ]
    return sum(costs)
