"""Asks which column fills a field."""

from functools import partial

from ratchet.adapters.answers import Answers
from ratchet.adapters.brief import Overrides
from ratchet.adapters.examples.values import typed_value
from ratchet.adapters.matcher.pick_doubts import doubt_subunits
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.question import Option, Question, put
from ratchet.adapters.questions.revision import MAX_COLUMNS_OFFERED, Revision
from ratchet.adapters.questions.typed_values import typing_option
from ratchet.core.views.text import WIDTH, count, value
from ratchet.readers import find_columns
from ratchet.workspace.errors import InputError

MAX_COLUMNS_LISTED = 60
MAX_COLUMNS_NAMED = 12


def ask_for_column(revision: Revision, field: str) -> None:
    """Offer what the field has now, the likeliest columns, any other column, a typed value, and none."""
    spec = revision.draft.schema.fields[field]
    rule = revision.adapter.fields.get(field)
    options = []
    if rule and rule.is_constant:
        keep = partial(_keep_constant, revision, field)
        options.append(Option(f"none: it is {showing.cell(rule.constant)} in every record", keep))
    options += [_column_option(revision, field, key) for key in _offered_columns(revision, field)]
    listed = _all_columns(revision)
    options.append(Option("another column", partial(_choose_named, revision, field), (), "Part of its header", listed))
    options.append(typing_option(revision, field))
    if field not in revision.adapter.key:
        if spec.kind != "list":
            give = partial(_give_constant, revision, field)
            options.append(Option("let me type one value for every record", give, asks_for=f"Their {field}"))
        default = spec.spec.get("default")
        label = "no column" if default in (None, [], {}) else f"no column: use the default, {showing.cell(default)}"
        options.append(Option(label, partial(_choose_none, revision, field)))
    required = ", which is required" if spec.required else ""
    put(Question(f"Which column holds {field}{required}?", options, showing.description(spec)), revision.person)


def ask_for_other_field(revision: Revision, fields: list[str]) -> str | None:
    """Return the one of these fields without a rule that the person wants to fill, if any."""
    chosen = []

    def choose(field: str, text: str) -> None:
        chosen.append(field)

    options = [Option("no", lambda _: None), *(Option(field, partial(choose, field)) for field in fields)]
    unread = revision.draft.unused_columns(revision.draft.source)
    more = f" and {len(unread) - MAX_COLUMNS_NAMED} more" if len(unread) > MAX_COLUMNS_NAMED else ""
    shown = [f"Not read: {', '.join(map(showing.cell, unread[:MAX_COLUMNS_NAMED]))}{more}"] if unread else []
    put(
        Question(f"Nothing was found for {count(len(fields), 'field')}. Can you fill one?", options, shown),
        revision.person,
    )
    return chosen[0] if chosen else None


def _all_columns(revision: Revision) -> list[str]:
    """List the columns with their values, those that are not read first."""
    source = revision.draft.source
    keys = list(dict.fromkeys([*revision.draft.unused_columns(source), *source.sample.columns]))
    lines = [f"{key}: {showing.column_line(source, key, WIDTH - 6 - len(key))}" for key in keys[:MAX_COLUMNS_LISTED]]
    if len(keys) > MAX_COLUMNS_LISTED:
        lines.append(f"and {len(keys) - MAX_COLUMNS_LISTED} more")
    return lines


def _offered_columns(revision: Revision, field: str) -> list[str]:
    keys = [revision.column_of(field), revision.unreadable.get(field)]
    unread = revision.draft.unused_columns(revision.draft.source)
    keys += [key for key in revision.may_hold.get(field, []) if key in unread]
    keys += revision.unread_codes(field)[:1]
    keys += [pair.column for pair in revision.likeliest(field)]
    return [key for key in dict.fromkeys(keys) if key][:MAX_COLUMNS_OFFERED]


def _column_option(revision: Revision, field: str, key: str) -> Option:
    source = revision.draft.source
    if key == revision.column_of(field):
        keys = source.keys(field)
        cells = source.cells(field) if len(keys) > 1 else source.sample[key]
        label = f"{' + '.join(map(value, keys))} (the guess)"
        return Option(label, lambda _: _keep_columns(revision, field), [showing.cells_line(cells)])
    others = _guessed_readers(revision, key)
    remark = f" (now the guess for {others[0]})" if others else ""
    shown = [showing.column_line(source, key)]
    return Option(f"{value(key)}{remark}", lambda _: _choose(revision, field, key), shown)


def _guessed_readers(revision: Revision, key: str) -> list[str]:
    return [guess.field for guess in revision.guessed("column") if revision.column_of(guess.field) == key]


def _keep_columns(revision: Revision, field: str) -> None:
    revision.confirm([field], "column", f"{field} <- {', '.join(revision.draft.source.keys(field))}: confirmed.")


def _choose(revision: Revision, field: str, key: str) -> None:
    if field in revision.adapter.fields and revision.draft.source.keys(field) == [key]:
        _keep_columns(revision, field)
        return
    displaced = [other for other in _guessed_readers(revision, key) if other not in revision.adapter.key]
    settings = {name: options for name, options in revision.brief.overrides.settings.items() if name == field}
    draft = revision.redraft(revision.without([field, *displaced]), Overrides({key: [field]}, settings, only=field))
    doubt_subunits(draft)
    notes = draft.notes + [f"{other} is no longer filled: {key} holds {field}." for other in displaced]
    revision.accept(draft.adapter, notes, Answers(confirmed={field: ["column"]}))


def _choose_named(revision: Revision, field: str, header: str) -> None:
    columns = revision.draft.source.columns
    found = find_columns(columns, [header]) or [one for one in columns if header.casefold() in one.key.casefold()]
    if not found:
        raise InputError(f"No header has {value(header)} in it.")
    if len(found) > 1:
        raise InputError(f"It could be {' or '.join(value(column.key) for column in found)}.")
    _choose(revision, field, found[0].key)


def _give_constant(revision: Revision, field: str, text: str) -> None:
    typed_value(text, revision.draft.schema.fields[field])
    draft = revision.redraft(revision.without([field]), Overrides(settings={field: {"constant": text}}, only=field))
    note = f"{field} has one value in every record: as answered."
    revision.accept(draft.adapter, [note], Answers(confirmed={field: ["constant"]}))


def _choose_none(revision: Revision, field: str, text: str) -> None:
    revision.accept(revision.without([field]), [f"{field} has no column: as answered."], Answers(no_column=[field]))


def _keep_constant(revision: Revision, field: str, text: str) -> None:
    for guess in revision.guesses_about_rule(field):
        revision.confirm([field], guess.about, f"{field} has one value in every record: confirmed.")
