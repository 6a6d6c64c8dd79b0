"""Date formats: strftime's directives, matched strictly and whatever the machine's locale, and a few named formats."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache

from ratchet.adapters.values.registers import fold, locale

# Counts from an origin: the origin, microseconds a unit, and the least count that is taken.
# Excel believes in 29 February 1900, so its serials before March of that year are refused.
COUNTS = {
    "epoch": (datetime(1970, 1, 1, tzinfo=UTC), 10**6, None),
    "epoch_ms": (datetime(1970, 1, 1, tzinfo=UTC), 10**3, None),
    "epoch_us": (datetime(1970, 1, 1, tzinfo=UTC), 1, None),
    "excel": (datetime(1899, 12, 30), 86_400 * 10**6, 61),
    "excel1904": (datetime(1904, 1, 1), 86_400 * 10**6, 0),
}
# The digits of a present-day count in a coarser unit. Read in this one, it would pass for a day early in 1970.
COARSER = {"epoch_ms": range(9, 11), "epoch_us": range(9, 14)}
OFFSET = r"(?:Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)"
_SECOND = r"(?P<S>\d\d)(?:[.,](?P<fraction>\d{1,9}))?"
_ISO = (
    r"(?P<Y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)"
    rf"(?:[T ](?P<H>\d\d):(?P<M>\d\d)(?::{_SECOND})?(?: ?(?P<z>{OFFSET}))?)?"
)
_DIRECTIVES = {
    "Y": r"(?P<Y>\d{4})",
    "y": r"(?P<y>\d\d)",
    "m": r"(?P<m>\d\d?)",
    "d": r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?",
    "j": r"(?P<j>\d{3})",
    "b": r"(?P<b>[^\W\d_]+)\.?",
    "a": r"[^\W\d_]+\.?",
    "H": r"(?P<H>\d\d?)",
    "I": r"(?P<I>\d\d?)",
    "M": r"(?P<M>\d\d)",
    "S": _SECOND,
    "f": r"(?P<f>\d{1,9})",
    "p": r"(?P<p>[ap])\.?m\.?",
    "z": rf"(?P<z>{OFFSET})",
    "%": "%",
}
_SYNONYMS = {"%B": "%b", "%h": "%b", "%A": "%a", "%e": "%d", "%Z": "%z", "%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%.f": ""}
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_COUNT = r"-?[0-9]{1,19}(\.[0-9]{1,20})?"


def check_format(written: str) -> None:
    if written not in COUNTS:
        _pattern(written)


def zone(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA time zone, such as Europe/Lisbon") from None


@cache
def months(locales: tuple[str, ...] = ()) -> Mapping[str, int]:
    """Month numbers by folded name. A name that two of the languages use for different months is left out."""
    found = {(name[:end], at) for at, name in enumerate(MONTHS, 1) for end in (3, None)} | {("sept", 9)}
    for code in locales:
        for widths in locale(code).months.values():
            names = [(fold(name), at) for width in ("wide", "abbreviated") for at, name in widths[width].items()]
            found |= {(name[:end], at) for name, at in names for end in (3, None)}
    spellings = [name for name, _ in found]
    return {name: at for name, at in found if spellings.count(name) == 1}


def parser(written: str, pivot: int | None = None, locales: tuple[str, ...] = ()) -> Callable[[str], datetime | None]:
    """Reads text in one format. The result has a zone only where the text gives one."""
    if written in COUNTS:
        coarser = COARSER.get(written, ())
        return lambda text: None if len(text.partition(".")[0]) in coarser else _counted(text, *COUNTS[written])
    pattern, names = _pattern(written), months(locales)

    def parse(text: str) -> datetime | None:
        found = pattern.fullmatch(text)
        try:
            return _moment(found.groupdict(), pivot or 1969, names) if found else None
        except (ValueError, KeyError, OverflowError):
            return None

    return parse


def pieces_of(written: str) -> list[str]:
    """The directives, each under one of its names, and what stands between them."""
    plain = re.sub(r"%\.f|%-?.", lambda found: _SYNONYMS.get(found[0], "%" + found[0][-1]), written)
    return re.findall(r"%.?|\s+|.", plain)


def ascii_pattern(written: str) -> str:
    """For polars: of the cells in printable ASCII, those that have the shape of this format."""
    pattern = _COUNT if written in COUNTS else re.sub(r"\?P<\w+>", "?:", _pattern(written).pattern)
    # Classes of all Unicode are slow to compile.
    return "(?i:^{}$)".format(pattern.replace(r"[^\W\d_]", "[a-z]").replace(r"\d", "[0-9]"))


@cache
def _pattern(written: str) -> re.Pattern[str]:
    if written == "iso":
        return re.compile(_ISO, re.IGNORECASE)
    pieces = pieces_of(written)
    used = [piece[1:] for piece in pieces if piece.startswith("%") and piece != "%%"]
    if unknown := [letter for letter in used if letter not in _DIRECTIVES]:
        raise ValueError(f"the format {written!r} has an unknown directive, %{unknown[0]}")
    if not {"Y", "y"} & set(used) or len(set(used)) < len(used) or ("I" in used) != ("p" in used):
        named = ", ".join(["iso", *COUNTS])
        raise ValueError(f"the format {written!r} needs a year, each part once and %I with %p, or to be one of {named}")
    pattern = "".join(
        _DIRECTIVES[piece[1]] if piece[0] == "%" else r"\s+" if piece.isspace() else re.escape(piece)
        for piece in pieces
    )
    # Without separators, only fixed widths tell 2024111 from 2024111.
    packed = re.search(r"%[YymdHIM]%[YymdHIMS]", "".join(pieces))
    return re.compile(pattern.replace(r">\d\d?)", r">\d\d)") if packed else pattern, re.IGNORECASE)


def _moment(parts: Mapping[str, str | None], pivot: int, names: Mapping[str, int]) -> datetime:
    def part(key: str, default: int = 0) -> int:
        return int(parts.get(key) or default)

    year = part("Y") if "Y" in parts else pivot + (part("y") - pivot) % 100
    month = names[fold(name)] if (name := parts.get("b")) else part("m", 1)
    hour = part("H")
    if half := parts.get("p"):
        if not 1 <= part("I") <= 12:
            raise ValueError
        hour = part("I") % 12 + (12 if half in "pP" else 0)
    micros = int((parts.get("f") or parts.get("fraction") or "").ljust(6, "0")[:6])
    moment = datetime(year, month, part("d", 1), hour, part("M"), part("S"), micros, _offset(parts.get("z")))
    if "j" in parts and (moment := moment + timedelta(part("j") - 1)).year != year:
        raise ValueError
    return moment


@cache
def _offset(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    if not (found := re.search(r"([+-])(\d\d?):?(\d\d)?$", text)):
        return UTC
    if int(found[3] or 0) > 59:
        raise ValueError
    return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))


def _counted(text: str, origin: datetime, unit: int, least: int | None) -> datetime | None:
    if not re.fullmatch(_COUNT, text) or (least is not None and Decimal(text) < least):
        return None
    micros = round(Decimal(text) * unit)
    try:
        # A serial is a float of days, so what it holds below a millisecond is noise.
        return origin + timedelta(microseconds=micros if least is None else round(micros, -3))
    except OverflowError:
        return None
