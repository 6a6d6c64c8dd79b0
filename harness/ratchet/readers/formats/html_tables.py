"""Parses a web page as a browser does, and gives the cells of its tables. Nothing is fetched or run."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ratchet.readers import limits
from ratchet.readers.formats.delimited.dialect import FORMULA
from ratchet.readers.formats.workbook_markup import Place, SheetCells
from ratchet.readers.rows import cell_kind
from ratchet.workspace.errors import InputError

MAX_HEADER_ROWS = 10
LINE_BREAK = "\ue000"
"""This stands for a break while the spaces and line ends of the source, which mean nothing, are folded."""
SPACES = re.compile(r"[ \t\r\n\f]+")
UNSEEN = "script, style, template, span.sortkey, sup:has(a[href*='#']), a[href*='#'] > sup"
"""A superscript that links to a place in a page is the mark of a footnote."""
HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
SHIFTED_DIGITS = {
    "sup, span[style*='vertical-align'][style*='super']": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
    "sub, span[style*='vertical-align'][style*='sub']": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}


@dataclass
class PageTable:
    cells: SheetCells = field(default_factory=list)
    merged: dict[Place, Place] = field(default_factory=dict)
    caption: str = ""
    has_header_cells: bool = False

    @property
    def width(self) -> int:
        return max(map(len, self.cells), default=0)

    @cached_property
    def headers(self) -> list[str]:
        """The first row that fills most of the columns, which is what tells one table from another."""
        rows = [[cell for cell in row if cell] for row in self.cells[:MAX_HEADER_ROWS]]
        fullest = max(map(len, rows))
        return next(row for row in rows if len(row) > fullest / 2 or not fullest)

    def is_continued_by(self, other: "PageTable") -> bool:
        """Tell whether this is only a header, which a page splits off so that the other's rows scroll under it."""
        if len(self.cells) > 1 or other.width != self.width or other.has_header_cells or other.caption:
            return False
        return all(cell_kind(cell) == "text" for cell in self.headers)

    def extend(self, other: "PageTable") -> None:
        above = len(self.cells)
        for first, last in other.merged.items():
            self.merged[Place(first.row + above, first.column)] = Place(last.row + above, last.column)
        self.cells += other.cells


def read_tables(name: str, page: str) -> list[PageTable]:
    """Return the tables that hold data. Those that only lay the page out are left out, and split ones are joined."""
    tree = LexborHTMLParser(page)
    _remove_unseen(tree)
    _write_as_shown(tree)
    tables: list[PageTable] = []
    by_header: dict[tuple[int, tuple[str, ...]], PageTable] = {}
    for node in tree.css("table"):
        rows = _rows_of(node)
        if _is_layout(rows) or not any(map(any, (table := _read_table(name, rows, len(page))).cells)):
            continue
        table.caption = "".join(_text(child) for child in node.iter() if child.tag == "caption")
        header = (table.width, tuple(table.headers))
        if header in by_header:
            by_header[header].extend(table)
        elif tables and tables[-1].is_continued_by(table):
            tables[-1].extend(table)
        else:
            tables.append(table)
            by_header[header] = table
    return tables


def _remove_unseen(tree: LexborHTMLParser) -> None:
    """Remove what is no part of a cell's value. Hidden rows and columns stay, as they do in a workbook."""
    for node in reversed(tree.css(UNSEEN)):
        node.decompose()
    for node in reversed(tree.css(":is(td, th) :is([hidden], [style]):not(table, thead, tbody, tfoot, tr, td, th)")):
        is_hidden = "hidden" in node.attributes or HIDDEN.search(node.attributes.get("style") or "")
        if is_hidden and not node.css_first("table"):
            node.decompose()


def _write_as_shown(tree: LexborHTMLParser) -> None:
    """Make the text of each cell what a reader sees. A raised digit stays raised, so it never joins a number."""
    for selector, digits in SHIFTED_DIGITS.items():
        for node in reversed(tree.css(selector)):
            node.insert_after(node.text().translate(digits))
            node.decompose()
    for node in tree.css("td input[value]:not([type]), td input[value][type=text]"):
        node.insert_after(node.attributes["value"] or "")
    for node in tree.css("table br, table p, table div, table li, table table tr"):
        node.insert_before(LINE_BREAK)
        node.insert_after(LINE_BREAK)
    for node in tree.css("table table td"):
        node.insert_after(" ")


def _rows_of(table: LexborNode) -> list[list[LexborNode]]:
    """Return a table's own rows as they are shown. The source may have the foot above the body."""
    groups = [group for tag in ("thead", "tbody", "tfoot") for group in table.iter() if group.tag == tag]
    rows = [row for group in groups for row in group.iter() if row.tag == "tr"]
    return [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]


def _is_layout(rows: list[list[LexborNode]]) -> bool:
    """Tell whether a table only frames others. One with a header of its own may have tables in its records."""
    top = rows[:MAX_HEADER_ROWS]
    if any(cell.tag == "th" for row in top for cell in row):
        return False
    inner_rows = [sum(len(cell.css("tr")) for cell in row) for row in top]
    return any(inner_rows[:1]) or sum(count > 1 for count in inner_rows) == 1


def _read_table(name: str, rows: list[list[LexborNode]], page_size: int) -> PageTable:
    table = PageTable(has_header_cells=any(row and row[-1].tag == "th" for row in rows[:1]))
    covered_until: dict[int, int] = {}
    """By column, the last row that a cell above reaches."""
    width = 0
    for number, row in enumerate(rows, 1):
        cells: list[str] = []
        for cell in row:
            while covered_until.get(len(cells), 0) >= number:
                cells.append("")
            first = Place(number, len(cells))
            attributes = cell.attributes
            across, down = _span(attributes.get("colspan")), _span(attributes.get("rowspan"))
            cells += [_text(cell), *[""] * (across - 1)]
            if across > 1 or down > 1:
                table.merged[first] = Place(min(number + down - 1, len(rows)), len(cells) - 1)
                covered_until |= dict.fromkeys(range(first.column, len(cells)), number + down - 1)
            limits.check_columns(name, len(cells))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        if limits.is_too_sparse(width * len(rows), page_size):
            raise InputError(f"{name} has a table that is nearly all blank cells.", "ask the partner for CSV")
        table.cells.append(cells)
    table.cells = [cells + [""] * (width - len(cells)) for cells in table.cells]
    return table


def _span(attribute: str | None) -> int:
    digits = attribute and re.match(r"\s*([0-9]{1,5})", attribute)
    return max(1, int(digits[1])) if digits else 1


def _text(cell: LexborNode) -> str:
    lines = SPACES.sub(" ", cell.text()).split(LINE_BREAK)
    text = "\n".join(filter(None, map(str.strip, lines)))
    return formula[1] if (formula := FORMULA.fullmatch(text)) else text
