"""Asks which column fills a field."""

from functools import partial

from ratchet.adapters.answers import Answers
from ratchet.adapters.brief import Overrides
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import MAX_COLUMNS_OFFERED, Revision
from ratchet.adapters.questions.typed_values import typing_options
from ratchet.core.views.text import value
from ratchet.readers import find_columns
from ratchet.workspace.errors import InputError

MAX_DESCRIPTION_LENGTH = 200


def ask_for_column(revision: Revision, field: str) -> None:
    """Offer what the field has now, the likeliest columns, any other column, a typed value, and none."""
    spec = revision.draft.schema.fields[field]
    rule = revision.adapter.fields.get(field)
    options = []
    if rule and rule.is_constant:
        keep = partial(_keep_constant, revision, field)
        options.append(Option(f"none: it is {showing.cell(rule.constant)} in every record", keep))
    options += [_column_option(revision, field, key) for key in _offered_columns(revision, field)]
    options.append(Option("another column", partial(_choose_named, revision, field), asks_for="Its header"))
    options += typing_options(revision, field)
    if field not in revision.adapter.key:
        default = f": use the default, {showing.cell(spec.spec['default'])}" if "default" in spec.spec else ""
        options.append(Option(f"no column{default}", partial(_choose_none, revision, field)))
    described = [spec.description[:MAX_DESCRIPTION_LENGTH]] if spec.description else []
    required = ", which is required" if spec.required else ""
    put(Question(f"Which column holds {field}{required}?", options, described), revision.person)


def _offered_columns(revision: Revision, field: str) -> list[str]:
    keys = [revision.column_of(field), revision.unreadable.get(field)]
    keys += [pair.column for pair in revision.likeliest(field)]
    return [key for key in dict.fromkeys(keys) if key][:MAX_COLUMNS_OFFERED]


def _column_option(revision: Revision, field: str, key: str) -> Option:
    remark = ""
    if key == revision.column_of(field):
        remark = " (the guess)"
    elif others := _guessed_readers(revision, key):
        remark = f" (now the guess for {others[0]})"
    shown = [showing.column_line(revision.draft.source, key)]
    return Option(f"{value(key)}{remark}", lambda _: _choose(revision, field, key), shown)


def _guessed_readers(revision: Revision, key: str) -> list[str]:
    return [guess.field for guess in revision.guessed("column") if revision.column_of(guess.field) == key]


def _choose(revision: Revision, field: str, key: str) -> None:
    if key == revision.column_of(field):
        revision.confirm([field], "column", f"{field} <- {key}: confirmed.")
        return
    displaced = [other for other in _guessed_readers(revision, key) if other not in revision.adapter.key]
    settings = {name: options for name, options in revision.brief.overrides.settings.items() if name == field}
    draft = revision.redraft(revision.without([field, *displaced]), Overrides({key: [field]}, settings, only=field))
    notes = draft.notes + [f"{other} is no longer filled: {key} holds {field}." for other in displaced]
    revision.accept(draft.adapter, notes, Answers(confirmed={field: ["column"]}))


def _choose_named(revision: Revision, field: str, header: str) -> None:
    columns = revision.draft.source.columns
    found = find_columns(columns, [header])
    if len(found) != 1:
        raise InputError(f"Name one of {', '.join(value(column.key) for column in found or columns)}.")
    _choose(revision, field, found[0].key)


def _choose_none(revision: Revision, field: str, text: str) -> None:
    revision.accept(revision.without([field]), [f"{field} has no column: as answered."], Answers(no_column=[field]))


def _keep_constant(revision: Revision, field: str, text: str) -> None:
    revision.confirm([field], "constant", f"{field} has one value in every record: confirmed.")
