"""The `date` and `datetime` normalizers, and how the formats of a column are found."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

import polars as pl

from ratchet.adapters.rules.base import BaseRule, Locales, TextList, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    BatchParser,
    CellError,
    in_small_batches,
)
from ratchet.adapters.values.date_formats import EPOCH_FORMATS, SERIAL_FORMATS, check_format, month_numbers, time_zone
from ratchet.adapters.values.date_guesses import ONLY_ORDER, DateGuess, guess_formats
from ratchet.adapters.values.date_order import OrderHints, PossibleOrders, formats_in_order, possible_orders
from ratchet.adapters.values.dates import parse_dates, parse_in_own_formats
from ratchet.adapters.values.iso_codes import LOCALES, fold
from ratchet.adapters.values.numbers import rough_sizes
from ratchet.adapters.values.plain_dates import day_column_parser, instant_column_parser
from ratchet.workspace.files import Files

# The numbers that pass for dates: years 1000 to 2199, serials of 1927 to 2079, and epochs of 1980 to 2065.
_PLAUSIBLE_RANGES = {
    "%Y": (1000, 2200),
    "excel": (10_000, 65_700),
    "epoch": (3.2e8, 3e9),
    "epoch_ms": (3.2e11, 3e12),
    "epoch_us": (3.2e14, 3e15),
}
_BARE_NUMBER = re.compile(r"[0-9]{1,19}(?:\.[0-9]+)?")
_WORDS_FOR_THE_PAST = {"birth", "born", "dob", "birthday", "birthdate", "founded", "established", "past"}
_MAX_CELLS_TRIED = 50  # for each format

Guesses = dict[str, DateGuess]


class DateOptions(BaseRule):
    formats: TextList = option("Date formats, tried in order; `iso` if left out", [])
    pivot: int | None = option("The earliest year that `%y` can mean; 1969 if left out", ge=1, le=9900)
    locales: Locales = []
    timezone: str | None = option("The IANA zone of times that have no offset; `UTC` if left out")


def check(rule: DateOptions) -> None:
    for date_format in rule.formats:
        check_format(date_format)
    if rule.timezone is not None:
        time_zone(rule.timezone)


def build_date(rule: DateOptions, field: FieldSpec, files: Files) -> CellParser:
    parse_column = day_column_parser(rule.formats or ["iso"], rule.pivot, tuple(rule.locales))
    return CellParser(pl.Date(), moment_parser(rule, dt.datetime.date), parse_column)


def build_datetime(rule: DateOptions, field: FieldSpec, files: Files) -> CellParser:
    zone = time_zone(rule.timezone or "UTC")

    def to_utc(moment: dt.datetime) -> dt.datetime | CellError:
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                return CellError(f"falls in an hour that the clocks of {rule.timezone} skip or repeat")
        try:
            return moment.astimezone(dt.UTC)
        except OverflowError:
            return CellError("is outside the calendar")

    parse_column = instant_column_parser(rule.formats or ["iso"], rule.pivot, tuple(rule.locales), zone)
    return CellParser(pl.Datetime("us", "UTC"), moment_parser(rule, to_utc), parse_column)


def moment_parser(rule: DateOptions, to_value: Callable[[dt.datetime], Any]) -> BatchParser:
    """Return a parser that reads cells in the rule's formats, and passes each date and time through `to_value`."""
    formats = rule.formats or ["iso"]
    locales = tuple(rule.locales)
    if not SERIAL_FORMATS.keys() >= set(formats):
        month_numbers(locales)  # An unknown locale is refused now, not at the first cell that needs it.
    zone = time_zone(rule.timezone or "UTC")
    error = CellError(f"is not a date in the format {' or '.join(formats)}")

    def parse(cells: list[str]) -> list[Any]:
        moments = parse_dates(cells, formats, rule.pivot, locales, epoch_zone=zone)
        return [to_value(moments[cell]) if cell in moments else error for cell in cells]

    return in_small_batches(parse)


def fit(column: ColumnSample[DateOptions]) -> Suggestion:
    rule = column.rule
    pinned = rule.formats or (["iso"] if column.approved else [])
    already_read = parse_dates(column.counts, pinned, locales=tuple(rule.locales))
    cells = [cell for cell in column.counts if cell not in already_read]
    guesses = {cell: guess for cell in cells if not _is_four_digits(cell) and (guess := guess_formats(cell))}
    locales = _fit_locales(column, guesses)
    cell_formats, doubts = _formats_by_cell(column, guesses)
    cell_formats |= _formats_of_numbers(column, [cell for cell in cells if cell not in cell_formats])

    def rule_formats(by_cell: Mapping[str, str]) -> list[str]:
        return list(dict.fromkeys([*pinned, *_working_formats(by_cell, locales)]))

    formats = rule_formats(cell_formats)
    if not formats:
        return Suggestion(all_fail=column.field.kind != "year")
    suggestion = Suggestion({"formats": formats, "locales": list(locales)})
    pivot_in_use = rule.pivot is not None or (column.approved and _has_short_year(pinned))
    if _has_short_year(formats) and not pivot_in_use:
        suggestion.options["pivot"] = _fit_pivot(column)
    if column.field.kind == "datetime" and rule.timezone is None and _any_without_offset(cell_formats, locales):
        suggestion.options["timezone"] = "UTC"  # It is written out, so that the reviewer sees the assumption.
    if doubts:
        group, (orders, cause) = doubts[0]
        readings = {order: rule_formats(cell_formats | formats_in_order(order, group)) for order in orders}
        suggestion.problem = column.ambiguity(cause, "formats", readings)
    return suggestion


