"""What a row that is no record is, and whether the layout has it skipped, kept or asked about."""

from collections.abc import Sequence
from typing import NamedTuple

from ratchet.readers.layout import Layout
from ratchet.readers.table import ContentError, SkipKind
from ratchet.workspace.readings import Reading

PHRASES: dict[SkipKind, str] = {
    "title": "the top of a page",
    "description": "a description of the columns",
    "subtotal": "the total of a group",
}


class OddRow(NamedTuple):
    kind: SkipKind
    is_sure: bool
    is_proven: bool = False
    """Whether its figures add up in a way that chance would not give."""
    phrase: str = ""
    """What a question calls it, if its kind does not say."""


Verdicts = dict[int, OddRow]
"""Odd rows, by source row number."""


def is_skipped(layout: Layout, odd: OddRow) -> bool:
    if layout.odd_rows is None or _is_kept(layout, odd):
        return False
    return odd.is_sure or layout.odd_rows == "skip"


def check_kept(
    name: str, layout: Layout, line: int, cells: Sequence[str], odd: OddRow, *, stops_anyway: bool = False
) -> None:
    """Raise ContentError unless a row that is not skipped may be taken for a record.

    An adapter that has never met an odd row goes on reading what it read before, unless arithmetic proves the row
    to be no record. Where the read `stops_anyway`, a sure row is named as the cause.
    """
    if _is_kept(layout, odd) or (layout.odd_rows is None and not (odd.is_sure and (odd.is_proven or stops_anyway))):
        return
    what = odd.phrase or PHRASES.get(odd.kind, f"a {odd.kind}")
    keep = "--read odd_rows=keep if such rows are records"
    if odd.kind == "heading":
        keep += " (with a fill-down step, that also gives a heading's value to the records under it)"
    if odd.is_sure:
        raise ContentError(
            f"Line {line} of {name} is {what}, not a record.", f"use --read odd_rows=ask to skip it, or {keep}"
        )
    choices = [Reading("skip such rows", {"odd_rows": "skip"}), Reading("such rows are records", {"odd_rows": "keep"})]
    raise ContentError(
        f"Line {line} of {name} may be {what}, or a record.",
        f"use {keep}, or --read odd_rows=skip if not",
        choices,
        cells,
    )


def _is_kept(layout: Layout, odd: OddRow) -> bool:
    if odd.kind in ("subtotal", "total") and layout.total == "keep":
        return True
    return layout.odd_rows == "keep" or (odd.kind == "note" and layout.notes == "keep")
