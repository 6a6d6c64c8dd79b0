"""What the digits of a column show about its decimal mark."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ratchet.adapters.values.numbers import DigitReadings, NumberParts, digit_readings, split_number


class MarkVotes(NamedTuple):
    point: list[str]  # the cells that need a decimal point
    comma: list[str]  # the cells that need a decimal comma
    either: dict[str, DigitReadings]  # the cells that give one value with a point and another with a comma


def vote_on_mark(odd: Mapping[str, NumberParts], plain: Iterable[str], *, typed: bool) -> MarkVotes:
    """Sort cells by the decimal mark that they need. `typed` says that the file stores numbers as numbers."""
    votes = MarkVotes([cell for cell in plain if "." in cell], [], {})
    for (cell, parts), readings in zip(odd.items(), digit_readings(odd.values()), strict=True):
        if readings.with_point == readings.with_comma:
            continue
        if not readings.with_comma:
            votes.point.append(cell)
        elif not readings.with_point:
            votes.comma.append(cell)
        elif parts.exponent or (typed and cell.lstrip("-") == readings.with_point):
            # No one groups the digits before an exponent, and a typed cell has no grouping at all.
            side = votes.point if "." in cell else votes.comma
            side.append(cell)
        else:
            votes.either[cell] = readings
    return votes


def mark_of_other_columns(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the cells that read in one way only, or None if they show none or both."""
    marks = set()
    for with_point, with_comma in digit_readings(filter(None, map(split_number, cells))):
        if bool(with_point) != bool(with_comma):
            marks.add("." if with_point else ",")
    return marks.pop() if len(marks) == 1 else None
