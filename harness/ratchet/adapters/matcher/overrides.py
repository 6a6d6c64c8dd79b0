"""Does what `--map` and `--set` ask, and no more."""

from collections.abc import Iterable
from difflib import get_close_matches

from ratchet.adapters.matcher.draft import Draft
from ratchet.adapters.matcher.extending import add_header, extend
from ratchet.adapters.rules.fitting import as_set
from ratchet.adapters.rules.rule import NORMALIZERS, Rule, settle
from ratchet.readers import find
from ratchet.workspace.errors import InputError


def grant(draft: Draft) -> None:
    overrides, fields = draft.brief.overrides, draft.brief.schema.fields
    pinned = [field for some in overrides.pins.values() for field in some]
    for field in (*pinned, *overrides.settings, *filter(None, [overrides.only])):
        if field not in fields:
            raise InputError(f"The schema has no field {field!r}.", _closest(field, fields))
        if pinned.count(field) > 1:
            raise InputError(f"--map gives {field} two columns.", f"keep one, or use --set '{field}.columns=[...]'")
    keys = {name: _keys(draft, name) for name in overrides.pins}
    draft.spoken_for = {key for some in keys.values() for key in some}
    for name in (name for name, some in overrides.pins.items() if not some):
        for field, rule in list(draft.rules.items()):
            if field not in pinned and any({name, *keys[name]} & {*names} for names in rule.inputs):
                del draft.rules[field]
                draft.notes.append(f"{field} is no longer filled: {name} is left out.")
    _pin(draft, {field: keys[name][0] for name, some in overrides.pins.items() for field in some})
    for field in (field for field in overrides.settings if field not in pinned):
        _set(draft, field)


def _keys(draft: Draft, name: str) -> list[str]:
    for source in draft.deliveries:
        found = find(source.columns, [name]) or [c for c in source.columns if c.header.strip() == name.strip()]
        if found:
            return [column.key for column in found]
    if not draft.brief.overrides.pins[name] and any(name in names for names in draft.adapter.inputs):
        return [name]  # A column that is gone can still be left out.
    keys = [column.key for source in draft.deliveries for column in source.columns]
    raise InputError(f"{draft.brief.name} has no column {name!r}.", _closest(name, keys))


def _pin(draft: Draft, pairs: dict[str, str]) -> None:
    here = [key for key in dict.fromkeys(pairs.values()) if key in draft.source.sample.columns]
    whole = draft.source.whole(here) if here else {}
    for field, key in pairs.items():
        rule = draft.rules.get(field)
        single = rule is not None and rule.column is not None
        lacking = [source for source in draft.deliveries if field in source.missing and key in source.sample.columns]
        draft.notes.append(f"{field} <- {key}: as asked.")
        if single and lacking:
            add_header(draft, field, draft.name_of(lacking[0], key))
            extend(draft, field)
        elif single and draft.source.keys(field) == [key]:
            extend(draft, field)
        elif key in whole:
            draft.map(field, key, whole[key], pairs)
            draft.rescale(field)
        else:
            raise InputError(
                f"Only the sample has the column {key!r}.", f"make the sample the source, then map {field}"
            )


def _set(draft: Draft, field: str) -> None:
    settings, kind = draft.settings(field), draft.brief.schema.fields[field].kind
    if field in draft.rules:
        draft.rules[field] = as_set(draft.rules[field], field, settings)
    elif settings.keys() & {"column", "columns", "constant"}:
        draft.rules[field] = settle(
            Rule(column="", normalizer=kind if kind in NORMALIZERS else "text"), field, settings
        )
        extend(draft, field)
    else:
        return  # The matcher finds its column first.
    draft.notes.append(f"{field}: {', '.join(settings)} set as asked.")


def _closest(name: str, names: Iterable[str]) -> str:
    known = {other.casefold(): other for other in names}
    closest = get_close_matches(name.casefold(), known, n=1, cutoff=0)
    return f"check the name; the closest is {known[closest[0]]!r}" if closest else "check the name"
