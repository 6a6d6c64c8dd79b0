"""Numbers that are written in several parts: `1 1/4`, `33°54'`, `1h 30m`, `1:30:00`, `5 ft 11 in`.

Each notation turns a cell into an ordinary one and a factor. `1 1/4 in` is `1 in` times 5/4, so a currency, a unit or
a sign around the parts is read as it is around any number.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from ratchet.adapters.values.units import common_unit, comparable, conversion

Notation = Literal["fraction", "degrees", "duration", "h:mm", "m:ss", "compound"]

VULGAR_FRACTIONS = "¼-¾⅐-⅞"
FRACTION = re.compile(
    r"(?P<before>[^0-9/.,]{0,4}?)(?:(?P<whole>[0-9]{1,9})[ -])?(?P<top>[1-9][0-9]{0,2})/(?P<bottom>[1-9][0-9]{0,2})"
    r"(?P<after>[^0-9/]{0,24})"
)
# After a comma, three digits may be thousands.
_PART = r"[0-9]{1,9}(?:\.[0-9]{1,12}|,(?![0-9]{3}(?![0-9]))[0-9]{1,12})?"
_DEGREES = re.compile(
    rf"""([-+]?)({_PART}) ?(?:[-°º˚d:]|deg| |$) ?"""
    rf"""(?:({_PART}) ?(?:[-'′’m:]| |$) ?(?:({_PART}) ?(?:["″”s]|''|′′|’’)?)?)?"""
)
_CLOCK = re.compile(
    r"(?:(?P<days>[-+]?[0-9]{1,6})(?: ?days?,? \+?| ?d |\.)|(?P<minus>-))?"
    r"(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9]):(?P<seconds>[0-5][0-9](?:[.,][0-9]{1,9})?)"
)
_SHORT_CLOCK = re.compile(r"(-?)([0-9]{1,6}):([0-5][0-9](?:[.,][0-9]{1,9})?)")
# Years and months have no fixed length, so only none of them is read.
_ISO_DURATION = re.compile(
    rf"(-?)P(?:0Y)?(?:0M)?(?:({_PART})W)?(?:({_PART})D)?(?:T(?:({_PART})H)?(?:({_PART})M)?(?:({_PART})S)?)?"
)
_TERM = re.compile(rf"""({_PART}) ?([^\W\d_]+\.?|''|["'])?(?:,? and |, | ?-(?=[0-9])| )?""")
_SECONDS: dict[str, int | Fraction] = {
    "week": 604800,
    "day": 86400,
    "hour": 3600,
    "minute": 60,
    "s": 1,
    "ms": Fraction(1, 1000),
}
# These are units of time only in a duration.
_TIME_WORDS = {
    **dict.fromkeys(("w", "wk", "wks"), "week"),
    **dict.fromkeys(("d", "tag", "tage", "j", "jour", "jours", "día", "días"), "day"),
    **dict.fromkeys(("std", "stunde", "stunden", "heure", "heures", "hora", "horas", "u", "uur"), "hour"),
    **dict.fromkeys(("m", "mn", "minuten", "minuto", "minutos"), "minute"),
    **dict.fromkeys(("sek", "sekunden", "secondes", "seg", "segundos"), "s"),
}
# What a last part counts if it names nothing, as in `1h30` and `5'11`.
_NEXT_SMALLER = {"hour": "minute", "minute": "s", "ft": "inch"}
_STRAIGHT_QUOTES = str.maketrans("′’″”", "''\"\"")


class Notated(NamedTuple):
    cell: str
    factor: Fraction


def read_notation(cell: str, notations: Iterable[Notation]) -> Notated | None:
    """Return what the first of the notations that knows the cell makes of it."""
    cell = cell.replace("\xa0", " ").replace("−", "-")
    return next(filter(None, (_READERS[notation](cell) for notation in notations)), None)


def with_slash(cell: str) -> str:
    """Write `2½` as `2 1/2`."""
    spelt = re.sub(f" ?([{VULGAR_FRACTIONS}])", lambda match: " " + unicodedata.normalize("NFKC", match[1]), cell)
    return re.sub(" ?[/⁄] ?", "/", spelt).strip()


def _fraction(cell: str) -> Notated | None:
    """A date such as `03/04` or `12/5` is no fraction, since it has a leading zero or is not less than one."""
    match = FRACTION.fullmatch(with_slash(cell))
    if not match or int(match["top"]) >= int(match["bottom"]):
        return None
    value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    return Notated(f"{match['before']}1{match['after']}", value)


def _degrees(cell: str) -> Notated | None:
    match = _DEGREES.fullmatch(cell)
    if not match:
        return None
    sign, *parts = match.groups()
    degrees, minutes, seconds = map(_exact, parts)
    if minutes >= 60 or seconds >= 60 or not all(part.isdigit() for part in list(filter(None, parts))[:-1]):
        return None
    return Notated(f"{sign}1", degrees + minutes / 60 + seconds / 3600)


def _duration(cell: str) -> Notated | None:
    if match := _CLOCK.fullmatch(cell):
        # In Python's `-1 day, 23:00:00` only the days are negative. In .NET's `-1.23:00:00` all of it is.
        all_negative = bool(match["minus"]) or (cell.startswith("-") and "day" not in cell)
        days = _exact(match["days"])
        clock = _exact(match["hours"]) * 3600 + _exact(match["minutes"]) * 60 + _exact(match["seconds"])
        return Notated("1 s", -(abs(days) * 86400 + clock) if all_negative else days * 86400 + clock)
    if (match := _ISO_DURATION.fullmatch(cell)) and any(match.groups()[1:]):
        sign, *parts = match.groups()
        total = sum(_exact(part) * size for part, size in zip(parts, _SECONDS.values(), strict=False))
        return Notated(f"{sign}1 s", Fraction(total))
    terms = _terms(cell.removeprefix("-"), lambda word: _TIME_WORDS.get(word.lower().rstrip(".")) or common_unit(word))
    if not terms or not all(unit in _SECONDS for _, unit in terms):
        return None
    return _sum_of(terms, "-" if cell.startswith("-") else "", [Fraction(_SECONDS[unit]) for _, unit in terms], "s")


def _short_clock(unit: str, cell: str) -> Notated | None:
    match = _SHORT_CLOCK.fullmatch(cell)
    return Notated(f"{match[1]}1 {unit}", int(match[2]) + _exact(match[3]) / 60) if match else None


def _compound(cell: str) -> Notated | None:
    spellings = {"''": "inch", "st": "stone"}
    terms = _terms(cell.translate(_STRAIGHT_QUOTES), lambda word: spellings.get(word) or common_unit(word))
    if len(terms) < 2:
        return None
    last = terms[-1][1]
    if not all(comparable(unit, last) for _, unit in terms):
        return None
    return _sum_of(terms, "", [(conversion(unit, last) or [Fraction(0)])[0] for _, unit in terms], last)


def _terms(cell: str, unit_of: Callable[[str], str | None]) -> list[tuple[str, str]]:
    """Return the digits and the unit of each part, or nothing unless the whole cell is made of such parts."""
    terms: list[tuple[str, str]] = []
    position = 0
    while position < len(cell):
        match = _TERM.match(cell, position)
        if not match:
            return []
        position = match.end()
        implied = _NEXT_SMALLER.get(terms[-1][1]) if terms and position == len(cell) else None
        unit = unit_of(match[2]) if match[2] else implied
        if not unit:
            return []
        terms.append((match[1], unit))
    return terms


def _sum_of(terms: Sequence[tuple[str, str]], sign: str, sizes: Sequence[Fraction], unit: str) -> Notated | None:
    """Add up parts whose units have these sizes. Each must be less than one of the last: `1h - 90m` is a range."""
    if len(terms) == 1:
        return Notated(f"{sign}{terms[0][0]} {terms[0][1]}", Fraction(1))
    amounts = [_exact(digits) * size for (digits, _), size in zip(terms, sizes, strict=True)]
    for larger, size, amount in zip(sizes, sizes[1:], amounts[1:], strict=False):
        if size >= larger or amount >= larger:
            return None
    return Notated(f"{sign}1 {unit}", Fraction(sum(amounts)))


def _exact(digits: str | None) -> Fraction:
    return Fraction((digits or "0").replace(",", "."))


_READERS: dict[Notation, Callable[[str], Notated | None]] = {
    "fraction": _fraction,
    "degrees": _degrees,
    "duration": _duration,
    "h:mm": partial(_short_clock, "hour"),
    "m:ss": partial(_short_clock, "minute"),
    "compound": _compound,
}
