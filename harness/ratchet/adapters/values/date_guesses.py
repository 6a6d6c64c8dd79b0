"""The date formats that a cell could be in, going by its shape alone."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache

from ratchet.adapters.values.date_formats import HALF_DAY, OFFSET
from ratchet.adapters.values.iso_codes import LOCALES, fold, locale

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
ONLY_ORDER = "only"  # The shape allows no other.
NO_SEPARATOR = "packed"

# A cell's shape is the cell with 9 for each digit.
_TO_NINES = str.maketrans("0123456789０１２３４５６７８９", "9" * 20)
_ISO = re.compile(rf"9999-99-99[T ]99:99(?::99(?:[.,]9{{1,9}})?)?(?: ?{OFFSET})?")
# A zone's name ends the cell, or stands before its year. It may follow an offset, as in JavaScript, Java and Go.
_ZONE_NAME = (
    rf"(?:{OFFSET}(?: ?\(.+\)|\[.+\]| [A-Z]{{2,5}})|(?:UTC|GMT)(?: [+−-] ?|−)9[9:]*|[(\[][A-Z][^()]*[)\]]"
    r"|(?!(?:UTC|GMT|[AP]M)\b)[A-Z]{2,5}|[ecmp][sd]t|ces?t|[A-Z][A-Za-z]+(?:/[\w+-]+)+|(?:[A-Z][a-z]+ )+Time)"
)
_AFTER_CLOCK = (
    rf"(?P<half>\s*(?i:{HALF_DAY})(?![A-Za-z]))?"
    rf"(?:(?P<name>\s*{_ZONE_NAME})(?=$| 9999$)|(?P<offset>\s*(?i:{OFFSET})(?!9)))?"
)
_TIME = re.compile(
    rf"(?P<early>(?=[^ -~]){HALF_DAY}\s*)?(?<!9)99?(?P<mark>:)99(?P<seconds>:99(?:[.,]9+)?)?{_AFTER_CLOCK}"
)
# 09.30, 9h30 and 9 pm. These are looked for only in a cell that is no date without them.
_OTHER_TIME = re.compile(
    rf"(?P<early>)(?<=[\sT-])99?(?:(?P<mark>[.h])99(?P<seconds>\.99(?:[.,]9+)?)?|(?=\s*(?i:{HALF_DAY}))){_AFTER_CLOCK}$"
)
_TIME_SLOT = "\0"
_JSON_DATE = re.compile(r"\\?/Date\(-?9+(?:[+-]9999)?\)\\?/")
_TOKEN = re.compile(r"(9+)(?:st|nd|rd|th|er|º)?|([^\W\d_]+)\.?|(\s+|.)", re.DOTALL)
_WEEKDAYS = {"mon", "tue", "tues", "wed", "thu", "thur", "thurs", "fri", "sat", "sun"}
_WEEKDAYS |= {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
_FILLERS = {"t", "at", "of", "de", "del", "um", "à", "uhr", "г", "r", "年", "月", "日", "년", "월", "일"}
_FIXED_SHAPES = {
    "9" * 14: "%Y%m%d%H%M%S",
    "99999999T999999": "%Y%m%dT%H%M%S",
    "99999999T999999Z": "%Y%m%dT%H%M%S%z",
    "99999999T999999+9999": "%Y%m%dT%H%M%S%z",
    "99999999T999999-9999": "%Y%m%dT%H%M%S%z",
    "99999999 999999": "%Y%m%d %H%M%S",
    "9999-99-99 9999": "%Y-%m-%d %K",
    "9999:99:99 99:99:99": "%Y:%m:%d %H:%M:%S",
    "9999-99-99 99:99:99:999": "%Y-%m-%d %H:%M:%S:%f",
    "9999-W99-9": "%G-W%V-%u",
    "9999-W99": "%G-W%V",
    "9999W999": "%GW%V%u",
    "9999W99": "%GW%V",
    **{f"9999{mark}Q9": f"%Y{mark}Q%q" for mark in ("", "-", " ")},
    **{f"Q9{mark}9999": f"Q%q{mark}%Y" for mark in "/- "},
}

# By the widths of a date's numbers, where 2 also stands for 1: their directives in each possible order.
_Orders = dict[str, tuple[str, ...]]
_WITH_MONTH_NAME: dict[tuple[int, ...], _Orders] = {
    (4,): {ONLY_ORDER: ("%Y",)},
    (4, 2): {ONLY_ORDER: ("%Y", "%d")},
    (2, 4): {ONLY_ORDER: ("%d", "%Y")},
    (2, 2): {ONLY_ORDER: ("%d", "%y")},
    (2,): {ONLY_ORDER: ("%d",)},
}
_ALL_NUMBERS: dict[tuple[int, ...], _Orders] = {
    (4,): {ONLY_ORDER: ("%Y",)},
    (4, 2): {ONLY_ORDER: ("%Y", "%m")},
    (2, 4): {ONLY_ORDER: ("%m", "%Y")},
    (2, 2): {DAY_FIRST: ("%d", "%m"), MONTH_FIRST: ("%m", "%d")},
    (8,): {ONLY_ORDER: ("%Y%m%d",)},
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
    return _guess_from_shape(cell.translate(_TO_NINES)) if 4 <= len(cell) <= 120 else None


@lru_cache(maxsize=16_384)
def _guess_from_shape(shape: str) -> DateGuess | None:
    if "9" not in shape or shape.startswith("-"):
        return None  # A format that began with a minus sign would discard it.
    if _ISO.fullmatch(shape) or shape in _FIXED_SHAPES:
        return DateGuess({ONLY_ORDER: _FIXED_SHAPES.get(shape, "iso")})
    if _JSON_DATE.fullmatch(shape):
        return DateGuess({ONLY_ORDER: "json_date"})
    if shape == "9" * 8:
        return DateGuess({YEAR_FIRST: "%Y%m%d", DAY_FIRST: "%d%m%Y", MONTH_FIRST: "%m%d%Y"}, NO_SEPARATOR)
    if guess := _guess_around(shape, _TIME.search(shape)):
        return guess
    time = _OTHER_TIME.search(shape)
    return _guess_around(shape, time) if time else None


def guess_time_format(cell: str) -> str | None:
    """Return the format of a cell that is a time of day and no more."""
    clock = re.sub(r" ?(?:Uhr|hrs|hs|h)$", "", cell)
    shape = f" {clock.translate(_TO_NINES)}"
    time = _TIME.fullmatch(shape, 1) or _OTHER_TIME.fullmatch(shape, 1)
    return _time_format(time) + cell.removeprefix(clock) if time else None


def _guess_around(shape: str, time: re.Match[str] | None) -> DateGuess | None:
    template = _template(shape, time)
    if template:
        _take_first_word_for_weekday(template)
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
    for digits, word, mark in _TOKEN.findall(_with_time_slot(shape, time)):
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


def _with_time_slot(shape: str, time: re.Match[str] | None) -> str:
    return shape[: time.start()] + _TIME_SLOT + shape[time.end() :] if time else shape


def _take_first_word_for_weekday(template: _DateTemplate) -> None:
    """Of two words, one that begins the date may be a weekday in another language."""
    has_shape = len(template.month_names) == len(template.widths) == 2 and re.match(r"%b,? ", template.text)
    if has_shape and 4 in template.widths and fold(template.month_names[0]) in _foreign_weekdays():
        template.text = template.text.replace("%b", "%a", 1)
        del template.month_names[0]


@cache
def _foreign_weekdays() -> set[str]:
    tables = [locale(code).days["format"][width] for code in LOCALES for width in ("wide", "abbreviated")]
    return {fold(name) for table in tables for name in table.values()}


def _may_be_date(template: _DateTemplate) -> bool:
    is_number = re.fullmatch(r"\{\}[.,' ]\{\}|\{\}-", template.text)
    has_month = [len(name) > 1 for name in template.month_names] in ([], [True])
    return has_month and template.text.count("%a") <= 1 and not is_number


def _time_format(time: re.Match[str]) -> str:
    time_format = "%I" if time["half"] or time["early"] else "%H"
    if time["early"]:
        time_format = ("%p " if time["early"][-1].isspace() else "%p") + time_format
    if time["mark"]:
        time_format += f"{time['mark']}%M"
    if time["seconds"]:
        time_format += f"{time['seconds'][0]}%S"
    for text, directive in ((time["half"], "%p"), (time["name"], "%Z"), (time["offset"], "%z")):
        if text:
            time_format += f" {directive}" if text[0].isspace() else directive
    return time_format


def _orders(template: _DateTemplate) -> _Orders:
    widths = tuple(max(width, 2) for width in template.widths)
    orders = (_WITH_MONTH_NAME if template.month_names else _ALL_NUMBERS).get(widths, {})
    if template.widths[-1:] == [1] and any("%y" in directives for directives in orders.values()):
        return {}  # A short year has exactly two digits.
    return orders
