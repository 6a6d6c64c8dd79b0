"""Decides what each row of a record has to say about each field.

A state is null in a row that has no say. So a plain field has one state in each record, and a field under a list has
one in each item, and to count the states is to count the yield.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import polars as pl

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED

CONFLICT = "differs from the value in an earlier row of its record"
_CONFLICTING = 4
_SPEAKING_ORDER = (FAILED, _CONFLICTING, PRODUCED, DROPPED, EMPTY)


class Outcome(NamedTuple):
    """What becomes of one field in some rows."""

    values: pl.Series
    """The value that each row gives to its record."""
    states: pl.Series
    overruled: pl.Series | None = None
    """Why a row fails although its rule reads its cell, or null where it does not."""


def as_items(outcomes: dict[str, Outcome], column_fields: Collection[str]) -> dict[str, Outcome]:
    """Take the fields of one list. A row counts as an item if a field finds something in it, even what then fails."""
    from_columns = [outcome for field, outcome in outcomes.items() if field in column_fields]
    is_item = _any(outcome.states != EMPTY for outcome in from_columns or outcomes.values())
    return {field: Outcome(_only(one.values, is_item), _only(one.states, is_item)) for field, one in outcomes.items()}


def one_for_each_record(outcome: Outcome, records: pl.Series) -> Outcome:
    """Let one row speak for each record: the first of those whose state comes first in the speaking order."""
    if records.n_unique() == len(records):
        return outcome
    conflicts = _conflicts(outcome, records)
    rank = outcome.states.set(conflicts, _CONFLICTING).replace_strict(_SPEAKING_ORDER, range(len(_SPEAKING_ORDER)))
    rows = pl.DataFrame({"record": records.set_sorted(), "rank": rank}).with_row_index("position")
    by_record = rows.group_by("record", maintain_order=True).agg(pl.col("position").first() + pl.col("rank").arg_min())
    speakers = by_record["position"]
    speaks = pl.repeat(False, len(records), eager=True).scatter(speakers, True)
    states = outcome.states.set(conflicts, FAILED)
    has_value = (states.gather(speakers) == PRODUCED).gather(records - records[0])
    overruled = pl.select(pl.when(conflicts).then(pl.lit(CONFLICT))).to_series()
    return Outcome(_only(outcome.values, has_value), _only(states, speaks), overruled)


def where_kept(constant: Outcome, keepers: Iterable[Outcome], records: pl.Series | None) -> Outcome:
    """Make a constant empty where none of `keepers` has a value in its row or, given `records`, in its record."""
    is_kept = _any(keeper.states.eq_missing(PRODUCED) for keeper in keepers)
    if records is not None:
        is_kept = records.is_in(records.filter(is_kept).implode())
    states = constant.states.set(~is_kept & constant.states.eq_missing(PRODUCED), EMPTY)
    return Outcome(_only(constant.values, is_kept), states, constant.overruled)


def with_failures(outcome: Outcome, reasons: pl.Series) -> Outcome:
    """Fail the values of the rows that have a reason."""
    overruled = _only(reasons, outcome.states.eq_missing(PRODUCED))
    fails = overruled.is_not_null()
    return Outcome(_only(outcome.values, ~fails), outcome.states.set(fails, FAILED), overruled)


def _conflicts(outcome: Outcome, records: pl.Series) -> pl.Series:
    positions = (outcome.states == PRODUCED).arg_true()
    values = outcome.values.gather(positions)
    owners = records.gather(positions)
    differs = (owners == owners.shift()) & values.ne_missing(values.shift())
    return pl.repeat(False, len(records), eager=True).scatter(positions.filter(differs), True)


def _any(masks: Iterable[pl.Series]) -> pl.Series:
    return pl.select(pl.any_horizontal(map(pl.lit, masks))).to_series()


def _only(column: pl.Series, kept: pl.Series) -> pl.Series:
    return column if kept.all() else column.zip_with(kept, column.clear(1))
