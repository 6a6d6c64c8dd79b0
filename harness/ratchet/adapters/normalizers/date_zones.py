"""Chooses the `timezone` and the `zones` of a date-time rule from what its header and its cells state."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import islice
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from ratchet.adapters.rules.normalizer import AnyValue, ColumnSample, Suggestion
from ratchet.adapters.values.date_formats import format_regex
from ratchet.adapters.values.dates import DateReading, parse_dates
from ratchet.adapters.values.stated_zones import may_be_word, zone_in_header
from ratchet.adapters.values.zones import Meaning, country_of, meanings, zone_setting
from ratchet.workspace.readings import TYPED

if TYPE_CHECKING:
    from ratchet.adapters.normalizers.date import DateOptions

_FIRST_CELLS = 50
_MAX_NAMES_SHOWN = 6
_EXAMPLE = "Europe/Berlin"
_SOME_ZONE: dict[str, str | AnyValue] = {"that or another zone": AnyValue("time zone", _EXAMPLE), "times in UTC": "UTC"}


def fit_zones(column: "ColumnSample[DateOptions]", formats: Sequence[str], reading: DateReading) -> Suggestion:
    names = _names_in_cells(column.counts, formats, reading)
    suggestion = _settle_names(column, names)
    if column.rule.timezone is not None:
        return suggestion
    local = _local_times(column.counts, formats, reading)
    if (first := next(local, None)) is None:
        return suggestion
    if stated := zone_in_header(column.header):
        return suggestion.merge(_stated_zone(column, stated, [first, *local]))
    if any(zone_setting(meaning.zone) != "UTC" for name in names for meaning in meanings(name)):
        cause = f"names the time zone of some times, and not that of {first}"
        return suggestion.merge(Suggestion(problem=column.ambiguity(cause, "timezone", _SOME_ZONE)))
    return suggestion.merge(Suggestion({"timezone": "UTC"}))  # It is written out, so that the reviewer sees it.


def _local_times(cells: Collection[str], formats: Sequence[str], reading: DateReading) -> Iterator[datetime]:
    """Yield the times that have no zone. Most callers need only the first, which the first few cells give."""
    for part in (islice(cells, _FIRST_CELLS), islice(cells, _FIRST_CELLS, None)):
        yield from (moment for moment in parse_dates(part, formats, reading).values() if moment.tzinfo is None)


def _stated_zone(column: "ColumnSample[DateOptions]", name: str, times: list[datetime]) -> Suggestion:
    """A header that says CET often means the clocks of the place, which show CEST in summer."""
    found = meanings(name)
    if may_be_word(name):
        cause = f"ends in {name!r}, which may be the time zone {name.upper()} or an ordinary word"
        places = {f"the time of {place or zone}": place or zone_setting(zone) for zone, place in found}
        return Suggestion(problem=column.ambiguity(cause, "timezone", places | {"times in UTC": "UTC"}))
    if len(found) != 1:
        cause = f"is in the time zone {name!r}, which {'has several meanings' if found else 'Ratchet cannot place'}"
        readings = {f"the time of {meaning.place}": meaning.place for meaning in found}
        return Suggestion(problem=column.ambiguity(cause, "timezone", readings or _SOME_ZONE))
    zone, place = found[0]
    if not place or name == "GMT":
        return Suggestion({"timezone": zone_setting(zone)})
    clocks = ZoneInfo(place)
    differing = next((moment for moment in times if clocks.utcoffset(moment) != zone.utcoffset(moment)), None)
    if differing is None:
        return Suggestion({"timezone": place})
    cause = f"is in the time zone {name}, but on {differing.date()} the clocks there show {clocks.tzname(differing)}"
    readings = {"clocks that change with the season": place, f"{name} all year": zone_setting(zone)}
    return Suggestion(problem=column.ambiguity(cause, "timezone", readings))


def _names_in_cells(cells: Collection[str], formats: Sequence[str], reading: DateReading) -> list[str]:
    """Return the names of zones in the cells, each cell being read in the first format that fits it."""
    if not any("%Z" in date_format for date_format in formats):
        return []
    names = set()
    remaining = set(cells)
    for date_format in formats:
        dates = parse_dates(remaining, [date_format], reading)
        remaining -= dates.keys()
        if "%Z" in date_format:
            names |= {match["Z"] for match in map(format_regex(date_format).fullmatch, dates) if match}
    return sorted(names)


def _settle_names(column: "ColumnSample[DateOptions]", names: list[str]) -> Suggestion:
    zones = dict(column.rule.zones)
    open_names = []
    for name in names:
        if name in zones or len(meanings(name)) == 1:
            continue
        others = [meanings(other)[0] for other in names if len(meanings(other)) == 1]
        likely = [meaning for meaning in meanings(name) if _goes_with(meaning, others)]
        if len(likely) == 1:
            zones[name] = zone_setting(likely[0].zone)
        else:
            open_names.append(name)
    if not open_names:
        return Suggestion({"zones": zones})
    readings: dict[str, str | AnyValue] = {
        label: _as_table(zones | table) for label, table in _choices(open_names).items()
    }
    if not readings:
        setting = _as_table(zones | {open_names[0]: TYPED})
        readings["that or another zone"] = AnyValue(f"time zone that {open_names[0]!r} means", _EXAMPLE, setting)
    shown = ", ".join(map(repr, open_names[:_MAX_NAMES_SHOWN]))
    doubt = "has several meanings" if meanings(open_names[0]) else "Ratchet cannot place"
    return Suggestion({"zones": zones}, column.ambiguity(f"has a time zone that {doubt}: {shown}", "zones", readings))


def _choices(names: list[str]) -> dict[str, dict[str, str]]:
    """Return ways to settle the first of these names, or all of them if they are counts."""
    if all(re.fullmatch(r"[+-]?\d{2,5}", name) for name in names):
        unit = "seconds" if all(int(name) % 900 == 0 for name in names) else "minutes"
        offsets = {name: timedelta(**{unit: int(name)}) for name in names}
        if all(abs(offset) < timedelta(days=1) for offset in offsets.values()):
            return {
                f"{unit} {side} UTC": {name: zone_setting(timezone(sign * offset)) for name, offset in offsets.items()}
                for side, sign in (("ahead of", 1), ("behind", -1))
            }
    return {f"that of {meaning.place}": {names[0]: zone_setting(meaning.zone)} for meaning in meanings(names[0])}


def _as_table(zones: dict[str, str]) -> str:
    return json.dumps(zones, ensure_ascii=False, separators=(", ", " = "))


def _goes_with(meaning: Meaning, others: list[Meaning]) -> bool:
    """CST is Chicago's beside CDT, which is that place's summer time, or among zones that are all of its country."""
    places = {other.place for other in others if other.place}
    return meaning.place in places or {country_of(place) for place in places} == {country_of(meaning.place)}
