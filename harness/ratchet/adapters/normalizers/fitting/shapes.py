"""The date formats that a cell could be in, going by its shape alone."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ratchet.adapters.values.date_formats import OFFSET

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"

_NINES = str.maketrans("0123456789０１２３４５６７８９", "9" * 20)
_ISO = re.compile(rf"9999-99-99[T ]99:99(?::99(?:[.,]9{{1,9}})?)?(?: ?{OFFSET})?")
_CLOCK = re.compile(rf"(?<!9)99?:99(:99(?:[.,]9+)?)?(\s*[ap]\.?m\.?)?(\s*{OFFSET}(?!9))?", re.IGNORECASE)
_ZONE_NAME = re.compile(r"(.*:99 \w*[+-]9999)( \([A-Za-z ]+\))")
_TOKEN = re.compile(r"(9+)(?:st|nd|rd|th|er|º)?|([^\W\d_]+)\.?|(\s+|.)", re.DOTALL)
_WEEKDAYS = {"mon", "tue", "tues", "wed", "thu", "thur", "thurs", "fri", "sat", "sun"}
_WEEKDAYS |= {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
_FILLERS = {"t", "at", "of", "de", "del", "um", "à", "uhr", "г", "r", "年", "月", "日", "년", "월", "일"}
_PACKED = {"9" * 14: "%Y%m%d%H%M%S", "99999999T999999": "%Y%m%dT%H%M%S", "99999999T999999Z": "%Y%m%dT%H%M%S%z"}


@dataclass(frozen=True, eq=False)
class Shape:
    formats: dict[str, str]  # by order; under "" where the shape allows one order only
    family: str = ""  # shapes with the same separators are taken to share their order
    month: str = ""  # the word that would be the month's name


def shape_of(cell: str) -> Shape | None:
    return _shape(cell.translate(_NINES)) if 4 <= len(cell) <= 90 else None


@lru_cache(maxsize=16_384)
def _shape(nines: str) -> Shape | None:
    if "99" not in nines:
        return None
    if _ISO.fullmatch(nines) or nines in _PACKED:
        return Shape({"": _PACKED.get(nines, "iso")})
    if nines == "9" * 8:
        return Shape({YEAR_FIRST: "%Y%m%d", DAY_FIRST: "%d%m%Y", MONTH_FIRST: "%m%d%Y"}, "packed")
    # JavaScript names the zone after its offset.
    if (named := _ZONE_NAME.fullmatch(nines)) and (shape := _shape(named[1])):
        return replace(shape, formats={order: written + named[2] for order, written in shape.formats.items()})
    clock = _CLOCK.search(nines)
    template, widths, names = "", [], []
    for digits, word, mark in _TOKEN.findall(nines.replace(clock[0], "\0", 1) if clock else nines):
        if digits:
            template += "{}"
            widths.append(len(digits))
        elif word.lower() in _FILLERS:
            template += word + "." * (f"{word}." in nines)
        elif word:
            template += "%a" if word.lower() in _WEEKDAYS else "%b"
            names += [] if word.lower() in _WEEKDAYS else [word]
        elif mark.isspace() or mark in "-/.,'\0" or (mark == ":" and clock):
            template += " " if mark.isspace() else mark
        else:
            return None
    if len(names) > 1 or template.count("%a") > 1 or re.fullmatch(r"\{\}[.,' ]\{\}", template):
        return None
    time = _clock_format(clock) if clock else ""
    orders = _orders(widths, named=bool(names))
    formats = {order: template.format(*parts).replace("\0", time) for order, parts in orders.items()}
    family = re.search(r"\{\}(.*?)\{\}", template)
    return Shape(formats, family[1] if family else "", "".join(names)) if formats else None


def _clock_format(clock: re.Match[str]) -> str:
    seconds, half, offset = clock.groups()
    written = ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "")
    for part, directive in ((half, "%p"), (offset, "%z")):
        written += (" " * part[0].isspace() + directive) if part else ""
    return written


def _orders(widths: list[int], *, named: bool) -> dict[str, tuple[str, ...]]:
    """The directives for the runs of digits, in each order that their widths allow."""
    match [4 if width == 4 else 2 if width <= 2 else 0 for width in widths]:
        case [4]:
            return {"": ("%Y",)}
        case [4, 2]:
            return {"": ("%Y", "%d" if named else "%m")}
        case [2, 4]:
            return {"": ("%d" if named else "%m", "%Y")}
        case [2, 2] if named and widths[1] == 2:
            return {"": ("%d", "%y")}
        case [4, 2, 2] if not named:
            return {"": ("%Y", "%m", "%d")}
        case [2, 2, 4] if not named:
            return {DAY_FIRST: ("%d", "%m", "%Y"), MONTH_FIRST: ("%m", "%d", "%Y")}
        case [2, 2, 2] if not named and widths[2] == 2:
            return {DAY_FIRST: ("%d", "%m", "%y"), MONTH_FIRST: ("%m", "%d", "%y"), YEAR_FIRST: ("%y", "%m", "%d")}
    return {}
