"""The `date` and `datetime` normalizers, and how the formats of a column are found."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import polars as pl

from ratchet.adapters.normalizers.date_zones import fit_zones
from ratchet.adapters.rules.base import BaseRule, Locales, TextList, option
from ratchet.adapters.rules.normalizer import AnyValue, CellParser, ColumnSample, Normalizer, Suggestion, either
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    BatchParser,
    CellError,
    in_small_batches,
)
from ratchet.adapters.values.date_formats import EPOCH_FORMATS, SERIAL_FORMATS, check_format, lacks_year, month_numbers
from ratchet.adapters.values.date_guesses import ONLY_ORDER, DateGuess, guess_formats
from ratchet.adapters.values.date_order import OrderHints, PossibleOrders, formats_in_order, possible_orders
from ratchet.adapters.values.date_placeholders import NO_DAY, WORDS_FOR_THE_PAST
from ratchet.adapters.values.dates import DateReading, parse_dates, parse_in_own_formats
from ratchet.adapters.values.iso_codes import LOCALES, fold
from ratchet.adapters.values.numbers import rough_sizes
from ratchet.adapters.values.plain_dates import day_column_parser, instant_column_parser
from ratchet.adapters.values.zones import meanings, time_zone
from ratchet.workspace.files import Files

# The numbers that pass for dates: years 1000 to 2199, serials of 1927 to 2079, and epochs of 1980 to 2065.
_PLAUSIBLE_RANGES = {
    "%Y": (1000, 2200),
    "excel": (10_000, 65_700),
    "%Y%m%d%H%M": (1.9e11, 2.2e11),
    "epoch": (3.2e8, 3e9),
    "epoch_ms": (3.2e11, 3e12),
    "epoch_us": (3.2e14, 3e15),
}
_BARE_NUMBER = re.compile(r"[0-9]{1,19}(?:\.[0-9]+)?")
_MONTH_LOCALES = (*LOCALES, "de_AT", "id", "ca", "sk", "bg")
_MAX_CELLS_TRIED = 50  # for each format

Guesses = dict[str, DateGuess]


class DateOptions(BaseRule):
    formats: TextList = option("Date formats, tried in order; `iso` if left out", [])
    pivot: int | None = option("The earliest year that `%y` can mean; 1969 if left out", ge=1, le=9900)
    locales: Locales = []
    timezone: str | None = option("The IANA zone, or the offset, of times that have none; `UTC` if left out")
    zones: dict[str, str] = option('What names of zones in the cells stand for: `{ CST = "+08:00" }`', {})
    year: int | None = option("The year of dates whose format has none", ge=1, le=9999)


def reading_of(rule: DateOptions) -> DateReading:
    """Only an instant depends on which zone a cell names."""
    zones = None if rule.normalizer in ("date", "year") else rule.zones
    return DateReading(rule.pivot, tuple(rule.locales), rule.year, zones)


def check(rule: DateOptions) -> None:
    for date_format in rule.formats:
        check_format(date_format)
        if rule.year is None and lacks_year(date_format):
            raise ValueError(f"the format {date_format!r} needs a year: put one in it, or set the option year")
    for zone in (rule.timezone, *rule.zones.values()):
        if zone is not None:
            time_zone(zone)


def build_date(rule: DateOptions, field: FieldSpec, files: Files) -> CellParser:
    parse_column = day_column_parser(rule.formats or ["iso"], rule.pivot, tuple(rule.locales))
    return CellParser(pl.Date(), moment_parser(rule, dt.datetime.date), parse_column)


def build_datetime(rule: DateOptions, field: FieldSpec, files: Files) -> CellParser:
    zone = time_zone(rule.timezone or "UTC")

    def to_utc(moment: dt.datetime) -> dt.datetime | CellError:
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            clocks = rule.timezone if moment.tzinfo is zone else "its zone"
            return CellError(f"falls in an hour that the clocks of {clocks} skip or repeat")
        try:
            return moment.astimezone(dt.UTC)
        except OverflowError:
            return CellError("is outside the calendar")

    parse_column = instant_column_parser(rule.formats or ["iso"], rule.pivot, tuple(rule.locales), zone)
    return CellParser(pl.Datetime("us", "UTC"), moment_parser(rule, to_utc, dt.UTC), parse_column)


def moment_parser(
    rule: DateOptions, to_value: Callable[[dt.datetime], Any], epoch_zone: dt.tzinfo | None = None
) -> BatchParser:
    """Return a parser that reads cells in the rule's formats, and passes each date and time through `to_value`."""
    formats = rule.formats or ["iso"]
    locales = tuple(rule.locales)
    if not SERIAL_FORMATS.keys() >= set(formats):
        month_numbers(locales)  # An unknown locale is refused now, not at the first cell that needs it.
    zone = epoch_zone or time_zone(rule.timezone or "UTC")
    reading = reading_of(rule)
    names_zone = any("%Z" in date_format for date_format in formats)
    error = CellError(f"is not a date in the format {' or '.join(formats)}")
    zone_error = CellError("names a time zone that is unknown or has several meanings (set zones)")

    def parse(cells: list[str]) -> list[Any]:
        moments = parse_dates(cells, formats, reading, epoch_zone=zone)
        others: dict[str, CellError | None] = {}
        if names_zone:
            failed = [cell for cell in cells if cell not in moments]
            others |= dict.fromkeys(parse_dates(failed, formats, reading._replace(zones=None)), zone_error)
            # A column of zones may be filled in a row that has no date.
            others |= {cell: None for cell in failed if rule.join and (cell in rule.zones or meanings(cell))}
        return [to_value(moments[cell]) if cell in moments else others.get(cell, error) for cell in cells]

    return in_small_batches(parse)


