"""Tells a total row from a record, and checks that the records add up to it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from ratchet.readers.layout import Layout
from ratchet.readers.rows import TextRow, cell_kind, filled_at
from ratchet.readers.table import ContentError
from ratchet.readers.totals import ColumnSum
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading

MAX_RECENT_ROWS = 100
TOTAL_WORDS = (
    r"(grand |sub-? ?|overall )?(totals?|totale|totaal|totalt|totales|total g[eé]n[eé]ral|sum|summe|summa|suma|somme"
    r"|gesamt(summe|ergebnis)?|insgesamt|razem|celkem|yhteensä|toplam|итого|всего|合計|合计|总计|総計|합계)"
)
TOTAL_LABEL = re.compile(
    rf"\W*+{TOTAL_WORDS}\b( (amount|value|sum|due|paid|sales))?\W*(\(.*\)|\d+ (rows|records))?", re.IGNORECASE
)
STATED_TOTAL = re.compile(
    rf"(?P<label>{TOTAL_WORDS}( amount| value)?) ?[:=] ?(?P<figure>[-$€£]?\d[\d.,]*)", re.IGNORECASE
)
"""This matches a total that is written as a note, in one cell."""
STATISTIC_LABEL = re.compile(r"(average|avg|mean|median|minimum|maximum|(closing|ending) balance)[.:]?", re.IGNORECASE)
SECTION_LABELS = frozenset(["Total", "TOTAL", "Total:", "TOTAL:", "Totals", "Grand Total", "Grand total"])
GROUP_TOTAL_END = " Total"
COUNT_CELL = re.compile(r"\d+ (rows|records|items|entries|transactions)", re.IGNORECASE)
SUBTOTAL_STARTS = ("Sub", "SUB")
SUBTOTAL_LABEL = r"S(ub|UB)(?i:[- ]?totals?):? *"
FIGURE = re.compile(r"\D{0,4}\d[\d.,'\s]*([eE][-+]?\d+)?\D{0,4}|\d+:\d\d(:\d\d)?")
DASHES = " -–—"

EarlierSums = Callable[[Sequence[int]], dict[int, ColumnSum]]
"""Given the positions of columns, add up the records that came before the rows in hand."""


def no_earlier_records(positions: Sequence[int]) -> dict[int, ColumnSum]:
    return dict.fromkeys(positions, ColumnSum())


def is_subtotal(row: TextRow) -> bool:
    """Tell whether a row is a subtotal. No record has such a label, so the row may be anywhere in the table."""
    return bool(re.fullmatch(SUBTOTAL_LABEL, row.cells[0])) and has_shape_of_total(row)


def has_shape_of_total(row: TextRow) -> bool:
    """Tell whether a row has no text but a first cell that begins like "Total", or no text and no first cell."""
    texts = _text_cells(row)
    if not texts:
        return not row.cells[0].strip()
    return texts == row.filled[:1] and bool(TOTAL_LABEL.match(texts[0]) or STATISTIC_LABEL.fullmatch(texts[0]))


def is_total_of_nothing(row: TextRow) -> bool:
    """Tell whether a row is a "Total" with no figure but zeros, as ends a report that has no records."""
    label, *figures = row.filled
    is_zero = all(re.fullmatch(r"\D{0,4}[0.,]+\D{0,4}|-", figure) for figure in figures)
    return bool(TOTAL_LABEL.fullmatch(label) and figures) and is_zero


def is_section_total(row: TextRow, width: int) -> bool:
    """Tell whether a row in the body of a table is a "Total" with figures and blanks, and no other word."""
    return row.cells[0] in SECTION_LABELS and 1 < len(row.filled) < width and has_shape_of_total(row)


def find_group_totals(rows: Sequence[TextRow]) -> set[int]:
    """Return the lines of rows such as "North Total" under a record of "North", which Excel's Subtotal command adds."""
    lines = set()
    for above, row in pairwise(rows):
        if not (row.cells and row.cells[0].endswith(GROUP_TOTAL_END)):
            continue
        has_only_sums = len(row.filled) < len(above.filled) and all(map(_is_figure, row.filled[1:]))
        if has_only_sums and row.cells[0] == above.cell(0) + GROUP_TOTAL_END:
            lines.add(row.line)
    return lines


def stated_total(row: TextRow) -> TextRow | None:
    """Return a note such as `Total: 60.50` as a total row, or None if it is any other note."""
    match = STATED_TOTAL.fullmatch(",".join(row.filled))
    return TextRow(row.line, [match["label"], match["figure"]]) if match else None


