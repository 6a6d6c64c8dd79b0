"""Whether a column's dates have the day, the month or the year first."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import NamedTuple

import polars as pl

from ratchet.adapters.values.date_guesses import (
    DAY_FIRST,
    MONTH_FIRST,
    NO_SEPARATOR,
    ONLY_ORDER,
    YEAR_FIRST,
    DateGuess,
    guess_formats,
)
from ratchet.adapters.values.date_placeholders import PLACEHOLDER_DAYS
from ratchet.adapters.values.dates import parse_in_own_formats
from ratchet.adapters.values.decimal_marks import mark_of_other_columns
from ratchet.adapters.values.plain_dates import day_column_parser

_IN_HEADER = {DAY_FIRST: r"(dd|tt|jj)\W?mm\W?(yy|jj|aa)", MONTH_FIRST: r"mm\W?dd\W?yy"}
_MIN_CELLS_TO_PROBE = 400
_PROBE_CELLS = 50
_DaysByOrder = dict[str, dict[str, date]]


@dataclass(frozen=True)
class OrderHints:
    """What may settle the order where the cells do not."""

    header: str
    pinned_formats: Collection[str]
    approved: bool  # The pinned formats have been in use.
    other_columns: Collection[str] = ()  # the cells of the file's other columns of dates or of amounts


class PossibleOrders(NamedTuple):
    orders: list[str]  # likeliest first; empty if the cells are not dates
    doubt: str = ""  # why a person has to choose among them


def formats_in_order(order: str, guesses: Mapping[str, DateGuess]) -> dict[str, str]:
    """Return each cell's format under this order, for the cells whose shape allows it."""
    return {cell: guess.formats[order] for cell, guess in guesses.items() if order in guess.formats}


def possible_orders(guesses: Mapping[str, DateGuess], hints: OrderHints) -> PossibleOrders:
    """Find the order of cells that all have the same separator."""
    separator = next(iter(guesses.values())).separator
    guesses = guesses if separator == NO_SEPARATOR else _telling_guesses(guesses)
    days = _days_by_order(guesses, packed=separator == NO_SEPARATOR)
    best = max(days, key=lambda order: len(days[order]))
    if len(days[best]) < len(guesses) * (0.9 if separator == NO_SEPARATOR else 0.5):
        return PossibleOrders([])
    if best == YEAR_FIRST:
        return PossibleOrders([best])
    other = MONTH_FIRST if best == DAY_FIRST else DAY_FIRST
    if stray := _first_missing(days[other], days[best]):
        usual = _first_missing(days[best], days[other])
        doubt = f"mixes {best} and {other} dates ({usual!r}, {stray!r}), so the rest are ambiguous"
        return PossibleOrders([best, other], doubt)
    is_tie = len(days[other]) == len(days[best])
    if stated := _stated_order(hints, separator):
        if stated == best or is_tie:
            return PossibleOrders([stated])
        if hints.approved:
            return PossibleOrders([])  # Adding the other order would leave every day up to the 12th to chance.
    candidates = [best, other] if is_tie else [best]
    if _year_first_is_tighter(days, best):
        candidates.append(YEAR_FIRST)
    return _choose_among(candidates, days, hints, separator)


def _telling_guesses(guesses: Mapping[str, DateGuess]) -> Mapping[str, DateGuess]:
    """Return a few of many cells, if they allow only one order and polars reads all the others in it too."""
    if len(guesses) < _MIN_CELLS_TO_PROBE:
        return guesses
    probe = dict(islice(guesses.items(), 0, None, len(guesses) // _PROBE_CELLS))
    orders = [order for order, days in _days_by_order(probe, packed=False).items() if len(days) == len(probe)]
    if len(orders) != 1:
        return guesses
    formats = {guess.formats.get(orders[0], "") for guess in set(guesses.values())}
    parse = None if "" in formats else day_column_parser(sorted(formats), None, ())
    return probe if parse and not parse(pl.Series(list(guesses))).null_count() else guesses


def _days_by_order(guesses: Mapping[str, DateGuess], *, packed: bool) -> _DaysByOrder:
    days = {}
    for order in (YEAR_FIRST, DAY_FIRST, MONTH_FIRST) if packed else (DAY_FIRST, MONTH_FIRST, YEAR_FIRST):
        moments = parse_in_own_formats(formats_in_order(order, guesses))
        days[order] = {cell: at.date() for cell, at in moments.items() if not packed or _is_likely(at.date())}
    return days


def _is_likely(day: date) -> bool:
    return 1800 <= day.year < 2200 or day in PLACEHOLDER_DAYS


def _first_missing(cells: Iterable[str], others: Collection[str]) -> str | None:
    return next((cell for cell in cells if cell not in others), None)


def _year_first_is_tighter(days: _DaysByOrder, best: str) -> bool:
    """24-01-15, 24-02-28 and 24-03-09 also read as the 24th of months that are years apart."""
    by_year = days[YEAR_FIRST].values()
    by_best = days[best].values()
    return len(by_year) == len(by_best) and max(by_year) - min(by_year) < max(by_best) - min(by_best)


def _choose_among(candidates: list[str], days: _DaysByOrder, hints: OrderHints, separator: str) -> PossibleOrders:
    if len(candidates) == 1:
        return PossibleOrders(candidates)
    elsewhere = _order_of_other_columns(hints, separator)
    if elsewhere in candidates:
        return PossibleOrders([elsewhere])
    first, second = days[candidates[0]], days[candidates[1]]
    example = next((cell for cell in first if first[cell] != second.get(cell)), next(iter(first)))
    readings = " or ".join(f"{days[order][example]} ({order})" for order in candidates if example in days[order])
    return PossibleOrders(candidates, f"is ambiguous: {example!r} is {readings}, and no cell shows which")


def _order_of_other_columns(hints: OrderHints, separator: str) -> str:
    """Return the order that the file's other dates with this separator leave in no doubt, or an empty string."""
    guesses = {}
    for cell in hints.other_columns:
        guess = guess_formats(cell)
        if guess and guess.separator == separator and ONLY_ORDER not in guess.formats:
            guesses[cell] = guess
    if not guesses:
        # No country that writes a decimal comma puts the month before the day, with points between them.
        return DAY_FIRST if separator == "." and mark_of_other_columns(hints.other_columns) == "," else ""
    orders, doubt = possible_orders(guesses, OrderHints(hints.header, hints.pinned_formats, hints.approved))
    return orders[0] if orders and not doubt else ""


def _stated_order(hints: OrderHints, separator: str) -> str | None:
    """Return the order that the rule has pinned for this separator, or that the header spells out."""
    mark = "" if separator == NO_SEPARATOR else re.escape(separator)
    in_format = {DAY_FIRST: f"%d{mark}%m{mark}%[Yy]", MONTH_FIRST: f"%m{mark}%d{mark}%[Yy]"}
    for order, pattern in in_format.items():
        if any(re.search(pattern, pinned) for pinned in hints.pinned_formats):
            return order
    for order, pattern in _IN_HEADER.items():
        if re.search(pattern, hints.header, re.IGNORECASE):
            return order
    return None
