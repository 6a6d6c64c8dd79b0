"""The grammar of date formats: strftime's directives, matched strictly in any locale, and a few named formats."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from ratchet.adapters.values.iso_codes import fold, locale


class SerialFormat(NamedTuple):
    """A format in which a date is a count of units since an origin."""

    origin: datetime
    microseconds: int  # in one unit
    min_count: int | None = None
    # The digits of a present-day count in a coarser unit. Read in this one, it would pass for a day early in 1970.
    coarser_widths: range = range(0)


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = 86_400 * 10**6
SERIAL_FORMATS = {
    "epoch": SerialFormat(_EPOCH, 10**6),
    "epoch_ms": SerialFormat(_EPOCH, 10**3, coarser_widths=range(9, 11)),
    "epoch_us": SerialFormat(_EPOCH, 1, coarser_widths=range(9, 14)),
    # Excel believes in 29 February 1900, so its serials before March of that year are refused.
    "excel": SerialFormat(datetime(1899, 12, 30), _DAY, min_count=61),
    "excel1904": SerialFormat(datetime(1904, 1, 1), _DAY, min_count=0),
}
EPOCH_FORMATS = ("epoch", "epoch_ms", "epoch_us")
SERIAL = r"-?[0-9]{1,19}(\.[0-9]{1,20})?"
DEFAULT_PIVOT = 1969
OFFSET = r"(?:Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)"
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SECOND = r"(?P<S>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
HALF_DAY = r"(?:[ap]\.?\s?m\.?|午前|午後|上午|下午|오전|오후)"
_JSON_DATE = r"\\?/Date\((?P<milliseconds>-?\d{1,15})(?P<z>[+-]\d{4})?\)\\?/"
_ISO = (
    r"(?P<Y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)"
    rf"(?:[T ](?P<H>\d\d):(?P<M>\d\d)(?::{_SECOND})?(?: ?(?P<z>{OFFSET}))?)?"
)
_DIRECTIVES = {
    "%Y": r"(?P<Y>\d{4})",
    "%y": r"(?P<y>\d\d)",
    "%m": r"(?P<m>\d\d?)",
    "%d": r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?",
    "%j": r"(?P<j>\d{3})",
    "%b": r"(?P<b>[^\W\d_]+)\.?",
    "%a": r"[^\W\d_]+\.?",
    "%H": r"(?P<H>\d\d?)",
    "%I": r"(?P<I>\d\d?)",
    "%M": r"(?P<M>\d\d)",
    "%S": _SECOND,
    "%f": r"(?P<f>\d{1,9})",
    "%p": rf"(?P<p>{HALF_DAY})",
    "%K": r"(?P<K>\d{1,4})",
    "%N": r"(?P<N>\d{1,6})",
    "%G": r"(?P<G>\d{4})",
    "%V": r"(?P<V>\d\d)",
    "%u": r"(?P<u>[1-7])",
    "%q": r"(?P<q>[1-4])",
    "%Z": r"(?P<Z>\d{1,5}(?:[.,]\d+)?|[a-z(\[+−-].{0,79}?)",
    "%z": rf"(?P<z>{OFFSET})",
    "%%": "%",
}
_SYNONYMS = {"%B": "%b", "%h": "%b", "%A": "%a", "%e": "%d", "%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%.f": ""}


def check_format(date_format: str) -> None:
    """Raise ValueError if the format cannot be used."""
    if date_format not in SERIAL_FORMATS:
        format_regex(date_format)


def lacks_year(date_format: str) -> bool:
    return "%" in date_format and {"%Y", "%y", "%G"}.isdisjoint(format_tokens(date_format))


@cache
def month_numbers(locales: tuple[str, ...] = ()) -> Mapping[str, int]:
    """Return month numbers by folded name. A name that two of the languages use for different months is left out."""
    names = list(enumerate(MONTHS, 1))
    for code in locales:
        for by_width in locale(code).months.values():
            for width in ("wide", "abbreviated"):
                names += [(number, fold(name)) for number, name in by_width[width].items()]
    pairs = {("sept", 9)}
    for number, name in names:
        pairs |= {(name, number), (name[:3], number)}
    meanings = Counter(name for name, _ in pairs)
    numbers = {name: number for name, number in pairs if meanings[name] == 1}
    if "marz" in numbers:
        numbers["mrz"] = 3  # Windows writes it, and CLDR does not.
    longer = {(name[:4], number) for number, name in names if name[:4] not in meanings}
    meanings = Counter(name for name, _ in longer)
    return numbers | {name: number for name, number in longer if meanings[name] == 1}


def format_tokens(date_format: str) -> list[str]:
    """Split a format into its directives, each under its main name, and what stands between them."""
    canonical = re.sub(r"%\.f|%-?.", lambda match: _SYNONYMS.get(match[0], "%" + match[0][-1]), date_format)
    return re.findall(r"%.?|\s+|.", canonical)


def lacks_separators(tokens: list[str]) -> bool:
    """Return whether two numbers touch. Then only fixed widths tell 1 November from 11 January in 2024111."""
    return bool(re.search(r"%[YymdHIM]%[YymdHIMS]", "".join(tokens)))


@cache
def format_regex(date_format: str) -> re.Pattern[str]:
    """Return the expression that a cell in this format matches, with a group named for each directive."""
    if date_format == "iso":
        return re.compile(_ISO, re.IGNORECASE)
    if date_format == "json_date":
        return re.compile(_JSON_DATE, re.IGNORECASE)
    tokens = format_tokens(date_format)
    _check_directives(date_format, [token for token in tokens if token.startswith("%") and token != "%%"])
    pattern = "".join(map(_token_pattern, tokens))
    if lacks_separators(tokens):
        pattern = pattern.replace(r">\d\d?)", r">\d\d)")
    for letter in "MS":  # Minutes and seconds from columns of their own have no leading zero.
        pattern = pattern.replace(rf"\s+(?P<{letter}>\d\d)", rf"\s+(?P<{letter}>\d\d?)")
    return re.compile(pattern, re.IGNORECASE)


def ascii_pattern(date_format: str) -> str:
    """Return a pattern for polars that matches the cells in printable ASCII that have the shape of this format."""
    if date_format in SERIAL_FORMATS:
        return f"(?:^{SERIAL}$)"
    pattern = re.sub(r"\?P<\w+>", "?:", format_regex(date_format).pattern)
    # Classes that cover all of Unicode are slow to compile.
    pattern = pattern.replace(r"[^\W\d_]", "[a-z]").replace(r"\d", "[0-9]")
    return f"(?i:^{pattern}$)"


def _token_pattern(token: str) -> str:
    if token.isspace():
        return r"\s+"
    return _DIRECTIVES.get(token) or re.escape(token)


def _check_directives(date_format: str, directives: list[str]) -> None:
    for directive in directives:
        if directive not in _DIRECTIVES:
            raise ValueError(f"the format {date_format!r} has an unknown directive, {directive}")
    has_year = not lacks_year(date_format) and bool(directives)
    has_day = "%d" in directives and ("%m" in directives or "%b" in directives)
    repeats = len(set(directives)) < len(directives)
    is_paired = all((one in directives) == (other in directives) for one, other in (("%I", "%p"), ("%G", "%V")))
    if not (has_year or has_day) or repeats or not is_paired:
        named = ", ".join(["iso", "json_date", *SERIAL_FORMATS])
        raise ValueError(
            f"the format {date_format!r} needs a year, each part once, %I with %p and %G with %V, "
            f"or to be one of {named}"
        )
