"""The dates that polars reads just as `formats` does. Its parser is lenient, so a pattern picks the cells for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import partial

import polars as pl

from ratchet.adapters.normalizers import Quick
from ratchet.adapters.normalizers.texts import only
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.values.date_formats import COARSER, COUNTS, MONTHS, ascii_pattern, months, pieces_of, zone

_PLAIN = {
    "%Y": "[1-8][0-9]{3}",
    "%y": "[0-9]{2}",
    "%m": "(?:0?[1-9]|1[0-2])",
    "%d": "(?:0?[1-9]|[12][0-9]|3[01])",
    "%H": "(?:[01]?[0-9]|2[0-3])",
    "%I": "(?:0?[1-9]|1[0-2])",
    "%p": "(?:AM|PM|am|pm)",
    "%M": "[0-5][0-9]",
    "%S": r"[0-5][0-9](?:\.[0-9]{1,9})?",
    "%z": "[+-](?:0[0-9]|1[0-4]):?[0-5][0-9]",
    **{mark: f"[{mark}]" for mark in "-/.,: TZ"},
}
# A part of no fixed length, before something that it could take for its own.
_RUNS_ON = re.compile("%S(?:[.,]|%[^zp])|%z.|%b(?:[TZ]|%p)|%p%b")
_FOR_POLARS = {"%b": "%B", "%S": "%S%.f"}
_ISO_TIMES = [f"%Y-%m-%d{mark}%H:%M:%S{end}" for end in ("Z", "", "%z") for mark in "T "]


@dataclass(frozen=True)
class _Form:
    written: str
    """As polars spells it, or one of COUNTS."""
    pattern: str
    earlier: str
    """Matches the cells that a format before this one may take."""
    zoned: bool

    def pick(self, cells: pl.Series) -> pl.Series:
        cells = only(cells, self.pattern)
        return cells.set(cells.str.contains(self.earlier), None) if self.earlier else cells


def days(rule: Rule) -> list[Quick]:
    def read(form: _Form, cells: pl.Series) -> pl.Series:
        return _in_century(form.pick(cells).str.to_date(form.written, strict=False, cache=False), form, rule)

    return [partial(read, form) for form in _forms(rule, ["%Y-%m-%d", *_ISO_TIMES]) if form.written not in COUNTS]


def instants(rule: Rule) -> list[Quick]:
    local = zone(rule.timezone or "UTC")

    def read(form: _Form, cells: pl.Series) -> pl.Series:
        cells = form.pick(cells)
        if form.written in COUNTS:
            return (cells.cast(pl.Int64) * COUNTS[form.written][1]).cast(pl.Datetime("us", "UTC"))
        moments = cells.str.to_datetime(form.written, time_unit="us", time_zone="UTC", strict=False, cache=False)
        moments = _in_century(moments, form, rule)
        if form.zoned or local is UTC:
            return moments
        # The offsets come from Python, since polars has a copy of the zones that may be of another year.
        day = moments.dt.date()
        known = day.drop_nulls().unique()
        offsets = pl.Series([_steady_offset(one, local) for one in known], dtype=pl.Duration("us"))
        return moments - day.replace_strict(known, offsets, default=None) if len(known) else moments

    return [partial(read, form) for form in _forms(rule, [*_ISO_TIMES, "%Y-%m-%d"])]


def _steady_offset(day: date, local: tzinfo) -> timedelta | None:
    """None on a day when the clocks change."""
    ends = (datetime.combine(day, end, local) for end in (time.min, time.max))
    offsets = {end.replace(fold=fold).utcoffset() for end in ends for fold in (0, 1)}
    return offsets.pop() if len(offsets) == 1 else None


def _in_century(values: pl.Series, form: _Form, rule: Rule) -> pl.Series:
    """polars has a pivot of its own."""
    pivot = rule.pivot or 1969
    return values.set(~values.dt.year().is_between(pivot, pivot + 99), None) if "%y" in form.written else values


def _forms(rule: Rule, iso: list[str]) -> Iterator[_Form]:
    formats = rule.formats or ["iso"]
    for at, named in enumerate(formats):
        earlier = "|".join(map(ascii_pattern, formats[:at]))
        if named in COUNTS:
            if named.startswith("epoch"):
                fewest = COARSER[named].stop if named in COARSER else 1
                yield _Form(named, f"^[0-9]{{{fewest},{18 - len(str(COUNTS[named][1]))}}}$", earlier, zoned=True)
            continue
        for written in iso if named == "iso" else [named]:
            pieces = pieces_of(written)
            if pattern := _pattern(pieces, tuple(rule.locales), padded=named == "iso"):
                zoned = "%z" in pieces or (named == "iso" and "Z" in pieces)
                yield _Form("".join(_FOR_POLARS.get(piece, piece) for piece in pieces), pattern, earlier, zoned)


def _pattern(pieces: list[str], locales: tuple[str, ...], *, padded: bool) -> str:
    """Empty unless the format names a whole day, and then a time from its hour down."""
    written, letters = "".join(pieces), "".join(sorted(piece[1:] for piece in pieces))
    if not re.fullmatch("(?:[HI]MS?)?(?:Y(?:bd|dm)p?z?|(?:bd|dm)p?y)", letters) or _RUNS_ON.search(written):
        return ""
    known = months(locales) if "%b" in pieces else {}
    names = [name[:end] for name in MONTHS for end in (3, None) if name[:end] in known]
    plain = _PLAIN | {"%b": f"(?i-u:{'|'.join(names)})"}
    if not plain.keys() >= set(pieces):
        return ""
    pattern = f"^{''.join(plain[piece] for piece in pieces)}$"
    packed = re.search("%[YymdHIM]%[YymdHIMS]", written)
    return pattern.replace("0?", "0").replace("[01]?", "[01]") if padded or packed else pattern
