"""Finds the columns of lined-up text from the positions that are blank in every line."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ratchet.readers.columns import Wanted, count_wanted
from ratchet.readers.rows import cell_kind

OCCUPIED = bytes(ord("0") if byte == ord(" ") else ord("1") for byte in range(256))


class Span(NamedTuple):
    start: int
    end: int

    @property
    def width(self) -> int:
        return self.end - self.start

    def text_in(self, line: str) -> str:
        return line[self.start : self.end].strip()


def occupied_spans(lines: Sequence[str]) -> list[Span]:
    """Return the runs of positions at which any of the lines has something other than a space."""
    mask = 0
    for shape in {line.encode("ascii", "replace").translate(OCCUPIED) for line in lines if line}:
        mask |= int(shape[::-1], 2)
    return [Span(*run.span()) for run in re.finditer("1+", f"{mask:b}"[::-1])]


def gaps_without_header(records: Sequence[str], columns: int) -> list[Span] | None:
    """Return the gaps between so many columns, or None unless the blanks show just so many."""
    gaps = _gaps_between(occupied_spans(records))
    wide = [gap for gap in gaps if gap.width > 1]
    return next((found for found in (wide, gaps) if len(found) == columns - 1), None)


def gaps_under_header(header: str, rule: str, records: Sequence[str], wanted: Wanted) -> list[Span]:
    """Return the gaps between the columns. Each column has a header, so a blank within values is no gap."""
    spans = occupied_spans([header, rule, *records])
    headed = [index for index, span in enumerate(spans) if span.text_in(rule or header)]
    found = [_choose_gap(spans[left : right + 1], records) for left, right in pairwise(headed)]
    if not rule:
        neighbours = [(spans[left], spans[right]) for left, right in pairwise(headed)]
        is_narrow = any(
            gap.width == 1 and _is_padded(gap, _with_both(left, right, [header, *records]))
            for gap, (left, right) in zip(found, neighbours, strict=True)
        )
        found = [
            gap
            for gap, (left, right) in zip(found, neighbours, strict=True)
            if _is_padded(gap, [header]) or _are_two_columns(left, right, header, records, wanted, is_narrow=is_narrow)
        ]
    if headed and headed[0] > 0 and _values(spans[headed[0]], records):
        # A data frame prints its index with no header.
        gap = _gaps_between(spans)[headed[0] - 1]
        if gap.width > 1 or "".join(_values(Span(0, gap.start), records)).isdigit():
            found.insert(0, gap)
    return found


def _gaps_between(spans: Sequence[Span]) -> list[Span]:
    return [Span(left.end, right.start) for left, right in pairwise(spans)]


def _values(span: Span, records: Sequence[str]) -> list[str]:
    return [text for line in records if (text := span.text_in(line))]


def _with_both(left: Span, right: Span, lines: Sequence[str]) -> list[str]:
    return [line for line in lines if left.text_in(line) and right.text_in(line)]


def _choose_gap(spans: Sequence[Span], records: Sequence[str]) -> Span:
    """Choose where one column ends and the next begins, given their spans and those between, which have no header."""
    gaps = _gaps_between(spans)
    if len(gaps) == 1 or not _values(spans[0], records):
        return gaps[-1]
    if not _values(spans[-1], records):
        return gaps[0] if gaps[0].width > gaps[-1].width else gaps[-1]
    if all(cell.strip()[:1] in ("$", "€", "£", "¥", "-") for cell in _values(spans[-2], records)):
        return gaps[-2]  # An account sets the sign apart, to the left of its figure.
    return max(reversed(gaps), key=lambda gap: min(gap.width, 2))


def _is_padded(gap: Span, lines: Sequence[str]) -> bool:
    """Tell whether some line has a run of spaces at the gap, with text on both sides."""
    for line in lines:
        if "  " in line[max(0, gap.start - 1) : gap.end + 1] and line[: gap.start].strip() and line[gap.end :]:
            return True
    return False


def _are_two_columns(
    left: Span, right: Span, header: str, records: Sequence[str], wanted: Wanted, *, is_narrow: bool
) -> bool:
    """Tell whether two words of a header, one space apart, head two columns. Those of "Unit price" head one.

    `is_narrow` says that other columns of the table are only one space apart.
    """
    if count_wanted([Span(left.start, right.end).text_in(header)], wanted):
        return False
    if count_wanted([left.text_in(header), right.text_in(header)], wanted) == 2:
        return True
    with_both = _with_both(left, right, records)
    if not with_both:
        return False
    if is_narrow or _is_padded(Span(left.end, right.start), with_both):
        return True
    # The values may have a space there by chance, as postcodes do. Joined, they at least stay whole.
    if left.text_in(header)[:1].isupper() and right.text_in(header).islower():
        return False
    kinds = [{cell_kind(value) for value in _values(span, records)} for span in (left, right)]
    is_key = not header[: left.start].strip() and all(value[-1].isdigit() for value in _values(left, records))
    return is_key or kinds[0] == {"date"} or kinds[1] <= {"number", "date"}
