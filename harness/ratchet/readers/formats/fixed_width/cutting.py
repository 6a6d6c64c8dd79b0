"""Cuts lines into cells, and refuses a line in which a value would be cut."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ratchet.readers.choices import MAX_CHOICES
from ratchet.readers.columns import Wanted
from ratchet.readers.formats.fixed_width.gaps import Span, gaps_under_header, gaps_without_header
from ratchet.readers.formats.fixed_width.lines import (
    BAR,
    FILLER,
    MAX_SEARCHED_LINES,
    PAGE_NUMBER,
    PART,
    RULE,
    find_first_line,
    find_headers,
    find_ruled_header,
    has_gap,
    in_positions,
    rule_under,
)
from ratchet.readers.formats.fixed_width.wrapping import check_not_wrapped
from ratchet.readers.layout import Layout
from ratchet.readers.rows import cell_kind
from ratchet.readers.table import ContentError
from ratchet.workspace.errors import AmbiguityError, DriftError
from ratchet.workspace.readings import TYPED, Reading

Rows = list[list[str]]
MAX_FOOT_LINES = 3
TYPED_WIDTHS = Reading("give the columns' widths", {"widths": TYPED}, asks_for="The widths, such as 8,20,10")
GIVE_WIDTHS = "give the width of each column, as in --read widths=8,20,10"


def cut_into_rows(name: str, lines: list[str], layout: Layout, wanted: Wanted) -> Rows:
    """Return a row for each line. That of a rule is blank, and that of a title or a note has one cell with text."""
    lines = in_positions(lines, layout.encoding)
    first = _first_line(name, lines, layout)
    is_given = layout.widths or layout.columns or layout.header_line
    headers = [first] if is_given else find_headers(lines, first)
    if len(headers) > MAX_CHOICES:
        headers = [first]
    rows: Rows = []
    for header, end in zip(headers, [*(_top(lines, header) for header in headers[1:]), len(lines)], strict=True):
        # The tables above are blanked, so that each line keeps its number.
        rows += _cut_table(name, [""] * len(rows) + lines[len(rows) : end], header, layout, wanted)[len(rows) :]
    return rows


def _top(lines: list[str], header: int) -> int:
    """Return the index at which a further table begins: that of its header, or of a title under a blank line."""
    top = header
    while top and not (has_gap(lines[top - 1]) or rule_under(lines, top - 1)):
        top -= 1
    return next((index for index in range(top, header) if not lines[index]), header)


def _cut_table(name: str, lines: list[str], first: int, layout: Layout, wanted: Wanted) -> Rows:
    rule = "" if layout.columns else rule_under(lines, first)
    lines = ["" if RULE.fullmatch(line) else line for line in lines]
    lines = _without_page_titles(lines, first)
    if layout.widths:
        rows = _cut_by_widths(name, lines, first, layout.widths)
    elif rule and BAR.search(lines[first]):
        rows = _cut_at_bars(name, lines, first)
    else:
        rows = _cut_at_gaps(name, lines, first, rule, layout, wanted)
    if layout.short_rows != "pad":
        check_not_wrapped(name, rows, first if layout.columns else first + 1)
    width = len(rows[first])
    return [[cell.replace(FILLER, "").strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _first_line(name: str, lines: list[str], layout: Layout) -> int:
    if layout.header_line and layout.header_line <= len(lines):
        return layout.header_line - 1
    first = find_ruled_header(lines) if layout.widths else find_first_line(lines)
    if layout.columns or (layout.widths and first is None):
        return next((index for index, line in enumerate(lines) if line and not RULE.fullmatch(line)), 0)
    if first is None:
        raise DriftError(f"{name} has no columns that spaces set apart.", GIVE_WIDTHS)
    return first


def _without_page_titles(lines: list[str], first: int) -> list[str]:
    """Blank each line that is a title over again, but for its page number."""
    titles = {PAGE_NUMBER.sub("", line) for line in lines[:first] if line}
    if not titles:
        return lines
    return ["" if index > first and PAGE_NUMBER.sub("", line) in titles else line for index, line in enumerate(lines)]


def _cut(line: str, cuts: Sequence[int]) -> list[str]:
    return [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]


def _cuts_word(line: str, cuts: Sequence[int]) -> bool:
    return any(cut < len(line) and " " not in line[cut - 1 : cut + 1] for cut in cuts)


def _cut_by_widths(name: str, lines: list[str], first: int, widths: list[int]) -> Rows:
    *cuts, end = accumulate(widths)
    notes = {index for index in _foot(lines, first) if not has_gap(lines[index]) and has_gap(lines[first])}
    records = {index: line for index, line in enumerate(lines) if index >= first and index not in notes}
    # Columns may touch, so a cut within a word is a fault only if the blanks show as many columns in other places.
    gaps = gaps_without_header(list(records.values()), len(widths)) if any(map(has_gap, lines)) else None
    if (
        gaps
        and any(gap.width == 1 for gap in gaps)
        and all(_cuts_word(line, cuts) for line in records.values() if line)
    ):
        gaps = None
    for index, line in records.items():
        is_too_long = len(line) > end and (_cuts_word(line, cuts) or has_gap(line[cuts[-1] if cuts else 0 :]))
        if is_too_long or (gaps and (_cuts_word(line, cuts) or _is_cut_elsewhere(line, cuts, gaps))):
            raise DriftError(
                f"Line {index + 1} of {name} does not fit the widths {','.join(map(str, widths))}, "
                "so a value would be cut.",
                "give the widths of this file with --read widths=",
            )
    return [_cut(line, cuts) if index in records else [line] for index, line in enumerate(lines)]


def _is_cut_elsewhere(line: str, cuts: Sequence[int], gaps: Sequence[Span]) -> bool:
    """Tell whether wide gaps give other cells than the cuts do."""
    cells = zip(_cut(line, cuts), _cut(line, [gap.end for gap in gaps]), strict=True)
    return all(gap.width > 1 for gap in gaps) and any(one.strip() != other.strip() for one, other in cells)


def _cut_at_bars(name: str, lines: list[str], first: int) -> Rows:
    header = lines[first]
    places = [bar.start() for bar in BAR.finditer(header)]
    has_frame = BAR.match(header.lstrip())
    rows = []
    for number, line in enumerate(lines, 1):
        if number <= first or not BAR.search(line):
            rows.append([line])
            continue
        if line.count("+|") > header.count("+|") and " |" in header:
            raise ContentError(f"Line {number} of {name} has a cell that goes on below.", "ask the partner for CSV")
        # Where the bars are lined up, any other bar is text.
        is_lined_up = all(BAR.match(line, place) for place in places)
        bars = places if is_lined_up else [bar.start() for bar in BAR.finditer(line)]
        cells = [line[start + 1 : end].replace("\\|", "|") for start, end in pairwise([-1, *bars, len(line)])]
        if len(bars) < len(places) and not (has_frame and len(bars) == len(places) - 1 and cells[-1]):
            raise ContentError(f"Line {number} of {name} has fewer cells than the header.", "correct that line")
        rows.append(cells[1 : len(cells) - (not cells[-1])] if has_frame else cells)
    return rows


def _cut_at_gaps(name: str, lines: list[str], first: int, rule: str, layout: Layout, wanted: Wanted) -> Rows:
    outside = _outside_table(lines, first)
    table = [line for index, line in enumerate(lines) if line and index not in outside]
    if layout.columns:
        gaps = gaps_without_header(table, len(layout.columns))
        if gaps is None:
            raise AmbiguityError(
                f"The spaces in {name} do not set {len(layout.columns)} columns apart.",
                GIVE_WIDTHS,
                [TYPED_WIDTHS],
                [lines[first]],
            )
    else:
        gaps = gaps_under_header(lines[first], rule, table[1:], wanted)
        if (misfit := _find_misfit(table, rule, gaps)) is not None:
            if len({len(PART.findall(line)) for line in table}) == 1 and has_gap(table[0]):
                return [PART.findall(line) for line in lines]
            raise _misfit_error(name, lines.index(misfit) + 1, misfit)
    cuts = [gap.end for gap in gaps]
    return [
        _cut_outsider(name, lines, index, first, gaps) if index in outside else _cut(line, cuts)
        for index, line in enumerate(lines)
    ]


def _outside_table(lines: list[str], first: int) -> set[int]:
    """Return the lines that have no say in where the columns are: titles, notes, and headings among the records."""
    below = [index for index in range(first + 1, len(lines)) if lines[index]]
    without_gaps = [index for index in below if not has_gap(lines[index])]
    outside = {*range(first), *_foot(lines, first)}
    if len(without_gaps) < len(below) / 2:
        outside.update(index for index in without_gaps if not lines[index - 1] and index != below[0])
        outside.update(index for index in without_gaps if index == below[-1])
    return outside


def _foot(lines: list[str], first: int) -> list[int]:
    """Return the last few lines, from where a blank line or a rule sets them apart from the records."""
    below = [index for index in range(first + 1, len(lines)) if lines[index]]
    last = below[1:][-MAX_FOOT_LINES:]
    start = next((index for index in last if not lines[index - 1] or lines[index].startswith("(")), len(lines))
    return [index for index in last if index >= start]


def _find_misfit(table: list[str], rule: str, gaps: list[Span]) -> str | None:
    """Return a line that runs from one column into the next, if there is one."""
    header, *records = table
    cuts = [gap.end for gap in gaps]
    marks = list(re.finditer(r"\S+", rule) if rule else PART.finditer(header))
    for left, right in pairwise(marks):
        if not any(left.end() <= cut <= right.start() for cut in cuts):
            return max(records, key=lambda line: len(line[left.end() : right.start()].replace(" ", "")), default=header)
    columns = [] if rule else zip(gaps, [*cuts[1:], None], strict=False)
    return next((line for gap, end in columns if (line := _find_spill(header, records, gap, end))), None)


def _find_spill(header: str, records: list[str], gap: Span, end: int | None) -> str | None:
    """Return a line whose long value has a space just at the gap, so that the next cell is unlike its column."""
    label = header[gap.end : end].rstrip()
    cells = [cell for line in records if not _touches(line, gap) and (cell := line[gap.end : end].rstrip())]
    ends_with_label = sum(len(cell) == len(label) for cell in cells)
    is_right_aligned = ends_with_label >= max(1, len(cells) / 2) and any(cell[0] == " " for cell in [label, *cells])
    is_figures = bool(cells) and all(cell_kind(cell) != "text" for cell in cells[:MAX_SEARCHED_LINES])
    for line in records:
        cell = line[gap.end : end].rstrip()
        is_astray = is_right_aligned and len(cell) != len(label)
        if is_astray and 0 < len(cell) <= len(label) - len(label.lstrip()) and cell_kind(cell) == "text":
            return line
        if _touches(line, gap) and " " in cell and (is_astray or (is_figures and cell_kind(cell) == "text")):
            return line
    return None


def _touches(line: str, gap: Span) -> bool:
    """Tell whether a single space is all that parts two cells of the line at this gap."""
    return gap.width == 1 and len(line) > gap.end and line[gap.start - 1] != " " and line[gap.end] != " "


def _cut_outsider(name: str, lines: list[str], index: int, first: int, gaps: list[Span]) -> list[str]:
    """Cut a line that may be a record or a total if it fits the columns. Leave a title or a note whole."""
    line = lines[index]
    padded = line.ljust(gaps[-1].end if gaps else 0)
    cuts = [max(padded.rfind("  ", *gap), -1) + 1 or padded.rfind(" ", *gap) + 1 for gap in gaps]
    cells = _cut(padded, cuts)
    fits = all(cuts) and not any(
        gap.width > 1 and _touches(line, Span(cut - 1, cut)) for gap, cut in zip(gaps, cuts, strict=True)
    )
    if fits and (has_gap(line) or all(map(str.strip, cells))):
        return cells
    is_note = not lines[index - 1] or line.startswith("(") or ":" in line or len(line.split()) <= len(gaps)
    if index < first or (is_note and len(PART.findall(line)) <= len(gaps)):
        return [line]
    raise _misfit_error(name, index + 1, line)


def _misfit_error(name: str, number: int, line: str) -> AmbiguityError:
    return AmbiguityError(
        f"Line {number} of {name} runs from one fixed-width column into the next, so a value could be cut.",
        f"correct that line or, if the columns touch, {GIVE_WIDTHS}",
        [TYPED_WIDTHS],
        [line],
    )
