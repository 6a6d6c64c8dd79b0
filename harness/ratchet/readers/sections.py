"""Finds the tables of a sheet or a text that holds several, one under another, and takes the one that is pinned."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from ratchet.readers.choices import MAX_TOP_ROWS, Choice, offer_tables
from ratchet.readers.columns import fold
from ratchet.readers.layout import Layout
from ratchet.readers.likeness import MAX_COMPARED_ROWS, PLACEHOLDER, compare
from ratchet.readers.rows import TextRow, cell_kind, filled_at
from ratchet.readers.table import ContentError, SkipCounter, SkipKind, Skipped
from ratchet.workspace.errors import DriftError

MIN_STREAMED_ROWS = 200
MARKED_KINDS: dict[str, SkipKind] = {"total": "total", "subtotal": "subtotal", "notes": "note"}
"""What a row is, where a column after the section's name says so."""


@dataclass
class Section:
    """A header and the rows under it."""

    rows: list[TextRow]
    title: str = ""
    is_named: bool = False
    """Whether the title is a name that stays the same in each delivery. One above a table may hold a date."""
    marked: dict[int, SkipKind] = field(default_factory=dict)
    """By line, the rows that the file itself marks as no records."""

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(self.rows[0].filled)

    @property
    def header_text(self) -> str:
        return ", ".join(self.headers)

    @property
    def identity(self) -> tuple[str, ...]:
        """Sections for which this is the same are parts of one table."""
        return (self.title if self.is_named else "", *map(fold, self.headers))


def take_section(name: str, rows: Sequence[TextRow], layout: Layout) -> tuple[Sequence[TextRow], list[Skipped]]:
    """Return the rows of the pinned section, or all if none is pinned, and the count of the others."""
    if layout.section is None:
        offer_sections(rows, layout)
        return rows, []
    parts = _pinned(name, find_sections(rows, layout.section), layout.section)
    taken = [row for part in parts for row in part.rows]
    lines = {row.line for row in taken}
    marked = {line: kind for part in parts for line, kind in part.marked.items()}
    counter = SkipCounter()
    for row in rows:
        if row.line not in lines:
            counter.add(marked.get(row.line, "other section" if row.filled else "blank"), row.line)
    return taken, counter.skipped


def with_skipped(own: Sequence[Skipped], others: Sequence[Skipped]) -> list[Skipped]:
    """Add up the rows that were skipped within a section and outside it."""
    if not others:
        return list(own)
    counter = SkipCounter()
    for skipped in sorted([*own, *others], key=lambda skipped: skipped.line):
        counter.add(skipped.what, skipped.line, skipped.rows)
    return counter.skipped


def offer_sections(rows: Sequence[TextRow], layout: Layout) -> None:
    """Offer the tables among the rows, if there are several and the user has not said where the header is."""
    if layout.section is None and not (layout.header_line or layout.columns):
        offer_tables(layout, lambda: _choices(find_sections(rows)))


def _choices(sections: Sequence[Section]) -> list[Choice]:
    tables: dict[tuple[str, ...], list[Section]] = {}
    for section in sections:
        if any(len(row.filled) > 1 for row in section.rows[1:]):
            tables.setdefault(section.identity, []).append(section)
    titles = [parts[0].title for parts in tables.values()]
    headers = [identity[1:] for identity in {section.identity for section in sections}]
    choices = []
    for parts in tables.values():
        first = parts[0]
        # A title may be a partner's value, so it is pinned only where the header would not do.
        needs_title = first.is_named and headers.count(first.identity[1:]) > 1 and titles.count(first.title) == 1
        pin = first.title if needs_title else first.header_text
        line = first.rows[0].line
        size = sum(len(part.rows) - 1 for part in parts)
        # A section is loaded whole, so a long table under a few details of the export is read as any other is.
        is_main = first is sections[-1] and not first.is_named and line <= MAX_TOP_ROWS and size > MIN_STREAMED_ROWS
        options = {"header_line": str(line)} if is_main else {"section": pin}
        title = f"the section {pin!r} at line {line}" if needs_title else f"the section at line {line}"
        top_rows = [row.cells for row in first.rows[:MAX_TOP_ROWS]]
        choices.append(Choice(title, options, top_rows, size, headers=frozenset(map(fold, first.headers))))
    # A table that is empty in this delivery is no choice, but its title and header are no records either.
    empty = {section.identity for section in sections if section.title and len(section.headers) > 2} - tables.keys()
    return choices if len(choices) + len(empty) > 1 else []


