"""Reads the items that a file packs into one cell, such as `2 x Bolt; 1 x Nut`, once a split has made them rows."""

from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.shapes.splits import MIN_LIST_SHARE, count_pattern
from ratchet.adapters.rules.rule import Rule


def fill_counts(draft: AdapterDraft) -> None:
    """Part an item from its count, which fills the one whole number of an item that is still open."""
    specs = draft.schema.fields
    for field, key in _item_columns(draft).items():
        rule = draft.rules[field]
        if specs[field].kind != "text" or not (pattern := count_pattern(draft.source.sample[key].drop_nulls())):
            continue
        siblings = [other for other in draft.unmapped_fields if specs[other].list_path == specs[field].list_path]
        counts = [other for other in siblings if specs[other].kind == "integer"]
        if len(counts) == 1:
            draft.rules[field] = rule.changed(extract=pattern.format(count=r"\d+", item="(.+)"))
            draft.withdraw(counts[0])
            extract = pattern.format(count=r"(\d+)", item=".+")
            draft.rules[counts[0]] = Rule(column=rule.column, normalizer="integer", extract=extract)
            draft.notes.append(f"{counts[0]} <- {key}: its cells give a count beside each item.")
            draft.guess(counts[0], "column")


def doubt_unsplit_items(draft: AdapterDraft) -> None:
    """No step can split two columns side by side, so a cell of `A|B` may be left as one item."""
    for field, key in _item_columns(draft).items():
        cells = draft.source.sample[key].drop_nulls()
        if cells.str.contains(r"\S\|\S").sum() > MIN_LIST_SHARE * len(cells):
            draft.notes.append(f"{field} takes each cell of {key} whole, though it may hold several items.")
            draft.guess(field, "reading")


def _item_columns(draft: AdapterDraft) -> dict[str, str]:
    """Return the column of each field of an item, where the rule only reads its cell and no person has set it."""
    columns = {}
    for field, key in draft.new_columns.items():
        rule = draft.rules.get(field)
        is_simple = rule and rule.column and not (rule.extract or what_is_not_plain(rule) or draft.all_settings(field))
        if is_simple and draft.schema.fields[field].list_path:
            columns[field] = key
    return columns
