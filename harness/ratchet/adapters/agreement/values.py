"""One column of a sample, raw or normalized, in the forms in which it can be compared with another."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from ratchet.adapters.agreement.profiles import Profile, fold, profile_of, spread
from ratchet.workspace.cache import Cache, fingerprint

MOSTLY = 0.6
GLANCE = 64


class Values:
    def __init__(self, series: pl.Series | Callable[[], pl.Series], cache: Cache | None = None, key: str = "") -> None:
        """With a cache, and a key that names the content, a known profile spares making the series at all."""
        self._series, self._cache, self._key = series, cache or Cache(), key

    @cached_property
    def series(self) -> pl.Series:
        return self._series() if callable(self._series) else self._series

    @property
    def measured(self) -> bool:
        """Whether these are amounts or times, which compare by size. A postcode has digits but no size."""
        return self.series.dtype.is_numeric() or self.series.dtype.is_temporal()

    @cached_property
    def text(self) -> pl.Series:
        """Null where blank."""
        series = self.series
        if isinstance(series.dtype, pl.List):
            series = series.cast(pl.List(pl.String)).list.join(", ")
        return series.cast(pl.String) if self.measured else series.cast(pl.String).str.strip_chars().replace("", None)

    @cached_property
    def glance(self) -> pl.Series:
        return spread(self.text.drop_nulls(), GLANCE)

    @cached_property
    def numbers(self) -> pl.Series | None:
        """None unless most values are numbers. Times count in years."""
        if self.series.dtype.is_temporal():
            return self.series.dt.epoch("s") / (365.2425 * 86400) + 1970
        if self.measured:
            return _ordinary(self.series.cast(pl.Float64))
        if _loose_numbers(self.glance).count() < max(1, MOSTLY * len(self.glance)):
            return None
        return _loose_numbers(self.text)

    @cached_property
    def profile(self) -> Profile:
        def compute() -> Profile:
            return profile_of(self.text, self.numbers, measured=self.measured)

        return self._cache.value(fingerprint("profile", self._key), Profile, compute)

    def keys_at(self, rows: list[int]) -> list[str | None]:
        text = self.text.gather(rows)
        if self.series.dtype == pl.Date:
            # A year that was padded to a date then agrees with every day of that year.
            text = text.str.strip_suffix("-01-01")
        return fold(text).to_list()


def _loose_numbers(text: pl.Series) -> pl.Series:
    """A first look at raw cells. The normalizers have the last word on what a number is."""
    numbers = text.str.replace_all(r"[\p{Sc}%\s]|,(\d{3})", "$1").str.replace(",", ".").cast(pl.Float64, strict=False)
    return _ordinary(numbers)


def _ordinary(numbers: pl.Series) -> pl.Series:
    """Leaves out what would overflow in a product or a ratio."""
    size = pl.first().abs()
    return numbers.to_frame().select(pl.when((size == 0) | size.is_between(1e-100, 1e100)).then(pl.first())).to_series()
