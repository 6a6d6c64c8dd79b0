"""Applies `--map` and `--set` to a draft, and changes nothing else."""

import shlex
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import chain

from ratchet.adapters.answers import Answers
from ratchet.adapters.guesses import TOPICS_OF_OPTIONS
from ratchet.adapters.matcher.date_parts import use_zone_of_headers
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.extending import add_header, can_add_header, extend_rule
from ratchet.adapters.matcher.mapping import fit_rule
from ratchet.adapters.matcher.rescaling import rescale
from ratchet.adapters.rules.fitting import with_settings
from ratchet.adapters.rules.rule import Rule, apply_settings
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.units import meanings_of
from ratchet.readers import find_columns
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.readings import Reading


def apply_overrides(draft: AdapterDraft) -> None:
    overrides = draft.brief.overrides
    pinned_fields = list(chain.from_iterable(overrides.pins.values()))
    for field in pinned_fields:
        if pinned_fields.count(field) > 1:
            raise InputError(f"--map gives {field} two columns.", f"keep one, or use --set '{field}.columns=[...]'")
    for field in overrides.settings:
        _check_unit(draft, field)
    keys_by_name = {name: _find_columns(draft, name) for name in overrides.pins}
    columns_by_field: dict[str, str] = {}
    for name, fields in overrides.pins.items():
        keys = keys_by_name[name]
        draft.pinned_columns.update(keys)
        columns_by_field |= dict.fromkeys(fields, keys[0])
        if fields:
            draft.answers = draft.answers.still_true(fields, keys[:1])
        else:
            _leave_out(draft, name, keys, pinned_fields)
    _apply_pins(draft, columns_by_field)
    for field in overrides.settings:
        if field not in pinned_fields:
            _apply_settings(draft, field)
    _settle_guesses(draft, pinned_fields)


def _settle_guesses(draft: AdapterDraft, pinned_fields: Iterable[str]) -> None:
    """Take back the guesses of the adapter that the draft started from, where the person has now decided."""
    options = [(field, "column") for field in pinned_fields]
    for field, settings in draft.brief.overrides.settings.items():
        options += [(field, option.partition(".")[0]) for option in settings]
    for field, option in options:
        if topics := TOPICS_OF_OPTIONS.get(option):
            draft.settle(field, *topics)


def _check_unit(draft: AdapterDraft, field: str) -> None:
    """Ask what `--set FIELD.unit=tons` means. A rule that has such a unit already keeps Pint's meaning."""
    settings = draft.all_settings(field)
    current = draft.rules[field].model_dump() if field in draft.rules else {}
    unit, to_unit = settings.get("unit"), settings.get("to_unit") or current.get("to_unit")
    if unit and to_unit and unit not in (current.get("unit"), to_unit) and (meanings := meanings_of(unit, to_unit)):
        ways = ", or ".join(f"--set {shlex.quote(f'{field}.unit={meaning}')}" for meaning in meanings)
        choices = [Reading(meaning, settings={field: {"unit": meaning}}) for meaning in meanings]
        raise AmbiguityError(f"{field}: the unit {unit!r} has several meanings.", f"use {ways}", choices)


def _find_columns(draft: AdapterDraft, name: str) -> list[str]:
    """Return the keys of the columns that `--map` means by `name`, in the first delivery that has any."""
    all_keys = []
    for delivery in draft.deliveries:
        columns = find_columns(delivery.columns, [name])
        if not columns:
            columns = [column for column in delivery.columns if column.header.strip() == name.strip()]
        if columns:
            return [column.key for column in columns]
        all_keys += [column.key for column in delivery.columns]
    if not draft.brief.overrides.pins[name] and any(name in names for names in draft.adapter.inputs):
        return [name]  # A column that is gone can still be left out.
    raise InputError(f"{draft.brief.name} has no column {name!r}.", _suggest_name(name, all_keys))


