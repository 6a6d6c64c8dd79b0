"""Finds the least and the greatest cell of a column of numbers or dates, before any rule says how to read it."""

from dataclasses import dataclass

import polars as pl

MAX_TRIED = 200
DATE_FORMATS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y")
DATE_FORMATS_WITH_SHORT_YEARS = ("%d.%m.%y", "%d/%m/%y", "%m/%d/%y")
_CURRENCY = r"\p{Sc}|^[A-Z]{3}\s|\s[A-Z]{3}$|[\s'%+]"


@dataclass(frozen=True)
class Ordering:
    """A way to read cells that puts them in order."""

    name: str
    value: pl.Expr
    """This reads the column `cell`, and is null where it cannot."""

    def extremes(self, cells: pl.Series) -> list[str]:
        """Return the least and the greatest cell, or nothing if it reads none."""
        values = cells.to_frame("cell").select(self.value).to_series()
        positions = [values.arg_min(), values.arg_max()]
        return [cells[position] for position in positions if position is not None]


def find_ordering(cells: pl.Series) -> Ordering | None:
    """Return the ordering that reads most of these cells, if it reads over half. Its name has any that does as well."""
    distinct = cells.filter(cells.str.strip_chars() != "").unique(maintain_order=True)
    tried = distinct.gather_every(len(distinct) // MAX_TRIED + 1).to_frame("cell")
    if tried["cell"].str.contains(r"\d").sum() <= tried.height / 2:
        return None
    orderings = [_number(".", ","), _number(",", "."), *map(_date, DATE_FORMATS + DATE_FORMATS_WITH_SHORT_YEARS)]
    values = tried.select(ordering.value.alias(ordering.name) for ordering in orderings)
    best = max(orderings, key=lambda ordering: values[ordering.name].count())
    read = values[best.name]
    if read.count() <= tried.height / 2:
        return None
    rivals = [other.name for other in values if other.count() == read.count() and not other.equals(read)]
    return Ordering(f"{best.name}, though they also read as {rivals[0]}", best.value) if rivals else best


def _number(mark: str, grouping: str) -> Ordering:
    text = pl.col("cell").str.strip_chars().str.replace_all(_CURRENCY, "").str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
    is_number = text.str.contains(rf"^-?([0-9]{{1,3}}([{grouping}][0-9]{{3}})+|[0-9]*)([{mark}][0-9]+)?$")
    plain = text.str.replace_all(grouping, "", literal=True).str.replace(mark, ".", literal=True)
    name = "numbers" if mark == "." else "numbers with a decimal comma"
    return Ordering(name, pl.when(is_number).then(plain.cast(pl.Float64, strict=False)))


def _date(date_format: str) -> Ordering:
    """Whatever follows the day, such as a time, is passed over."""
    pattern = date_format.replace(".", r"\.").replace("%Y", "[0-9]{4}").replace("%y", "[0-9]{2}")
    pattern = pattern.replace("%d", "[0-9]{1,2}").replace("%m", "[0-9]{1,2}").replace("%b", "[A-Za-z]{3}")
    day = pl.col("cell").str.extract(rf"^\s*({pattern})(?:[^0-9]|$)")
    return Ordering(f"dates {date_format}", day.str.to_date(date_format, strict=False))
