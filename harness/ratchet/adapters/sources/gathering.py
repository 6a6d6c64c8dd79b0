"""Decides what each row of a record has to say about each field.

A state is null in a row that has no say. So a plain field has one state in each record, and a field under a list has
one in each item, and to count the states is to count the yield.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED

CONFLICT = "differs from the value in an earlier row of its record"


class Outcome(NamedTuple):
    """What becomes of one field in some rows."""

    values: pl.Series
    """The value that each row gives to its record."""
    states: pl.Series
    conflicts: pl.Series | None = None
    """Whether each row fails only because an earlier row of its record has another value."""


def is_item(outcomes: Sequence[Outcome]) -> pl.Series:
    """Tell for each row whether any of these fields finds something in it. One that fails must show in the yield."""
    return pl.select(pl.any_horizontal(pl.lit(outcome.states != EMPTY) for outcome in outcomes)).to_series()


def as_items(outcomes: dict[str, Outcome], column_fields: Collection[str]) -> dict[str, Outcome]:
    """Take the fields of one list. A constant does not make an item, unless no field reads a column."""
    from_columns = [outcome for field, outcome in outcomes.items() if field in column_fields]
    items = is_item(from_columns or list(outcomes.values()))
    return {field: Outcome(_only(one.values, items), _only(one.states, items)) for field, one in outcomes.items()}


def one_for_each_record(outcome: Outcome, records: pl.Series) -> Outcome:
    """Let one row speak for each record: the first that fails, or conflicts, or has a value, in that order."""
    if records.n_unique() == len(records):
        return outcome
    conflicts = _conflicts(outcome, records)
    states = outcome.states.set(conflicts, FAILED)
    rank = outcome.states.replace_strict({FAILED: 0, PRODUCED: 2, DROPPED: 3, EMPTY: 4}).set(conflicts, 1)
    rows = pl.DataFrame({"record": records.set_sorted(), "rank": rank}).with_row_index("position")
    by_record = rows.group_by("record", maintain_order=True).agg(pl.col("position").first() + pl.col("rank").arg_min())
    speakers = by_record["position"]
    speaks = pl.repeat(False, len(records), eager=True).scatter(speakers, True)
    has_value = (states.gather(speakers) == PRODUCED).gather(records - records[0])
    return Outcome(_only(outcome.values, has_value), _only(states, speaks), conflicts)


def _conflicts(outcome: Outcome, records: pl.Series) -> pl.Series:
    positions = (outcome.states == PRODUCED).arg_true()
    values = outcome.values.gather(positions)
    owners = records.gather(positions)
    differs = (owners == owners.shift()) & values.ne_missing(values.shift())
    return pl.repeat(False, len(records), eager=True).scatter(positions.filter(differs), True)


def _only(column: pl.Series, kept: pl.Series) -> pl.Series:
    return column if kept.all() else column.zip_with(kept, column.clear(1))
