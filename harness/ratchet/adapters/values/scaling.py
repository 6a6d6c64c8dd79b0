"""Exact arithmetic on parsed numbers, so that a scale or a unit adds no rounding noise."""

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import polars as pl

from ratchet.adapters.values.cells import CellError

Exact = Decimal | Fraction

# Below this a float holds every whole number, and so a quotient of two is rounded only once.
_MAX_EXACT_FLOAT = 2**53
_MAX_FLOAT = Decimal("1e308")
_MAX_DIGITS = 18


class Scaling(NamedTuple):
    """Turns x into x * factor + offset."""

    factor: Fraction
    offset: Fraction


def round_half_away(value: Exact, decimals: int | None) -> Exact:
    if decimals is None:
        return value
    steps = math.floor(abs(Fraction(value)) * 10**decimals + Fraction(1, 2))
    return Fraction(steps if value >= 0 else -steps, 10**decimals)


def signed(value: Exact, sign: str | None) -> Exact:
    """Return the value under a rule's `sign`. Zero has none."""
    if not (sign and value) or sign == ("negative" if value < 0 else "positive"):
        return value
    # The minus operator would round a Decimal to 28 digits.
    return value.copy_negate() if isinstance(value, Decimal) else -value


def signed_column(values: pl.Series, sign: str) -> pl.Series:
    """Return what `signed` gives for each value. The one 64-bit integer that has no opposite becomes null."""
    if values.dtype == pl.Int64:
        values = values.set(values == -(2**63), None)
    value = pl.first()
    turns = {"negative": value > 0, "positive": value < 0, "flip": value != 0}[sign]
    return values.to_frame().select(pl.when(turns).then(-value).otherwise(value)).to_series()


def to_integer(value: Exact) -> int:
    if not -(2**63) <= value < 2**63:
        raise CellError("has too many digits for a 64-bit integer")
    if value != int(value):
        raise CellError("is not a whole number")
    return int(value)


def to_float(value: Exact) -> float:
    if not -_MAX_FLOAT < value < _MAX_FLOAT:
        raise CellError("is too large")
    nearest = float(value)
    if value and abs(nearest) < 1e-307:
        raise CellError("is too small")
    return nearest


def scale_column(
    digits: pl.Series, keys: pl.Series, scalings: Mapping[str, Scaling], decimals: int | None
) -> tuple[pl.Series, pl.Series]:
    """Scale each row's plain digits as its key says, and return numerators and denominators.

    A row is null where its key has no scaling, or where either number is too long for a float to hold.
    """
    factor, offset, divisor = _coefficients(keys, scalings)
    digits = digits.set(digits.str.len_bytes() > _MAX_DIGITS, None)
    places = (digits.str.len_bytes() - digits.str.find(".", literal=True) - 1).fill_null(0)
    power = pl.Series([10**place for place in range(_MAX_DIGITS)], dtype=pl.Int128).gather(places)
    whole = digits.str.replace(".", "", literal=True).cast(pl.Int64).cast(pl.Int128)
    numerator = _if_exact(whole * factor + offset * power)
    denominator = _if_exact(divisor * power)
    if decimals is not None:
        steps_in_one = pl.repeat(10**decimals, len(digits), dtype=pl.Int128, eager=True)
        steps = ((numerator + numerator).abs() * steps_in_one + denominator) // (denominator + denominator)
        numerator = _if_exact(steps * numerator.sign())
        denominator = steps_in_one
    return numerator.cast(pl.Int64), denominator.cast(pl.Int64)


def _coefficients(keys: pl.Series, scalings: Mapping[str, Scaling]) -> list[pl.Series]:
    """Return for each row the whole numbers a, b and c for which its scaling is (ax + b) / c."""
    by_key = {}
    for key, (factor, offset) in scalings.items():
        divisor = math.lcm(factor.denominator, offset.denominator)
        coefficients = (int(factor * divisor), int(offset * divisor), divisor)
        if max(map(abs, coefficients)) < _MAX_EXACT_FLOAT:
            by_key[key] = coefficients
    table = pl.DataFrame(list(by_key.values()), dict.fromkeys("abc", pl.Int128), orient="row")
    rows = keys.cast(pl.Enum(list(by_key)), strict=False).to_physical()
    return table.select(pl.all().gather(rows)).get_columns()


def _if_exact(numbers: pl.Series) -> pl.Series:
    return numbers.set(numbers.abs() >= _MAX_EXACT_FLOAT, None)
