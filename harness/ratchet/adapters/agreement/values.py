"""One column of a sample, raw or normalized, in the forms in which it can be compared with another."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ratchet.adapters.agreement.profiles import Profile, fold, profile_of, spread
from ratchet.cache import Cache, fingerprint

MOSTLY = 0.6
GLANCE = 64


@dataclass(frozen=True, eq=False)
class Values:
    series: pl.Series
    cache: Cache = Cache()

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
        return series.cast(pl.String).str.strip_chars().replace("", None)

    @cached_property
    def glance(self) -> pl.Series:
        return spread(self.text.drop_nulls(), GLANCE)

    @cached_property
    def numbers(self) -> pl.Series | None:
        """None unless most values are numbers. Times count in years."""
        if self.series.dtype.is_temporal():
            return self.series.dt.epoch("s") / (365.2425 * 86400) + 1970
        if self.measured:
            return self.series.cast(pl.Float64)
        if _loose_numbers(self.glance).count() < max(1, MOSTLY * len(self.glance)):
            return None
        return _loose_numbers(self.text)

    @cached_property
    def profile(self) -> Profile:
        def compute() -> Profile:
            return profile_of(self.text, self.numbers, measured=self.measured)

        if self.cache.folder is None:
            return compute()
        digest = self.series.to_frame("value").with_row_index().hash_rows().sum()
        return self.cache.value(fingerprint("profile", str(self.series.dtype), digest), Profile, compute)

    def keys_at(self, rows: list[int]) -> list[str | None]:
        text = self.text.gather(rows)
        if self.series.dtype == pl.Date:
            # A year that was padded to a date then agrees with every day of that year.
            text = text.str.strip_suffix("-01-01")
        return fold(text).to_list()


def _loose_numbers(text: pl.Series) -> pl.Series:
    """A first look at raw cells. The normalizers have the last word on what a number is."""
    numbers = text.str.replace_all(r"[\p{Sc}%\s]|,(\d{3})", "$1").str.replace(",", ".").cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)
