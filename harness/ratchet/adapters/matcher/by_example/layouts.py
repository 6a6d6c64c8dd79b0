"""Lays the examples out on the rows of a table: each on one row, or each on the rows that share its key."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ratchet.adapters.examples.example import Example, Values
from ratchet.adapters.matcher.by_example.goal import RIGHT, Candidate, Goal, Need
from ratchet.adapters.matcher.by_example.locating import Locator
from ratchet.adapters.matcher.by_example.studied import with_gathered_list
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.schema import FieldSpec, Schema


@dataclass
class Spot:
    """Values that one of some rows must give."""

    values: Values
    rows: list[int]


class Layout:
    """Each spot is on one of its rows. Every rule that is chosen rules some of those out."""

    def __init__(self, schema: Schema, rows: pl.DataFrame, spots: list[Spot]) -> None:
        self.schema = schema
        self.rows = rows
        self.spots = [spot for spot in spots if spot.rows]
        self.lost = len(spots) - len(self.spots)
        """How many examples have no row."""

    @classmethod
    def find(cls, table: Table, wanted: list[Values], tie_breaks: Iterable[str] = ()) -> "Layout":
        schema = table.source.schema
        locator = Locator(wanted, schema.fields, set(tie_breaks))
        rows = table.sample if table.is_small else locator.shortlist(table.batches())
        return cls(schema, rows, list(map(Spot, wanted, locator.candidates(rows))))

    def goal(self, field: str) -> Goal | None:
        """Return what the examples ask of a field, or None if they say nothing of it."""
        return self._goal(self.schema.fields[field], self.spots)

    def narrow(self, goal: Goal, chosen: Candidate) -> None:
        """Keep, of each spot's rows, those on which a rule is right."""
        is_right = iter((chosen.grades == RIGHT).tolist())
        for need in goal.needs:
            need.rows[:] = [row for row in need.rows if next(is_right)] or need.rows

    def _goal(self, field: FieldSpec, spots: list[Spot], *, is_by_record: bool = False) -> Goal | None:
        siblings = self._siblings.get(field.name)
        needs = []
        for spot in spots:
            if field.name in spot.values:
                is_left_out = siblings is not None and all(spot.values.get(name) is None for name in siblings)
                is_alone = all(value is None for name, value in spot.values.items() if name != field.name)
                needs.append(Need(spot.rows, spot.values[field.name], is_left_out, is_alone and not field.list_path))
        default = self.schema.record.leaves[field.name].default
        return Goal(field, default, needs, self.rows, is_by_record=is_by_record) if needs else None

    @cached_property
    def _siblings(self) -> dict[str, list[str]]:
        """For each field of an item or an optional object, all the fields of that."""
        siblings: dict[str, list[str]] = {}
        for node in self.schema.record.walk():
            if node.may_be_left_out and node.path:
                siblings |= {name: list(node.leaves) for name in node.leaves}
        return {name: [name] for name in self.schema.fields if name.endswith("[]")} | siblings


class GroupedLayout(Layout):
    """Each spot is a record with all its rows, and each item is on one of them."""

    def __init__(self, schema: Schema, rows: pl.DataFrame, examples: list[Example], groups: list[list[int]]) -> None:
        super().__init__(schema, rows, [Spot(one.values, group) for one, group in zip(examples, groups, strict=True)])
        self._examples = [(example, group) for example, group in zip(examples, groups, strict=True) if group]
        self._items: dict[str, list[Spot]] = {}

    def goal(self, field: str) -> Goal | None:
        spec = self.schema.fields[field]
        if not spec.list_path:
            return self._goal(spec, self.spots, is_by_record=True)
        if spec.list_path not in self._items:
            self._items[spec.list_path] = self._place_items(spec.list_path)
        return self._goal(spec, self._items[spec.list_path])

    def narrow(self, goal: Goal, chosen: Candidate) -> None:
        """The rows are known already."""

    def gathering(self, field: str) -> "GroupedLayout":
        """Return the layout in which a list of plain values gets an item from each row, and not all from one cell."""
        examples = [with_gathered_list(example, field) for example, _ in self._examples]
        groups = [rows for _, rows in self._examples]
        return GroupedLayout(self.schema.for_paths([f"{field}[]"]), self.rows, examples, groups)

    def _place_items(self, path: str) -> list[Spot]:
        """Give each item a row of its record. The other rows must give no item."""
        lists = [(example.items[path], group) for example, group in self._examples if path in example.items]
        wanted = [item for items, _ in lists for item in items]
        among = [group for items, group in lists for _ in items]
        likeliest = iter(Locator(wanted, self.schema.fields).candidates(self.rows, among) if wanted else [])
        nothing = dict.fromkeys(field for item in wanted for field in item)
        spots = []
        for items, group in lists:
            free = list(group)
            for item in items:
                own = [row for row in next(likeliest) if row in free]
                if row := (own or free)[:1]:
                    free.remove(row[0])
                    spots.append(Spot(item, row))
                else:
                    self.lost += 1
            spots += [Spot(nothing, [row]) for row in free]
        return spots


def on_one_row(example: Example, schema: Schema) -> Values:
    """Return an example's values with those of the first item of each list."""
    values = dict(example.values)
    for path, items in example.items.items():
        values |= items[0] if items else {name: None for name, spec in schema.fields.items() if spec.list_path == path}
    return values
