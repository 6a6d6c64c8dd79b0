"""Leaves to the matcher alone what the examples do not show."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from ratchet.adapters.examples.example import Examples
from ratchet.adapters.matcher.alone import fill_fields
from ratchet.adapters.matcher.by_example.columns import tried
from ratchet.adapters.matcher.by_example.doubting import misses_of
from ratchet.adapters.matcher.by_example.finishing import describe_inputs
from ratchet.adapters.matcher.by_example.solving import Solution
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.mapping import map_fields, use_other_columns
from ratchet.readers import find_columns
from ratchet.workspace.errors import InputError


def with_unshown(draft: AdapterDraft, solution: Solution, examples: Examples) -> AdapterDraft:
    """Return the draft with the fields, the codes and the key that no example speaks of."""
    _fill_blank_fields(draft, solution)
    shown = {*solution.goals, *solution.rules}
    shows_lists = any(spec.list_path or spec.kind == "list" for spec in map(draft.schema.fields.get, shown) if spec)
    filled = fill_fields(partial(_start, draft, shown), may_group=not (shows_lists or solution.key))
    if filled.adapter != draft.adapter:
        _withdraw_further_keys(filled, shown, examples)
        if (misses := misses_of(filled, examples)) and len(misses) > len(misses_of(draft, examples)):
            filled = _start(draft, shown)
            map_fields(filled, filled.unmapped_fields)
    filled.new_columns = {field: key for field, key in filled.new_columns.items() if field not in shown}
    return filled


def _start(found: AdapterDraft, shown: Collection[str]) -> AdapterDraft:
    """Return a draft in which the columns that the examples chose stand as if `--map` had named them."""
    draft = found.continued(found.brief, found.adapter)
    draft.closed_fields.update(shown)
    for field, rule in draft.rules.items():
        if len(rule.inputs) == 1 and not what_is_not_plain(rule) and not rule.extract:
            draft.new_columns[field] = find_columns(draft.source.columns, rule.inputs[0])[0].key
    draft.pinned_columns.update(draft.new_columns.values())
    return draft


def _withdraw_further_keys(draft: AdapterDraft, shown: Collection[str], examples: Examples) -> None:
    """A map that the examples show gets a further key only if the matcher is sure of it, and no example lacks it."""
    maps = [f"{node.path}." for node in draft.schema.record.walk() if node.is_map]
    shown_maps = tuple(path for path in maps if any(field.startswith(path) for field in shown))
    further = [field for field in draft.rules if field.startswith(shown_maps) and field not in shown]
    missed = misses_of(draft, examples).by_field if further else {}
    for field in further:
        if field in missed or draft.is_guessed(field, "column"):
            draft.withdraw(field)


def _fill_blank_fields(draft: AdapterDraft, solution: Solution) -> None:
    """Map the fields that are blank in every example, if the matcher is sure of a column that is blank there too."""
    blank = [field for field in draft.unmapped_fields if field in solution.goals and not solution.missed.get(field)]
    if not blank:
        return
    trial = draft.continued(draft.brief, draft.adapter)
    with suppress(InputError):
        map_fields(trial, blank)
        use_other_columns(trial)
    for field in filter(trial.rules.__contains__, blank):
        goal = solution.goals[field]
        found = tried(solution.table, goal, trial.rules[field], 0)
        if found and not goal.missed(found) and not trial.is_guessed(field, "column"):
            draft.rules[field] = trial.rules[field]
            draft.guesses += [guess for guess in trial.guesses if guess.field == field]
            draft.notes.append(f"{field} <- {describe_inputs(trial.rules[field])}: no example shows a value from it.")
