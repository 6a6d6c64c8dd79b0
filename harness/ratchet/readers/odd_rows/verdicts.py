"""What a row that is no record is, and whether the layout has it skipped, kept or asked about."""

from typing import NamedTuple

from ratchet.readers.layout import Layout
from ratchet.readers.table import ContentError, SkipKind

PHRASES: dict[SkipKind, str] = {
    "title": "the top of a page",
    "description": "a description of the columns",
    "subtotal": "the total of a group",
}


class OddRow(NamedTuple):
    kind: SkipKind
    is_sure: bool


Verdicts = dict[int, OddRow]
"""Odd rows, by source row number."""


def is_skipped(layout: Layout, odd: OddRow) -> bool:
    if layout.odd_rows is None or _is_kept(layout, odd):
        return False
    return odd.is_sure or layout.odd_rows == "skip"


def check_kept(name: str, layout: Layout, line: int, odd: OddRow) -> None:
    """Raise ContentError unless a row that is not skipped may be taken for a record.

    An adapter that has never met an odd row is stopped only by a sure one, so that a sparse record raises no alarm.
    """
    if _is_kept(layout, odd) or (layout.odd_rows is None and not odd.is_sure):
        return
    what = PHRASES.get(odd.kind, f"a {odd.kind}")
    cause = f"is {what}, not a record" if odd.is_sure else f"may be {what}, or a record"
    raise ContentError(
        f"Line {line} of {name} {cause}.",
        f"use --read odd_rows={'ask' if odd.is_sure else 'skip'} to skip such rows, "
        "or --read odd_rows=keep if they are records or a step needs them",
    )


def _is_kept(layout: Layout, odd: OddRow) -> bool:
    if odd.kind in ("subtotal", "total") and layout.total == "keep":
        return True
    return layout.odd_rows == "keep" or (odd.kind == "note" and layout.notes == "keep")
