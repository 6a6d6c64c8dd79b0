"""The rules that the matcher alone would write for a column, with one for each answer to a question that it has."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ratchet.adapters.matcher.by_example.goal import Goal
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.mapping import fit_rule, use_other_columns
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.values.currencies import is_currency
from ratchet.adapters.values.numbers import split_number
from ratchet.workspace.errors import AmbiguityError, InputError

MAX_QUESTIONS = 3
"""So many questions about one column are answered in turn."""
Settings = Mapping[str, str]


class Fitted(NamedTuple):
    rule: Rule
    question: AmbiguityError | None = None


def rules_for_cells(table: Table, goal: Goal, key: str, cells: pl.Series, extract: str | None = None) -> list[Fitted]:
    """Return the rules that read these cells of a column, without regard to the other columns."""
    field = goal.field
    settings = {"extract": extract} if extract else {}

    def fit_cells(answers: Settings) -> Rule | None:
        all_settings = {**settings, **answers, **table.draft.settings(field.name)}
        fitted = table.draft.fit(table.name(key), cells, field.name, all_settings)
        if fitted and fitted.problem:
            raise fitted.problem
        return fitted.rule if fitted else None

    return list(_for_each_answer(goal, cells, fit_cells, {}))


def rules_in_context(table: Table, goal: Goal, key: str) -> list[Fitted]:
    """Return the rules that also use what other columns say of this one: its time, its sign, its unit."""
    field = goal.field.name
    cells = table.varied_cells(key)

    def fit_column(answers: Settings) -> Rule:
        draft = _scratch(table.draft, field, answers)
        fit_rule(draft, field, cells, {field: key})
        use_other_columns(draft)
        return draft.rules[field]

    return list(_for_each_answer(goal, cells, fit_column, {}))


def _scratch(draft: AdapterDraft, field: str, answers: Settings) -> AdapterDraft:
    """Return a draft to try things on, in which the person has given these answers."""
    overrides = draft.brief.overrides
    settings = {**overrides.settings, field: {**answers, **overrides.settings.get(field, {})}}
    scratch = copy(draft)
    scratch.brief = replace(draft.brief, overrides=replace(overrides, settings=settings))
    scratch.rules = {name: rule for name, rule in draft.rules.items() if name != field}
    scratch.notes, scratch.guesses, scratch.new_columns = [], [], {}
    return scratch


def _for_each_answer(
    goal: Goal, cells: pl.Series, attempt: Callable[[Settings], Rule | None], answers: Settings, depth: int = 0
) -> Iterator[Fitted]:
    try:
        if rule := attempt(answers):
            yield Fitted(rule)
    except AmbiguityError as question:
        for answer in _answers(goal, cells, question) if depth < MAX_QUESTIONS else []:
            if not answer.items() <= answers.items():
                for fitted in _for_each_answer(goal, cells, attempt, {**answers, **answer}, depth + 1):
                    yield Fitted(fitted.rule, fitted.question or question)
    except InputError:
        return  # The column is damaged, or cannot fill this field.


def _answers(goal: Goal, cells: pl.Series, question: AmbiguityError) -> Iterator[Settings]:
    """Yield the options of each choice. What a person would have to type is taken from the examples."""
    for choice in question.choices:
        answer = choice.settings.get(goal.field.name, {})
        if not choice.asks_for:
            yield answer
        elif "year" in answer:
            yield from ({"year": year} for year in dict.fromkeys(value[:4] for value in goal.values))
        elif "timezone" in answer:
            yield {"timezone": "UTC"}  # The zone is worked out from how far the examples are from this.
    if any("currency" in choice.settings.get(goal.field.name, {}) for choice in question.choices):
        yield {"currency": str(_currencies(cells))}


def _currencies(cells: pl.Series) -> list[str]:
    numbers = filter(None, map(split_number, cells.drop_nulls().str.strip_chars().unique()))
    return sorted({mark for parts in numbers for mark in (parts.prefix, *parts.suffixes[-1:]) if is_currency(mark)})
