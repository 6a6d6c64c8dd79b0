"""Dates, instants, years and times of day."""

import datetime as dt
import re
from collections.abc import Callable

import polars as pl

from ratchet.adapters.normalizers import Normalizer, Unreadable, blanks
from ratchet.adapters.normalizers.formats import COUNTS, parser, zone
from ratchet.adapters.normalizers.texts import only
from ratchet.adapters.rules import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.files import Files

_INSTANT = pl.Datetime("us", "UTC")
# polars' own parser is lenient, so it only sees cells in which every part has its full width.
_STRICT = {
    "%Y": "[1-8][0-9]{3}",
    "%m": "[0-9]{2}",
    "%d": "[0-9]{2}",
    "%H": "[0-9]{2}",
    "%M": "[0-9]{2}",
    "%S": "[0-5][0-9]",
    "%.f": r"(?:\.[0-9]{1,6})?",
    "%:z": "[+-](?:0[0-9]|1[0-4]):[0-5][0-9]",
    **{mark: f"[{mark}]" for mark in "-/.: TZ"},
}
_ISO_INSTANTS = [f"%Y-%m-%d{mark}%H:%M:%S%.f{end}" for end in ("Z", "", "%:z") for mark in "T "]
_TIME = re.compile(r"(\d\d?)(?::(\d\d)(?::(\d\d)(\.\d{1,6})?)?)?\s*(?:([ap])\.?m\.?)?(Z|[+-]\d\d:\d\d)?", re.IGNORECASE)


def date(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    read = _reader(rule)
    first = (rule.formats or ["iso"])[0].replace("iso", "%Y-%m-%d")
    guard = _guard(first)

    def quick(cells: pl.Series) -> pl.Series:
        return only(cells, guard).str.to_date(first, strict=False, cache=False)

    return Normalizer(pl.Date(), lambda cell: read(cell).date(), quick if guard and "%H" not in first else None)


def instant(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    parse, local = _reader(rule), zone(rule.timezone or "UTC")
    first = (rule.formats or ["iso"])[0]

    def read(cell: str) -> dt.datetime:
        moment = parse(cell)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=local)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise Unreadable(f"falls in an hour that the clocks of {rule.timezone} skip or repeat")
        try:
            return moment.astimezone(dt.UTC)
        except OverflowError:
            raise Unreadable("is outside the calendar") from None

    def quick(cells: pl.Series) -> pl.Series:
        values = pl.Series(dtype=_INSTANT).clear(len(cells))
        for written in _ISO_INSTANTS if first == "iso" else [first]:
            if values.null_count() == blanks(cells):
                break
            if local is dt.UTC or (first == "iso" and written.endswith(("Z", "%:z"))):
                plain = only(cells, _guard(written))
                if plain.null_count() < len(plain):
                    parsed = plain.str.to_datetime(written, time_unit="us", time_zone="UTC", strict=False, cache=False)
                    values = values.fill_null(parsed)
        return values

    return Normalizer(_INSTANT, read, quick if first == "iso" or ("%H" in first and _guard(first)) else None)


def year(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    parse = _reader(rule)
    numeric = "integer" in field.types

    def read(cell: str) -> int | str:
        value = int(cell[:4]) if re.fullmatch(r"[1-9][0-9]{3}(\.0+)?", cell) else parse(cell).year
        return value if numeric else f"{value:04}"

    return Normalizer(pl.Int64() if numeric else pl.String(), read)


def time(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    def read(cell: str) -> str:
        found = _TIME.fullmatch(cell)
        if found and (found[2] or found[5]):
            hour, minute, second = (int(part or 0) for part in found.groups()[:3])
            if (1 <= hour <= 12 if found[5] else hour < 24) and minute < 60 and second < 60:
                hour = hour % 12 + (12 if found[5] in "pP" else 0) if found[5] else hour
                return f"{hour:02}:{minute:02}:{second:02}{found[4] or ''}{(found[6] or '').upper()}"
        raise Unreadable("is not a time of day")

    return Normalizer(pl.String(), read)


def _reader(rule: Rule) -> Callable[[str], dt.datetime]:
    formats = rule.formats or ["iso"]
    parsers = [(parser(written, rule.pivot, tuple(rule.locales)), written in COUNTS) for written in formats]
    local = zone(rule.timezone or "UTC")
    why = f"is not a date in the format {' or '.join(formats)}"

    def read(cell: str) -> dt.datetime:
        for parse, counted in parsers:
            if moment := parse(cell):
                # An epoch has no day of its own: it takes the one of the rule's zone.
                return moment.astimezone(local) if counted and moment.tzinfo and 1 < moment.year < 9999 else moment
        raise Unreadable(why)

    return read


def _guard(written: str) -> str:
    """A pattern for the cells that polars may read in this format. Empty if it may read none."""
    pieces = re.findall(r"%[.:]?.|.", written)
    if not {"%Y", "%m", "%d"} <= set(pieces) <= _STRICT.keys() or ("%H" in pieces) != ("%M" in pieces):
        return ""
    return f"^{''.join(_STRICT[piece] for piece in pieces)}$"
