"""Numbers as people write them. The arithmetic is exact until the last step, so scaling adds no noise."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from ratchet.adapters.normalizers import Normalizer, Unreadable, blanks
from ratchet.adapters.normalizers.texts import LOST_DIGITS, SCIENTIFIC, only
from ratchet.adapters.normalizers.units import conversion
from ratchet.adapters.rules import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.errors import InputError
from ratchet.files import Files

MAGNITUDES = {
    **dict.fromkeys(("k", "thousand"), 3),
    **dict.fromkeys(("m", "mn", "mm", "mio", "mln", "million", "millions"), 6),
    **dict.fromkeys(("b", "bn", "bln", "mrd", "billion", "billions"), 9),
    **dict.fromkeys(("t", "tn", "trillion"), 12),
    **{"lakh": 5, "crore": 7},
}
_PLAIN = str.maketrans(dict.fromkeys("\xa0\u202f\u2009", " ") | dict.fromkeys("−–‐‑", "-") | {"’": "'"})
_PLAIN |= {
    ord(wide): plain for wide, plain in zip("０１２３４５６７８９．，＋－％（）", "0123456789.,+-%()", strict=True)
}
_PARTS = re.compile(
    r"(?P<before>[^0-9]{0,12}?)(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[.,](?![-0-9]))?)"
    r"(?:[eE](?P<exponent>[+-]?0{0,9}[0-9]{1,3}))?(?P<after>(?:[^0-9]{1,24}(?:(?<=[a-z])[23])?)?)"
)
_LARGEST = Decimal("1e308")


def _grammar(decimal: str, group: str) -> str:
    western = "|".join(rf"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+" for mark in (group, " ", "'"))
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return rf"(?:[0-9]+|{western}{indian})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"


_GRAMMARS = {".": re.compile(_grammar(".", ",")), ",": re.compile(_grammar(",", "."))}


class Written(NamedTuple):
    """A cell taken apart, before anything is decided about its marks."""

    negative: bool
    digits: str
    exponent: int
    before: str
    after: list[str]


def take_apart(cell: str) -> Written | None:
    if not (found := _PARTS.fullmatch(cell if cell.isascii() else cell.translate(_PLAIN))):
        return None
    before, after = found["before"], found["after"]
    if not before and not after:
        return Written(False, found["digits"], int(found["exponent"] or 0), "", [])
    signs = ""
    if "(" in before and ")" in after:
        before, after, signs = before.replace("(", "", 1), after.replace(")", "", 1), "-"
    before, after = before.strip(), after.strip()
    if before.startswith(("-", "+")):
        before, signs = before[1:], signs + before[0]
    if before.endswith(("-", "+")):
        before, signs = before[:-1], signs + before[-1]
    if after.startswith("-") or after.endswith("-"):
        after, signs = after.replace("-", "", 1), signs + "-"
    if len(signs) > 1:
        return None
    return Written(signs == "-", found["digits"], int(found["exponent"] or 0), before.strip(), after.split())


def plain_digits(digits: str, decimal: str) -> str | None:
    """The digits as Python writes them, if they are well formed under this decimal mark."""
    if not _GRAMMARS[decimal].fullmatch(digits):
        return None
    return digits.replace("," if decimal == "." else ".", "").replace(" ", "").replace("'", "").replace(",", ".")


def integer(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    exact = _exact_reader(rule, field)

    def read(cell: str) -> int:
        value = exact(cell)
        if not -(2**63) <= value < 2**63:
            raise Unreadable("has too many digits for a 64-bit integer")
        if value != int(value):
            raise Unreadable("is not a whole number")
        return int(value)

    def quick(cells: pl.Series) -> pl.Series:
        return _cast(cells, pl.Int64(), rule, lambda rest: only(rest, r"^-?[0-9]+(\.0*)?$").str.replace(r"\.0*$", ""))

    return Normalizer(pl.Int64(), read, None if _computes(rule) else quick)


def number(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    if "number" not in field.types and "integer" in field.types:
        return integer(rule, field, files)
    exact = _exact_reader(rule, field)

    def read(cell: str) -> float:
        value = exact(cell)
        if not -_LARGEST < value < _LARGEST:
            raise Unreadable("is too large")
        if abs(nearest := float(value)) < 1e-307 and value:
            raise Unreadable("is too small")
        return nearest

    def quick(cells: pl.Series) -> pl.Series:
        values = _cast(cells, pl.Float64(), rule, lambda rest: rest)
        # The cast takes "nan", "inf" and exponents that overflow or underflow.
        size = values.abs()
        doubtful = ~(size < 1e307)
        if (tiny := size < 1e-307).any():
            doubtful |= tiny & ~cells.str.contains(r"^[0.,]+$")
        return values.set(doubtful, None) if doubtful.any() else values

    return Normalizer(pl.Float64(), read, None if _computes(rule) or rule.scientific is False else quick)


def _computes(rule: Rule) -> bool:
    return rule.scale is not None or rule.unit is not None or rule.decimals is not None


def _cast(cells: pl.Series, dtype: pl.DataType, rule: Rule, finish: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A plain cast, and where that leaves many cells, a cast of those that only need their marks taken out."""
    decimal = rule.decimal or "."
    if decimal == ".":
        values = cells.cast(dtype, strict=False)
        if (values.null_count() - blanks(cells)) * 50 <= len(cells):
            return values
    cells = cells.str.strip_chars()
    if rule.currency and not re.search(r"[-+0-9.,()]|^$", mark := rule.currency[0]):
        bare = cells.str.strip_suffix(mark).zip_with(cells.str.ends_with(mark), cells.str.strip_prefix(mark))
        cells = bare.str.strip_chars(" ")
    digits = only(cells, rf"^-?(?:{_GRAMMARS[decimal].pattern})$")
    marks = {"," if decimal == "." else ".": "", " ": "", "'": ""} | ({",": "."} if decimal == "," else {})
    return finish(digits.str.replace_many(marks)).cast(dtype, strict=False)