def _pinned(name: str, sections: Sequence[Section], pin: str) -> list[Section]:
    """Return the parts of the table that has this title, or else this header, or else these columns among others."""
    parts = (
        [section for section in sections if fold(section.title) == fold(pin)]
        or [section for section in sections if fold(section.header_text) == fold(pin)]
        or [section for section in sections if _has_headers(section.rows[0], pin)]
    )
    if not parts:
        known = "; ".join(dict.fromkeys(repr(section.title or section.header_text) for section in sections))
        raise DriftError(f"{name} has no section {pin!r}{f', only {known}' if known else ''}.")
    for part in parts:
        if part.identity != parts[0].identity:
            by, pinned = ("name", part.title) if part.headers == parts[0].headers else ("header", parts[0].header_text)
            raise ContentError(
                f"The tables at lines {parts[0].rows[0].line} and {part.rows[0].line} of {name} "
                f"may each be the section {pin!r}.",
                f"choose one by its {by}, as in --read {shlex.quote(f'section={pinned}')}",
            )
    return parts


def _has_headers(row: TextRow, pin: str) -> bool:
    return set(fold(pin).split(", ")) <= set(fold(", ".join(row.filled)).split(", "))


def find_sections(rows: Sequence[TextRow], pin: str | None = None) -> list[Section]:
    """Return the sections in order. A row with the headers that `pin` lists begins one, whatever its shape."""
    return _named_in_first_column(rows) or _set_apart(rows, pin)


def _named_in_first_column(rows: Sequence[TextRow]) -> list[Section]:
    """Return the sections of a file in which every row, even a header, begins with the name of its section."""
    sections: list[Section] = []
    for title, group in groupby((row for row in rows if row.extent > 1), key=lambda row: row.cells[0].strip()):
        run = [TextRow(row.line, row.cells[1:]) for row in group]
        if not title or not run[0].is_labels or (len(run) < 2 and not sections):
            return []
        sections.append(Section(run, title, is_named=True))
    if len(sections) > 1 and len({section.rows[0].cells[0] for section in sections}) == 1:
        # A second column says which rows are headers, unless the tables merely begin with the same column.
        markers = filled_at([row for section in sections for row in section.rows], 0)
        if all(cell_kind(marker) == "text" for marker in markers) and len(set(markers)) <= 2 + len(MARKED_KINDS):
            return [part for section in sections for part in _split_at_markers(section)]
    has_headers = [_count_words_over_values(section.rows[0], section.rows[1:]) > 0 for section in sections]
    return sections if sum(has_headers) > len(sections) / 2 else []


def _split_at_markers(section: Section) -> list[Section]:
    parts: list[Section] = []
    for row in section.rows:
        marker = row.cells[0]
        if marker == section.rows[0].cells[0]:
            parts.append(Section([], section.title, is_named=True))
        if kind := MARKED_KINDS.get(fold(marker)):
            parts[-1].marked[row.line] = kind
        else:
            parts[-1].rows.append(TextRow(row.line, row.cells[1:]))
    return parts


