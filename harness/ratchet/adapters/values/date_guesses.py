"""The date formats that a cell could be in, going by its shape alone."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ratchet.adapters.values.date_formats import OFFSET

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
ONLY_ORDER = "only"  # The shape allows no other.
NO_SEPARATOR = "packed"

# A cell's shape is the cell with 9 for each digit.
_TO_NINES = str.maketrans("0123456789０１２３４５６７８９", "9" * 20)
_ISO = re.compile(rf"9999-99-99[T ]99:99(?::99(?:[.,]9{{1,9}})?)?(?: ?{OFFSET})?")
_TIME = re.compile(rf"(?<!9)99?:99(:99(?:[.,]9+)?)?(\s*[ap]\.?m\.?)?(\s*{OFFSET}(?!9))?", re.IGNORECASE)
_TIME_SLOT = "\0"
_ZONE_NAME = re.compile(r"(.*:99 \w*[+-]9999)( \([A-Za-z ]+\))")
_TOKEN = re.compile(r"(9+)(?:st|nd|rd|th|er|º)?|([^\W\d_]+)\.?|(\s+|.)", re.DOTALL)
_WEEKDAYS = {"mon", "tue", "tues", "wed", "thu", "thur", "thurs", "fri", "sat", "sun"}
_WEEKDAYS |= {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
_FILLERS = {"t", "at", "of", "de", "del", "um", "à", "uhr", "г", "r", "年", "月", "日", "년", "월", "일"}
_PACKED = {"9" * 14: "%Y%m%d%H%M%S", "99999999T999999": "%Y%m%dT%H%M%S", "99999999T999999Z": "%Y%m%dT%H%M%S%z"}

# By the widths of a date's numbers, where 2 also stands for 1: their directives in each possible order.
_Orders = dict[str, tuple[str, ...]]
_WITH_MONTH_NAME: dict[tuple[int, ...], _Orders] = {
    (4,): {ONLY_ORDER: ("%Y",)},
    (4, 2): {ONLY_ORDER: ("%Y", "%d")},
    (2, 4): {ONLY_ORDER: ("%d", "%Y")},
    (2, 2): {ONLY_ORDER: ("%d", "%y")},
}
_ALL_NUMBERS: dict[tuple[int, ...], _Orders] = {
    (4,): {ONLY_ORDER: ("%Y",)},
    (4, 2): {ONLY_ORDER: ("%Y", "%m")},
    (2, 4): {ONLY_ORDER: ("%m", "%Y")},
    (4, 2, 2): {ONLY_ORDER: ("%Y", "%m", "%d")},
    (2, 2, 4): {DAY_FIRST: ("%d", "%m", "%Y"), MONTH_FIRST: ("%m", "%d", "%Y")},
    (2, 2, 2): {DAY_FIRST: ("%d", "%m", "%y"), MONTH_FIRST: ("%m", "%d", "%y"), YEAR_FIRST: ("%y", "%m", "%d")},
}


@dataclass(frozen=True, eq=False)
class DateGuess:
    formats: dict[str, str]  # by order
    separator: str = ""  # Cells with the same separator are taken to share their order.
    month_name: str = ""  # the word that would be the month's name


@dataclass
class _DateTemplate:
    text: str = ""  # a format with {} for each number
    widths: list[int] = field(default_factory=list)
    month_names: list[str] = field(default_factory=list)


def guess_formats(cell: str) -> DateGuess | None:
    return _guess_from_shape(cell.translate(_TO_NINES)) if 4 <= len(cell) <= 90 else None


@lru_cache(maxsize=16_384)
def _guess_from_shape(shape: str) -> DateGuess | None:
    if "99" not in shape:
        return None
    if _ISO.fullmatch(shape) or shape in _PACKED:
        return DateGuess({ONLY_ORDER: _PACKED.get(shape, "iso")})
    if shape == "9" * 8:
        return DateGuess({YEAR_FIRST: "%Y%m%d", DAY_FIRST: "%d%m%Y", MONTH_FIRST: "%m%d%Y"}, NO_SEPARATOR)
    # JavaScript names the zone after its offset.
    if (named := _ZONE_NAME.fullmatch(shape)) and (guess := _guess_from_shape(named[1])):
        return replace(guess, formats={order: start + named[2] for order, start in guess.formats.items()})
    time = _TIME.search(shape)
    template = _template(shape, time)
    if not template or not _may_be_date(template):
        return None
    time_format = _time_format(time) if time else ""
    formats = {
        order: template.text.format(*directives).replace(_TIME_SLOT, time_format)
        for order, directives in _orders(template).items()
    }
    separator = re.search(r"\{\}(.*?)\{\}", template.text)
    return DateGuess(formats, separator[1] if separator else "", "".join(template.month_names)) if formats else None


def _template(shape: str, time: re.Match[str] | None) -> _DateTemplate | None:
    """Return None if the shape has a mark that dates do not have."""
    template = _DateTemplate()
    marks = f"-/.,'{_TIME_SLOT}:" if time else f"-/.,'{_TIME_SLOT}"
    for digits, word, mark in _TOKEN.findall(shape.replace(time[0], _TIME_SLOT, 1) if time else shape):
        if digits:
            template.text += "{}"
            template.widths.append(len(digits))
        elif word.lower() in _FILLERS:
            template.text += f"{word}." if f"{word}." in shape else word
        elif word.lower() in _WEEKDAYS:
            template.text += "%a"
        elif word:
            template.text += "%b"
            template.month_names.append(word)
        elif mark.isspace():
            template.text += " "
        elif mark in marks:
            template.text += mark
        else:
            return None
    return template


def _may_be_date(template: _DateTemplate) -> bool:
    is_number = re.fullmatch(r"\{\}[.,' ]\{\}", template.text)
    return len(template.month_names) <= 1 and template.text.count("%a") <= 1 and not is_number


def _time_format(time: re.Match[str]) -> str:
    seconds, half_day, offset = time.groups()
    time_format = "%I:%M" if half_day else "%H:%M"
    if seconds:
        time_format += ":%S"
    for text, directive in ((half_day, "%p"), (offset, "%z")):
        if text:
            time_format += f" {directive}" if text[0].isspace() else directive
    return time_format


def _orders(template: _DateTemplate) -> _Orders:
    widths = tuple(max(width, 2) for width in template.widths)
    if 4 not in widths and template.widths[-1:] != [2]:
        return {}  # A short year has exactly two digits.
    return (_WITH_MONTH_NAME if template.month_names else _ALL_NUMBERS).get(widths, {})