def _leave_out(draft: AdapterDraft, name: str, keys: list[str], pinned_fields: Collection[str]) -> None:
    """Remove the rules that read the column, except those of fields that `--map` gives another."""
    draft.answers = draft.answers.merged(Answers(left_out=keys))
    for field, rule in list(draft.rules.items()):
        others = [names for names in rule.inputs if {name, *keys}.isdisjoint(names)]
        is_tested = not {name, *keys}.isdisjoint(chain.from_iterable(rule.tested))
        if field in pinned_fields or (others == rule.inputs and not is_tested):
            continue
        if field in draft.source.adapter.key:
            raise InputError(f"{name} cannot be left out: it fills {field}, which is in record.key.", draft.by_hand)
        if rule.cases and others:
            raise InputError(f"{name} cannot be left out: the cases of {field} need it beside others.", draft.by_hand)
        del draft.rules[field]
        draft.settle(field)
        draft.answers = draft.answers.without([field])
        draft.notes.append(f"{field} is no longer filled: {name} is left out.")


def _apply_pins(draft: AdapterDraft, columns_by_field: dict[str, str]) -> None:
    in_source = [key for key in dict.fromkeys(columns_by_field.values()) if key in draft.source.sample.columns]
    cells = draft.source.varied_cells(in_source) if in_source else {}
    for field, key in columns_by_field.items():
        draft.notes.append(f"{field} <- {key}: as asked.")
        if field in draft.rules and what_is_not_plain(draft.rules[field]) and "cases" not in draft.all_settings(field):
            _pin_without_refitting(draft, field, key)
            continue
        rule = draft.rules.get(field)
        reads_one_column = rule is not None and rule.column is not None and not what_is_not_plain(rule)
        renamed_in = _renamed_in(draft, field, key)
        if reads_one_column and renamed_in:
            add_header(draft, field, renamed_in[0], key)
            extend_rule(draft, field)
        elif reads_one_column and draft.source.keys(field) == [key]:
            extend_rule(draft, field)
        elif key in cells:
            fit_rule(draft, field, cells[key], columns_by_field)
            rescale(draft, field)
        else:
            raise InputError(
                f"Only the sample has the column {key!r}.", f"make the sample the source, then map {field}"
            )


def _renamed_in(draft: AdapterDraft, field: str, key: str) -> list[Source]:
    """Return the deliveries that lack a column of the field, and have this one."""
    return [delivery for delivery in draft.deliveries if field in delivery.missing and key in delivery.sample.columns]


def _pin_without_refitting(draft: AdapterDraft, field: str, key: str) -> None:
    """A new rule would lose the cases or the `row_function`, so `--map` may only give the column's new header."""
    rule = draft.rules[field]
    renamed_in = _renamed_in(draft, field, key)
    if renamed_in and can_add_header(rule, renamed_in[0].missing[field]):
        add_header(draft, field, renamed_in[0], key)
    elif not any(key in delivery.keys(field) for delivery in draft.deliveries):
        raise InputError(f"The rule of {field} has {what_is_not_plain(rule)}, which --map would lose.", draft.by_hand)
    _apply_settings(draft, field)
    extend_rule(draft, field)


def _apply_settings(draft: AdapterDraft, field: str) -> None:
    settings = draft.all_settings(field)
    if not settings:
        return
    normalizer = Rule.normalizer_for(draft.schema.fields[field]) or "text"
    if field in draft.rules:
        draft.rules[field] = with_settings(draft.rules[field], field, settings)
    elif settings.keys() & {"column", "columns", "constant"}:
        draft.rules[field] = apply_settings(Rule(column="", normalizer=normalizer), field, settings)
        extend_rule(draft, field)
        use_zone_of_headers(draft, field)
    elif "cases" in settings and (rule := _rule_of_cases_alone(field, normalizer, settings)):
        draft.rules[field] = rule
        extend_rule(draft, field)
    else:
        return  # The settings are applied once the matcher has found the field's column.
    draft.notes.append(f"{field}: {', '.join(settings)} set as asked.")


def _rule_of_cases_alone(field: str, normalizer: str, settings: dict[str, str]) -> Rule | None:
    """Return the rule that these settings make, or None if some case needs the matcher to find its column."""
    rule = apply_settings(Rule(column="", normalizer=normalizer), field, settings)
    return None if [""] in rule.inputs else rule.changed(column=None)


def _suggest_name(name: str, known_names: Iterable[str]) -> str:
    known = {other.casefold(): other for other in known_names}
    closest = get_close_matches(name.casefold(), known, n=1, cutoff=0)
    return f"check the name; the closest is {known[closest[0]]!r}" if closest else "check the name"
