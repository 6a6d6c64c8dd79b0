"""The `time` normalizer."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta, timezone
from functools import cache

import polars as pl

from ratchet.adapters.normalizers.date import DateOptions
from ratchet.adapters.rules.base import BaseRule, option
from ratchet.adapters.rules.normalizer import AnyValue, CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.formats import LOCAL_TIME_FORMATS, OFFSET
from ratchet.adapters.values.cells import CellError, cell_by_cell
from ratchet.adapters.values.dates import hour_of_day
from ratchet.adapters.values.stated_zones import may_be_word, zone_in_header
from ratchet.adapters.values.zones import meanings, time_zone, zone_setting
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

_TIME = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.[0-9]{1,6})?)?)?"
    rf"\s*(?:(?P<half>[ap])\.?\s?m\.?)?(?P<offset>Z|{OFFSET})?",
    re.IGNORECASE,
)
_YEARS_OF_FIXED_OFFSET = range(2000, 2031)
_KEEP_LOCAL = 'to keep times without an offset, give the field "format": "time-local" in the schema'
_LACKS_OFFSET = 'has no UTC offset, which the format "time" needs (set timezone, or use the format "time-local")'


class TimeOptions(BaseRule):
    timezone: str | None = option(DateOptions.model_fields["timezone"].description or "")


def build(rule: TimeOptions, field: FieldSpec, files: Files) -> CellParser:
    try:
        usual_offset = _fixed_offset(rule.timezone) if rule.timezone else ""
    except ValueError as error:
        raise InputError(
            f"The timezone of {field.name} cannot be used: {error}.",
            f"give an offset such as +01:00, or fill a date-time field from the date and the time; or, {_KEEP_LOCAL}",
        ) from None
    needs_offset = _needs_offset(field)

    def parse(cell: str) -> str:
        clock, offset = _read(cell)
        if needs_offset and not (offset or usual_offset):
            raise CellError(_LACKS_OFFSET)
        return clock + (offset or usual_offset)

    return CellParser(pl.String(), cell_by_cell(parse))


def _needs_offset(field: FieldSpec) -> bool:
    return field.spec.get("format") == "time"


def _read(cell: str) -> tuple[str, str]:
    """Return the time on the clock, and the offset if the cell has one."""
    match = _TIME.fullmatch(cell)
    if match and (match["minute"] or match["half"]):
        parts = match.groupdict(default="")
        with suppress(ValueError):
            hour = hour_of_day(int(parts["hour"]), parts["half"]) if parts["half"] else int(parts["hour"])
            clock = time(hour, int(parts["minute"] or 0), int(parts["second"] or 0))
            return clock.isoformat() + parts["fraction"], parts["offset"].upper()
    raise CellError("is not a time of day")


@cache
def _fixed_offset(name: str) -> str:
    """Return a zone's offset as it follows a time. Raise ValueError if that would depend on the date."""
    if re.fullmatch(f"Z|{OFFSET}", name):
        return name
    zone = time_zone(name)
    days = [datetime(year, month, 15, tzinfo=zone) for year in _YEARS_OF_FIXED_OFFSET for month in range(1, 13)]
    offsets = {day.utcoffset() or timedelta() for day in days}
    if len(offsets) > 1:
        raise ValueError(f"the offset of {name} depends on the date, and a time of day has none")
    offset = offsets.pop()
    return timezone(offset).tzname(None).removeprefix("UTC") if offset else "Z"


def fit(column: ColumnSample[TimeOptions]) -> Suggestion:
    if column.rule.timezone or not _needs_offset(column.field):
        return Suggestion()
    offsets = {}
    for cell in column.counts:
        with suppress(CellError):
            offsets[cell] = _read(cell)[1]
    local = [cell for cell, offset in offsets.items() if not offset]
    if not local or column.share(local) * 2 < column.share(offsets):
        return Suggestion()
    name = zone_in_header(column.header) or ""
    stated = [] if may_be_word(name) else meanings(name)
    if len(stated) == 1 and isinstance(stated[0].zone, timezone):
        return Suggestion({"timezone": zone_setting(stated[0].zone)})
    cause = f'has times such as {local[0]!r} with no UTC offset, which the schema\'s format "time" needs'
    offset = AnyValue("offset", "+01:00")
    problem = column.ambiguity(cause, "timezone", {"times in UTC": "UTC", "that or another offset": offset})
    problem.next_step += f"; or, {_KEEP_LOCAL}"
    return Suggestion({"timezone": "UTC"}, problem)


TIME = Normalizer(
    description="A time of day, written as `HH:MM:SS`. Its offset is the cell's or that of a fixed `timezone`",
    options=TimeOptions,
    build=build,
    fit=fit,
    suits=lambda field: field.kind == "text" and field.spec.get("format") in LOCAL_TIME_FORMATS,
)
