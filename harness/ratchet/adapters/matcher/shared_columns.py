"""Fills a field from a column that serves another too, from a part of a cell, or from the first of two columns."""

import polars as pl

from ratchet.adapters.agreement.expectations import identifying_field
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.mapping import map_column
from ratchet.adapters.matcher.neighbours import by_distance, cells_of, is_adjacent
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import same_name
from ratchet.adapters.values.words import words

MIN_READ_SHARE = 0.9
MAX_NEIGHBOURS = 6
MAX_LABELLED_COLUMNS = 80
MAX_CELLS = 50
LABEL = r"(?:^|[|;,]) *\p{L}[\p{L} _]*[:=]"


def fill_from_labels(draft: AdapterDraft) -> None:
    """Fill a field of text from cells that give it under its name, as `colour: red; brand: Fern` gives `brand`."""
    fields = [field for field in draft.unmapped_fields if draft.schema.fields[field].kind == "text"]
    for key in draft.unused_columns(draft.source)[:MAX_LABELLED_COLUMNS] if fields else []:
        cells = draft.source.sample[key].drop_nulls()
        labels = cells.head(MAX_CELLS).str.extract_all(LABEL).explode(empty_as_null=True).drop_nulls()
        for label in dict.fromkeys(text.strip("|;,:= ") for text in labels):
            field = next((field for field in fields if same_name(label, draft.schema.fields[field].keys[-1])), None)
            if field and field not in draft.rules:
                name = draft.column_name(draft.source, key, field)
                labelled = f"(?:^|[|;,]) *{label} *[:=]"
                value = "[^|;]+" if cells.str.contains("[|;]").any() else "[^,]+"
                case = {"when": {name: {"matches": labelled}}}
                draft.withdraw(field)
                draft.rules[field] = Rule(column=name, normalizer="text", extract=f"{labelled}({value})", cases=[case])
                draft.notes.append(f"{field} <- {key}: its cells give it under the field's name.")


def fill_required(draft: AdapterDraft) -> None:
    _share_identifiers(draft)
    _use_only_names(draft)


def _use_only_names(draft: AdapterDraft) -> None:
    """Give a required name the only column of words that there is, even if a country is read from it too."""
    specs = draft.schema.fields
    fields = [field for field in draft.unmapped_fields if _is_required_name(specs[field])]
    if len(fields) != 1:
        return
    taken = {key for field, key in draft.new_columns.items() if specs[field].kind != "country"} | draft.pinned_columns
    keys = [key for key in draft.kept_columns if key not in taken and _has_words(draft, key)]
    if len(keys) == 1 and draft.assigner.scorer.measure(fields[0], keys[0]):
        map_column(draft, fields[0], keys[0], "the field is required, and no other column holds names")
        draft.guess(fields[0], "column")


def _is_required_name(spec: FieldSpec) -> bool:
    return spec.required and spec.kind == "text" and "name" in words(spec.name)


def _has_words(draft: AdapterDraft, key: str) -> bool:
    return cells_of(draft.source, key).str.contains(r"^\D+$").all()


def _share_identifiers(draft: AdapterDraft) -> None:
    """Where each record has one item, the identifier of either serves for both."""
    specs = draft.schema.fields
    paths = [None, *dict.fromkeys(spec.list_path for spec in specs.values() if spec.list_path)]
    fields = [field for path in paths if (field := identifying_field(specs, path)) and specs[field].required]
    keys = [draft.new_columns[field] for field in fields if field in draft.new_columns]
    if draft.adapter.key or not keys or cells_of(draft.source, keys[0]).is_duplicated().any():
        return
    for field in fields:
        if field in draft.unmapped_fields and draft.assigner.scorer.measure(field, keys[0]):
            map_column(draft, field, keys[0], "a record has one item, so one column identifies both")
            draft.guess(field, "column")


def fill_blanks(draft: AdapterDraft) -> None:
    """Let a field take the first of two sibling columns that has a value."""
    unused = set(draft.unused_columns(draft.source))
    for field, key in draft.new_columns.items():
        rule, spec = draft.rules.get(field), draft.schema.fields[field]
        if not rule or rule.column is None or what_is_not_plain(rule) or key in draft.pinned_columns:
            continue
        neighbours = by_distance(draft.source, key, draft.kept_columns)[:MAX_NEIGHBOURS]
        if unused.isdisjoint(neighbours) and not _is_required_name(spec):
            continue
        is_blank = cells_of(draft.source, key) == ""
        if not is_blank.any() or spec.list_path or draft.adapter.key or draft.all_settings(field):
            continue
        for other in neighbours:
            if not _is_sibling(draft, field, other, is_blank):
                continue
            both = rule.changed(column=None, columns=[rule.column, draft.column_name(draft.source, other)])
            source = draft.source.with_adapter(draft.adapter.model_copy(update={"fields": {field: both}}))
            is_read = source.converted(field)["state"].filter(is_blank) == PRODUCED
            if is_read.sum() >= MIN_READ_SHARE * len(is_read):
                draft.rules[field] = both
                draft.notes.append(f"{field} reads {other} where {key} is blank.")
                draft.guess(field, "column")
                break


def _is_sibling(draft: AdapterDraft, field: str, other: str, is_blank: pl.Series) -> bool:
    """Two columns may take turns under like headers. Or a required name falls back on that of the wider thing."""
    spec, key = draft.schema.fields[field], draft.new_columns[field]
    is_filled = cells_of(draft.source, other) != ""
    if not is_filled.filter(is_blank).all():
        return False
    if is_filled.equals(is_blank) and other in draft.unused_columns(draft.source):
        return spec.required or not set(words(key)).isdisjoint(words(other))
    return _is_required_name(spec) and _has_words(draft, other) and is_adjacent(draft.source, key, other)
