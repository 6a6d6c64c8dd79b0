"""Builds records from the values of their fields, and says which of them break the schema."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from ratchet.adapters.records.column_types import type_of, typed_default
from ratchet.adapters.records.columns import lists_of, map_of, struct_of, where
from ratchet.adapters.records.json_text import as_json
from ratchet.adapters.records.rows import Records, Rows
from ratchet.adapters.records.whole_records import record_check
from ratchet.adapters.rules.converter import FAILED, PRODUCED
from ratchet.adapters.schema import Node, Schema

NO_PROBLEMS = pl.DataFrame(schema={"position": pl.Int64, "field": pl.String, "kind": pl.String, "reason": pl.String})
_CHECKED_AT_ONCE = 10_000


@dataclass(frozen=True)
class Built:
    records: pl.DataFrame
    problems: pl.DataFrame
    """What breaks the schema: the record's `position` in the batch, the `field`, the `kind` and the `reason`.

    The kind is `lacking`, `list` or `record`. The field is null where the record as a whole is at fault.
    """


class _Problem(NamedTuple):
    mask: pl.Series
    field: str
    kind: str
    reason: str


class _Part(NamedTuple):
    values: pl.Series
    problems: list[_Problem]


class RecordBuilder:
    def __init__(
        self,
        schema: Schema,
        dtypes: Mapping[str, pl.DataType],
        reads_columns: Collection[str],
        *,
        strict: bool = False,
    ) -> None:
        """`dtypes` has the fields that the adapter fills. `strict` also checks the keywords that span fields."""
        self.tree = schema.for_paths(dtypes).record
        self._filled = dict(dtypes)
        self._reads_columns = frozenset(reads_columns)
        self._strict = strict
        # Paths will not do as keys: a part that nothing can fill may have the path of another.
        self._types = {(node.keys, node.path): type_of(node, dtypes) for node in self.tree.walk()}
        self.empty = pl.DataFrame(schema={key: self._type(child) for key, child in self.tree.children.items()})
        """The frame of no records."""

    def build(self, values: pl.DataFrame, states: pl.DataFrame, record: pl.Series | None = None) -> Built:
        """Return the records of a batch. `record` has each row's record number, in order, unless each row is one."""
        batch = Records(values, states, record)
        if not batch.height:
            return Built(self.empty, NO_PROBLEMS)
        columns, problems = self._children(self.tree, batch)
        records = pl.DataFrame(columns)
        frames = [_as_frame(problem) for problem in problems if problem.mask.any()]
        if self._strict:
            frames += self._record_problems(records)
        return Built(records, pl.concat(frames).sort("position", maintain_order=True) if frames else NO_PROBLEMS)

    def _type(self, node: Node) -> pl.DataType:
        return self._types[node.keys, node.path]

    def _filled_under(self, node: Node) -> list[str]:
        return [path for path in node.leaves if path in self._filled]

    def _has_value(self, node: Node, rows: Rows) -> pl.Series:
        """Return where an item or an optional object is kept. A constant keeps it only if no field reads a column."""
        filled = self._filled_under(node)
        return rows.having(PRODUCED, [path for path in filled if path in self._reads_columns] or filled)

    def _children(self, node: Node, rows: Rows) -> tuple[dict[str, pl.Series], list[_Problem]]:
        columns = {}
        problems = []
        for key, child in node.children.items():
            part = self._part(child, rows)
            columns[key] = values = self._with_fallback(child, part.values, rows)
            problems += part.problems
            if child.listed and (child.required_in_parent or not child.nullable) and values.has_nulls():
                reason = "is required, and has no item" if child.item else "is required, and has no value"
                problems.append(_Problem(values.is_null(), _field_name(child), "lacking", reason))
        return columns, problems

    def _part(self, node: Node, rows: Rows) -> _Part:
        if node.shape == "object" and not node.may_be_left_out:
            return self._object(node, rows)
        if not self._filled_under(node):
            return _Part(pl.Series(dtype=self._type(node)).clear(rows.height), [])
        if node.shape == "leaf":
            return _Part(rows.value(node.path).cast(self._type(node)), [])
        if node.shape == "list":
            assert isinstance(rows, Records)  # A path has one [] at most.
            return self._list(node, rows)
        values, problems = self._object(node, rows)
        is_kept = self._has_value(node, rows)
        return _Part(where(is_kept, values), [problem._replace(mask=problem.mask & is_kept) for problem in problems])

    def _object(self, node: Node, rows: Rows) -> _Part:
        columns, problems = self._children(node, rows)
        if not columns:
            return _Part(pl.Series([{}], dtype=self._type(node)).new_from_index(0, rows.height), [])
        return _Part(map_of(columns) if isinstance(self._type(node), pl.Map) else struct_of(columns), problems)

    def _list(self, node: Node, batch: Records) -> _Part:
        item = node.item
        assert item
        rows = batch.rows
        values, in_rows = self._object(item, rows) if item.shape == "object" else (rows.value(item.path), [])
        is_item = self._has_value(item, rows)
        problems = [problem._replace(mask=batch.any(problem.mask & is_item)) for problem in in_rows]
        items = pl.DataFrame({"position": batch.positions, "value": values}).filter(is_item)
        if node.spec.get("uniqueItems"):
            is_first = items.to_struct().is_first_distinct()
            if item.shape == "leaf":
                items = items.filter(is_first)
            else:
                repeats = batch.at(items["position"].filter(~is_first))
                problems.append(_Problem(repeats, node.path, "list", "has the same item twice"))
        lists = lists_of(items["value"], items["position"], batch.height)
        return _Part(lists, problems + _size_problems(node, lists))

    def _with_fallback(self, node: Node, values: pl.Series, rows: Rows) -> pl.Series:
        """Return the values with the schema's default, or else `[]` or `{}`, where there is none."""
        if not values.has_nulls():
            return values
        default = typed_default(node.default, values.dtype)
        empty = typed_default([] if node.is_list else {}, values.dtype) if node.falls_back_to_empty else None
        if default is None and empty is None:
            return values
        has_failed = rows.having(FAILED, self._filled_under(node))
        if default is not None:
            values = where(values.is_not_null() | has_failed, values, default)
        if empty is not None:
            # A gathered list or a map is empty if all its parts failed. A list from one cell has itself failed.
            is_settled = values.is_not_null() | has_failed if node.shape == "leaf" else values.is_not_null()
            values = where(is_settled, values, empty)
        return values

    def _record_problems(self, records: pl.DataFrame) -> list[pl.DataFrame]:
        check = record_check(self.tree)
        if check is None:
            return []
        found = []
        for start in range(0, records.height, _CHECKED_AT_ONCE):
            for position, record in enumerate(as_json(records.slice(start, _CHECKED_AT_ONCE), self.tree), start):
                found += [(position, field, "record", reason) for field, reason in check(record)]
        return [pl.DataFrame(found, schema=NO_PROBLEMS.schema, orient="row")]


def _field_name(node: Node) -> str:
    return node.item.path if node.item and node.item.shape == "leaf" else node.path


def _size_problems(node: Node, lists: pl.Series) -> list[_Problem]:
    problems = []
    if (least := node.spec.get("minItems", 0)) > 1:
        is_short = (lists.list.len() < least).fill_null(False)
        problems.append(_Problem(is_short, _field_name(node), "list", f"has fewer than {least} items"))
    if (most := node.spec.get("maxItems")) is not None:
        is_long = (lists.list.len() > most).fill_null(False)
        problems.append(_Problem(is_long, _field_name(node), "list", f"has more than {most} items"))
    return problems


def _as_frame(problem: _Problem) -> pl.DataFrame:
    return pl.select(
        position=problem.mask.arg_true().cast(pl.Int64),
        field=pl.lit(problem.field),
        kind=pl.lit(problem.kind),
        reason=pl.lit(problem.reason),
    )
