"""The dates that polars can parse as they stand. Its parser is lenient, so a strict pattern picks the cells for it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import partial

import polars as pl

from ratchet.adapters.values.cells import ColumnParser, chain_parsers, fill_rows, keep_matching
from ratchet.adapters.values.date_formats import (
    DEFAULT_PIVOT,
    EPOCH_FORMATS,
    MONTHS,
    SERIAL_FORMATS,
    ascii_pattern,
    format_tokens,
    lacks_separators,
    month_numbers,
)

_STRICT_PATTERNS = {
    "%Y": "[1-8][0-9]{3}",
    "%y": "[0-9]{2}",
    "%m": "(?:0?[1-9]|1[0-2])",
    "%d": "(?:0?[1-9]|[12][0-9]|3[01])",
    "%H": "(?:[01]?[0-9]|2[0-3])",
    "%I": "(?:0?[1-9]|1[0-2])",
    "%p": "(?:AM|PM|am|pm)",
    "%M": "[0-5][0-9]",
    "%S": r"[0-5][0-9](?:\.[0-9]{1,9})?",
    "%z": "[+-](?:0[0-9]|1[0-4]):?[0-5][0-9]",
    **{mark: f"[{mark}]" for mark in "-/.,: TZ"},
}
# The sorted letters of a format that names a whole day, and perhaps a time from its hour down.
_COMPLETE = re.compile("(?:[HI]MS?)?(?:Y(?:bd|dm)p?z?|(?:bd|dm)p?y)")
# A part of no fixed length, before something that polars could take for more of it.
_RUNS_ON = re.compile("%S(?:[.,]|%[^zp])|%z.|%b(?:[TZ]|%p)|%p%b")
_POLARS_SPELLINGS = {"%b": "%B", "%S": "%S%.f"}
_FRACTION = re.compile(r":[0-9]{2}\.([0-9]{3}|[0-9]{6}|[0-9]{9})(?![0-9])")
_ISO_DAY = "%Y-%m-%d"
_ISO_TIMES = [f"{_ISO_DAY}{mark}%H:%M:%S{end}" for end in ("Z", "", "%z") for mark in "T "]


@dataclass(frozen=True)
class _PlainFormat:
    spelling: str  # as polars spells it, or the name of an epoch format
    pattern: str
    earlier_pattern: str  # matches the cells that one of the rule's earlier formats may take
    has_offset: bool

    def pick(self, cells: pl.Series) -> pl.Series:
        cells = keep_matching(cells, self.pattern)
        return cells.set(cells.str.contains(self.earlier_pattern), None) if self.earlier_pattern else cells

    def parse(self, cells: pl.Series, to_values: Callable[[pl.Series, str], pl.Series]) -> pl.Series:
        """Parse the cells that were picked.

        polars is several times faster when it knows how long a fraction of a second is, so that of the first is tried.
        """
        if "%.f" not in self.spelling or cells.null_count() == len(cells):
            return to_values(cells, self.spelling)
        fraction = _FRACTION.search(str(cells.first(ignore_nulls=True)))
        values = to_values(cells, self.spelling.replace("%.f", f".%{len(fraction[1])}f" if fraction else ""))
        if values.null_count() == cells.null_count():
            return values
        rows = (values.is_null() & cells.is_not_null()).arg_true()
        return fill_rows(values, rows, to_values(cells.gather(rows), self.spelling))

    def within_pivot(self, values: pl.Series, pivot: int | None) -> pl.Series:
        """Leave out the two-digit years that polars, which has a pivot of its own, put in the wrong century."""
        if "%y" not in self.spelling:
            return values
        first_year = pivot or DEFAULT_PIVOT
        return values.set(~values.dt.year().is_between(first_year, first_year + 99), None)


def day_column_parser(formats: Sequence[str], pivot: int | None, locales: tuple[str, ...]) -> ColumnParser | None:
    def parse(plain: _PlainFormat, cells: pl.Series) -> pl.Series:
        return plain.within_pivot(plain.parse(plain.pick(cells), _to_days), pivot)

    plain_formats = _plain_formats(formats, locales, [_ISO_DAY, *_ISO_TIMES])
    return chain_parsers([partial(parse, plain) for plain in plain_formats if plain.spelling not in EPOCH_FORMATS])


def instant_column_parser(
    formats: Sequence[str], pivot: int | None, locales: tuple[str, ...], zone: tzinfo
) -> ColumnParser | None:
    def parse(plain: _PlainFormat, cells: pl.Series) -> pl.Series:
        cells = plain.pick(cells)
        if plain.spelling in EPOCH_FORMATS:
            return (cells.cast(pl.Int64) * SERIAL_FORMATS[plain.spelling].microseconds).cast(pl.Datetime("us", "UTC"))
        moments = plain.within_pivot(plain.parse(cells, _to_moments), pivot)
        return moments if plain.has_offset or zone is UTC else _local_to_utc(moments, zone)

    return chain_parsers([partial(parse, plain) for plain in _plain_formats(formats, locales, [*_ISO_TIMES, _ISO_DAY])])


def _to_days(cells: pl.Series, spelling: str) -> pl.Series:
    return cells.str.to_date(spelling, strict=False, cache=False)


def _to_moments(cells: pl.Series, spelling: str) -> pl.Series:
    return cells.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False, cache=False)


def _local_to_utc(moments: pl.Series, zone: tzinfo) -> pl.Series:
    """Take the offsets from Python, since polars has its own copy of the zones, which may be of another year."""
    days = moments.dt.date()
    distinct = days.drop_nulls().unique()
    if distinct.is_empty():
        return moments
    offsets = pl.Series([_offset_all_day(day, zone) for day in distinct], dtype=pl.Duration("us"))
    return moments - days.replace_strict(distinct, offsets, default=None)


def _offset_all_day(day: date, zone: tzinfo) -> timedelta | None:
    """Return the zone's offset, or None on a day when the clocks change."""
    offsets = set()
    for end in (time.min, time.max):
        moment = datetime.combine(day, end, zone)
        offsets |= {moment.utcoffset(), moment.replace(fold=1).utcoffset()}
    return offsets.pop() if len(offsets) == 1 else None