class TotalRows:
    """Judges the rows at the foot of one table. In each method, `above` is the last of its records."""

    def __init__(self, name: str, headers: Sequence[str], layout: Layout, earlier: EarlierSums) -> None:
        self._name = name
        self._headers = headers
        self._layout = layout
        self._earlier = earlier

    def is_total(self, row: TextRow, above: Sequence[TextRow]) -> bool:
        if self._layout.total == "keep" or not has_shape_of_total(row):
            return False
        if not above and is_total_of_nothing(row):
            return True
        texts = _text_cells(row)
        gaps = _count_gaps(row, above)
        is_expected = self._layout.total == "skip"
        if texts and TOTAL_LABEL.fullmatch(texts[0]):
            # "Total" is also the name of a company. Taking one for a total is caught when it does not add up.
            if gaps or is_expected:
                return True
            return not all(column.exceeds(figure) for figure, column in self._figures([row], above).values())
        if texts and STATISTIC_LABEL.fullmatch(texts[0]):
            return gaps > 0
        return gaps > 0 and self._has_sums(row, above, gaps)

    def _has_sums(self, row: TextRow, above: Sequence[TextRow], gaps: int) -> bool:
        """Judge a row with no label, or with one such as "Total Tools". Only its figures can make it a total."""
        texts = _text_cells(row)
        is_expected = self._layout.total == "skip"
        figures = self._figures([row], above).values()
        if not figures:
            return False
        if not all(column.rows > 1 and column.adds_up_to(figure) for figure, column in figures):
            # Such a row, with figures that are too large for a record, is a total gone wrong.
            is_likely = (is_expected or gaps > 1) and len(above) > 1
            return is_likely and all(column.readings and not column.spans(figure) for figure, column in figures)
        if texts and not is_expected:
            raise AmbiguityError(
                f"Line {row.line} of {self._name} is ambiguous: it may be a total row, "
                f"or a record named {row.filled[0]!r}.",
                "say which with --read total=skip or --read total=keep",
                [Reading("it is a total, to skip", {"total": "skip"}), Reading("it is a record", {"total": "keep"})],
                row.cells,
            )
        return True

    def check(self, totals: Sequence[TextRow], above: Sequence[TextRow]) -> None:
        """Raise ContentError unless the records agree with one of the total rows, or with all of them together."""
        totals = [row for row in totals if any(map(_is_figure, row.cells)) and not is_subtotal(row)]
        totals = [row for row in totals if not STATISTIC_LABEL.fullmatch(row.filled[0])]
        if not totals or "total" in self._layout.unchecked:
            return
        choices = [[row] for row in totals] + ([totals] if len(totals) > 1 else [])
        wrong = [self._wrong_position(rows, above) for rows in choices]
        if None not in wrong:
            is_aligned = len(totals[0].cells) >= len(self._headers)
            column = f" for column {self._headers[wrong[0] or 0]!r}" if is_aligned else ""
            raise ContentError(
                f"Line {totals[0].line} of {self._name} gives a total{column} that the records "
                "do not add up to, so some may be missing, repeated or changed.",
                "ask the partner to send it again; or use --read unchecked=total if that figure is no sum, "
                "or --read total=keep if the row is a record",
            )

    def _wrong_position(self, totals: Sequence[TextRow], above: Sequence[TextRow]) -> int | None:
        """Return the position of the first figure that the records do not explain, or None if they explain all."""
        figures = self._figures(totals, above)
        has_true_sum = any(column.adds_up_to(figure) for figure, column in figures.values())
        for position, (figure, column) in figures.items():
            if column.needs_rule or not figure.readings or column.adds_up_to(figure) or column.is_summarized_by(figure):
                continue
            if has_true_sum and not column.readings:
                continue
            is_rate = totals[0].cell(position).rstrip().endswith("%")
            if (has_true_sum or is_rate) and column.spans(figure):
                continue
            if not column.readings or len(totals[0].cells) < len(self._headers):
                # The figure may stand beside its label, and not under its column.
                others = self._sums(range(len(self._headers)), above).values()
                if any(other.adds_up_to(figure) for other in others):
                    continue
            return position
        return None

    def _figures(self, totals: Sequence[TextRow], above: Sequence[TextRow]) -> dict[int, tuple[ColumnSum, ColumnSum]]:
        """Return each figure of the rows, and the sum of the column above it, by position."""
        width = len(self._headers)
        positions = sorted(
            {place for row in totals for place, cell in enumerate(row.cells[:width]) if _is_figure(cell)}
        )
        columns = self._sums(positions, above)
        return {place: (ColumnSum.of(filled_at(totals, place)), columns[place]) for place in positions}

    def _sums(self, positions: Sequence[int], above: Sequence[TextRow]) -> dict[int, ColumnSum]:
        earlier = self._earlier(positions)
        return {place: earlier[place].plus(ColumnSum.of([row.cell(place) for row in above])) for place in positions}


def _is_figure(cell: str) -> bool:
    return cell_kind(cell) != "date" and bool(FIGURE.fullmatch(cell.strip()))


def _text_cells(row: TextRow) -> list[str]:
    """Return the cells that are neither blank, dashes, figures nor a count such as "12 rows"."""
    cells = [cell for cell in row.filled if cell.strip(DASHES) and not COUNT_CELL.fullmatch(cell)]
    return [cell for cell in cells if TOTAL_LABEL.match(cell) or not _is_figure(cell)]


def _count_gaps(row: TextRow, above: Sequence[TextRow]) -> int:
    """Count the columns that the row leaves blank although every record just above it fills them."""
    recent = above[-MAX_RECENT_ROWS:]
    if not recent:
        return 0
    blanks = [position for position in range(len(recent[-1].cells)) if not row.cell(position).strip(DASHES)]
    return sum(len(filled_at(recent, position)) == len(recent) for position in blanks)
