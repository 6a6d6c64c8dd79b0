"""Numbers as people write them. The arithmetic is exact until the last step, so scaling adds no noise."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from ratchet.adapters.normalizers import Normalizer, Quick, Unreadable, in_turn
from ratchet.adapters.normalizers.texts import LOST_DIGITS, SCIENTIFIC, only
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.units import conversion
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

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
_DIGITS = r"[0-9](?:[0-9.,' ]*[0-9])?"
_EXACT = 2**53  # Below this a float holds every whole number, and so a quotient of two is rounded only once.
_MAX_FORMS = 64
Exact = Callable[[str], Decimal | Fraction]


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
        value = _rounded(exact(cell), rule.decimals)
        if not -(2**63) <= value < 2**63:
            raise Unreadable("has too many digits for a 64-bit integer")
        if value != int(value):
            raise Unreadable("is not a whole number")
        return int(value)

    def marked(cells: pl.Series) -> pl.Series:
        above, below = _fractions(cells, rule, exact)
        return (above // below).set(above % below != 0, None)

    casts = _casts(rule, lambda digits: digits.cast(pl.Int64, strict=False))
    return Normalizer(pl.Int64(), read, in_turn([*casts, marked]))


def number(rule: Rule, field: FieldSpec, files: Files) -> Normalizer:
    if "number" not in field.types and "integer" in field.types:
        return integer(rule, field, files)
    exact = _exact_reader(rule, field)

    def read(cell: str) -> float:
        value = _rounded(exact(cell), rule.decimals)
        if not -_LARGEST < value < _LARGEST:
            raise Unreadable("is too large")
        if abs(nearest := float(value)) < 1e-307 and value:
            raise Unreadable("is too small")
        return nearest

    def cast(cells: pl.Series) -> pl.Series:
        values = cells.cast(pl.Float64, strict=False)
        # The cast takes "nan", "inf" and exponents that overflow or underflow.
        size = values.abs()
        doubtful = ~(size < 1e307)
        if (tiny := size < 1e-307).any() and (tiny := tiny & (cells != "0")).any():
            doubtful |= tiny & ~cells.str.contains(r"^[0.,]+$")
        return values.set(doubtful, None) if doubtful.any() else values

    def marked(cells: pl.Series) -> pl.Series:
        above, below = _fractions(cells, rule, exact)
        return above.cast(pl.Float64) / below.cast(pl.Float64)

    return Normalizer(pl.Float64(), read, in_turn([*_casts(rule, cast), marked]))


def _computes(rule: Rule) -> bool:
    return rule.scale is not None or rule.unit is not None or rule.decimals is not None


def _casts(rule: Rule, cast: Quick) -> list[Quick]:
    """The steps for cells that need no arithmetic: as they are, and without the marks that group their digits."""
    if _computes(rule):
        return []
    as_they_are = [] if rule.decimal == "," or rule.scientific is False else [cast]
    return [*as_they_are, lambda cells: cast(_ungrouped(cells, rule.decimal or "."))]


def _ungrouped(cells: pl.Series, decimal: str) -> pl.Series:
    """`plain_digits` of a column."""
    marks = {"," if decimal == "." else ".": "", " ": "", "'": ""} | ({",": "."} if decimal == "," else {})
    return only(cells, rf"^-?(?:{_GRAMMARS[decimal].pattern})$").str.replace_many(marks)


def _fractions(cells: pl.Series, rule: Rule, exact: Exact) -> tuple[pl.Series, pl.Series]:
    """Each value as a numerator and a denominator; null where either is too long for a float.

    A column has few forms, such as `($1)` or `1 kg`, so `exact` is asked what each does to the digits in it.
    """
    if cells.str.contains(f"^{_DIGITS}$").all():
        digits, forms = cells, pl.repeat("1", len(cells), eager=True)
    else:
        cells = cells.str.strip_chars().str.replace_many({chr(code): plain for code, plain in _PLAIN.items()})
        digits, forms = cells.str.extract(_DIGITS, 0), cells.str.replace(_DIGITS, "1")
    common = forms.drop_nulls().rename("form").value_counts().top_k(_MAX_FORMS, by="count")["form"]
    lines = {form: line for form in common if (line := _line(form, exact))}
    table = pl.DataFrame(list(lines.values()), dict.fromkeys("abc", pl.Int128), orient="row")
    times, plus, over = table.select(pl.all().gather(forms.cast(pl.Enum(list(lines)), strict=False).to_physical()))
    plain = _ungrouped(digits, rule.decimal or ".")
    plain = plain.set(plain.str.len_bytes() > 18, None)
    places = (plain.str.len_bytes() - plain.str.find(".", literal=True) - 1).fill_null(0)
    power = pl.Series([10**n for n in range(18)], dtype=pl.Int128).gather(places)
    whole = plain.str.replace(".", "", literal=True).cast(pl.Int64).cast(pl.Int128)
    above, below = _short(whole * times + plus * power), _short(over * power)
    if rule.decimals is not None:
        unit = pl.repeat(10**rule.decimals, len(cells), dtype=pl.Int128, eager=True)
        steps = ((above + above).abs() * unit + below) // (below + below)
        above, below = _short(steps * above.sign()), unit
    return above.cast(pl.Int64), below.cast(pl.Int64)


def _short(numbers: pl.Series) -> pl.Series:
    return numbers.set(numbers.abs() >= _EXACT, None)


def _line(form: str, exact: Exact) -> tuple[int, int, int] | None:
    """The a, b and c for which the form gives (ax + b) / c, with the digits x in place of its 1."""
    if re.fullmatch("[^0-9]*1[^0-9]*", form) and (written := take_apart(form)) and written.digits == "1":
        with suppress(Unreadable):
            zero, one = Fraction(exact(form.replace("1", "0"))), Fraction(exact(form))
            over = math.lcm(zero.denominator, one.denominator)
            line = int((one - zero) * over), int(zero * over), over
            return line if max(map(abs, line)) < _EXACT else None
    return None


def _rounded(value: Decimal | Fraction, decimals: int | None) -> Decimal | Fraction:
    if decimals is None:
        return value
    steps = math.floor(abs(Fraction(value)) * 10**decimals + Fraction(1, 2))
    return Fraction(steps if value >= 0 else -steps, 10**decimals)


def _exact_reader(rule: Rule, field: FieldSpec) -> Exact:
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