def fit(column: ColumnSample[DateOptions]) -> Suggestion:
    rule = column.rule
    pinned = rule.formats or (["iso"] if column.approved else [])
    cells = [cell for cell in _unread(list(column.counts), pinned, tuple(rule.locales)) if not NO_DAY.fullmatch(cell)]
    guesses = {cell: guess for cell in cells if not _is_four_digits(cell) and (guess := guess_formats(cell))}
    yearless = {cell for cell, guess in guesses.items() if _lacks_year(guess)}
    if rule.year is None and (column.share(yearless) < 0.5 or column.field.kind == "year"):
        guesses = {cell: guess for cell, guess in guesses.items() if cell not in yearless}
    locales = _fit_locales(column, guesses)
    cell_formats, doubts = _formats_by_cell(column, guesses)
    cell_formats |= _formats_of_numbers(column, [cell for cell in cells if cell not in cell_formats])

    def rule_formats(by_cell: Mapping[str, str]) -> list[str]:
        return list(dict.fromkeys([*pinned, *_working_formats(by_cell, locales)]))

    formats = rule_formats(cell_formats)
    if not formats:
        return Suggestion(all_fail=column.field.kind != "year")
    if rule.year is None and any(map(lacks_year, formats)):
        return _ask_for_year(column, formats, locales)
    suggestion = Suggestion({"formats": formats, "locales": list(locales)})
    pivot_in_use = rule.pivot is not None or (column.approved and _has_short_year(pinned))
    if _has_short_year(formats) and not pivot_in_use:
        suggestion.options["pivot"] = _fit_pivot(column)
    if column.field.kind == "datetime":
        reading = DateReading(suggestion.options.get("pivot", rule.pivot), locales, rule.year)
        suggestion = suggestion.merge(fit_zones(column, formats, reading))
    if doubts:
        group, (orders, cause) = doubts[0]
        readings = {order: rule_formats(cell_formats | formats_in_order(order, group)) for order in orders}
        suggestion.problem = column.ambiguity(cause, "formats", readings)
    return suggestion


def _unread(cells: list[str], formats: list[str], locales: tuple[str, ...]) -> list[str]:
    """Return the cells that none of these formats reads. polars takes the plain ones first, as in a conversion."""
    if parse_column := day_column_parser(formats, None, locales):
        column = pl.Series(cells, dtype=pl.String)
        cells = column.filter(parse_column(column).is_null()).to_list()
    read = parse_dates(cells, formats, DateReading(locales=locales))
    return [cell for cell in cells if cell not in read]


@lru_cache(maxsize=1024)
def _lacks_year(guess: DateGuess) -> bool:
    return any(map(lacks_year, guess.formats.values()))


def _ask_for_year(column: ColumnSample[DateOptions], formats: list[str], locales: tuple[str, ...]) -> Suggestion:
    dates = parse_dates(column.counts, formats, DateReading(locales=locales))
    if column.share(dates) < 0.9:
        return Suggestion(all_fail=True)  # Scores and ranges have this shape too.
    cause = f"has dates with no year, such as {next(iter(dates))!r}"
    problem = column.ambiguity(
        cause, "year", {"dates that are all in that year": AnyValue("year", str(dt.date.today().year))}
    )
    if re.fullmatch("%[mb].%d", formats[0]):
        other = column.ambiguity(cause, "formats", {"a month and its year": formats[0].replace("%d", "%y")})
        problem = either(problem, other)
    return Suggestion(problem=problem)


def _is_four_digits(cell: str) -> bool:
    return len(cell) == 4 and cell.isdigit()


def _has_short_year(formats: list[str]) -> bool:
    return any("%y" in date_format for date_format in formats)


def _fit_pivot(column: ColumnSample[DateOptions]) -> int:
    """Put two-digit years at most 20 years ahead, or in the past for a field such as a date of birth."""
    in_the_past = column.field_words & WORDS_FOR_THE_PAST or {"never", "future"} <= column.field_words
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
    candidates: list[tuple[str, ...]] = [("excel",), ("%Y%m%d%H%M",), EPOCH_FORMATS]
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
    for cell, moment in parse_in_own_formats(sample, DateReading(locales=locales)).items():
        date_format = sample[cell]
        # Without a day there is little to check, and "Mar 4711" is a part number.
        if "%d" in date_format or "%" not in date_format or 1000 <= moment.year < 2200:
            working.add(date_format)
    # Milliseconds overflow as seconds, but seconds pass for milliseconds, so the coarser epoch has to come first.
    epochs = [name for name in EPOCH_FORMATS if name in working]
    return sorted(working.difference(epochs), key=lambda name: (-counts[name], name)) + epochs


def _fit_locales(column: ColumnSample[DateOptions], guesses: Guesses) -> tuple[str, ...]:
    """Return the rule's languages, and one more if it has the month names that they lack."""
    locales = tuple(column.rule.locales)
    with_names = {cell: guess for cell, guess in guesses.items() if len(guess.month_name) > 2}
    unknown = {fold(guess.month_name) for guess in with_names.values()} - month_numbers(locales).keys()
    # Locales are slow to load, so a column of "Gate 1204" must not be worth it.
    formats = {guess.formats[ONLY_ORDER] for guess in with_names.values()}
    has_whole_dates = any("%d" in date_format and not lacks_year(date_format) for date_format in formats)
    if not 0 < len(unknown) <= 36 or not (has_whole_dates or len(unknown) > 2) or column.share(with_names) < 0.05:
        return locales
    best = locales
    most_known = 0
    for code in _MONTH_LOCALES:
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
