"""Tells a total row and notes at the foot of a table from its last records."""

import re
from collections.abc import Sequence

from ratchet.readers.header import Row, column, kind
from ratchet.readers.options import Layout
from ratchet.workspace.errors import AmbiguityError

FOOT_ROWS = 30
WORDS = (
    r"(grand |sub-? ?|overall )?(totals?|totale|totaal|totalt|totales|total g[eé]n[eé]ral|sum|summe|summa|suma|somme"
    r"|gesamt(summe|ergebnis)?|insgesamt|razem|celkem|yhteensä|toplam|итого|всего|合計|合计|总计|総計|합계)"
)
TOTAL = re.compile(rf"\W*{WORDS}\b\W*(\(.*\))?", re.IGNORECASE)
SUBTOTAL_STARTS = ("Sub", "SUB")
SUBTOTAL = r"S(ub|UB)(?i:[- ]?totals?):? *"
FIGURE = re.compile(r"\D{0,4}\d[\d.,'\s]*([eE][-+]?\d+)?\D{0,4}")
DASHES = " -–—"
NOTE = re.compile(
    r"[#*©†]|```|--|[\w ]{2,30}:(\s|$)|\(?\d[\d,]* (rows?|records?)\b"
    r"|(end of|(generated|exported|printed|created) (on|at|by|from|\d)|page \d|copyright\b)",
    re.IGNORECASE,
)


def split_footer(name: str, rows: Sequence[Row], width: int, layout: Layout, *, whole: bool) -> dict[int, str]:
    """What each of the last rows that are not records is, by index. `whole` says that no record is above `rows`."""
    used = [index for index, row in enumerate(rows) if row.filled]
    foot: dict[int, str] = {}
    for place in range(max(1, len(used) - FOOT_ROWS), len(used)):
        row = rows[used[place]]
        # Most rows are ruled out here, before the rows above them are gathered.
        if not foot and not (_is_sparse(row, width) or _may_total(row)):
            continue
        above = [rows[index] for index in used[:place] if index not in foot and not is_subtotal(rows[index])]
        apart = bool(foot) or (used[place] > used[place - 1] + 1 and len(used) > 0.6 * used[-1])
        last = place == len(used) - 1 or all(_is_sparse(rows[n], width) or _may_total(rows[n]) for n in used[place:])
        if last and _is_total(name, row, above, layout, whole):
            foot[used[place]] = "total row"
        elif last and _is_note(row, above[-100:], width, apart):
            foot[used[place]] = "footer notes"
        else:
            foot.clear()
    return foot


def _is_sparse(row: Row, width: int) -> bool:
    return len(row.cells) < width or len(row.filled) <= max(1, width / 2)


def _is_note(row: Row, above: Sequence[Row], width: int, apart: bool) -> bool:
    text = row.filled[0]
    neighbours = column(above, next(position for position, cell in enumerate(row.cells) if cell.strip()))
    if not _is_sparse(row, width):
        return False
    if NOTE.match(text) and not any(map(NOTE.match, neighbours)):
        return len(row.filled) == 1 or len(row.cells) < width or apart
    if width == 1 or (len(row.filled) > 1 and len(row.cells) >= width):
        return False
    # Prose under a column of names could be one more name, so it must be far longer than they are.
    longest = max((len(cell.split()) for cell in neighbours), default=1)
    return len(text.split()) > (longest + 1 if apart else 2 * longest + 1)


def _is_figure(cell: str) -> bool:
    return kind(cell) != "date" and bool(FIGURE.fullmatch(cell.strip()))


def _words(row: Row) -> list[str]:
    return [cell for cell in row.filled if cell.strip(DASHES) and (TOTAL.match(cell) or not _is_figure(cell))]


def is_subtotal(row: Row) -> bool:
    """Nothing else is named so, which is why it may be anywhere in the table."""
    return bool(re.fullmatch(SUBTOTAL, row.cells[0])) and _may_total(row)


def _may_total(row: Row) -> bool:
    """A total has figures, and no word but its label, which comes first."""
    words = _words(row)
    if not words:
        return not row.cells[0].strip()
    return len(words) == 1 and words[0] == row.filled[0] and bool(TOTAL.match(words[0]))


def _is_total(name: str, row: Row, above: Sequence[Row], layout: Layout, whole: bool) -> bool:
    if layout.total == "keep" or not _may_total(row):
        return False
    figures = [(cell, column(above, position)) for position, cell in enumerate(row.cells) if _is_figure(cell)]
    sums = [whole and _adds_up(cell, cells) for cell, cells in figures]
    recent = above[-100:]
    gaps = sum(
        not "".join(row.cells[position : position + 1]).strip(DASHES) and len(column(recent, position)) == len(recent)
        for position in range(len(recent[-1].cells))
    )
    words = _words(row)
    if words and TOTAL.fullmatch(words[0]):
        small = all(_is_exceeded(cell, cells) for cell, cells in figures)
        if any(sums) or gaps > 1 or (gaps and not (figures and (whole or small))):
            return True
        if small and not gaps:
            return False
    elif not (gaps and len(above) > 1 and sums and all(sums)):
        return False
    elif not words:
        return True
    # What is left is a "Total" that does not add up, or a "Total Tools" that does.
    if layout.total == "skip":
        return True
    raise AmbiguityError(
        f"Line {row.line} of {name} is ambiguous: it may be a total row, or a record named {row.filled[0]!r}.",
        "say which with --read total=skip or --read total=keep",
    )


def _amount(cell: str, point: str) -> float:
    digits = re.sub(rf"[^\d{point}]", "", cell).replace(point, ".")
    try:
        return float(digits) * (-1 if cell.lstrip().startswith(("-", "(")) else 1)
    except ValueError:
        return 0.0


def _adds_up(total: str, cells: Sequence[str]) -> bool:
    """With either decimal mark, and within what rounding can explain."""
    pairs = [(_amount(total, point), sum(_amount(cell, point) for cell in cells)) for point in ".,"]
    return any(stated and abs(stated - added) <= abs(added) / 1000 for stated, added in pairs)


def _is_exceeded(total: str, cells: Sequence[str]) -> bool:
    point = "," if any(re.search(r",\d\d?\D*$", cell) for cell in [total, *cells]) else "."
    amounts = [_amount(cell, point) for cell in cells]
    return bool(amounts) and min(amounts) >= 0 and max(amounts) > _amount(total, point)
