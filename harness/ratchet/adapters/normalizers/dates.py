"""Dates, instants, years and times of day."""

import datetime as dt
import re
from collections.abc import Callable

import polars as pl

from ratchet.adapters.normalizers import Normalizer, Unreadable, in_turn
from ratchet.adapters.normalizers.plain_dates import days, instants
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.date_formats import COUNTS, parser, zone
from ratchet.workspace.files import Files

_TIME = re.compile(r"(\d\d?)(?::(\d\d)(?::(\d\d)(\.\d{1,6})?)?)?\s*(?:([ap])\.?m\.?)?(Z|[+-]\d\d:\d\d)?", re.IGNORECASE)


def date(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    read = _reader(rule)
    return Normalizer(pl.Date(), lambda cell: read(cell).date(), in_turn(days(rule)))


def instant(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    parse, local = _reader(rule), zone(rule.timezone or "UTC")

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

    return Normalizer(pl.Datetime("us", "UTC"), read, in_turn(instants(rule)))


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
