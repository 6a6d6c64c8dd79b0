"""Finds the columns by which several rows are one record, where the schema has a list for them to fill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ratchet.adapters.agreement.expectations import KEY_KINDS, identifying_field
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.mapping import map_column, map_fields
from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.schema.headers import same_name
from ratchet.adapters.values.words import words

MIN_FILLED_SHARE = 0.9
MIN_AGREEING_FIELDS = 0.6
FRACTION = r"^\D{0,4}\d+[.,]\d\d?\D{0,4}$"


@dataclass(frozen=True)
class Grouping:
    columns: dict[str, str]
    """The fields of the key, each with its column."""
    gathered: dict[str, str]
    """The lists of plain values that take one from each row, each with its column."""
    item_columns: Sequence[str]
    """The columns that a step has made of a record's items."""
    is_sure: bool


def find_grouping(draft: AdapterDraft, made: Sequence[str]) -> Grouping | None:
    """Return the key under which the fields outside of lists keep one value, if rows repeat such a key.

    `made` has the columns of the steps that make several rows of one.
    """
    if not any(
        spec.list_path or spec.kind == "list" for field, spec in draft.schema.fields.items() if field in draft.rules
    ):
        return None
    rows = _Rows(draft, made)
    found = rows.by_identifier() or rows.by_other_fields()
    if found is None:
        return None
    keys = list(found.values())
    gathered = {field: key for field, key in rows.lists.items() if not rows.table.determines(keys, key)}
    if not (rows.items or gathered):
        return None
    is_plain = bool(rows.items) and found.items() <= rows.plain.items() and rows.agreeing_share(found) == 1
    is_sure = bool(rows.item_columns) or (is_plain and not any(draft.is_guessed(field, "column") for field in found))
    return Grouping(found, gathered, rows.item_columns, is_sure)


def use_grouping(draft: AdapterDraft, grouping: Grouping, first: AdapterDraft) -> None:
    """Give a fresh draft its key. `first` is the draft in which the grouping was found."""
    for field, key in grouping.columns.items():
        if field not in draft.rules:
            map_column(draft, field, key, "it is the same in all the rows of a record")
            if first.new_columns.get(field) != key or first.is_guessed(field, "column"):
                draft.guess(field, "column")
    for field, key in grouping.gathered.items():
        if field not in draft.rules and draft.add_fields([f"{field}[]"]):
            map_column(draft, f"{field}[]", key, "each row of a record gives one")
    draft.set_key(list(grouping.columns))
    draft.notes.append(f"Rows with the same {' and '.join(grouping.columns)} are one record.")
    if not grouping.is_sure:
        draft.guess(next(iter(grouping.columns)), "key")
    if grouping.item_columns:
        _map_items(draft, grouping.item_columns)


def _map_items(draft: AdapterDraft, columns: Sequence[str]) -> None:
    """The fields of an item choose first among the items' own columns. Those that find none may take any other."""
    fields = [field for field in draft.unmapped_fields if draft.schema.fields[field].list_path]
    map_fields(draft, fields, among=columns)
    for field in set(fields) - draft.rules.keys():
        draft.withdraw(field)


