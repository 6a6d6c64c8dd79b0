"""Gathers rows by a column that names their parent, and that is blank in a row which has none."""

import polars as pl

from ratchet.adapters.agreement.expectations import identifying_field
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.mapping import map_column
from ratchet.adapters.matcher.new_cases import with_cases
from ratchet.adapters.matcher.shapes.preview import Preview

MAX_KINDS = 6


def group_by_parent(draft: AdapterDraft) -> None:
    """The record's identifier is then the parent's or, where there is none, the row's own."""
    specs = draft.schema.fields
    field = identifying_field(specs)
    has_items = any(specs[name].list_path for name in draft.new_columns)
    if field is None or not has_items or field in draft.brief.overrides.fields:
        return
    table = Preview(draft.source.sample, is_whole=False)
    plain = {name: key for name, key in draft.new_columns.items() if name != field and not specs[name].list_path}
    found = _find_parent(draft, table, field, list(plain.values()))
    if found is None:
        return
    parent, own = found
    map_column(draft, field, own, f"{parent} names the row's parent, and comes first where it is filled")
    names = [draft.column_name(draft.source, key) for key in (parent, own)]
    draft.rules[field] = draft.rules[field].changed(column=None, columns=names)
    grouped = Preview(table.rows.with_columns(table.rows[parent].fill_null(table.rows[own])), is_whole=False)
    for name, key in plain.items():
        if not grouped.determines([parent], key):
            draft.rules[name] = with_cases(draft.rules[name], [{"when": {names[0]: ""}}])
            draft.notes.append(f"{name} is read from the parent's own row.")
    _keep_parents_out_of_lists(draft, table, table.rows[own].is_in(table.distinct(parent)))
    draft.set_key([field])
    draft.notes.append(f"Rows with the same {field} are one record.")
    draft.guess(field, "key")


def _find_parent(draft: AdapterDraft, table: Preview, field: str, plain: list[str]) -> tuple[str, str] | None:
    """Return the parent's column and the row's own. Either a parent has a row, or its children agree about it."""
    rows = table.rows
    free = [*draft.unused_columns(draft.source), draft.new_columns.get(field)]
    unique = [key for key in table.examined if key not in plain and len(table.distinct(key)) == rows.height]
    paths = {spec.list_path for spec in draft.schema.fields.values() if spec.list_path}
    item_ids = [draft.new_columns.get(identifying_field(draft.schema.fields, path) or "") for path in sorted(paths)]
    for key in table.examined:
        named = table.distinct(key)
        if key not in free or not rows[key].null_count() or not 1 < len(named) < rows[key].count():
            continue
        for own in unique:
            if set(rows[own].filter(rows[key].is_null())).issuperset(named):
                return key, own
        is_chosen = key == draft.new_columns.get(field) and all(table.determines([key], other) for other in plain)
        if is_chosen and (own := next((own for own in unique if own in item_ids), "")):
            return key, own
    return None


def _keep_parents_out_of_lists(draft: AdapterDraft, table: Preview, is_parent: pl.Series) -> None:
    """A row that only heads its children is no item, if it lacks what an item needs and a column gives its kind."""
    specs = draft.schema.fields
    items = {name: key for name, key in draft.new_columns.items() if specs[name].list_path}
    filled = [name for name, key in items.items() if table.rows[key].filter(is_parent).count()]
    if all(name in filled for name in items if specs[name].required_in_parent):
        return
    for key in table.examined:
        kinds = table.rows[key].filter(is_parent).unique().to_list()
        is_telling = len(kinds) == 1 and (table.rows[key].eq_missing(kinds[0]) == is_parent).all()
        if is_telling and kinds[0] and len(table.distinct(key)) <= MAX_KINDS:
            when = {draft.column_name(draft.source, key): {"not": kinds[0]}}
            for name in filled:
                draft.rules[name] = with_cases(draft.rules[name], [{"when": when}])
            draft.notes.append(f"A parent's own row, which {key} marks, gives no item.")
            return
