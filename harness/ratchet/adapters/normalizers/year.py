"""The `year` normalizer, which takes the options of `date`."""

import re
from collections.abc import Collection
from typing import Any

import polars as pl

from ratchet.adapters.normalizers import date
from ratchet.adapters.rules.normalizer import CellParser, Normalizer
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import (
    CellError,
)
from ratchet.workspace.files import Files

_BARE_YEAR = re.compile(r"[1-9][0-9]{3}(\.0+)?")


def build(rule: date.DateOptions, field: FieldSpec, files: Files) -> CellParser:
    parse_moments = date.moment_parser(rule, lambda moment: moment.year)
    as_number = "integer" in field.types

    def parse(cells: list[str]) -> list[Any]:
        dates = [cell for cell in cells if not _BARE_YEAR.fullmatch(cell)]
        from_dates = dict(zip(dates, parse_moments(dates), strict=True))
        years = [from_dates.get(cell) or int(cell[:4]) for cell in cells]
        if as_number:
            return years
        return [year if isinstance(year, CellError) else f"{year:04}" for year in years]

    return CellParser(pl.Int64() if as_number else pl.String(), parse)


def are_years(cells: Collection[str]) -> bool:
    """Return False for a column that has whole numbers, most of which do not have four digits, or years BCE."""
    if sum(cell[0] == "-" and cell[1:].isdigit() for cell in cells) > 1:
        return False  # A single negative number is more likely a placeholder.
    widths = [len(cell) for cell in cells if cell.isdigit()]
    return widths.count(4) * 2 >= len(widths)


YEAR = Normalizer(
    description="A year of four digits, or the year of a date",
    options=date.DateOptions,
    build=build,
    fit=date.fit,
    check=date.check,
)