class _Rows:
    """The sample, with the column that each field has been given so far."""

    def __init__(self, draft: AdapterDraft, made: Sequence[str]) -> None:
        self._draft = draft
        self._specs = specs = draft.schema.fields
        self.table = Preview(draft.source.sample, is_whole=False)
        columns = {field: key for field, key in draft.new_columns.items() if field in draft.rules}
        self.items = {field: key for field, key in columns.items() if specs[field].list_path}
        others = {field: key for field, key in columns.items() if field not in self.items}
        self.lists = {field: key for field, key in others.items() if specs[field].kind == "list"}
        self.item_columns = made if set(made).intersection(self.items.values()) else []
        self.plain = {
            field: key for field, key in others.items() if field not in self.lists and key not in self.item_columns
        }
        self._record_columns = [key for key in self.table.examined if key not in self.item_columns]

    def by_identifier(self) -> dict[str, str] | None:
        draft = self._draft
        field = identifying_field(self._specs)
        if (
            field is None
            or (field in draft.rules and field not in draft.new_columns)
            or field in draft.answers.no_column
        ):
            return None
        own = self.plain.get(field)
        if own and self._groups_rows({field: own}):
            return {field: own}
        if own and (own in draft.pinned_columns or (same_name(own, field) and words(field) != ["id"])):
            return None
        parents = [key for key in self._record_columns if key != own and self._may_identify(field, key)]
        pairs = [pair for key in parents if (pair := draft.assigner.scorer.measure(field, key))]
        ranks = {}
        for pair in pairs:
            is_free = pair.column not in draft.new_columns.values() or self._is_misread_code(pair.column)
            ranks[pair.column] = (self.table.count_groups([pair.column]), is_free, pair.score)
        return {field: max(ranks, key=ranks.__getitem__)} if ranks else None

    def by_other_fields(self) -> dict[str, str] | None:
        """A record may have no identifier, and be that of a shop and a day. After a split, any fields will do."""
        labels = {
            field: key for field, key in self.plain.items() if self._specs[field].kind not in ("number", "decimal")
        }
        required = {field: key for field, key in labels.items() if self._specs[field].required}
        options = [required, labels] if self.item_columns else [required]
        return next((found for found in options if found and self._groups_rows(found)), None)

    def agreeing_share(self, found: Mapping[str, str]) -> float:
        """Return the share of the other fields that keep one value in a record. A required one counts twice."""
        keys = list(found.values())
        weights = {field: 1 + self._specs[field].required for field in self.plain if field not in found}
        agreeing = sum(weight for field, weight in weights.items() if self.table.determines(keys, self.plain[field]))
        return agreeing / sum(weights.values()) if weights else 1

    def _groups_rows(self, found: Mapping[str, str]) -> bool:
        keys = list(dict.fromkeys(found.values()))
        filled = self.table.rows[keys].drop_nulls()
        if filled.height < MIN_FILLED_SHARE * self.table.rows.height:
            return False
        # What a step has made of one row belongs together, even if no record of this delivery has two items.
        repeats = bool(self.item_columns) or filled.n_unique() < filled.height
        is_exact = not self.items or bool(self.item_columns)
        return repeats and self.agreeing_share(found) >= (1 if is_exact else MIN_AGREEING_FIELDS)

    def _is_misread_code(self, key: str) -> bool:
        """A column `Name` with cells such as `#1001` is no person's name, though it was matched to one."""
        fields = [field for field, column in self.plain.items() if column == key]
        is_name = bool(fields) and all("name" in words(field) for field in fields)
        return is_name and self.table.rows[key].str.contains(r"\d").all()

    def _may_identify(self, field: str, key: str) -> bool:
        """A column that was not chosen for the identifier must decide every required field, and some varied one."""
        cells = self.table.rows[key].drop_nulls()
        is_nested = any(len(self._specs[other].keys) > 1 for other, column in self.plain.items() if column == key)
        is_left_out = key in self._draft.pinned_columns or key not in self._draft.kept_columns
        is_taken = is_left_out or (is_nested and not self._is_misread_code(key))
        if is_taken or cells.str.contains(FRACTION).any() or not self._groups_rows({field: key}):
            return False
        if any(
            self._specs[other].kind not in KEY_KINDS for other, own in self._draft.new_columns.items() if own == key
        ):
            return False
        others = {other: column for other, column in self.plain.items() if other != field and column != key}
        decided = [other for other, column in others.items() if self.table.determines([key], column)]
        if any(self._specs[other].required and other not in decided for other in others):
            return False
        return any(self.table.rows[others[other]].drop_nulls().n_unique() > 1 for other in decided)
