"""Lets a person type a field's right value for a record. That is an example, for which the matcher finds a rule."""

from functools import partial
from typing import Any

import polars as pl

from ratchet.adapters.brief import Overrides
from ratchet.adapters.examples.example import Example, Examples
from ratchet.adapters.examples.values import comparable, typed_value
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import Revision
from ratchet.adapters.records.json_text import as_text
from ratchet.adapters.schema.constraints import to_json
from ratchet.core.views.text import value
from ratchet.workspace.errors import InputError

EXAMPLES_NAME = "the answers"
MAX_CELLS_SHOWN = 40


def typing_options(revision: Revision, field: str) -> list[Option]:
    """Return the option to type the field's value, or none in a list, of which an example must give every item."""
    source = revision.draft.source
    if revision.draft.schema.fields[field].list_path or not source.sample.height:
        return []
    row = _row_to_show(revision, field)
    cells = [f"{key}: {value(text)}" for key, text in source.sample.row(row, named=True).items() if text]
    return [
        Option(
            "let me type the right value for a record",
            partial(_use_value, revision, field, row),
            asks_for=f"Its {field}",
            shown_when_chosen=cells[:MAX_CELLS_SHOWN],
        )
    ]


def ask_how_to_read(revision: Revision, field: str) -> None:
    """Follow up on a column that the person has chosen, of which the rule can read nothing."""
    tally = revision.draft.source.tallies[field]
    reasons = [f"{showing.cell(cell)} {why}" for cell, why in tally.reasons.items()][: showing.MAX_VALUES]
    if options := typing_options(revision, field):
        put(Question(f"No value of that column can be read as {field} yet.", options, reasons), revision.person)


def _row_to_show(revision: Revision, field: str) -> int:
    """Return the first of the rows that have the most cells, among those where the field reads something."""
    source = revision.draft.source
    filled = source.sample.select(pl.sum_horizontal(pl.all().fill_null("") != "")).to_series()
    if field in revision.adapter.fields:
        filled = filled * (source.cells(field).fill_null("") != "")
    return filled.arg_max() or 0


def _use_value(revision: Revision, field: str, row: int, text: str) -> None:
    spec = revision.draft.schema.fields[field]
    wanted = typed_value(text, spec)
    before = revision.adapter
    example = Example(1, _identifying_values(revision, row, field) | {field: wanted}, {})
    draft = revision.redraft(before, Overrides(only=field, examples=Examples(EXAMPLES_NAME, [example])))
    # The other values only point at the row, so they settle nothing. The matcher's doubts about its new rule stay.
    guesses = [guess for guess in before.guesses if guess.field != field or guess.about in ("key", "rows")]
    guesses += [guess for guess in draft.guesses if guess.field == field and guess not in before.guesses]
    adapter = draft.adapter.model_copy(update={"guesses": guesses})
    source = revision.draft.source.with_adapter(adapter)
    is_filled = field in adapter.fields and source.pipeline.table_key == revision.draft.source.pipeline.table_key
    if not is_filled or comparable(source.converted(field)["value"][row], spec) != comparable(wanted, spec):
        raise InputError(f"The matcher finds no rule that gives {showing.cell(wanted)} from that record.")
    revision.accept(adapter, draft.notes or [f"{field} gives the value that you typed."])
    revision.typed_rows[field] = row
    [shown] = showing.contrasted([showing.conversions(source, field)])
    revision.person.tell(f"{field} is now read so: {'; '.join(shown)}")


def with_typed_examples(revision: Revision) -> Examples | None:
    """Return the cycle's examples with those that the person has typed, to which the judge then holds the change."""
    given = revision.brief.overrides.examples
    records = list(given.records) if given else []
    for field, row in revision.typed_rows.items():
        if field in revision.adapter.fields:
            values = _identifying_values(revision, row, field) | _values_at(revision, row, [field])
            records.append(Example(len(records) + 1, values, {}))
    if len(records) == (len(given.records) if given else 0):
        return given
    return Examples(given.name if given else EXAMPLES_NAME, records)


def _identifying_values(revision: Revision, row: int, field: str) -> dict[str, Any]:
    """Return as many of the row's sure values as tell it from the other rows, starting with those that vary most."""
    values = revision.draft.source.values
    specs = revision.draft.schema.fields
    doubtful = {field, *(guess.field for guess in revision.adapter.guesses if guess.about not in ("key", "rows"))}
    sure = [name for name in values.columns if name not in doubtful and not specs[name].list_path]
    chosen = []
    alike = values
    for name in sorted(sure, key=lambda name: -values[name].n_unique()):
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
