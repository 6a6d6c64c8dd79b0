"""Dates in any format. Python rewrites a cell in ISO's order and digits; polars parses that, or finds it impossible."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import polars as pl

from ratchet.adapters.values.date_formats import (
    DEFAULT_PIVOT,
    EPOCH_FORMATS,
    OFFSET,
    SERIAL,
    SERIAL_FORMATS,
    SerialFormat,
    format_regex,
    month_numbers,
)
from ratchet.adapters.values.iso_codes import fold
from ratchet.adapters.values.zones import zone_named

_PLAIN_FORMAT = "%Y-%m-%d %H:%M:%S%.6f"
_SERIAL = re.compile(SERIAL)
_LEAP_YEAR = 2000
_AFTERNOON = ("p", "P", "午後", "下午", "오후")


class DateReading(NamedTuple):
    """What a rule says beside its formats."""

    pivot: int | None = None
    locales: tuple[str, ...] = ()
    year: int | None = None
    """The year of dates that have none. Without it they fall in a leap year, which serves to check them."""
    zones: Mapping[str, str] | None = None
    """The names of zones that the rule settles. With None, the name in a cell is passed over as if it were UTC."""


_USUAL = DateReading()


class _PlainDate(NamedTuple):
    text: str  # in _PLAIN_FORMAT, though perhaps not a real day or time
    offset: tzinfo | None
    day_of_year: str | None
    is_end_of_day: bool


def parse_dates(
    cells: Iterable[str],
    formats: Sequence[str],
    reading: DateReading = _USUAL,
    epoch_zone: tzinfo = UTC,
) -> dict[str, datetime]:
    """Return the cells that are dates, each read in the first of the formats that fits it.

    An epoch has no day of its own, so it is given the one in `epoch_zone`.
    """
    remaining = list(cells)
    moments: dict[str, datetime] = {}
    for date_format in formats:
        parsed = parse_in_own_formats(dict.fromkeys(remaining, date_format), reading)
        if date_format in EPOCH_FORMATS:
            # In the first and the last year, a change of zone could leave the calendar.
            parsed |= {cell: moment.astimezone(epoch_zone) for cell, moment in parsed.items() if 1 < moment.year < 9999}
        moments |= parsed
        remaining = [cell for cell in remaining if cell not in moments]
    return moments


def parse_in_own_formats(formats: Mapping[str, str], reading: DateReading = _USUAL) -> dict[str, datetime]:
    """Given a format for each cell, return the cells that are dates. A date has a zone only if its cell gives one."""
    moments: dict[str, datetime | None] = {}
    rewritten: dict[str, _PlainDate] = {}
    for cell, date_format in formats.items():
        if date_format in SERIAL_FORMATS:
            moments[cell] = _from_serial(cell, SERIAL_FORMATS[date_format])
        elif date_format == "json_date":
            moments[cell] = _from_json_date(cell)
        elif plain := _rewrite(cell, date_format, reading):
            rewritten[cell] = plain
    if rewritten:
        texts = pl.Series([plain.text for plain in rewritten.values()], dtype=pl.String)
        parsed = texts.str.to_datetime(_PLAIN_FORMAT, time_unit="us", strict=False, cache=False).to_list()
        for (cell, plain), moment in zip(rewritten.items(), parsed, strict=True):
            moments[cell] = moment and _complete(moment, plain)
    return {cell: moment for cell, moment in moments.items() if moment}


def _rewrite(cell: str, date_format: str, reading: DateReading) -> _PlainDate | None:
    match = format_regex(date_format).fullmatch(cell)
    if not match:
        return None
    parts = {key: text for key, text in match.groupdict().items() if text}
    if not cell.isascii():
        parts = {key: _ascii_digits(text) for key, text in parts.items()}
    try:
        offset = _offset(parts["z"]) if "z" in parts else None
        if "Z" in parts:
            offset = _zone(match["Z"], reading.zones)
        clock = _plain_time(parts)
        is_end_of_day = clock == "24:00:00.000000"
        text = f"{_plain_day(parts, reading)} {'00:00:00.000000' if is_end_of_day else clock}"
        return _PlainDate(text, offset, parts.get("j"), is_end_of_day)
    except ValueError:
        return None


def _ascii_digits(text: str) -> str:
    return str(int(text)).zfill(len(text)) if text.isdecimal() else text


def _plain_day(parts: Mapping[str, str], reading: DateReading) -> str:
    if "G" in parts:
        return date.fromisocalendar(int(parts["G"]), int(parts["V"]), int(parts.get("u", 1))).isoformat()
    year = parts.get("Y") or reading.year or _LEAP_YEAR
    if "y" in parts and "Y" not in parts:
        pivot = reading.pivot or DEFAULT_PIVOT
        year = pivot + (int(parts["y"]) - pivot) % 100
    month = month_numbers(reading.locales).get(fold(parts["b"])) if "b" in parts else parts.get("m", "01")
    if "q" in parts:
        month = int(parts["q"]) * 3 - 2
    # polars would take the year 0, which Python's dates cannot hold.
    if month is None or year == "0000":
        raise ValueError
    return f"{year:0>4}-{month:0>2}-{parts.get('d', '01'):0>2}"


def _plain_time(parts: Mapping[str, str]) -> str:
    if "K" in parts or "N" in parts:
        digits = (parts.get("N") or f"{parts['K']}00").zfill(6)
        parts = {"H": digits[:2], "M": digits[2:4], "S": digits[4:]}
    hour = hour_of_day(int(parts["I"]), parts["p"]) if "p" in parts else parts.get("H", "00")
    second = parts.get("S", "00")
    # polars would take a leap second.
    if second == "60":
        raise ValueError
    fraction = parts.get("f") or parts.get("fraction", "")
    return f"{hour:0>2}:{parts.get('M', '00'):0>2}:{second:0>2}.{fraction[:6]:0<6}"


def hour_of_day(hour: int, half: str) -> int:
    """Convert an hour of the 12-hour clock, where `half` is such as "pm". Raise ValueError if there is no such hour."""
    if not 1 <= hour <= 12:
        raise ValueError
    return hour % 12 + (12 if half.startswith(_AFTERNOON) else 0)


def _zone(name: str, settled: Mapping[str, str] | None) -> tzinfo:
    if settled is None:
        return UTC
    is_offset = not settled and re.fullmatch(OFFSET, name, re.IGNORECASE)
    return _offset(name) if is_offset else zone_named(name, settled)


@cache
def _offset(text: str) -> tzinfo:
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    if not match:
        return UTC
    sign, hours, minutes = match.groups(default="0")
    if int(minutes) > 59:
        raise ValueError
    size = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-size if sign == "-" else size)


def _complete(moment: datetime, plain: _PlainDate) -> datetime | None:
    """Add what the plain text does not hold: the offset, the day of the year, and the hour 24."""
    if plain.offset:
        moment = moment.replace(tzinfo=plain.offset)
    if plain.is_end_of_day:
        return moment + timedelta(days=1) if moment.date() < date.max else None
    if not plain.day_of_year:
        return moment
    try:
        later = moment + timedelta(days=int(plain.day_of_year) - 1)
    except OverflowError:
        return None
    return later if later.year == moment.year else None


def _from_json_date(cell: str) -> datetime | None:
    """The count is from 1970 in UTC. An offset after it tells only what the sender's clock showed."""
    match = format_regex("json_date").fullmatch(cell)
    if not match:
        return None
    try:
        moment = SERIAL_FORMATS["epoch_ms"].origin + timedelta(milliseconds=int(match["milliseconds"]))
        return moment.astimezone(_offset(match["z"] or ""))
    except (OverflowError, ValueError):
        return None


def _from_serial(cell: str, serial: SerialFormat) -> datetime | None:
    """Scale a count exactly: it may have more digits than a float holds."""
    if not _SERIAL.fullmatch(cell) or len(cell.partition(".")[0]) in serial.coarser_widths:
        return None
    count = Decimal(cell)
    microseconds = round(count * serial.microseconds)
    if serial.min_count is not None:
        if count < serial.min_count:
            return None
        # A spreadsheet's serial is a float of days, so what it holds below a millisecond is noise.
        microseconds = round(microseconds, -3)
    try:
        return serial.origin + timedelta(microseconds=microseconds)
    except OverflowError:
        return None
