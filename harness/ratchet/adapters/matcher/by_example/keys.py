"""Finds the fields whose values make several rows one record."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from ratchet.adapters.examples.example import Example, Values
from ratchet.adapters.examples.values import comparable, comparable_column
from ratchet.adapters.matcher.by_example.choosing import RuleSearch
from ratchet.adapters.matcher.by_example.goal import Candidate
from ratchet.adapters.matcher.by_example.layouts import GroupedLayout, Layout
from ratchet.adapters.matcher.by_example.table import Table
from ratchet.adapters.rules.rule import Rule

MAX_FIELDS_TRIED = 4
MIN_SHARE_GIVEN = 0.8
MAX_CONFLICTING_SHARE = 0.1
MAX_SPARE_ROWS = 50
_NEVER_KEYS = ("list", "number", "decimal", "boolean")


class Key(NamedTuple):
    rules: dict[str, Candidate]
    layout: GroupedLayout
    merges_rows: bool


def find_key(table: Table, examples: list[Example], earlier: Mapping[str, Candidate]) -> Key | None:
    """Return the finest key that every row of each example's record has, or the adapter's own."""
    rules = table.draft.rules
    if own := table.source.adapter.key:
        if any(example.values.get(field) is None for example in examples for field in own):
            return None
        return Key({}, _grouped(table, examples, {field: rules[field] for field in own}), merges_rows=True)
    possible = _possible_fields(table, examples, earlier)
    if not possible:
        return None
    values = pl.DataFrame({field: _values(table, field, one.rule, table.sample) for field, one in possible.items()})
    fields = table.source.schema.fields
    first, *others = sorted(
        possible, key=lambda field: (-values[field].drop_nulls().n_unique(), not fields[field].required)
    )
    key = [first]
    for field in others:
        if _tells_records_apart(values, key, field):
            key.append(field)
    chosen = {field: possible[field] for field in key}
    layout = _grouped(table, examples, {field: one.rule for field, one in chosen.items() if one.rule})
    whole = values.select(key).drop_nulls()
    return Key(chosen, layout, whole.n_unique() < whole.height or any(len(spot.rows) > 1 for spot in layout.spots))


def _possible_fields(table: Table, examples: list[Example], earlier: Mapping[str, Candidate]) -> dict[str, Candidate]:
    """Return the plain fields that can be read in the rows of the items too."""
    schema = table.source.schema
    plain = [
        field
        for field, spec in schema.fields.items()
        if spec.kind not in _NEVER_KEYS and all(example.values.get(field) is not None for example in examples)
    ]
    distinct = {field: len({example.values[field] for example in examples}) for field in plain}
    plain.sort(key=lambda field: -distinct[field])
    items: list[Values] = [one.values | item for one in examples for own in one.items.values() for item in own]
    layouts = [Layout.find(table, [example.values for example in examples])]
    layouts += [Layout.find(table, items, tie_breaks=plain)] if items else []
    layout = _together(layouts)
    searches = {field: RuleSearch(table, goal, earlier.get(field)) for field in plain if (goal := layout.goal(field))}
    found = {field: best for field, search in searches.items() if (best := search.simple()) and best.rule}
    for field in list(searches)[:MAX_FIELDS_TRIED]:
        # A rule that takes longer to find is worth it only for a field that tells more examples apart.
        if all(distinct[field] > distinct[other] for other in found):
            best = searches[field].thorough()
            if best.rule and best.rule.inputs and searches[field].goal.met(best.grades).mean() >= MIN_SHARE_GIVEN:
                found[field] = best
    return found


def _together(layouts: list[Layout]) -> Layout:
    if all(layout.rows is layouts[0].rows for layout in layouts):
        return Layout(layouts[0].schema, layouts[0].rows, [spot for layout in layouts for spot in layout.spots])
    first, second = layouts
    for spot in second.spots:
        spot.rows = [row + first.rows.height for row in spot.rows]
    return Layout(first.schema, pl.concat([first.rows, second.rows]), [*first.spots, *second.spots])


def _tells_records_apart(values: pl.DataFrame, key: list[str], field: str) -> bool:
    """A number that starts again in each shop is a key only together with the shop."""
    rows = values.select(
        pl.struct(key).alias("key"), value=pl.col(field), is_whole=pl.all_horizontal(pl.col(key).is_not_null())
    )
    rows = rows.filter("is_whole")
    groups = rows.group_by("key").agg(pl.len(), distinct=pl.col("value").n_unique()).filter(pl.col("len") > 1)
    conflicts = int((groups["distinct"] > 1).sum())
    return not rows["value"].has_nulls() and conflicts > MAX_CONFLICTING_SHARE * groups.height


def _values(table: Table, field: str, rule: Rule | None, rows: pl.DataFrame) -> pl.Series:
    assert rule is not None
    spec = table.source.schema.fields[field]
    return comparable_column(table.bind(rule, spec).convert(rows)["value"], spec)


def _grouped(table: Table, examples: list[Example], rules: dict[str, Rule]) -> GroupedLayout:
    """Fetch all the rows that have each example's key."""
    schema = table.source.schema
    wanted = [
        "\0".join(str(comparable(one.values[field], schema.fields[field])) for field in rules) for one in examples
    ]
    limit = MAX_SPARE_ROWS + 4 * max(sum(map(len, example.items.values())) for example in examples)
    parts = []
    groups: dict[str, list[int]] = {key: [] for key in wanted}
    count = 0
    for batch in table.batches():
        values = [pl.lit(_values(table, field, rule, batch)) for field, rule in rules.items()]
        keys = pl.select(pl.concat_str(values, separator="\0")).to_series()
        is_wanted = keys.is_in([key for key, rows in groups.items() if len(rows) <= limit]).fill_null(False)
        parts.append(batch.filter(is_wanted))
        for key in keys.filter(is_wanted):
            groups[key].append(count)
            count += 1
    own = [groups[key] if len(groups[key]) <= limit else [] for key in wanted]
    return GroupedLayout(schema, pl.concat(parts), examples, own)
