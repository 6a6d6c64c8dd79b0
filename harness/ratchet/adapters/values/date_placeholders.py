"""The dates that programs write where they have none, and whether a column means them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.words import words

# The first days of .NET, Windows, SQL Server, spreadsheets and Unix, and the last days of SQL Server and Oracle.
_UNIX_EPOCH = (date(1969, 12, 31), date(1970, 1, 1))  # A sender's clock may show it on either day.
_FIRST_DAYS = {date(year, 1, 1) for year in (1, 100, 1601, 1753, 1800, 1900, 1901, 1904)}
_FIRST_DAYS |= {date(1899, 12, 30), date(1899, 12, 31), *_UNIX_EPOCH}
_LAST_DAYS = {date(2079, 6, 6), date(9999, 1, 1), date(9999, 9, 9)}
_LAST_DAYS |= {date(year, 12, 31) for year in (2099, 2999, 4712, 9999)}
PLACEHOLDER_DAYS = _FIRST_DAYS | _LAST_DAYS
_MAY_BE_ONE = re.compile("|".join(sorted({f"{day.year:04}" for day in PLACEHOLDER_DAYS})) + r"|Date\(")
# No calendar has these: all zeros, all nines, or the day before a spreadsheet's first.
NO_DAY = re.compile(
    r"(?:0|0{6}|0{8}|9{8}|0{14}|0+([-/.])0+\1(?:0+)|9+([-/.])9+\2(?:9+)|(?:0?1[-/.]00?|00?[-/.]0?1)[-/.]1900|1900-01-00)"
    r"(?:[ T][0:.]+Z?)?"
)
_MIN_YEARS_APART = 20
_PLAUSIBLE_YEARS = range(1800, 2100)
_MANY_CELLS = 200
_WORDS_FOR_BIRTH = {"birth", "born", "dob", "birthday", "birthdate"}
_WORDS_FOR_FOUNDING = {"founded", "founding", "established", "built", "incorporated"}
WORDS_FOR_THE_PAST = {*_WORDS_FOR_BIRTH, "founded", "established", "past"}
_WORDS_FOR_AN_END = {
    "to",
    "until",
    "till",
    "thru",
    "through",
    "end",
    "ends",
    "valid",
    "expiry",
    "expires",
    "expiration",
}
_WORDS_FOR_NO_VALUE = {"missing", "null", "empty", "blank", "absent", "omitted", "none", "unset"}


def placeholder_dates(
    cells: Mapping[str, int], field: FieldSpec, parse: Callable[[Iterable[str]], dict[str, datetime]]
) -> list[str]:
    """Return the cells that stand for no date. `cells` has their counts, and `parse` reads cells as the rule does."""
    impossible = [cell for cell in cells if NO_DAY.fullmatch(cell)]
    suspects = {
        cell: moment.date()
        for cell, moment in parse(cell for cell in cells if len(cell) != 4 and _MAY_BE_ONE.search(cell)).items()
        if _is_suspect(moment)
    }
    if not suspects:
        return impossible
    others = {moment.date() for moment in parse(cell for cell in cells if cell not in suspects).values()}
    counts: Counter[date] = Counter()
    for cell, day in suspects.items():
        counts[day] += cells[cell]
    # A plausible day may come by chance. The sample of a long file may also hold one cell twice.
    by_chance = 1 if sum(cells.values()) < _MANY_CELLS else 2
    kept = {day for day in counts if day.year in _PLAUSIBLE_YEARS and (counts[day] <= by_chance or not others)}
    return impossible + [cell for cell, day in suspects.items() if not (day in kept or _is_meant(day, others, field))]


def _is_suspect(moment: datetime) -> bool:
    if moment.date() in _UNIX_EPOCH:
        return moment.minute in (0, 30) and not moment.second
    return moment.date() in _LAST_DAYS or (moment.date() in _FIRST_DAYS and moment.time() == time.min)


def _is_meant(day: date, others: set[date], field: FieldSpec) -> bool:
    if any(str(example).startswith(day.isoformat()) for example in field.examples):
        return True
    if any(abs(other.year - day.year) < _MIN_YEARS_APART for other in others):
        return True
    name = set(words(field.name))
    if day in _LAST_DAYS:
        # As the end of a period it says "for ever", unless the schema has another way to say so.
        is_end = bool(name & _WORDS_FOR_AN_END) or day.year < 2100
        return field.required or (is_end and _WORDS_FOR_NO_VALUE.isdisjoint(words(field.description)))
    if day in _UNIX_EPOCH and (name & _WORDS_FOR_BIRTH or min(others, default=day) <= day):
        return True
    is_year_alone = day.year >= 1800 and day.month == 1
    padded_years = sum((other.month, other.day) == (1, 1) for other in others)
    return is_year_alone and (padded_years * 2 > len(others) or bool(name & _WORDS_FOR_FOUNDING))
