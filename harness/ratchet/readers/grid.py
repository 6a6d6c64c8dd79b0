"""Sorts the rows of a sheet or of delimited text into the header, records, and rows to skip."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest

import polars as pl

from ratchet.readers import limits
from ratchet.readers.columns import ROW, Wanted, fold
from ratchet.readers.file_format import OptionPhrases
from ratchet.readers.footer import find_footer, may_be_footer
from ratchet.readers.layout import Layout
from ratchet.readers.odd_rows import MAX_FIRST_ROWS, OddRowFinder
from ratchet.readers.odd_rows.charges import find_invoice_foot
from ratchet.readers.odd_rows.verdicts import OddRow, Verdicts, check_kept, is_skipped
from ratchet.readers.rows import COMMENT_START, TextRow, cell_kind, filled_at
from ratchet.readers.statements import Statements
from ratchet.readers.table import ContentError, SkipCounter, SkipKind, rows_frame
from ratchet.readers.table_top import TableTop, read_top
from ratchet.readers.total_rows import (
    SECTION_LABELS,
    SUBTOTAL_STARTS,
    EarlierSums,
    TotalRows,
    find_group_totals,
    is_section_total,
    is_subtotal,
)
from ratchet.workspace.errors import AmbiguityError, InputError
from ratchet.workspace.readings import Reading

ODD_ROW_PHRASES = {"ask": "skipped where they are plain", "skip": "skipped", "keep": "kept"}
GRID_OPTIONS: OptionPhrases = {
    "header_line": lambda line: f"header on line {line}",
    "header_rows": lambda rows: f"a header of {rows} rows",
    "odd_rows": lambda odd: f"headings, balances and the like are {ODD_ROW_PHRASES[str(odd)]}",
    "columns": lambda _: "no header row",
    "short_rows": lambda _: "short rows padded",
    "total": lambda total: f"a last row named Total is {'skipped' if total == 'skip' else 'a record'}",
    "notes": lambda notes: f"a last row like a note is {'skipped' if notes == 'skip' else 'a record'}",
    "section": lambda section: f"section {section!r}",
}
"""These `[read]` options apply to every format that is made of rows of cells."""

MAX_MEASURED_ROWS = 100
FIGURED_KINDS = ("subtotal", "balance")

FindOddRows = Callable[[pl.DataFrame], Verdicts]
"""Given a frame of a table's rows, return at least the odd ones among them, by source row number."""


class RowAccount(SkipCounter):
    """Counts the records and the skipped rows of one read, and keeps what the skipped rows say of the file."""

    def __init__(self, grid: "Grid") -> None:
        super().__init__()
        self.records = 0
        self.statements = Statements(grid.name, grid.layout)
        for kind, row in grid.skipped_above:
            self.skip(kind, row)
        self.row_options: dict[str, object] = {"header_rows": grid.top.header_rows}
        for row in grid.top.descriptions:
            self.skip_odd("description", row)

    def add_records(self, records: int, *, is_last: bool) -> None:
        self.records += records
        if is_last:
            self.statements.check(self.records)

    def skip_odd(self, kind: SkipKind, row: TextRow) -> None:
        """Count a row that is skipped only as `odd_rows` allows."""
        self.add(kind, row.line)
        self.row_options["odd_rows"] = "ask"
        if kind == "note":
            self.statements.add(row, is_footer=False, is_of_section=True)

    def skip(self, kind: SkipKind, row: TextRow) -> None:
        self.add(kind, row.line)
        if kind in ("title", "comment", "total", "note"):
            self.statements.add(row, is_footer=kind == "note")


