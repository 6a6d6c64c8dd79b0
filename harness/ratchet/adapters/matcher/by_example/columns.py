"""Proposes rules that read a value from one column, from a part of its cells, or from several columns joined."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from ratchet.adapters.matcher.by_example.extracts import extract_patterns
from ratchet.adapters.matcher.by_example.goal import RIGHT, Candidate, Goal
from ratchet.adapters.matcher.by_example.likeness import form_of, loose_keys
from ratchet.adapters.matcher.by_example.options import likely_options
from ratchet.adapters.matcher.by_example.readings import Fitted, rules_for_cells, rules_in_context
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.rules.rule import Rule
from ratchet.workspace.errors import InputError

COLUMN_COST = 1.0
OPTION_COST = 0.5
EXTRACT_COST = 0.6
MAX_LIKE_COLUMNS = 6
MAX_OTHER_COLUMNS = 12
MAX_VARIED = 3
MAX_JOINS = 3
_LEAST_USUAL_SIGNS = {"negative": 0.1, "positive": 0.2}


def tried(table: Table, goal: Goal, rule: Rule, cost: float) -> Candidate | None:
    """Run a rule on the examples' rows. Return None if it cannot fill the field."""
    try:
        grades = goal.grade(table.bind(rule, goal.field).convert(goal.rows))
    except InputError:
        return None
    if not rule.inputs:
        grades = np.where(goal.is_left_out, RIGHT, grades).astype(np.int8)
    return Candidate(rule, cost, grades)


def like_columns(table: Table, goal: Goal, keys: list[str]) -> dict[str, int]:
    """Return the columns that have cells like the values, with how many. Those with most are first."""
    if not keys:
        return {}
    form = form_of(goal.field)
    cells = loose_keys(pl.concat([goal.rows[key].alias("") for key in keys]), form)
    is_like = (cells == pl.concat([goal.loose_keys] * len(keys))).fill_null(False).to_numpy()
    found = goal.met_by_any(is_like.reshape(len(keys), -1)).sum(axis=1)
    like = {key: int(count) for key, count in zip(keys, found, strict=True) if count}
    ranked = sorted(like, key=lambda key: (-like[key], table.header_cost(goal.field.name, key)))
    return {key: like[key] for key in ranked[:MAX_LIKE_COLUMNS]}


def from_like_columns(table: Table, goal: Goal, like: dict[str, int]) -> list[Candidate]:
    """Once a column gives every example, pass over those that are like fewer of them."""
    candidates: list[Candidate] = []
    for _, keys in groupby(like, like.get):
        candidates += [candidate for key in keys for candidate in from_column(table, goal, key)]
        if not all(map(goal.missed, candidates)):
            break
    return candidates


def other_columns(table: Table, goal: Goal, keys: list[str]) -> list[str]:
    """Return those of these columns in which a rule may find the values, although no cell is like one."""
    wanted = goal.texts.is_not_null()
    sign = r"\S" if form_of(goal.field) == "text" else "[0-9]"
    filled = [key for key in keys if (goal.rows[key].str.contains(sign) & wanted).any()]
    return sorted(filled, key=lambda key: table.header_cost(goal.field.name, key))[:MAX_OTHER_COLUMNS]


def may_give_values(table: Table, goal: Goal, key: str) -> bool:
    """Try the examples' cells alone, which costs far less than to fit a rule to the whole column."""
    fitted = rules_for_cells(table, goal, key, goal.rows[key])
    return any(goal.gives_values(one.grades) for one in _with_variants(table, goal, fitted, COLUMN_COST))


def from_column(table: Table, goal: Goal, key: str) -> list[Candidate]:
    fitted = rules_for_cells(table, goal, key, table.varied_cells(key))
    cost = COLUMN_COST + table.header_cost(goal.field.name, key)
    candidates = _with_variants(table, goal, fitted, cost)
    if form_of(goal.field) != "text":
        known = [one.rule for one in fitted]
        further = [one for one in rules_in_context(table, goal, key) if one.rule not in known]
        candidates += _with_variants(table, goal, further, cost - 0.1)
    return candidates


def from_parts(table: Table, goal: Goal, key: str, places: list[int]) -> Iterator[Candidate]:
    cost = COLUMN_COST + EXTRACT_COST + table.header_cost(goal.field.name, key)
    for pattern, pattern_cost in extract_patterns(goal, key, places):
        fitted = rules_for_cells(table, goal, key, table.varied_cells(key), pattern)
        yield from _with_variants(table, goal, fitted, cost + pattern_cost)


