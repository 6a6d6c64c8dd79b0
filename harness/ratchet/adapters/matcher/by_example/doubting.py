"""Says what the examples leave untested in a finished rule, and which of an adapter's guesses they decide."""

from contextlib import suppress

import polars as pl

from ratchet.adapters.examples.example import Examples
from ratchet.adapters.examples.misses import Misses, find_misses
from ratchet.adapters.guesses import TABLE_TOPICS, Guess, Topic
from ratchet.adapters.matcher.by_example.choosing import RuleSearch
from ratchet.adapters.matcher.by_example.goal import Goal
from ratchet.adapters.matcher.by_example.limit import TimeLimit
from ratchet.adapters.matcher.by_example.solving import Solution
from ratchet.adapters.matcher.by_example.table import FEW_CODES, Table, trimmed
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.values.signs import HAS_AMOUNT, is_said_to_be_signed
from ratchet.workspace.errors import RatchetError

_TESTS_OF_PRESENCE = ("", {"not": ""}, {"matches": HAS_AMOUNT}, {"not": {"matches": HAS_AMOUNT}})


def untested(solution: Solution, field: str) -> set[Topic]:
    """Return what a code that no example shows puts in doubt about a field's rule."""
    table, goal, rule = solution.table, solution.goals.get(field), solution.rules[field].rule
    if goal is None or rule is None:
        return set()
    rows = goal.rows.filter(goal.likely)
    doubts: set[Topic] = set()
    if any(table.unseen_codes(key, rows) for key in _columns_tested_for_codes(table, rule)):
        doubts.add("sign" if any(case.rule.sign for case in rule.all_cases) else "cases")
    is_one_sign = not rule.cases and _has_one_sign(table, goal, rule)
    if rule.is_constant or is_one_sign:
        read = table.keys_of(solution.inputs)
        unread = [key for key in table.code_columns if key not in read and len(table.counts(key)) <= FEW_CODES]
        kinds = [key for key in unread if table.unseen_codes(key, rows)]
        if is_one_sign and kinds:
            doubts.add("sign")
        # A column that varies while the value does not has been shown not to decide it.
        if rule.is_constant and any(trimmed(rows[key]).replace("", None).drop_nulls().n_unique() < 2 for key in kinds):
            doubts.add("constant")
    return doubts


def _columns_tested_for_codes(table: Table, rule: Rule) -> list[str]:
    """Where the last case fails, it stops each code that the others do not name."""
    if not rule.cases or "fail" in rule.cases[-1]:
        return []
    whens = [case["when"] for case in rule.cases if "when" in case]
    tables = [one for when in whens for one in (when if isinstance(when, list) else [when])]
    names = [[name] for one in tables for name, test in one.items() if test not in _TESTS_OF_PRESENCE]
    return [key for key in table.keys_of(names) if key in table.code_columns]


def _has_one_sign(table: Table, goal: Goal, rule: Rule) -> bool:
    """Tell whether a value that may have either sign has the same one in every row."""
    if not (rule.sign or is_said_to_be_signed(goal.field)):
        return False
    values = _values(table, goal, rule).cast(pl.Float64, strict=False)
    return (values < 0).any() != (values > 0).any()


def _values(table: Table, goal: Goal, rule: Rule) -> pl.Series:
    return table.bind(rule, goal.field).convert(table.sample)["value"]


def settle_decided(draft: AdapterDraft, solution: Solution, examples: Examples, limit: TimeLimit) -> None:
    """Take back each guess of an adapter about which the examples leave no doubt."""
    if draft.guesses and not (misses := misses_of(draft, examples)):
        decided = [guess for guess in draft.guesses if _is_decided(guess, draft, solution, misses, limit)]
        draft.guesses = [guess for guess in draft.guesses if guess not in decided]
        draft.notes += [f"{guess.field}: the examples settle the guess about its {guess.about}." for guess in decided]


def _is_shown_everywhere(guess: Guess, misses: Misses) -> bool:
    """Tell whether each record has its example, and each of those speaks of what is guessed."""
    if misses or len(misses.without_example):
        return False
    columns = [misses.wanted.texts, *(items.texts for items in misses.wanted.lists.values())]
    is_always_given = any(guess.field in texts and not texts[guess.field].has_nulls() for texts in columns)
    return is_always_given or guess.about in TABLE_TOPICS


def _is_decided(guess: Guess, draft: AdapterDraft, solution: Solution, misses: Misses, limit: TimeLimit) -> bool:
    if _is_shown_everywhere(guess, misses):
        return True
    if guess.about == "rows":
        return all(_is_needed(draft, position, misses.examples) for position in range(len(draft.adapter.steps)))
    if guess.about == "key":
        return any(len(items) > 1 for example in misses.examples.records for items in example.items.values())
    table, goal, rule = solution.table, solution.goals.get(guess.field), draft.rules.get(guess.field)
    if goal is None or rule is None or limit.has_passed():
        return False
    if guess.about == "lookup":
        shown = {cell for key in table.keys_of(rule.inputs) for cell in trimmed(goal.rows[key].filter(goal.likely))}
        return shown >= rule.lookup.keys()
    search = RuleSearch(table, goal, is_afresh=True)
    found = search.simple() or search.thorough()
    if found.rule is None or not found.is_settled or guess.about in {*found.doubts, *untested(solution, guess.field)}:
        return False
    return _values(table, goal, found.rule).equals(_values(table, goal, rule))


def _is_needed(draft: AdapterDraft, position: int, examples: Examples) -> bool:
    """Tell whether some example is missed without a step."""
    adapter = draft.adapter
    others = [step for at, step in enumerate(adapter.steps) if at != position]
    with suppress(RatchetError):
        without = adapter.model_copy(update={"steps": others})
        return bool(find_misses(examples, *(delivery.with_adapter(without) for delivery in draft.deliveries)))
    return True


def settle_shown(draft: AdapterDraft, examples: Examples) -> None:
    """Take back the guesses that have no record left to be wrong about."""
    if draft.guesses and len(examples.records) >= draft.source.with_adapter(draft.adapter).records:
        misses = misses_of(draft, examples)
        draft.guesses = [guess for guess in draft.guesses if not _is_shown_everywhere(guess, misses)]


def misses_of(draft: AdapterDraft, examples: Examples) -> Misses:
    return find_misses(examples, *(delivery.with_adapter(draft.adapter) for delivery in draft.deliveries))
