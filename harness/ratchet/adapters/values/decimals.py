"""Exact decimals: the type of their column, whether a value fits it, and the text that is written for one."""

from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.decimals import PRECISION, stated_places
from ratchet.adapters.values.cells import CellError, keep_matching

# The scale of a field whose schema states no places. Its padding is not written, beyond the two places of money.
OPEN_SCALE = 18
_MIN_PLACES = 2

Values = TypeVar("Values", pl.Expr, pl.Series)


def decimal_type(field: FieldSpec) -> pl.Decimal:
    """Return the type of a field's decimals. Only the schema has a say, so every source and delivery shares it."""
    places = stated_places(field.spec)
    return pl.Decimal(PRECISION, OPEN_SCALE if places is None else places)


def exact_decimal(value: Decimal | Fraction | int, dtype: pl.DataType) -> Decimal:
    """Return the value with the places of the type, or raise CellError if it does not fit. It is never rounded."""
    scale = _scale(dtype)
    if isinstance(value, Decimal) and not value.is_finite():
        raise CellError("is not a finite number")
    if not -(10 ** (PRECISION - scale)) < value < 10 ** (PRECISION - scale):
        raise CellError(f"has more than {PRECISION - scale} digits before the decimal mark")
    # The ratio of a number such as 1E-999999999 would take minutes to work out.
    if isinstance(value, Decimal) and value and value.adjusted() < -scale:
        raise _too_many_places(scale)
    numerator, denominator = value.as_integer_ratio()
    steps, remainder = divmod(numerator * 10**scale, denominator)
    if remainder:
        raise _too_many_places(scale)
    return Decimal(f"{steps}E-{scale}")


def parse_decimals(dtype: pl.Decimal, cells: pl.Series) -> pl.Series:
    """Parse plain numbers. polars rounds what does not fit, so it gets only those that are sure to."""
    return keep_matching(cells, rf"^-?[0-9]+(?:\.[0-9]{{0,{dtype.scale}}}0*)?$").cast(dtype, strict=False)


def decimals_from_ratios(numerators: pl.Series, denominators: pl.Series, dtype: pl.Decimal) -> pl.Series:
    """Divide whole numbers that are under 2**53. A quotient with more places than the type has becomes null."""
    scale = min(dtype.scale, OPEN_SCALE)  # With more, the product could outgrow 128 bits.
    shifted = numerators.cast(pl.Int128) * pl.Series([10**scale], dtype=pl.Int128)
    divisors = denominators.cast(pl.Int128)
    steps = shifted // divisors
    steps = steps.set(steps * divisors != shifted, None)
    step = pl.Series([Decimal(f"1E-{scale}")], dtype=pl.Decimal(PRECISION, scale))
    return (steps.cast(pl.Decimal(PRECISION, 0)) * step).cast(dtype, strict=False)


def decimal_text(values: Values, dtype: pl.DataType) -> Values:
    """Return what JSON and CSV get: the places that the schema states, or else as many as it takes and at least two."""
    text = values.cast(pl.String)
    if _scale(dtype) != OPEN_SCALE:
        return text
    return text.str.replace(f"0{{1,{OPEN_SCALE - _MIN_PLACES}}}$", "")


def text_of_decimal(value: Decimal) -> str:
    """Return what `decimal_text` gives for one value of a column."""
    whole, point, places = format(value if value else value.copy_abs(), "f").partition(".")
    if len(places) == OPEN_SCALE:
        places = places.rstrip("0").ljust(_MIN_PLACES, "0")
    return whole + point + places


def decimals_as_floats(values: pl.Series) -> pl.Series:
    """Return a column for statistics, with the nearest float in place of each decimal. Any other is left as it is."""
    # A direct cast can miss the nearest float, and 999.99 would then no longer look like itself.
    if values.dtype.is_decimal():
        return values.cast(pl.String).cast(pl.Float64)
    if isinstance(values.dtype, pl.List) and values.dtype.inner == pl.Decimal:
        return values.cast(pl.List(pl.String)).cast(pl.List(pl.Float64))
    return values


def _scale(dtype: pl.DataType) -> int:
    assert isinstance(dtype, pl.Decimal)
    return dtype.scale


def _too_many_places(scale: int) -> CellError:
    if not scale:
        return CellError("is not a whole number")
    return CellError(f"has more than {scale} decimal place{'s' if scale > 1 else ''}")
