"""What the name of a time zone means: an offset, an IANA name, an abbreviation, or a name from CLDR or Windows."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from ratchet.adapters.values.iso_codes import locale

# Where one of these zones has a name, the name is not taken for another's: PST is not Manila's, nor CDT Havana's.
_MAIN_ZONES = (
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Halifax"),
    *("America/Anchorage", "Europe/London", "Europe/Dublin", "Europe/Berlin", "Europe/Athens", "Europe/Lisbon"),
    *("Europe/Moscow", "Asia/Shanghai", "Asia/Kolkata", "Asia/Jerusalem", "Australia/Sydney", "Australia/Adelaide"),
)
# Meanings in wide use that neither the IANA database nor CLDR records.
_UNRECORDED = {"bst": "Asia/Dhaka", "ast": "Asia/Riyadh", "sst": "Asia/Singapore", "ict": "Asia/Bangkok"}
_LOCALES_WITH_NAMES = ("en", "en_GB", "en_AU", "en_SG", "de", "pt", "es_AR")
_OFFSET = re.compile(
    r"(?:(?:utc|gmt) ?(?=[+-]|0$))?"
    r"(?:([+-]) ?(\d\d?)(?:[:h](\d\d)(?::00)?)?|([+-])(\d\d)(\d\d)|([+-]?\d\d?(?:[.,]\d+)?))"
)
# JavaScript, Java and Go name the zone after its offset.
_OFFSET_THEN_NAME = re.compile(r"((?:utc|gmt)?[+-]\d\d:?\d\d|z)(?: ?\(.+\)|\[.+\]| [a-z]+| [+-]\d+)")
# In a menu of zones, the offset before the name is only that of the winter.
_MENU_ENTRY = re.compile(r"\((?:utc|gmt)[^)]*\) ?(.+)")
_MAX_HOURS = 14
_YEAR_OF_NAMES = 2024


class Meaning(NamedTuple):
    zone: tzinfo
    """A fixed offset, if the name is that of a winter or a summer time."""
    place: str = ""
    """An IANA zone that goes by the name, for some or all of the year."""


def time_zone(name: str) -> tzinfo:
    """Return the zone that a rule names. Raise ValueError unless that is an IANA name or an offset."""
    if name == "UTC":
        return UTC
    if name.startswith(("+", "-")) and (fixed := _fixed_offset(name)):
        return fixed
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA time zone, such as Europe/Lisbon, or an offset") from None


def zone_setting(zone: tzinfo) -> str:
    """Return what `time_zone` takes for this zone."""
    return str(zone).removeprefix("UTC") or "UTC"


def zone_named(name: str, settled: Mapping[str, str]) -> tzinfo:
    """Return the zone that a cell names. Raise ValueError unless the name is settled or has one meaning."""
    if name in settled:
        return time_zone(settled[name])
    [meaning] = meanings(name)
    return meaning.zone


@lru_cache(maxsize=1024)
def meanings(name: str) -> list[Meaning]:
    """Return all that a name can stand for, which is nothing if it is not that of a zone."""
    key = _key(name)
    if key in ("z", "utc", "gmt", "ut", "zulu"):
        return [Meaning(UTC, "Europe/London" if key == "gmt" else "")]
    with_name = _OFFSET_THEN_NAME.fullmatch(key)
    if fixed := _fixed_offset(with_name[1].replace("z", "0") if with_name else key):
        return [Meaning(fixed)]
    if entry := _MENU_ENTRY.fullmatch(key):
        return next(filter(None, map(_places, re.split(r", | \(", entry[1]))), [])
    if key[:1] + key[-1:] in ("()", "[]"):
        return meanings(key[1:-1])
    if not key[:1].isalpha():
        return []
    found = _main_abbreviations().get(key) or _other_abbreviations().get(key, [])
    if key in _UNRECORDED:
        found = [*found, _season(_UNRECORDED[key], summer=False)]
    return found or _places(key) or _both_seasons(key)


def zones_with_offsets(offsets: Mapping[datetime, timedelta]) -> list[str]:
    """Return a few zones that are so far from UTC at these instants. No two of them keep the same time all year."""
    year = max(offsets).year
    sundays = [datetime(year, 1, 1, 12, tzinfo=UTC) + timedelta(weeks=week) for week in range(52)]
    by_course: dict[tuple[timedelta | None, ...], str] = {}
    for place in _all_places():
        zone = ZoneInfo(place)
        if all(moment.astimezone(zone).utcoffset() == offset for moment, offset in offsets.items()):
            by_course.setdefault(tuple(day.astimezone(zone).utcoffset() for day in sundays), place)
    return list(by_course.values())[:4]


def is_main_abbreviation(name: str) -> bool:
    return _key(name) in _main_abbreviations()


def country_of(place: str) -> str:
    return _cldr("zone_territories").get(place, "")


def _key(name: str) -> str:
    return " ".join(name.lower().replace("−", "-").replace("–", "-").replace("_", " ").split())


def _fixed_offset(text: str) -> tzinfo | None:
    match = _OFFSET.fullmatch(text)
    if not match:
        return None
    if match[7]:
        minutes = float(match[7].replace(",", ".")) * 60
    else:
        sign, hours, rest = match.group(1, 2, 3) if match[1] else match.group(4, 5, 6)
        minutes = int(f"{sign}1") * (int(hours) * 60 + int(rest or 0))
        if int(rest or 0) > 59:
            return None
    return timezone(timedelta(minutes=minutes)) if abs(minutes) <= _MAX_HOURS * 60 and minutes % 15 == 0 else None


def _both_seasons(key: str) -> list[Meaning]:
    """Read a pair such as CET/CEST as the place that has both."""
    winter, _, summer = key.partition("/")
    if not summer or "/" in summer:
        return []
    places = {meaning.place for meaning in meanings(winter)} & {meaning.place for meaning in meanings(summer)}
    return [Meaning(ZoneInfo(place), place) for place in sorted(places) if place]


def _places(key: str) -> list[Meaning]:
    place = _place_names().get(key) or _place_names().get(f"{key} time")
    return [Meaning(ZoneInfo(place), place)] if place else []


def _cldr(table: str) -> Mapping[str, str]:
    from babel.core import get_global  # noqa: PLC0415  It is slow to import.

    return get_global(table)  # type: ignore[arg-type]


def _moments(place: str) -> list[datetime]:
    """Return a moment in the winter time of a place, and one in its summer time."""
    moments = [datetime(_YEAR_OF_NAMES, month, 15, tzinfo=ZoneInfo(place)) for month in (1, 7)]
    return sorted(moments, key=lambda moment: moment.utcoffset() or timedelta())


def _season(place: str, *, summer: bool) -> Meaning:
    return Meaning(timezone(_moments(place)[summer].utcoffset() or timedelta()), place)


def _abbreviations(places: Iterable[str]) -> dict[str, list[Meaning]]:
    table: dict[str, list[Meaning]] = {}
    for place in places:
        for summer, moment in enumerate(_moments(place)):
            known = table.setdefault(_key(moment.tzname() or ""), [])
            meaning = _season(place, summer=bool(summer))
            if all(other.zone != meaning.zone for other in known):
                known.append(meaning)
    return table


@cache
def _main_abbreviations() -> dict[str, list[Meaning]]:
    return _abbreviations(_MAIN_ZONES)


@cache
def _all_places() -> list[str]:
    """Return the IANA zones, beginning with those that best stand for the others of their region."""
    available = {place for place in available_timezones() if "/" in place}
    preferred = [place for place in (*_MAIN_ZONES, *_cldr("windows_zone_mapping").values()) if place in available]
    return list(dict.fromkeys([*preferred, *sorted(available)]))


@cache
def _names_in_cldr() -> list[tuple[str, str, str]]:
    """Return each name of a region's time, with its kind (generic, standard or daylight) and a place that keeps it."""
    places = {_cldr("meta_zones").get(place): place for place in reversed(_all_places())}
    names = []
    for code in _LOCALES_WITH_NAMES:
        for region, by_length in locale(code).meta_zones.items():
            for length in ("short", "long") if region in places else ():
                names += [(_key(name), kind, places[region]) for kind, name in by_length.get(length, {}).items()]
    return names


@cache
def _other_abbreviations() -> dict[str, list[Meaning]]:
    """Windows calls a place's time "Standard" all year, so such a name is left to `_place_names`."""
    windows_names = set(map(_key, _cldr("windows_zone_mapping")))
    table = _abbreviations(_all_places())
    for name, kind, place in _names_in_cldr():
        if kind != "generic" and name not in windows_names:
            table.setdefault(name, [_season(place, summer=kind == "daylight")])
    return table


@cache
def _place_names() -> dict[str, str]:
    """Return IANA zones by their own names, by their cities, and by the names in CLDR and Windows."""
    names = {_key(place.rpartition("/")[2]): place for place in _all_places() if not place.startswith(("Etc", "US"))}
    names |= {name: place for name, kind, place in reversed(_names_in_cldr()) if kind == "generic"}
    names |= {f"{name} (us & canada)": place for name, place in names.items() if name.endswith(" time")}
    names |= dict.fromkeys(("beijing", "北京时间"), "Asia/Shanghai")
    available = set(_all_places())
    names |= {_key(name): place for name, place in _cldr("windows_zone_mapping").items() if place in available}
    return names | {_key(place): place for place in available}