@dataclass(frozen=True)
class Grid:
    """The shape of a table, as its first rows show it."""

    name: str
    layout: Layout
    headers: list[str]
    start: int
    """The index of the first row that may be a record."""
    skipped_above: list[tuple[SkipKind, TextRow]]
    """Each row before `start`, other than the header and its descriptions, with its kind."""
    top: TableTop
    first_rows: Sequence[TextRow]
    usual_length: int
    """How many cells a row usually has. This is more than `width` where rows end in a delimiter."""
    rows_below: Sequence[TextRow]
    """All the rows from `start` on that were measured."""

    @property
    def titles(self) -> list[str]:
        return [" ".join(row.filled) for kind, row in self.skipped_above if kind in ("title", "comment")]

    @cached_property
    def width(self) -> int:
        return len(self.headers)

    @cached_property
    def last_column_is_filled(self) -> bool:
        body = list(_full_rows(self.top.header, self.rows_below))
        return len(filled_at(body, self.width - 1)) == len(body)

    @cached_property
    def header_starts(self) -> frozenset[str]:
        """How a later header may begin. Files that were joined end to end keep their byte-order marks."""
        names = {header for header in self.headers if header.strip()} | {self.headers[0]}
        cased = {variant for name in names for variant in (name, name.lower(), name.upper(), name.title())}
        return frozenset(start for name in cased for start in (name, f"\ufeff{name}", f'\ufeff"{name}"'))

    @cached_property
    def _folded_headers(self) -> list[str]:
        return list(map(fold, self.headers))

    @cached_property
    def odd_row_finder(self) -> OddRowFinder:
        rows, _ = self.sort_plain_rows(self.first_rows)
        return OddRowFinder(rows, self.width, self.top.page_top)

    def sort_plain_rows(self, rows: Sequence[TextRow]) -> tuple[list[TextRow], dict[int, SkipKind]]:
        """Return the rows that may be records, and by line the kind of those that need no evidence to be skipped."""
        kinds: dict[int, SkipKind] = {row.line: kind for row in rows if (kind := self._kind_to_skip(row))}
        if self.layout.total != "keep":
            kinds |= dict.fromkeys(find_group_totals(rows), "subtotal")
        return [row for row in rows if row.line not in kinds], kinds

    def find_odd_rows(self, frame: pl.DataFrame) -> Verdicts:
        """Return the odd rows of a table that is all in one frame."""
        if self.layout.odd_rows == "keep":
            return {}
        return self.odd_row_finder.find_in_whole(frame)

    def are_all_records(self, table: pl.DataFrame, *, is_watched: bool = True) -> bool:
        """Tell whether a whole table of full rows, with none to skip on sight, has no footer and no odd row either."""
        last_row = TextRow(0, [cells[-1] or "" for cells in table if cells.name != ROW])
        return not may_be_footer(last_row, self.width) and not (is_watched and self.find_odd_rows(table))

    def records(
        self, rows: Sequence[TextRow], account: RowAccount, earlier: EarlierSums | None, find_odd: FindOddRows | None
    ) -> pl.DataFrame:
        """Return the records among `rows`, and count every row in `account`.

        Give `earlier` if the table ends with these rows. It is then held to its own counts and totals.
        """
        candidates, kinds = self.sort_plain_rows(rows)
        frame = rows_frame(candidates, self.width)
        odd = find_odd(frame) if find_odd else {}
        footed = rows
        if earlier and self.layout.odd_rows not in (None, "keep"):
            odd, footed = self._with_charges(rows, kinds, odd)
        settled = {line: row.kind for line, row in odd.items() if is_skipped(self.layout, row)}
        if earlier:
            kinds |= self._find_footer(footed, earlier, kinds | settled, odd)
        skipped = []
        for row in rows:
            if row.line in kinds:
                account.skip(kinds[row.line], row)
            elif row.line in settled:
                account.skip_odd(settled[row.line], row)
            elif row.cells[0] in SECTION_LABELS and self._is_section_total(row):
                account.skip("subtotal", row)
            else:
                if len(row.cells) != self.width or row.line in odd:
                    self._check_record(row, odd.get(row.line))
                continue
            skipped.append(row.line)
        frame = frame.filter(~pl.col(ROW).is_in(skipped)) if skipped else frame
        account.add_records(frame.height, is_last=earlier is not None)
        return frame

    def _with_charges(
        self, rows: Sequence[TextRow], kinds: dict[int, SkipKind], odd: Verdicts
    ) -> tuple[Verdicts, Sequence[TextRow]]:
        """Return the odd rows with an invoice's charges, and the rows with its total less any that are skipped."""
        known = {line: row.kind for line, row in odd.items()} | kinds
        foot = find_invoice_foot(rows, {line for line, kind in known.items() if kind in ("subtotal", "total")})
        if foot is None or self.layout.total == "keep":
            return odd, rows
        if self.layout.odd_rows == "skip":
            rows = [foot.net_total if row is foot.total else row for row in rows]
        return odd | foot.verdicts, rows

    def _find_footer(
        self, rows: Sequence[TextRow], earlier: EarlierSums, known: dict[int, SkipKind], odd: Verdicts
    ) -> dict[int, SkipKind]:
        totals = TotalRows(self.name, self.headers, self.layout, earlier)
        try:
            return find_footer(self.name, rows, self.width, self.layout, totals, known)
        except ContentError:
            if self.layout.odd_rows == "keep" and (kept := self._kept_totals(rows)):
                return self._find_footer_without(kept, rows, earlier, known)
            # An odd row that was added in with the records is the likelier cause of a wrong total.
            for row in rows[:-1]:
                if row.line in odd and row.line not in known and row.cells[0] not in SECTION_LABELS:
                    check_kept(self.name, self.layout, row.line, row.cells, odd[row.line], stops_anyway=True)
            raise

    def _kept_totals(self, rows: Sequence[TextRow]) -> dict[int, SkipKind]:
        """Return the sure totals and balances among rows that are all read as records."""
        frame = rows_frame(self.sort_plain_rows(rows)[0], self.width)
        odd = self.odd_row_finder.find_in_whole(frame)
        return {line: row.kind for line, row in odd.items() if row.is_sure and row.kind in FIGURED_KINDS}

    def _find_footer_without(
        self, kept: dict[int, SkipKind], rows: Sequence[TextRow], earlier: EarlierSums, known: dict[int, SkipKind]
    ) -> dict[int, SkipKind]:
        """Find the footer, and leave the `kept` rows out of the sums that its total is held to."""
        if earlier([0])[0].rows and "total" not in self.layout.unchecked:
            raise ContentError(
                f"The total of {self.name} cannot be checked, as the totals of its groups are kept among the records.",
                "use --read unchecked=total, or --read odd_rows=ask to skip them",
            )
        totals = TotalRows(self.name, self.headers, self.layout, earlier)
        return find_footer(self.name, rows, self.width, self.layout, totals, known | kept)

    def _kind_to_skip(self, row: TextRow) -> SkipKind | None:
        """Return what a row in the body of the table is, or None if it is a record."""
        cells = row.cells
        first = cells[0] if cells else ""
        if not first.strip() and not "".join(cells).strip():
            return "blank"
        if first in self.header_starts and self._is_header(row):
            return "repeated header"
        if first.startswith(SUBTOTAL_STARTS) and self.layout.total != "keep" and is_subtotal(row):
            return "subtotal"
        if len(cells) < self.width and first.startswith(COMMENT_START):
            return "comment"
        return None

    def _is_section_total(self, row: TextRow) -> bool:
        """Tell whether a "Total" above the foot is to be skipped. Raise ContentError unless the layout says."""
        if self.layout.total == "keep" or not is_section_total(row, self.width):
            return False
        if "total" not in self.layout.unchecked:
            raise ContentError(
                f"Line {row.line} of {self.name} may be the total of a section, or a record named Total.",
                "use --read unchecked=total to skip such rows, or --read total=keep if they are records",
            )
        return True

    def _is_header(self, row: TextRow) -> bool:
        """Tell whether a row is the header again. Raise ContentError if it has the columns in another order."""
        headers = self._folded_headers
        if row.cells[0] in self.headers[:1] and row.cells[1 : self.width] == self.headers[1:]:
            return True
        names = [fold(cell.removeprefix("\ufeff").strip('"')) for cell in row.cells]
        # In a list of single values, one that differs from the header in its case is a value.
        if names[: self.width] == headers and (self.width > 1 or row.cells[0].startswith("\ufeff")):
            return True
        known = {name for name in set(names).intersection(headers) if name and cell_kind(name) == "text"}
        is_moved = any(name in known and name != header for name, header in zip_longest(names, headers))
        if is_moved and len(known) > max(1, len(row.filled) / 2) and next(filter(None, headers)) in known:
            raise ContentError(
                f"Line {row.line} of {self.name} is a second header with the columns in another order, "
                "so the values below it would go to the wrong fields.",
                "split the file at that line, and read the parts as two files",
            )
        return False

    def _check_record(self, row: TextRow, odd: OddRow | None) -> None:
        """Raise an error if a row is odd and nobody has said to keep it, or cannot have one cell for each column."""
        is_too_short = len(row.cells) < self.width and self.layout.short_rows == "refuse"
        if odd and (odd.is_sure or not is_too_short):
            check_kept(self.name, self.layout, row.line, row.cells, odd, stops_anyway=is_too_short)
        if len(row.cells) <= self.width:
            is_heading = odd is not None and odd.is_sure
            if is_too_short and not is_heading:
                raise self._short_row_error(row)
        # A blank surplus can be the last cell, pushed along by a stray delimiter, unless that cell is never blank.
        elif row.extent > self.width or not (len(row.cells) == self.usual_length or self.last_column_is_filled):
            raise self._long_row_error(row)

    def _short_row_error(self, row: TextRow) -> AmbiguityError:
        return AmbiguityError(
            f"{self._describe_length(row)}: the row is short, so either it was cut off or broken, "
            "or its last cells are blank.",
            "correct that line or, if the partner leaves out blank cells at the end, use --read short_rows=pad",
            [Reading("its last cells are blank, as are those of any other short row", {"short_rows": "pad"})],
            row.cells,
        )

    def _long_row_error(self, row: TextRow) -> InputError:
        next_step = "correct that line"
        if self.width == 1:
            next_step += ", or use --read delimiter=none if each line is one value"
        return InputError(
            f"{self._describe_length(row)}: more values than headers, so a cell may hold an unquoted delimiter.",
            next_step,
        )

    def _describe_length(self, row: TextRow) -> str:
        values = "1 value" if len(row.cells) == 1 else f"{len(row.cells)} values"
        columns = "1 column" if self.width == 1 else f"{self.width} columns"
        return f"Line {row.line} of {self.name} has {values} for {columns}"