def _is_four_digits(cell: str) -> bool:
    return len(cell) == 4 and cell.isdigit()


def _has_short_year(formats: list[str]) -> bool:
    return any("%y" in date_format for date_format in formats)


def _fit_pivot(column: ColumnSample[DateOptions]) -> int:
    """Put two-digit years at most 20 years ahead, or in the past for a field such as a date of birth."""
    in_the_past = column.field_words & _WORDS_FOR_THE_PAST or {"never", "future"} <= column.field_words
    return dt.date.today().year - (99 if in_the_past else 79)


def _formats_by_cell(
    column: ColumnSample[DateOptions], guesses: Guesses
) -> tuple[dict[str, str], list[tuple[Guesses, PossibleOrders]]]:
    """Return each cell's likeliest format, and the groups of cells whose order of day and month is in doubt."""
    cell_formats = formats_in_order(ONLY_ORDER, guesses)
    by_separator: dict[str, Guesses] = {}
    for cell, guess in guesses.items():
        if cell not in cell_formats:
            by_separator.setdefault(guess.separator, {})[cell] = guess
    hints = OrderHints(column.header, column.rule.formats, column.approved, column.other_columns)
    doubts = []
    for group in by_separator.values():
        possible = possible_orders(group, hints)
        if possible.orders:
            cell_formats |= formats_in_order(possible.orders[0], group)
        if possible.doubt:
            doubts.append((group, possible))
    return cell_formats, doubts


def _formats_of_numbers(column: ColumnSample[DateOptions], cells: list[str]) -> dict[str, str]:
    """Take bare numbers for years, serials or epochs, if nearly all of them fall in the range of one of these."""
    numbers = [cell for cell in cells if _BARE_NUMBER.fullmatch(cell)]
    sizes = dict(zip(numbers, rough_sizes(numbers), strict=True))
    candidates: list[tuple[str, ...]] = [("excel",), EPOCH_FORMATS]
    if column.field.kind == "date":
        candidates.insert(0, ("%Y",))
    for formats in candidates:
        cell_formats: dict[str, str] = {}
        for date_format in formats:
            low, high = _PLAUSIBLE_RANGES[date_format]
            cell_formats |= {cell: date_format for cell, size in sizes.items() if low <= size < high}
        if cell_formats and len(cell_formats) >= len(numbers) * 0.9:
            return cell_formats
    return {}


def _working_formats(cell_formats: Mapping[str, str], locales: tuple[str, ...]) -> list[str]:
    """Return the formats that read some of their cells, commonest first."""
    counts: Counter[str] = Counter()
    sample = {}
    for cell, date_format in cell_formats.items():
        counts[date_format] += 1
        if counts[date_format] <= _MAX_CELLS_TRIED:
            sample[cell] = date_format
    working = set()
    for cell, moment in parse_in_own_formats(sample, locales=locales).items():
        date_format = sample[cell]
        # Without a day there is little to check, and "Mar 4711" is a part number.
        if "%d" in date_format or "%" not in date_format or 1000 <= moment.year < 2200:
            working.add(date_format)
    # Milliseconds overflow as seconds, but seconds pass for milliseconds, so the coarser epoch has to come first.
    epochs = [name for name in EPOCH_FORMATS if name in working]
    return sorted(working.difference(epochs), key=lambda name: (-counts[name], name)) + epochs


def _any_without_offset(cell_formats: Mapping[str, str], locales: tuple[str, ...]) -> bool:
    # The first few cells nearly always answer this.
    for sample in (dict(islice(cell_formats.items(), _MAX_CELLS_TRIED)), cell_formats):
        if any(moment.tzinfo is None for moment in parse_in_own_formats(sample, locales=locales).values()):
            return True
    return False


def _fit_locales(column: ColumnSample[DateOptions], guesses: Guesses) -> tuple[str, ...]:
    """Return the rule's languages, and one more if it has the month names that they lack."""
    locales = tuple(column.rule.locales)
    with_names = {cell: guess for cell, guess in guesses.items() if len(guess.month_name) > 2}
    unknown = {fold(guess.month_name) for guess in with_names.values()} - month_numbers(locales).keys()
    # Locales are slow to load, so a column of "Gate 1204" must not be worth it.
    formats = {guess.formats[ONLY_ORDER] for guess in with_names.values()}
    has_whole_dates = any("%d" in date_format and "%Y" in date_format for date_format in formats)
    if not 0 < len(unknown) <= 36 or not (has_whole_dates or len(unknown) > 2) or column.share(with_names) < 0.05:
        return locales
    best = locales
    most_known = 0
    for code in LOCALES:
        known = len(unknown & month_numbers((*locales, code)).keys())
        if known > most_known:
            best = (*locales, code)
            most_known = known
        if most_known == len(unknown):
            break
    return best


DATE = Normalizer(
    description="A day. A time beside it is checked and left out",
    options=DateOptions,
    build=build_date,
    fit=fit,
    check=check,
)
DATETIME = Normalizer(
    description="An instant, written in UTC", options=DateOptions, build=build_datetime, fit=fit, check=check
)
