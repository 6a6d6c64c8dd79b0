"""One column of a sample, raw or normalized, in the forms in which it can be compared with another."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from ratchet.adapters.agreement.profiles import ColumnProfile, build_profile, evenly_spaced, fold
from ratchet.adapters.values.cells import unnamed, without_blanks
from ratchet.adapters.values.decimals import decimals_as_floats
from ratchet.workspace.cache import Cache, fingerprint

MIN_NUMERIC_SHARE = 0.6
PREVIEW_SIZE = 64
SECONDS_PER_YEAR = 365.2425 * 86400


class ColumnValues:
    """A column's values as text, as numbers and as a profile. Each form is computed when it is first needed.

    Given a cache and a key that identifies the content, a cached profile is used without loading the series.
    """

    def __init__(self, series: pl.Series | Callable[[], pl.Series], cache: Cache | None = None, key: str = "") -> None:
        self._series = series
        self._cache = cache
        self._key = key

    @cached_property
    def series(self) -> pl.Series:
        series = self._series() if callable(self._series) else self._series
        return decimals_as_floats(unnamed(series).rechunk())

    @property
    def is_quantity(self) -> bool:
        """Whether these are amounts or times, which compare by size. A postcode has digits but is no quantity."""
        return self.series.dtype.is_numeric() or self.series.dtype.is_temporal()

    @cached_property
    def text(self) -> pl.Series:
        """The values as strings, with null for a blank."""
        series = self.series
        if self.is_quantity:
            return series.cast(pl.String)
        if isinstance(series.dtype, pl.List):
            series = series.cast(pl.List(pl.String)).list.join(", ")
        return without_blanks(series.cast(pl.String).str.strip_chars())

    @cached_property
    def is_blank(self) -> bool:
        """Whether there is no value. The first cell mostly shows that there is one."""
        first = self.series.first()
        return not (isinstance(first, str) and first.strip()) and not self.text.count()

    @cached_property
    def preview(self) -> pl.Series:
        """A few values from all over the column, for quick tests."""
        return evenly_spaced(self.text.drop_nulls(), PREVIEW_SIZE)

    @cached_property
    def numbers(self) -> pl.Series | None:
        """The values as floats, or None unless most of them are numbers. A time becomes a fractional year."""
        if self.is_quantity:
            return _as_floats(self.series)
        if _estimate_numbers(self.preview).count() < max(1, MIN_NUMERIC_SHARE * len(self.preview)):
            return None
        return _estimate_numbers(self.text)

    @cached_property
    def profile(self) -> ColumnProfile:
        def compute() -> ColumnProfile:
            if self.is_quantity:
                ordered = self.series.sort()
                return build_profile(ordered, _as_floats(ordered).drop_nulls(), is_quantity=True)
            numbers = None if self.numbers is None else self.numbers.drop_nulls().sort()
            return build_profile(self.text, numbers, is_quantity=False)

        return (
            self._cache.value(fingerprint("profile", self._key), ColumnProfile, compute) if self._cache else compute()
        )

    def folded_at(self, rows: list[int]) -> list[str | None]:
        """Return the values in `rows` without case, accents or punctuation."""
        text = ColumnValues(self.series.gather(rows)).text
        if self.series.dtype == pl.Date:
            # A year that was padded to a date then agrees with every day of that year.
            text = text.str.strip_suffix("-01-01")
        return fold(text).to_list()


def _as_floats(quantities: pl.Series) -> pl.Series:
    if quantities.dtype.is_temporal():
        return quantities.dt.epoch("s") / SECONDS_PER_YEAR + 1970
    numbers = quantities.cast(pl.Float64)
    return numbers if quantities.dtype.is_integer() else _without_extremes(numbers)


def _estimate_numbers(text: pl.Series) -> pl.Series:
    """Read raw cells as numbers, roughly. The results rank columns and never reach a record.

    A `Converter` needs a rule that was fitted to the column, and this estimate decides which columns are worth fitting.
    """
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        plain = text.str.replace_all(r"[\p{Sc}%\s]|,(\d{3})", "$1").str.replace(",", ".")
        numbers = plain.cast(pl.Float64, strict=False)
    return _without_extremes(numbers)


def _without_extremes(numbers: pl.Series) -> pl.Series:
    """Replace with null the numbers that would overflow in a product or a ratio."""
    size = numbers.abs()
    is_extreme = (size > 1e100) | ((size < 1e-100) & (size != 0))  # To polars, NaN is the greatest number.
    return numbers.set(is_extreme, None) if is_extreme.any() else numbers
