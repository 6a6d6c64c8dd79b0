"""Picks out the rows that do not fit a table's columns, with what the other rows add up to.

Each row is tested by itself against the profile, so it does not matter how the table is cut into frames.
"""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from ratchet.readers.columns import ROW
from ratchet.readers.odd_rows.profile import MAX_PROFILED_COLUMNS, Profile
from ratchet.readers.rows import TextRow

MAX_LABELS = 2
"""A row that is no record has at most this many texts, such as a group's name and "Total"."""
RULE = r"^[-=_*~+─━═ ]*$"
AFTER_DIGITS = ":"
LABEL = "label in"


class Suspect(NamedTuple):
    """A row that does not fit. The rows that do are called ordinary."""

    row: TextRow
    figures: dict[int, float]
    place: int
    """How many ordinary rows are above it."""
    sums: dict[int, float]
    """What they add up to, in each column of amounts."""
    above: TextRow | None = None
    below: TextRow | None = None
    """The nearest ordinary rows."""
    is_set_apart: bool = False
    """Whether a blank or skipped row is directly above it."""


class Survey(NamedTuple):
    suspects: list[Suspect]
    start: Suspect
    end: Suspect
    """These two stand for the table's edges."""
    largest: dict[int, float]
    """The size of the largest ordinary amount in each column."""


def first_tests(profile: Profile) -> dict[str, pl.Expr]:
    """Return, by name, the cheap tests of which a suspect fails one. Those that records fail too are left out."""
    blank = {position: pl.col(str(position)) <= " " for position in {*profile.usual, *profile.added}}
    tests = {f"gap in {position}": blank[position] for position in (*profile.usual[:3], *profile.usual[-1:])}
    if len(profile.usual) > 2 and profile.harmless:
        tests["one cell"] = pl.all_horizontal(blank[position] for position in profile.usual[1:4])
    if profile.balance is not None:
        tests["no move"] = pl.all_horizontal(blank[place] for place in profile.added if place != profile.balance)
    first = pl.col("0")
    # Comparisons cost less than a search for how a cell begins.
    tests["rule"] = ((first >= "--") & (first < "-.")) | ((first >= "==") & (first < "=>"))
    if profile.begins_with_digit:
        tests["word"] = first >= AFTER_DIGITS
    for position, cells in profile.labels.items():
        tests[f"{LABEL} {position}"] = pl.col(str(position)).is_in(list(cells))
    return {name: test for name, test in tests.items() if name not in profile.harmless}


def find_suspects(frame: pl.DataFrame, profile: Profile) -> pl.Series:
    """Return the source row numbers of the rows that do not fit. The first tests leave few rows or none."""
    tests = first_tests(profile)
    labelled = [test for name, test in tests.items() if name.startswith(LABEL)]
    # Many sparse records would fail the first tests, only to be cleared by their ids.
    if profile.has_sparse_records and not labelled and all_have_ids(frame, profile):
        return frame[ROW].clear()
    fails = frame.select(pl.any_horizontal(*tests.values() or [pl.col(ROW) < 0])).to_series()
    if not fails.any():
        return frame[ROW].clear()
    cells = [pl.col(str(position)) for position in range(min(profile.width, MAX_PROFILED_COLUMNS))]
    texts = [cell.str.contains(r"\p{L}") for position, cell in enumerate(cells) if position not in profile.marks]
    has_ids = [cells[place].str.contains(_pattern_of(profile.forms[place])) for place in profile.ids]
    is_bare = (pl.sum_horizontal(0, *texts) <= MAX_LABELS) & ~pl.any_horizontal(False, *has_ids)
    return frame.filter(fails).filter(pl.any_horizontal(is_bare, *labelled))[ROW]


def all_have_ids(frame: pl.DataFrame, profile: Profile) -> bool:
    """Tell whether every row has a code in the first column of ids. Such a row is a record, unless it has a label."""
    # An address is known only by its `@`, which a label may have as well.
    if not profile.ids or profile.forms[profile.ids[0]] == "address":
        return False
    has_id = frame.get_column(str(profile.ids[0])).str.contains(_pattern_of(profile.forms[profile.ids[0]]))
    return has_id.all() and not has_id.has_nulls()


def _pattern_of(form: str) -> str:
    if form == "address":
        return "@|://"
    pattern = pl.escape_regex(form.replace("number", "9")).replace("9", r"\d+").replace("A", r"[^\W\d]+")
    return rf"^\s*{pattern}\s*$"


def survey(frames: Iterable[pl.DataFrame], profile: Profile, limit: int | None = None) -> Survey:
    """Collect the suspects of a table, as if it ended with the last that the `limit` allows."""
    surveyor = _Surveyor(profile)
    for frame in frames:
        lines = find_suspects(frame, profile)
        room = len(lines) + 1 if limit is None else limit - len(surveyor.suspects)
        if len(lines) >= room:
            surveyor.add(frame.filter(pl.col(ROW) <= lines[room - 1]), lines)
            break
        if frame.height:
            surveyor.add(frame, lines)
    return Survey(surveyor.suspects, surveyor.start, surveyor.end, surveyor.largest)


class _Surveyor:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.suspects: list[Suspect] = []
        self.start = self.end = Suspect(TextRow(0, []), {}, 0, dict.fromkeys(profile.added, 0.0))
        self.largest = self.start.sums
        self._last: TextRow | None = None
        self._last_ordinary: TextRow | None = None
        self._with_row_below = 0

    def add(self, frame: pl.DataFrame, lines: pl.Series) -> None:
        added = self._profile.added
        is_suspect = frame[ROW].is_in(lines.implode())
        values = self._profile.amounts_in(frame)
        ordinary = {place: value.fill_null(0) * ~is_suspect for place, value in zip(added, values, strict=True)}
        sums = {place: value.cum_sum() + self.end.sums[place] for place, value in ordinary.items()}
        places = (~is_suspect).cast(pl.Int64).cum_sum() + self.end.place
        self.end = self.end._replace(place=places[-1], sums={place: total[-1] for place, total in sums.items()})
        self.largest = {place: max(self.largest[place], *one.abs().top_k(1)) for place, one in ordinary.items()}

        # Only suspects and their neighbours leave polars. A neighbour may be in another frame.
        is_near = is_suspect | is_suspect.shift(1, fill_value=True) | is_suspect.shift(-1, fill_value=True)
        cells = frame.filter(is_near).select(map(str, range(self._profile.width))).fill_null("").rows()
        facts = [one.filter(is_near).to_list() for one in (frame[ROW], is_suspect, places, *values, *sums.values())]
        for texts, line, suspected, place, *numbers in zip(cells, *facts, strict=True):
            row = TextRow(line, list(texts))
            if suspected:
                figures = {key: value for key, value in zip(added, numbers, strict=False) if value is not None}
                self._add_suspect(row, figures, place, dict(zip(added, numbers[len(added) :], strict=True)))
            else:
                self._add_ordinary(row)
            self._last = row

    def _add_suspect(self, row: TextRow, figures: dict[int, float], place: int, sums: dict[int, float]) -> None:
        last = self._last
        is_set_apart = last is not None and row.line > last.line + 1 + "".join(last.cells).count("\n")
        self.suspects.append(Suspect(row, figures, place, sums, self._last_ordinary, None, is_set_apart))

    def _add_ordinary(self, row: TextRow) -> None:
        waiting = self.suspects[self._with_row_below :]
        self.suspects[self._with_row_below :] = [suspect._replace(below=row) for suspect in waiting]
        self._with_row_below = len(self.suspects)
        self._last_ordinary = row