def _exact_reader(rule: Rule, field: FieldSpec) -> Callable[[str], Decimal | Fraction]:
    decimal = rule.decimal or "."
    scale = Fraction(Decimal(repr(rule.scale or 1)))
    if rule.unit and rule.to_unit and not conversion(rule.unit, rule.to_unit):
        raise InputError(
            f"{field.name}: {rule.unit!r} cannot be converted to {rule.to_unit!r}.",
            "name two units of the same quantity, such as ft and m",
        )

    computes = _computes(rule)

    def read(cell: str) -> Decimal | Fraction:
        if not (written := take_apart(cell)):
            raise Unreadable("is not a number")
        shift, unit = _marks(written, rule) if written.before or written.after else (0, rule.unit)
        if (digits := plain_digits(written.digits, decimal)) is None:
            raise Unreadable(f"is not a number with a decimal {'point' if decimal == '.' else 'comma'}")
        if rule.scientific is False and SCIENTIFIC.fullmatch(cell):
            raise Unreadable(LOST_DIGITS)
        amount = Decimal(f"{'-' * written.negative}{digits}e{written.exponent + shift}") or Decimal(0)
        if not unit and not computes:
            return amount
        value = Fraction(amount) * scale
        if unit and rule.to_unit:
            if not (linear := conversion(unit, rule.to_unit)):
                raise Unreadable(f"has a unit that cannot be converted to {rule.to_unit}")
            value = value * linear[0] + linear[1]
        if rule.decimals is not None:
            steps = math.floor(abs(value) * 10**rule.decimals + Fraction(1, 2))
            value = Fraction(steps if value >= 0 else -steps, 10**rule.decimals)
        return value

    return read


def _marks(written: Written, rule: Rule) -> tuple[int, str | None]:
    """The power of ten and the unit that the marks around the digits ask for."""
    before, after, shift = written.before, list(written.after), 0
    if before in rule.currency:
        before = ""
    elif after and after[-1] in rule.currency:
        after.pop()
    if after == ["%"]:
        if not rule.percent:
            raise Unreadable("is a percentage, and the rule has no percent option")
        after, shift = [], -2 if rule.percent == "fraction" else 0
    elif after and rule.magnitudes and after[0].lower().rstrip(".") in MAGNITUDES:
        shift = MAGNITUDES[after.pop(0).lower().rstrip(".")]
    if before or (after and not rule.to_unit):
        raise Unreadable("has a currency, unit or word that the rule does not name")
    return shift, " ".join(after) or rule.unit
