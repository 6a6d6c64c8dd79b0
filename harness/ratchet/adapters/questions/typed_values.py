"""Lets a person type a field's right value for a record. That is an example, for which the matcher finds a rule."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from string import ascii_uppercase
from typing import Any

import polars as pl

from ratchet.adapters.brief import Overrides
from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.examples.values import comparable, typed_value
from ratchet.adapters.guesses import TABLE_TOPICS, Guess
from ratchet.adapters.matcher.by_example.finishing import describe_inputs
from ratchet.adapters.matcher.draft import with_rules
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.records.json_text import as_text
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema.constraints import to_json
from ratchet.core.views.text import value
from ratchet.workspace.errors import InputError

EXAMPLES_NAME = "the answers"
MAX_CELLS_SHOWN = 40


def typing_option(revision: Revision, field: str) -> Option:
    """Return the option to type the field's value for a well-filled row."""
    label = "let me type the right value for a record"
    return _typing_option(revision, field, _fullest_row(revision, field), label)


def ask_how_to_read(revision: Revision, field: str) -> None:
    """Follow up on a column that the person has chosen, of which the rule can read nothing."""
    tally = revision.draft.source.tallies[field]
    reasons = [f"{showing.cell(cell)} {why}" for cell, why in tally.reasons.items()][: showing.MAX_VALUES]
    question = f"No value of that column can be read as {field} yet."
    put(Question(question, [typing_option(revision, field)], reasons), revision.person)


def ask_about_values(revision: Revision, field: str) -> None:
    """Show what a rule makes of rows of different kinds, to be confirmed or corrected."""
    source = revision.draft.source
    topics = [guess.about for guess in revision.guesses_about_rule(field)]

    def confirm(text: str) -> None:
        for topic in topics:
            revision.confirm([field], topic, f"{field}: its values are confirmed.")

    beside = revision.unread_codes(field)[: showing.MAX_ROWS]
    rows = showing.telling_rows(source, field, revision.typed_values.get(field, {}), beside)
    options, shown = [Option("yes", confirm)], []
    for letter, row in zip(ascii_uppercase, rows, strict=False):
        shown.append(f"{letter}. {showing.result_line(source, field, row, beside)}")
        options.append(_typing_option(revision, field, row, f"no: correct {letter}"))
    put(Question(f"Are these values of {field} right?", options, shown), revision.person)


def _typing_option(revision: Revision, field: str, row: int, label: str) -> Option:
    cells = revision.draft.source.sample.row(row, named=True)
    lines = [f"{key}: {value(text)}" for key, text in cells.items() if text][:MAX_CELLS_SHOWN]
    return Option(label, partial(_use_value, revision, field, row), asks_for=f"Its {field}", shown_when_chosen=lines)


def _fullest_row(revision: Revision, field: str) -> int:
    """Return the first of the rows that have the most cells, among those where the field reads something."""
    source = revision.draft.source
    filled = source.sample.select(pl.sum_horizontal(pl.all().fill_null("") != "")).to_series()
    if field in revision.adapter.fields:
        filled = filled * (source.cells(field).fill_null("") != "")
    return filled.arg_max() or 0


def _use_value(revision: Revision, field: str, row: int, text: str) -> None:
    """Give the field a rule for all that has been typed for it. That rule is a guess until its values are confirmed."""
    typed = revision.typed_values.get(field, {}) | {row: typed_value(text, revision.draft.schema.fields[field])}
    rule = _find_rule(revision, field, typed)
    adapter = with_rules(revision.adapter, revision.adapter.fields | {field: rule})
    guesses = [guess for guess in adapter.guesses if guess not in revision.guesses_about_rule(field)]
    guesses.append(Guess(field=field, about="reading"))
    note = f"{field} <- {describe_inputs(rule)}: it gives what you typed."
    answers = adapter.answers.unconfirmed(field, ["reading"])
    revision.accept(adapter.model_copy(update={"guesses": guesses, "answers": answers}), [note])
    revision.typed_values[field] = typed
    revision.times_typed[field] += 1


def _find_rule(revision: Revision, field: str, typed: dict[int, Any]) -> Rule:
    """Search by example. Each row stands for a record here, since a row is what the person was shown."""
    spec = revision.draft.schema.fields[field]
    examples: list[Example] = []
    for row, wanted in typed.items():
        values = _identifying_values(revision, row, field) | {field: wanted}
        examples.append(_example(revision, len(examples) + 1, values))
    row_by_row = revision.adapter.model_copy(update={"record": None})
    overrides = Overrides(only=field, examples=Examples(EXAMPLES_NAME, examples))
    rule = revision.redraft(row_by_row, overrides).rules.get(field)
    rules = [rule]
    if not (rule and rule.inputs) and len(keys := revision.unread_codes(field)) == 1:
        # A constant has an option of its own, so a member that is typed for one record likelier follows from a code.
        unfilled = revision.without([field]).model_copy(update={"record": None})
        rules.insert(0, revision.redraft(unfilled, replace(overrides, pins={keys[0]: [field]})).rules.get(field))
    for rule in filter(None, rules):
        found = revision.draft.source.with_adapter(revision.with_rule(field, rule)).converted(field)["value"]
        if all(comparable(found[row], spec) == comparable(wanted, spec) for row, wanted in typed.items()):
            return rule
    raise InputError(f"The matcher finds no rule that gives {' and '.join(map(showing.cell, typed.values()))}.")


def typed_examples(revision: Revision) -> Examples | None:
    """Return what the person has typed as examples, one for each row, to which the judge then holds the change.

    An example speaks of a whole record, so there are none where a key may gather several rows.
    """
    by_row: dict[int, dict[str, Any]] = defaultdict(dict)
    for field, typed in revision.typed_values.items():
        if field in revision.adapter.fields and not revision.adapter.key:
            for row, wanted in typed.items():
                by_row[row] = _identifying_values(revision, row, field) | by_row[row] | {field: wanted}
    records = [_example(revision, number, values) for number, values in enumerate(by_row.values(), 1)]
    return Examples(EXAMPLES_NAME, records) if records else None


def _example(revision: Revision, number: int, values: dict[str, Any]) -> Example:
    """Return the record that one row gives, which has one item in each list."""
    by_list: dict[str | None, dict[str, Any]] = defaultdict(dict)
    for field, item in values.items():
        by_list[revision.draft.schema.fields[field].list_path or None][field] = item
    return Example(number, by_list[None], {path: [item] for path, item in by_list.items() if path})


def _identifying_values(revision: Revision, row: int, field: str) -> dict[str, Any]:
    """Return as many of the row's other values as tell it from the other rows, the sure and the varied ones first."""
    values = revision.draft.source.values
    specs = revision.draft.schema.fields
    doubtful = {guess.field for guess in revision.adapter.guesses if guess.about not in TABLE_TOPICS}
    others = [name for name in values.columns if name != field]
    chosen = []
    alike = values
    for name in sorted(others, key=lambda name: (name in doubtful, -values[name].n_unique())):
        if values[name][row] is None or specs[name].kind == "list":
            continue
        narrowed = alike.filter(alike[name] == values[name].slice(row, 1))
        if narrowed.height < alike.height:
            chosen.append(name)
            alike = narrowed
    return _values_at(revision, row, chosen)


def _values_at(revision: Revision, row: int, fields: list[str]) -> dict[str, Any]:
    values = revision.draft.source.values
    return {field: to_json(as_text(values[field].slice(row, 1)).to_list()[0]) for field in fields}
