"""A sheet's cells, and what its markup says of them that their values do not."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ratchet.readers.formats.workbook_numbers import NumberFormat

SheetCells = list[list[str]]


class Place(NamedTuple):
    """A cell's row as the spreadsheet numbers it, and its column counted from 0."""

    row: int
    column: int


@dataclass(frozen=True)
class Markup:
    uncomputed: list[Place] = field(default_factory=list)
    """The formulas that were saved without a result."""
    merged: dict[Place, Place] = field(default_factory=dict)
    """From the top left of each merged cell to its bottom right."""
    formats: dict[Place, NumberFormat] = field(default_factory=dict)
    """The number formats that may change what a cell means."""
    durations: dict[Place, str] = field(default_factory=dict)
    """The durations that python-calamine leaves as they are stored, each as it is shown."""


def read_cell(cells: SheetCells, place: Place) -> str:
    """Return a cell, which is blank if it is beyond the sheet."""
    return cells[place.row - 1][place.column] if _has(cells, place) else ""


def write_cells(cells: SheetCells, values: dict[Place, str]) -> None:
    for place, value in values.items():
        if _has(cells, place):
            cells[place.row - 1][place.column] = value


def count_filled(cells: SheetCells, row: int) -> int:
    return sum(map(bool, cells[row - 1])) if row <= len(cells) else 0


def _has(cells: SheetCells, place: Place) -> bool:
    return 0 < place.row <= len(cells) and place.column < len(cells[place.row - 1])