def _plain_formats(formats: Sequence[str], locales: tuple[str, ...], iso_formats: list[str]) -> list[_PlainFormat]:
    plain_formats = []
    for position, name in enumerate(formats):
        earlier = "|".join(map(ascii_pattern, formats[:position]))
        if name in EPOCH_FORMATS:
            plain_formats.append(_PlainFormat(name, _epoch_pattern(name), earlier, has_offset=True))
        if name in SERIAL_FORMATS:
            continue
        is_iso = name == "iso"
        for tokens in map(format_tokens, iso_formats if is_iso else [name]):
            if pattern := _strict_pattern(tokens, locales, padded=is_iso or lacks_separators(tokens)):
                spelling = "".join(_POLARS_SPELLINGS.get(token, token) for token in tokens)
                has_offset = "%z" in tokens or (is_iso and "Z" in tokens)
                plain_formats.append(_PlainFormat(spelling, pattern, earlier, has_offset))
    return plain_formats


def _epoch_pattern(name: str) -> str:
    serial = SERIAL_FORMATS[name]
    min_digits = serial.coarser_widths.stop or 1
    max_digits = 18 - len(str(serial.microseconds))
    return f"^[0-9]{{{min_digits},{max_digits}}}$"


def _strict_pattern(tokens: list[str], locales: tuple[str, ...], *, padded: bool) -> str | None:
    """Return the pattern of the cells that polars can parse in this format, or None if it cannot use the format."""
    letters = "".join(sorted(token[1:] for token in tokens))
    if not _COMPLETE.fullmatch(letters) or _RUNS_ON.search("".join(tokens)):
        return None
    patterns = dict(_STRICT_PATTERNS)
    if "%b" in tokens:
        english = [spelling for month in MONTHS for spelling in (month[:3], month)]
        patterns["%b"] = f"(?i-u:{'|'.join(name for name in english if name in month_numbers(locales))})"
    if not patterns.keys() >= set(tokens):
        return None
    pattern = f"^{''.join(patterns[token] for token in tokens)}$"
    return pattern.replace("0?", "0").replace("[01]?", "[01]") if padded else pattern
