"""Compares a total with the column above it, before any rule has said how the numbers are written."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

DECIMAL_MARKS = ".,"
FLOAT_ERROR = 1e-11
MAX_ROUNDING_SHARE = 0.002
SCALED_OR_SIDED = r"(?i)\d ?(?:k|m|bn?|[cd]r)\W*$|^[cd]r"
"""The amounts in cells such as `1.2M` and `40 CR` cannot be added without a rule."""


class _Sum(NamedTuple):
    """The amounts in some cells under one decimal mark."""

    amounts: int = 0
    total: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf
    last: float = math.nan
    places: int = 0

    def plus(self, later: "_Sum") -> "_Sum":
        return _Sum(
            self.amounts + later.amounts,
            self.total + later.total,
            min(self.lowest, later.lowest),
            max(self.highest, later.highest),
            later.last if later.amounts else self.last,
            max(self.places, later.places),
        )

    def is_near(self, value: float, rounding: float = 0.0) -> bool:
        """Tell whether the total is `value`, as far as the places that it is written with can show."""
        return abs(self.total - value) <= 10.0**-self.places / 2 + rounding + abs(value) * FLOAT_ERROR

    @property
    def rounding(self) -> float:
        """How far the total may be from that of the amounts before they were rounded. Their errors mostly cancel."""
        unit = 10.0**-self.places
        likely = unit * min(self.amounts / 2, math.sqrt(self.amounts))
        return min(likely, max(unit, abs(self.total) * MAX_ROUNDING_SHARE))


@dataclass(frozen=True)
class ColumnSum:
    """What the cells of a column come to, under each decimal mark."""

    rows: int = 0
    filled: int = 0
    sums: tuple[_Sum, ...] = (_Sum(), _Sum())
    needs_rule: bool = False

    @classmethod
    def of(cls, cells: pl.Series | Sequence[str]) -> Self:
        texts = pl.Series(cells, dtype=pl.String).str.strip_chars()
        filled = texts.filter(texts != "")
        plain = filled.cast(pl.Float64, strict=False)
        needs_rule = plain.has_nulls() and filled.str.contains(SCALED_OR_SIDED).any()
        return cls(len(texts), len(filled), tuple(_add(filled, mark) for mark in DECIMAL_MARKS), needs_rule)

    def plus(self, later: "ColumnSum") -> "ColumnSum":
        sums = tuple(map(_Sum.plus, self.sums, later.sums))
        return ColumnSum(self.rows + later.rows, self.filled + later.filled, sums, self.needs_rule or later.needs_rule)

    @property
    def readings(self) -> list[_Sum]:
        """The sums under the marks that read most of the cells. There are none unless the column holds amounts."""
        most = max(reading.amounts for reading in self.sums)
        if self.needs_rule or most <= self.filled / 2:
            return []
        return [reading for reading in self.sums if reading.amounts == most]

    def _pairs(self, stated: "ColumnSum") -> list[tuple[_Sum, _Sum]]:
        return [(figure, column) for figure in stated.readings for column in self.readings]

    def adds_up_to(self, stated: "ColumnSum") -> bool:
        """Tell whether the cells add up to the stated figure, within what rounding explains."""
        return any(figure.is_near(column.total, column.rounding) for figure, column in self._pairs(stated))

    def is_counted_by(self, stated: "ColumnSum") -> bool:
        return any(figure.total in (self.rows, self.filled) for figure in stated.readings)

    def is_summarized_by(self, stated: "ColumnSum") -> bool:
        """Tell whether the figure is the cells' count, their mean, or the last of them, as a balance is."""
        return self.is_counted_by(stated) or any(
            figure.is_near(column.total / column.amounts, 10.0**-figure.places / 2) or figure.is_near(column.last)
            for figure, column in self._pairs(stated)
        )

    def spans(self, stated: "ColumnSum") -> bool:
        """Tell whether the figure lies among the cells, as a rate or a weighted mean does."""
        return any(column.lowest <= figure.total <= column.highest for figure, column in self._pairs(stated))

    def exceeds(self, stated: "ColumnSum") -> bool:
        """Tell whether one cell is larger than the figure and none is negative, so that it cannot be their sum."""
        pairs = self._pairs(stated)
        return bool(pairs) and all(column.lowest >= 0 and column.highest > figure.total for figure, column in pairs)


def amounts(cells: pl.Series, mark: str) -> pl.Series:
    """Return each cell as a number, given the decimal mark, or null if it holds none."""
    if mark == "." or not cells.str.contains(".", literal=True).any():
        with_points = cells if mark == "." else cells.str.replace(mark, ".", literal=True)
        plain = with_points.cast(pl.Float64, strict=False)
        if plain.is_finite().sum() == (cells != "").sum():
            return plain
    parsed = cells.str.strip_chars().alias("cell").to_frame().select(amount=_amount(_digits(mark)))
    return parsed.select(pl.when(pl.col("amount").is_finite()).then("amount")).to_series()


def decimal_mark(cells: Sequence[str]) -> str:
    """Return the mark that the amounts show. A mark that is followed by three digits may as well group them."""
    has_comma = any(re.search(r",(\d{1,2}|\d{4,})\D*$|\..*,|^\D*0,", cell) for cell in cells)
    return "," if has_comma else "."


def _digits(decimal_mark: str) -> pl.Expr:
    group_mark = "," if decimal_mark == "." else "."
    whole = rf"\d{{1,3}}(?:[{group_mark}'’\s]\d{{2,3}})*[{group_mark}'’\s]\d{{3}}|\d*"
    before = r"[^\w.,]*(?:[^\W\d]{1,3}(?:\.? |\p{Sc})|[A-Z]{3}|R)?[^\w.,]*"
    number = rf"^{before}((?:{whole})(?:[{decimal_mark}]\d+)?(?:[eE][-+]?\d+)?)\D{{0,5}}$"
    return pl.col("cell").str.extract(number).str.replace_all(rf"[{group_mark}'’\s]", "").str.replace(",", ".")


def _amount(digits: pl.Expr) -> pl.Expr:
    sign = pl.when(pl.col("cell").str.contains(r"^\D*[-−–(]|\d ?-$")).then(-1).otherwise(1)
    return digits.cast(pl.Float64, strict=False) * sign


def _add(cells: pl.Series, decimal_mark: str) -> _Sum:
    # Amounts repeat, and the patterns cost far more than finding out which do.
    counted = cells.alias("cell").to_frame().group_by("cell").len().with_columns(digits=_digits(decimal_mark))
    parsed = counted.with_columns(amount=_amount(pl.col("digits"))).filter(pl.col("amount").is_finite())
    if parsed.is_empty():
        return _Sum()
    summary = parsed.select(
        amounts=pl.col("len").sum(),
        total=(pl.col("amount") * pl.col("len")).sum(),
        lowest=pl.col("amount").min(),
        highest=pl.col("amount").max(),
        last=pl.col("amount").filter(pl.col("cell") == cells[-1]).first().fill_null(math.nan),
        places=pl.col("digits").str.extract(r"\.(\d+)").str.len_bytes().max().fill_null(0),
    )
    return _Sum(*summary.row(0))
