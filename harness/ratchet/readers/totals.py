"""Compares a figure with the column above it, roughly, before any rule has said how the numbers are written."""

import re
from collections.abc import Sequence

DECIMAL_COMMA = re.compile(r",\d\d?\D*$")


def adds_up(total: str, cells: Sequence[str]) -> bool:
    """Tell whether `total` is the sum of the cells, under either decimal mark and within what rounding explains."""
    for decimal_mark in ".,":
        stated = _amount(total, decimal_mark)
        added = sum(_amount(cell, decimal_mark) for cell in cells)
        if stated and abs(stated - added) <= abs(added) / 1000:
            return True
    return False


def is_exceeded(total: str, cells: Sequence[str]) -> bool:
    """Tell whether one cell is larger than `total` and none is negative, so that it cannot be their sum."""
    decimal_mark = "," if any(map(DECIMAL_COMMA.search, [total, *cells])) else "."
    amounts = [_amount(cell, decimal_mark) for cell in cells]
    return bool(amounts) and min(amounts) >= 0 and max(amounts) > _amount(total, decimal_mark)


def _amount(cell: str, decimal_mark: str) -> float:
    digits = re.sub(rf"[^\d{decimal_mark}]", "", cell).replace(decimal_mark, ".")
    try:
        amount = float(digits)
    except ValueError:
        return 0.0
    return -amount if cell.lstrip().startswith(("-", "(")) else amount
