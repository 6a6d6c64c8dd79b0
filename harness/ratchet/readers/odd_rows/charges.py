"""Finds the taxes and charges that an invoice lists between the subtotal of its records and its total."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from ratchet.readers.odd_rows.figures import HALF_CENT
from ratchet.readers.odd_rows.verdicts import OddRow, Verdicts
from ratchet.readers.rows import TextRow
from ratchet.readers.total_rows import has_shape_of_total
from ratchet.readers.totals import ColumnSum

MAX_CHARGES = 6
MAX_FOOT_ROWS = 15


class InvoiceFoot(NamedTuple):
    charges: Sequence[TextRow]
    total: TextRow
    net_total: TextRow
    """The total's row, with the subtotal's figure. This is what the records alone add up to."""

    @property
    def verdicts(self) -> Verdicts:
        """Some schemas take a charge for a record, so these rows are always asked about."""
        odd = {
            row.line: OddRow("subtotal", is_sure=False, phrase="a tax or charge on the subtotal")
            for row in self.charges
        }
        return odd | {self.total.line: OddRow("total", is_sure=False)}


def find_invoice_foot(rows: Sequence[TextRow], subtotals: Collection[int]) -> InvoiceFoot | None:
    """Return the last rows of a table, if a subtotal and the rows under it add up to a total.

    `subtotals` gives the lines of the rows that add up records.
    """
    foot = [row for row in rows[-MAX_FOOT_ROWS:] if row.filled]
    for start, subtotal in enumerate(foot):
        if start == 0 or subtotal.line not in subtotals:
            continue
        position = subtotal.extent - 1
        for end in range(min(len(foot) - 1, start + MAX_CHARGES + 1), start + 1, -1):
            total, charges = foot[end], foot[start + 1 : end]
            is_record = len(total.filled) >= len(foot[start - 1].filled) and not has_shape_of_total(total)
            full = max(len(foot[start - 1].filled), len(subtotal.filled) + 1)
            is_record = is_record or all(len(row.filled) >= full for row in charges)
            is_group = any(row.line in subtotals for row in charges) or total.cells[0] == subtotal.cells[0] != ""
            if not (is_record or is_group) and _adds_up([row.cell(position) for row in foot[start : end + 1]]):
                cells = [*total.cells[:position], subtotal.cells[position], *total.cells[position + 1 :]]
                return InvoiceFoot(charges, total, TextRow(total.line, cells))
    return None


def _adds_up(cells: Sequence[str]) -> bool:
    """Tell whether the last figure is the first with the others added or, as a discount may be, taken off."""
    sums = [ColumnSum.of([cell]) for cell in cells]
    if not (sums[0].readings and sums[-1].readings):
        return False
    for mark in range(len(sums[0].sums)):
        first, *charges, last = (one.sums[mark].total for one in sums)
        signed = product(*((charge, -charge) for charge in charges))
        if first and any(abs(first + sum(some) - last) < HALF_CENT for some in signed):
            return True
    return False