def from_joined(table: Table, goal: Goal, keys: list[str], places: list[int]) -> Iterator[Candidate]:
    """Yield rules that join the cells of which the values are made."""
    columns = {key: goal.cells(key) for key in keys}
    joins = Counter(filter(None, (_join_at(goal, columns, place) for place in places[:20])))
    for (parts, separator), _ in sorted(joins.items(), key=lambda item: (-len(item[0][0]), -item[1]))[:MAX_JOINS]:
        options: dict[str, Any] = {"column": None, "columns": list(map(table.name, parts)), "join": separator}
        if goal.field.kind == "list":
            options["separator"] = separator
        joined = Rule(columns=options["columns"], join=separator, normalizer="text")
        cells = table.bind(joined, replace(goal.field, spec={"type": "string"})).cells(table.sample).text
        fitted = [
            Fitted(rule.changed(**options), question)
            for rule, question in rules_for_cells(table, goal, parts[0], cells)
        ]
        yield from _with_variants(table, goal, fitted, COLUMN_COST + OPTION_COST * len(parts))


def _join_at(goal: Goal, columns: dict[str, tuple[str, ...]], place: int) -> tuple[tuple[str, ...], str] | None:
    """Return the columns whose cells make up a value, in order, and what stands between them."""
    rest = (goal.texts[place] or "").lower()
    cells = {key: column[place].lower() for key, column in columns.items()}
    parts: list[str] = []
    separators: set[str] = set()
    while rest:
        found = [(rest.find(cell), -len(cell), at, key) for at, (key, cell) in enumerate(cells.items()) if cell]
        found = [one for one in found if one[0] >= 0 and one[3] not in parts]
        if not found:
            return None
        start, _, _, key = min(found)
        if parts:
            separators.add(rest[:start])
        elif start:
            return None
        parts.append(key)
        rest = rest[start + len(cells[key]) :]
    return (tuple(parts), separators.pop()) if len(separators) == 1 and len(max(separators)) <= 5 else None


def variants(table: Table, goal: Goal, base: Candidate, depth: int = 2) -> list[Candidate]:
    """Return the rule under further options, each of which makes it right somewhere new."""
    places = goal.to_learn(base.grades)
    if base.rule is None or not base.rule.inputs or not places:
        return []
    better = []
    for options in _options_to_try(table, goal, base.rule, places):
        cost = base.cost + OPTION_COST + 0.1 * (len(options) - 1) + _LEAST_USUAL_SIGNS.get(options.get("sign", ""), 0)
        variant = _changed(table, goal, base, options, cost)
        if variant and ((variant.grades == RIGHT) & (base.grades != RIGHT)).any():
            better.append(variant)
        elif variant and depth > 1 and options.keys() & {"scale", "unit"}:
            better += variants(table, goal, variant, 1)  # The right size may still have the wrong sign.
    if depth > 1 and all(map(goal.missed, better)):
        for variant in sorted(better, key=goal.missed)[:MAX_VARIED]:
            better += variants(table, goal, variant, depth - 1)
    return better


def _options_to_try(table: Table, goal: Goal, rule: Rule, places: list[int]) -> list[dict[str, Any]]:
    settled = table.draft.settings(goal.field.name).keys()
    try:
        likely = list(likely_options(table, goal, rule, places))
    except InputError:
        return []  # A rule with cases or a function may not run without its own options.
    return list({str(options): options for options in likely if options and settled.isdisjoint(options)}.values())


def _changed(table: Table, goal: Goal, base: Candidate, options: dict[str, Any], cost: float) -> Candidate | None:
    assert base.rule is not None
    if "scale" in options:
        options = {"unit": None, **options}
    elif "unit" in options:
        options = {"scale": None, **options}
    try:
        variant = tried(table, goal, base.rule.changed(**options), cost)
    except InputError:
        return None
    return variant and replace(variant, question=base.question, doubts=base.doubts)


def _with_variants(table: Table, goal: Goal, fitted: Iterable[Fitted], cost: float) -> list[Candidate]:
    candidates = []
    for rule, question in fitted:
        if candidate := tried(table, goal, rule, cost):
            candidates.append(replace(candidate, question=question))
    if all(map(goal.missed, candidates)):
        candidates += [variant for base in candidates for variant in variants(table, goal, base)]
    return candidates
