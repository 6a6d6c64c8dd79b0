"""Judges the suspects that have no figures: rules, the tops and feet of pages, counts and headings."""

import re
from collections.abc import Sequence

from ratchet.readers.likeness import PLACEHOLDER
from ratchet.readers.odd_rows.profile import Profile
from ratchet.readers.odd_rows.suspects import RULE, Survey, Suspect
from ratchet.readers.odd_rows.verdicts import OddRow, Verdicts
from ratchet.readers.rows import TextRow, without_digits
from ratchet.readers.statements import is_known_note

PAGE_NUMBER = re.compile(r"[^\W\d]+\.?:? \d+ ?(/|[^\W\d]{1,3}) ?\d+")
"""This matches "Page 1 of 4" in most languages."""


def judge_wording(suspects: Sequence[Suspect], profile: Profile, page_top: Sequence[TextRow]) -> Verdicts:
    """Return the rows that show what they are by themselves."""
    titles = {without_digits(row) for row in page_top if any(map(str.isalpha, "".join(row.cells)))}
    odd = {}
    for one in suspects:
        text = "".join(one.row.filled)
        if re.match(RULE, text):
            if any(re.search(r"(\S)\1\1", cell) for cell in one.row.filled):
                odd[one.row.line] = OddRow("rule", is_sure=True)
        elif titles and without_digits(one.row) in titles:
            odd[one.row.line] = OddRow("title", is_sure=True)
        elif _is_note(one, profile):
            odd[one.row.line] = OddRow("note", is_sure=True)
    return odd


def _is_note(one: Suspect, profile: Profile) -> bool:
    """Tell whether a row is worded as a note, a count or a page's number, and the records around it are not."""
    has_key = profile.has_key(one.row)
    if has_key and one.figures:
        return False
    strays = [one.row.cell(place).strip() for place in profile.marks] if has_key else one.row.filled
    if not one.figures and any(map(PAGE_NUMBER.fullmatch, strays)):
        return True
    if has_key and len(one.row.filled) > 1:
        return False
    return is_known_note(one.row) and not any(is_known_note(row) for row in (one.above, one.below) if row)


def judge_headings(found: Survey, profile: Profile, odd: Verdicts) -> Verdicts:
    """Return the headings among the rows that are not yet `odd`, and the other rows of words that fit no column."""
    rest = [one for one in found.suspects if one.row.line not in odd]
    worded = [one for one in rest if not one.figures and not all(map(PLACEHOLDER.fullmatch, one.row.filled))]
    lone = [one for one in worded if len(one.row.filled) == 1 and one.below]
    beside_odd = {one.place for one in found.suspects if one.row.line in odd}
    set_apart = {one.place for one in worded if one.is_set_apart or one.place in beside_odd}
    starts = {one.place for one in lone}
    # Where records are full, lone cells that come before every group of them are a series.
    is_among_full = len(lone) == len(rest) and len(profile.usual) > 1 and not profile.has_sparse_records
    is_series = is_among_full and 0 in starts and 1 < len(starts) <= found.end.place / 2 + 0.5
    is_marked = starts <= {0, *set_apart}
    headings = {}
    for one in worded:
        is_placed = one.place == 0 or one.place in set_apart
        if not profile.has_key(one.row) and _has_stray_words(one.row, profile):
            # Unless its place shows a heading, it may be the end of a record that was broken in two.
            is_sure = is_placed or (0 in starts and len(one.row.filled) == 1)
            if one.below or is_placed:
                headings[one.row.line] = OddRow("heading" if one.below else "note", is_sure)
        elif len(one.row.filled) == 1 and one.below and is_among_full:
            verdict = _judge_lone(one, profile, is_series=is_series, is_placed=is_placed, is_marked=is_marked)
            if verdict:
                headings[one.row.line] = verdict
    return headings


def _has_stray_words(row: TextRow, profile: Profile) -> bool:
    """Tell whether a row with gaps has words in a column of dates, codes or amounts, and nothing that fits one."""
    positions = [*profile.forms, *profile.marks]
    if len(row.filled) >= len(profile.usual) or any(profile.fits(row, place) for place in positions):
        return False
    return any(profile.is_unlike(row, place) for place in positions)


def _judge_lone(one: Suspect, profile: Profile, *, is_series: bool, is_placed: bool, is_marked: bool) -> OddRow | None:
    """Judge a row of one cell that might be a value of its column."""
    position = one.row.extent - 1
    cell = one.row.filled[0]
    others = [row.cell(position).strip() for row in (one.above, one.below) if row]
    has_key = profile.has_key(one.row)
    is_styled = _style(cell) not in ("", *map(_style, others))
    if profile.fits(one.row, position) or (one.above and cell == others[0]):
        return None
    if position not in profile.usual:
        # The column may be there for the headings, and then its values must not be lost unasked.
        return OddRow("heading", is_sure=False) if is_series or (is_placed and not has_key) else None
    is_out_of_line = len(profile.usual) > 2 and (not has_key or cell == others[-1])
    if is_series and (is_marked or is_styled or is_out_of_line):
        # Names such as IBM are in capitals too.
        return OddRow("heading", is_sure=is_marked or is_out_of_line or cell.endswith(":"))
    if len(profile.usual) > 2 and (is_series or one.is_set_apart or (is_placed and (is_styled or not has_key))):
        return OddRow("heading", is_sure=False)
    return None


def _style(cell: str) -> str:
    """Return what sets a heading off: a closing colon or capitals."""
    if cell.endswith(":"):
        return "colon"
    return "capitals" if cell.isupper() else ""