def find_grid(name: str, rows: Sequence[TextRow], layout: Layout, wanted: Wanted) -> Grid:
    """Find the header among a table's first rows, and measure the rows below it."""
    limits.check_columns(name, max((row.extent for row in rows[:MAX_MEASURED_ROWS]), default=0))
    top = read_top(name, rows, layout, wanted)
    header, start = top.header, top.end
    below = rows[start:]
    width = _width(header, below)
    return Grid(
        name=name,
        layout=layout,
        headers=header.cells[:width],
        start=start,
        skipped_above=top.skipped,
        top=top,
        first_rows=rows[start : start + MAX_FIRST_ROWS],
        usual_length=_usual_length(header, below, width),
        rows_below=below,
    )


def _full_rows(header: TextRow, rows: Sequence[TextRow]) -> Iterator[TextRow]:
    """Yield the rows that are not blank, and have a cell under each of the header's names."""
    named = header.extent
    return (row for row in rows if len(row.cells) >= named and "".join(row.cells).strip())


def _width(header: TextRow, below: Sequence[TextRow]) -> int:
    """Count the columns. A value beyond the last header makes a nameless one only if every row has a cell there."""
    width = header.extent
    body = list(_full_rows(header, below)) if len(header.cells) > width else []
    shortest = min(len(row.cells) for row in [header, *body])
    if shortest > width:
        for row in body:
            if width < row.extent <= shortest:
                width = row.extent
    return width


def _usual_length(header: TextRow, below: Sequence[TextRow], width: int) -> int:
    lengths = [len(row.cells) for row in islice(_full_rows(header, below), MAX_MEASURED_ROWS) if row.extent <= width]
    commonest = max(sorted(set(lengths)), key=lengths.count, default=width)
    # Rows may be longer than the header only if two or more are, and at most one is not.
    if commonest > len(header.cells) and lengths.count(commonest) < max(2, len(lengths) - 1):
        return width
    return commonest
