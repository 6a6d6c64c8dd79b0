"""Fills a field from several columns at once: a list from numbered columns, and a name from its two parts."""

from collections import defaultdict

from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.mapping import map_column
from ratchet.adapters.matcher.neighbours import cells_of
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.values.words import words

MIN_HEADER_SIMILARITY = 0.55
SEPARATORS = (";", "|", "\n")
NAME_PARTS = {
    **dict.fromkeys(["first", "firstname", "given", "forename", "vorname", "voornaam"], 0),
    **dict.fromkeys(["last", "lastname", "family", "surname", "nachname", "achternaam"], 1),
}
"""The words that make a header that of a part of a person's name, each with the part's position."""


def fill_numbered_lists(draft: AdapterDraft) -> None:
    """Fill a list of plain values from columns such as `Skill 1` and `Skill 2`."""
    schema_words = SchemaWords(draft.schema)
    for field, spec in draft.schema.fields.items():
        if spec.kind != "list" or not _is_open(draft, field):
            continue
        groups: dict[str, list[str]] = defaultdict(list)
        for key in _free_columns(draft, field):
            groups[" ".join(word for word in words(key) if not word.isdigit())].append(key)
        for stem, keys in groups.items():
            is_named = field not in draft.rules and schema_words.name_similarity(stem, spec) >= MIN_HEADER_SIMILARITY
            if stem and len(keys) > 1 and (is_named or draft.new_columns.get(field) in keys):
                _gather(draft, field, keys)
                break


def _gather(draft: AdapterDraft, field: str, keys: list[str]) -> None:
    columns = [cells_of(draft.source, key) for key in keys]
    unused = [mark for mark in SEPARATORS if not any(cells.str.contains(mark, literal=True).any() for cells in columns)]
    if unused and draft.assigner.scorer.measure(field, keys[0]):
        _join(draft, field, keys, "each numbered column gives one value", join=unused[0], separator=unused[0])


def fill_full_names(draft: AdapterDraft) -> None:
    """Fill a name from a first and a last name, if one of the two is the likeliest column for it."""
    for field, spec in draft.schema.fields.items():
        if not _is_whole_name(spec) or not _is_open(draft, field):
            continue
        runner_up = draft.assigner.runner_up(field, None)
        likeliest = draft.new_columns.get(field) or (runner_up and runner_up.column)
        for keys in _name_pairs(_free_columns(draft, field)):
            if likeliest in keys:
                _join(draft, field, keys, "they are the parts of a name", join=" ")
                draft.guess(field, "column")
                break


def _is_whole_name(spec: FieldSpec) -> bool:
    is_part = not NAME_PARTS.keys().isdisjoint(words(spec.name))
    return spec.kind == "text" and words(spec.name)[-1:] == ["name"] and not is_part


def _name_pairs(keys: list[str]) -> list[list[str]]:
    """Return the pairs of headers that differ only in naming the first part or the last."""
    parts: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for key in keys:
        own = words(key)
        owner = tuple(word for word in own if word not in NAME_PARTS and word != "name")
        for word in NAME_PARTS.keys() & own:
            parts[owner][NAME_PARTS[word]] = key
    return [[found[0], found[1]] for found in parts.values() if len(set(found.values())) == 2]


def _is_open(draft: AdapterDraft, field: str) -> bool:
    """Tell whether the field has no column yet, or only one that the matcher has picked."""
    if draft.all_settings(field):
        return False
    return field in draft.unmapped_fields or (field in draft.picks and not what_is_not_plain(draft.rules[field]))


def _free_columns(draft: AdapterDraft, field: str) -> list[str]:
    free = {*draft.unused_columns(draft.source), draft.new_columns.get(field)}
    return [key for key in draft.kept_columns if key in free]


def _join(draft: AdapterDraft, field: str, keys: list[str], reason: str, **options: str) -> None:
    map_column(draft, field, keys[0], f"it is joined with {', '.join(keys[1:])}, since {reason}")
    names = [draft.column_name(draft.source, key) for key in keys]
    draft.rules[field] = draft.rules[field].changed(column=None, columns=names, **options)
