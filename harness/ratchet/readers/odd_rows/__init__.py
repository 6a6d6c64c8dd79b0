"""Tells the headings, totals and balances among a table's rows from its sparse records.

`profile` learns the columns from the first rows, and `suspects` picks out the rows that do not fit them. `figures` and
`texts` judge those by what they add up to and where they stand. Words only ever add to that evidence. `descriptions`
judges the rows directly under the header, and `charges` those between an invoice's subtotal and total. `verdicts` says
what the layout does with each odd row.
"""

from collections.abc import Callable, Iterable, Sequence

import polars as pl

from ratchet.readers.columns import ROW
from ratchet.readers.odd_rows.figures import find_running_balance, judge_figures, labels_of_full_rows
from ratchet.readers.odd_rows.profile import profile_of
from ratchet.readers.odd_rows.suspects import Survey, all_have_ids, find_suspects, first_tests, survey
from ratchet.readers.odd_rows.texts import judge_headings, judge_wording
from ratchet.readers.odd_rows.verdicts import Verdicts
from ratchet.readers.rows import TextRow
from ratchet.readers.table import rows_frame

MAX_FIRST_ROWS = 300
MIN_ROWS = 3
MIN_FIRST_SUSPECTS = 10
MAX_TRIED_SUSPECTS = 200
"""These are judged before the rest, so that a large file of sparse records is not read twice."""
MIN_ODD_SHARE = 0.02


class OddRowFinder:
    """Knows the columns of one table from its first rows. `page_top` is what a printed report may repeat."""

    def __init__(self, first_rows: Sequence[TextRow], width: int, page_top: Sequence[TextRow]) -> None:
        self._first_rows = first_rows
        self._page_top = page_top
        self._profile = profile_of(first_rows, width)
        self._has_evidence = width > 1 and len(first_rows) >= MIN_ROWS
        self._page_starts = {row.cells[0] for row in page_top if len(row.filled) > 1 and row.cells[0].strip()}
        self._has_studied = False

    def has_suspects(self, frame: pl.DataFrame) -> bool:
        if self._has_evidence and not self._has_studied:
            self._study_first_rows()
        return self._has_evidence and not find_suspects(frame, self._profile).is_empty()

    def find_in_whole(self, table: pl.DataFrame) -> Verdicts:
        """Return the odd rows of a table that is all in one frame."""
        if not self._page_starts and all_have_ids(table, self._profile):
            return {}
        return self.find(table, lambda: [table]) or {}

    def find(self, frame: pl.DataFrame, read_all: Callable[[], Iterable[pl.DataFrame]]) -> Verdicts | None:
        """Return the odd rows of the whole table, or None if `frame` gives no cause to look for them."""
        while self.has_suspects(frame):
            found = survey(read_all(), self._profile, MAX_TRIED_SUSPECTS)
            if len(found.suspects) < MAX_TRIED_SUSPECTS:
                return self._judge(found)
            if not self._pass_over_sparse_records(found, MAX_TRIED_SUSPECTS // 4):
                return self._judge(survey(read_all(), self._profile))
        return None

    def _study_first_rows(self) -> None:
        """Add to the profile what the amounts show. This takes longer than to parse a small file."""
        self._has_studied = True
        profile = self._profile
        frame = rows_frame(self._first_rows, profile.width)
        if values := profile.amounts_in(frame):
            profile.balance = find_running_balance(profile, values)
            profile.labels = labels_of_full_rows(self._first_rows, profile, values)
        if self._page_starts:
            profile.labels[0] = self._page_starts | profile.labels.get(0, set())
        if len(self._first_rows) > MAX_FIRST_ROWS / 3 and self.has_suspects(frame):
            self._pass_over_sparse_records(survey([frame], profile), MIN_FIRST_SUSPECTS)

    def _pass_over_sparse_records(self, found: Survey, enough: int) -> bool:
        """Give up each test that has picked out so many records and hardly an odd row. Tell whether any has."""
        odd = self._judge(found)
        rows = rows_frame([one.row for one in found.suspects], self._profile.width)
        harmless = set()
        for name, test in first_tests(self._profile).items():
            lines = rows.filter(test)[ROW]
            sure = sum(odd[line].is_sure for line in lines if line in odd)
            if len(lines) >= enough and sure < len(lines) * MIN_ODD_SHARE:
                harmless.add(name)
        self._profile.harmless |= harmless
        return bool(harmless)

    def _judge(self, found: Survey) -> Verdicts:
        if not found.end.place:
            return {}
        odd = judge_wording(found.suspects, self._profile, self._page_top)
        odd |= judge_figures(found, self._profile, odd)
        return odd | judge_headings(found, self._profile, odd)
