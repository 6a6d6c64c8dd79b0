"""Finds dates whose day and month have changed places. Those up to the twelfth are then read, but wrongly."""

from collections.abc import Sequence

import polars as pl

from ratchet.adapters.rules.cases import FieldConverter
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.standard.collecting import CollectedFile
from ratchet.adapters.standard.finding import Difference
from ratchet.adapters.standard.profile import FieldProfile
from ratchet.adapters.values.cells import unnamed

OTHER_ORDER = "other_order"
"""The trait that counts failed cells which would be dates with day and month swapped. They are not among `values`."""
MAX_CELLS_TRIED = 1000
MIN_DAYS = 4
DAY_AND_MONTH = r"^(\s*(?:\d{4}[./-])?)(\d{1,2})([./ -])(\d{1,2})(\D|$)"


def count_in_other_order(converter: FieldConverter, failed: pl.Series) -> int:
    """Count the failed cells that a case of the rule reads once day and month are swapped, and not as they are."""
    cells = unnamed(failed).head(MAX_CELLS_TRIED)
    if cells.is_empty():
        return 0
    swapped = cells.str.replace(DAY_AND_MONTH, "${1}${4}${3}${2}${5}")
    is_read = pl.repeat(False, len(cells), eager=True)
    for case in converter.cases:
        # A cell that reads as it is has failed for another reason, such as a second date in its record.
        is_read |= (case.states(swapped) == PRODUCED) & (case.states(cells) != PRODUCED)
    return int(is_read.sum())


def try_other_order(collected: CollectedFile, field: str, converter: FieldConverter, failed: pl.Series) -> None:
    """Count a batch's failed cells that are in the other order, until enough of the file's have been tried."""
    cells = failed.head(MAX_CELLS_TRIED - collected.dates_tried[field])
    collected.dates_tried[field] += len(cells)
    collected.dates_in_other_order[field] += count_in_other_order(converter, cells)


def find_swapped_dates(
    dates: pl.Series, other_order: int, records: int, approved: Sequence[FieldProfile]
) -> Difference | None:
    """`dates` is a sample of so many `records`, of which `other_order` fail and would be read the other way round."""
    days = unnamed(dates).drop_nulls().dt.date()
    late = int((days.dt.day() > 12).sum()) * records // max(len(dates), 1)
    usual = max(
        (was.count(OTHER_ORDER) / (was.count(OTHER_ORDER) + was.count("late_day") or 1) for was in approved), default=0
    )
    if other_order and (other_order >= 3 or not late) and other_order / (other_order + late) >= usual + 0.25:
        message = (
            f"{other_order:,} dates of {dates.name} can be read only with day and month swapped, "
            f"and {late:,} only in the approved order."
        )
        return Difference("day-and-month", message)
    # A few days of one month, when swapped, become the same day of several months.
    is_one_day = not late and days.n_unique() >= MIN_DAYS and days.dt.day().n_unique() == days.dt.year().n_unique() == 1
    if is_one_day and all(was.share("late_day") >= 0.25 and was.distinct >= MIN_DAYS for was in approved if was.values):
        message = (
            f"All {len(days):,} checked dates of {dates.name} fall on one day of {days.n_unique()} months, "
            "as if day and month were swapped."
        )
        return Difference("day-and-month", message)
    return None