def _set_apart(rows: Sequence[TextRow], pin: str | None) -> list[Section]:
    """Return the sections that begin with a header under a blank row or a title, or with rows of another length."""
    sections: list[Section] = []
    above: list[TextRow] = []
    follows_gap = True
    for index, row in enumerate(rows):
        is_gap = len(row.cells) - row.cells.count("") < 2
        is_near_top = not sections and index < MAX_TOP_ROWS
        may_begin = follows_gap or is_near_top or len(row.cells) != len(above[-1].cells)
        if not is_gap and (
            (pin and fold(row.cells[0]) in fold(pin) and _has_headers(row, pin))
            or (may_begin and _is_header(rows, index, above if sections else []))
        ):
            title = _take_title(above)
            above = []
            sections.append(Section(above, title))
        above.append(row)
        follows_gap = is_gap
    return sections


def _take_title(above: list[TextRow]) -> str:
    """Remove the title and the blank rows from the end of the rows above a header, and return the title."""
    start = len(above)
    while start and len(above[start - 1].filled) < 2:
        start -= 1
    gap = above[start:]
    # A lone cell directly under a table may be a record, unless it is also directly above the next header.
    first_blank = next((index for index, row in enumerate(gap) if not row.filled), max(0, len(gap) - 1))
    titles = gap[first_blank if start else 0 :]
    del above[len(above) - len(titles) :]
    return next((row.filled[0] for row in reversed(titles) if row.filled), "")


def _is_header(rows: Sequence[TextRow], index: int, table_above: Sequence[TextRow]) -> bool:
    """Tell whether a row begins a table, and is no record of the one above."""
    row = rows[index]
    if not row.is_labels or row.filled[0].endswith(":"):
        return False
    below = rows[index + 1 : index + MAX_COMPARED_ROWS]
    below = list(takewhile(lambda later: len(later.filled) > 1 and len(later.cells) == len(below[0].cells), below))
    if below and len(row.filled) <= len(below[0].filled) / 2:
        return False
    has_title = any(len(earlier.filled) == 1 for earlier in rows[max(0, index - 2) : index])
    if table_above:
        return _ends_table(row, below, table_above, has_title=has_title)
    return _count_words_over_values(row, below) > 0 or (bool(below) and (has_title or len(row.filled) > 2))


def _ends_table(row: TextRow, below: Sequence[TextRow], table_above: Sequence[TextRow], *, has_title: bool) -> bool:
    """Tell whether a row of labels heads the rows below it, although a table has begun above it."""
    header = table_above[0]
    if row.filled == header.filled:
        return True
    records = [record for record in table_above[1:MAX_COMPARED_ROWS] if len(record.filled) > 1]
    if not records and header.line == row.line - 1:
        return False
    over_own = _count_words_over_values(row, below)
    over_above = _count_words_over_values(row, records)
    gap = list(takewhile(lambda earlier: len(earlier.filled) < 2, reversed(table_above)))
    is_set_apart = not all(earlier.filled for earlier in gap)
    if not (is_set_apart or over_own or over_above):
        return False
    # With no blank row, a lone cell may be a sparse record. So may a row that ends in blanks.
    has_title &= is_set_apart
    is_other_width = all(later.extent <= row.extent for later in below) and row.extent > header.extent
    if len(row.cells) != len(header.cells) and below and all(len(later.cells) == len(row.cells) for later in below):
        return over_own > 0 or is_set_apart
    shares_header = not set(map(fold, row.filled)).isdisjoint(map(fold, header.filled))
    if below and has_title and (is_other_width or shares_header):
        return True
    # One word among the figures of a column may be a record's, so it takes a further sign.
    signs = max(over_own, over_above, compare(row, records).unlike if over_above else 0)
    return signs > 0 and signs + has_title + is_other_width + shares_header + (over_own != over_above) > 1


def _count_words_over_values(row: TextRow, records: Sequence[TextRow]) -> int:
    """Count the columns in which the row has a word, and most of the records a number, a date or an address."""
    count = 0
    for position, cell in enumerate(map(str.strip, row.cells)):
        if cell_kind(cell) == "text" and not PLACEHOLDER.fullmatch(cell):
            kinds = list(map(cell_kind, filled_at(records[:MAX_COMPARED_ROWS], position)))
            count += kinds.count("text") < len(kinds) / 2
    return count
