"""Judges the suspects that have figures. A total adds up some rows, and a balance moves by them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from operator import add, sub
from typing import NamedTuple

import polars as pl

from ratchet.readers.odd_rows.profile import Profile
from ratchet.readers.odd_rows.suspects import Survey, Suspect
from ratchet.readers.odd_rows.verdicts import OddRow, Verdicts
from ratchet.readers.rows import TextRow, cell_kind
from ratchet.readers.total_rows import TOTAL_LABEL, TOTAL_WORDS

MAX_TEXT_COLUMNS = 4
"""A total or a balance does not fill every column of a table that has more texts than this."""
MAX_BOUNDS = 4
"""A group may begin or end at one of this many suspects next to its total."""
MIN_TELLING_DIGITS = 4
"""A figure with this many significant digits seldom equals a sum by chance."""
MIN_AGREEING_SHARE = 0.6
HALF_CENT = 0.0051
TOTAL_WORD = re.compile(rf"{TOTAL_WORDS}\b", re.IGNORECASE)
BALANCE_WORD = re.compile(
    r"\W*+((opening|closing|beginning|ending|starting|previous|final) balance|(balance )?(brought|carried) forward"
    r"|balance( [bc]/?[fd]| forward)?\W*$|\w*saldo\b|(ancien |nouveau )?solde\b|(\w+ )?kontostand\b)",
    re.IGNORECASE,
)


class _Sum(NamedTuple):
    """How many ordinary rows a suspect adds up, and in how many different figures."""

    rows: int
    figures: int


def judge_figures(found: Survey, profile: Profile, known: Verdicts) -> Verdicts:
    """Return the totals and balances. Suspects of one shape are evidence for each other."""
    figured = [one for one in found.suspects if one.figures and one.row.line not in known]
    shapes: dict[tuple[bool, ...], list[Suspect]] = defaultdict(list)
    for one in figured:
        cells = enumerate(one.row.cells)
        shapes[tuple(bool(cell.strip()) for place, cell in cells if place not in profile.marks)].append(one)
    odd: Verdicts = {}
    indexes = {one.row.line: index for index, one in enumerate(found.suspects)}
    for alike in shapes.values():
        is_rare = all(one.place in (0, found.end.place) for one in alike)
        odd |= {one.row.line: fit for one in alike if (fit := _judge_by_fit(one, found, profile, is_rare=is_rare))}
        sums = [_find_sum(alike, number, found, indexes[one.row.line]) for number, one in enumerate(alike)]
        for line, verdict in (_judge_totals(alike, sums, found, profile) | _carried_balances(alike, profile)).items():
            odd[line] = max(verdict, odd.get(line, verdict), key=lambda either: (either.is_sure, either.is_proven))
    return odd | _running_balances(figured, found, profile)


def _judge_by_fit(one: Suspect, found: Survey, profile: Profile, *, is_rare: bool) -> OddRow | None:
    """Judge a row without adding anything up. It is a record unless it lacks a key or is called a balance.

    `is_rare` says that no row of its shape stands among the records.
    """
    label = _label(one, profile)
    has_key = profile.has_key(one.row)
    is_at_edge = one.place in (0, found.end.place)
    if BALANCE_WORD.match(label) and (is_at_edge or not profile.is_full(one.row)):
        return OddRow("balance", is_sure=profile.lacks_date(one.row))
    if has_key or not label:
        return None
    has_words_for_key = any(profile.is_unlike(one.row, place) for place in profile.forms)
    if TOTAL_LABEL.fullmatch(label) or (has_words_for_key and TOTAL_WORD.search(label)):
        return OddRow("subtotal" if one.below else "total", is_sure=False)
    is_large = all(abs(figure) > found.largest[place] for place, figure in one.figures.items())
    is_out_of_line = has_words_for_key and len(one.row.filled) < len(profile.usual)
    if is_rare and len(one.figures) == 1 and (is_large or one.is_set_apart or is_out_of_line):
        is_plain = is_large and one.is_set_apart and len(one.row.filled) == 2
        return OddRow("balance", is_sure=is_plain and profile.lacks_date(one.row))
    return None


def _label(one: Suspect, profile: Profile) -> str:
    """Return the words of a row that the records next to it do not have."""
    shared = {cell for row in (one.above, one.below) if row for cell in row.filled}
    return profile.label(TextRow(one.row.line, ["" if cell.strip() in shared else cell for cell in one.row.cells]))


def _is_telling(figures: Iterable[float]) -> bool:
    return any(len(f"{abs(figure):.2f}".replace(".", "").strip("0")) >= MIN_TELLING_DIGITS for figure in figures)


def _find_sum(alike: Sequence[Suspect], number: int, found: Survey, index: int) -> _Sum | None:
    """Return how one of the rows adds up a group above or below it. `index` is its place among all suspects."""
    one = alike[number]
    near = found.suspects[max(0, index - MAX_BOUNDS) : index + MAX_BOUNDS + 1]
    bounds = {other.place: other for other in (*near, *alike[max(0, number - 1) : number + 2], found.start, found.end)}
    stated = {place: figure for place, figure in one.figures.items() if figure}
    sums = []
    for place, other in bounds.items():
        first, last = (other, one) if place < one.place else (one, other)
        rows = last.place - first.place
        true = {figure for at, figure in stated.items() if _is_near(last.sums[at] - first.sums[at], figure, rows)}
        # The other figures may be rates or counts.
        others = len(set(stated.values()) - true)
        if true and (others < len(true) or (others == len(true) and _is_telling(true))):
            sums.append(_Sum(rows, len(true)))
    return max(sums, default=None)


def _is_near(total: float, figure: float, rows: int) -> bool:
    """Tell whether a figure is the total of so many amounts, each of which may have been rounded."""
    return abs(total - figure) <= min(HALF_CENT * rows**0.5, abs(figure) / 2000)


def _judge_totals(alike: Sequence[Suspect], sums: Sequence[_Sum | None], found: Survey, profile: Profile) -> Verdicts:
    """Judge the rows of one shape. If most of them add up they are totals, and if few do that is chance."""
    adding = [added for added in sums if added]
    is_common = len(adding) > len(alike) / 2
    proofs = sum(added.figures for added in adding if added.rows > 1)
    is_pattern = is_common and len(adding) > 1 and proofs > (1 if profile.has_key(alike[0].row) else 0)
    odd = {}
    for one, added in zip(alike, sums, strict=True):
        is_worded = bool(TOTAL_WORD.search(_label(one, profile))) and not profile.is_full(one.row)
        if added is None:
            if is_pattern and (is_worded or not profile.has_key(one.row)):
                odd[one.row.line] = OddRow("subtotal", is_sure=False)
            continue
        is_whole = added.rows == found.end.place
        is_sure: bool | None = None
        if is_pattern or (is_worded and not profile.has_key(one.row)):
            is_sure = True
        elif is_worded and added.rows > 1:
            is_sure = added.figures > 1 or _is_only_a_total(one)
        elif added.rows > 1 and (is_common or is_whole):
            is_sure = _is_lone_total(one, added, profile, is_whole=is_whole)
        if is_sure is not None:
            is_telling = added.rows > 1 and (added.figures > 1 or _is_telling(one.figures.values()))
            is_proven = is_telling or (is_pattern and proofs > 1)
            odd[one.row.line] = OddRow("total" if is_whole else "subtotal", is_sure, is_proven)
    return odd


def _is_only_a_total(one: Suspect) -> bool:
    """Tell whether a row has no words but "Total" and its group's name. "Total Tools" may be a firm."""
    group = " ".join(cell for row in (one.above, one.below) if row for cell in row.filled).casefold().split()
    words = re.findall(r"[^\W\d]{4,}", TOTAL_WORD.sub("", " ".join(one.row.filled)).casefold())
    return set(words) <= set(group)


def _is_lone_total(one: Suspect, added: _Sum, profile: Profile, *, is_whole: bool) -> bool | None:
    """Return whether a row that adds up, with no other like it, is surely a total, or None if it is a record."""
    signs = added.figures + (_is_telling(one.figures.values()) or added.rows > 2)
    if not profile.has_key(one.row):
        return added.figures > 1 or _is_telling(one.figures.values())
    if any(cell_kind(cell) == "date" for cell in one.row.filled) and added.figures == 1:
        return None
    if signs > 2:
        return True
    return False if signs > 1 and (is_whole or added.figures > 1) else None


def _running_balances(figured: Sequence[Suspect], found: Survey, profile: Profile) -> Verdicts:
    """Return the rows that give the running balance and move no money."""
    odd = {}
    places = Counter(one.place for one in figured)
    for one in figured:
        if [place for place, figure in one.figures.items() if figure or place == profile.balance] != [profile.balance]:
            continue
        # A dated notice among the records moves no money either.
        is_placed = len(one.figures) == 1 and (one.place in (0, found.end.place) or places[one.place] == 2)
        label = _label(one, profile)
        if label and (is_placed or not profile.has_key(one.row) or BALANCE_WORD.match(label)):
            odd[one.row.line] = OddRow("balance", is_sure=True)
    return odd


def _carried_balances(alike: Sequence[Suspect], profile: Profile) -> Verdicts:
    """Return the rows of one shape, if most of them differ from the next by the records between the two."""
    carried: Verdicts = {}
    moves = 0
    for first, second in pairwise(alike):
        rows = second.place - first.place
        labels = [_label(first, profile), _label(second, profile)]
        has_word = bool(BALANCE_WORD.match(labels[1]))
        is_named = has_word or not profile.has_key(second.row)
        if all(labels) and _is_carried(first, second) and (is_named or (rows > 1 and not first.place)):
            moves += rows
            is_proven = _is_telling(second.figures.values()) or (has_word and rows > 1)
            is_sure = is_proven or has_word or profile.lacks_date(second.row)
            carried |= dict.fromkeys([first.row.line, second.row.line], OddRow("balance", is_sure, is_proven))
    return carried if moves > 1 and len(carried) > len(alike) * MIN_AGREEING_SHARE else {}


def _is_carried(first: Suspect, second: Suspect) -> bool:
    """Tell whether two figures differ by the amounts between them, or by their credits less their debits."""
    if len(first.figures) != 1 or len(second.figures) != 1:
        return False
    [opening] = first.figures.values()
    [(place, closing)] = second.figures.items()
    moved = {key: second.sums[key] - first.sums[key] for key in first.sums}
    changes = [moved[place], *(moved[place] - abs(other) for key, other in moved.items() if key != place)]
    return bool(opening or closing) and any(abs(abs(closing - opening) - abs(change)) < HALF_CENT for change in changes)


def find_running_balance(profile: Profile, values: Sequence[pl.Series]) -> int | None:
    """Return the position of a column that moves from row to row by the amounts in the others, in either order."""
    rows = list(zip(*(column.to_list() for column in values), strict=True))
    for index, position in enumerate(profile.added if len(values) > 1 else ()):
        moving = [row for row in rows if row[index] is not None and any(row[:index] + row[index + 1 :])]
        if _mostly_moves(moving, index) or _mostly_moves(moving[::-1], index):
            return position
    return None


def _mostly_moves(rows: Sequence[tuple[float, ...]], index: int) -> bool:
    needed = max(0, (len(rows) - 1) * MIN_AGREEING_SHARE)
    may_agree = len(rows) - 1
    for old, new in pairwise(rows):
        may_agree -= not _is_moved(old, new, index)
        if may_agree <= needed:
            break
    return may_agree > needed


def _is_moved(old: tuple[float, ...], new: tuple[float, ...], index: int) -> bool:
    change = abs(new[index] - old[index])
    return any(amount and abs(change - abs(amount)) < HALF_CENT for amount in new[:index] + new[index + 1 :])


def labels_of_full_rows(rows: Sequence[TextRow], profile: Profile, values: Sequence[pl.Series]) -> dict[int, set[str]]:
    """Return, by column, the labels of rows that have no gap to show them, but add up or are called balances."""
    labels: dict[int, set[str]] = defaultdict(set)
    texts = [place for place in range(profile.width) if place not in profile.marks]
    if len(texts) > MAX_TEXT_COLUMNS:
        return labels
    figures = list(zip(*([figure or 0.0 for figure in column.to_list()] for column in values), strict=True))
    adding = _rows_that_add_up(figures)
    in_texts = {row.cells[place] for row in rows for place in texts if place < len(row.cells)}
    balances = set(filter(BALANCE_WORD.match, in_texts))
    for index, row in enumerate(rows):
        if index not in adding and not (balances and any(row.cell(place) in balances for place in texts)):
            continue
        words = [place for place in texts if row.cell(place).strip() and not profile.fits(row, place)]
        has_gap = not all(row.cell(place).strip() for place in profile.usual)
        if has_gap or not words or any(profile.fits(row, place) for place in profile.ids):
            continue
        cells = [other.cell(words[-1]) for other in rows]
        label = cells[index]
        is_telling = len(set(figures[index]) - {0}) > 1 or not profile.has_key(row) or TOTAL_WORD.search(label)
        is_plain_total = row is rows[-1] and len(texts) == 1 and index > 2 and _is_telling(figures[index])
        if BALANCE_WORD.match(label) or is_telling or is_plain_total:
            labels[words[-1]].add(label)
        elif row is rows[-1] and _are_named_alike(cells):
            labels[words[-1]].update((cells[0], label))
    return labels


def _rows_that_add_up(figures: Sequence[tuple[float, ...]]) -> set[int]:
    """Return the indexes of the rows whose every figure is the sum of two or more rows directly above or below."""
    cents = [[(figure * 100 + 0.5) // 1 for figure in column] for column in zip(*figures, strict=True)]
    running = [list(accumulate(column, initial=0.0)) for column in cents]
    indexes = {sums: index for index, sums in enumerate(zip(*running, strict=True))}
    # A row is the sum of those between it and the place where the running sums are lower, or higher, by its figures.
    lower = zip(*(map(sub, sums, column) for sums, column in zip(running, cents, strict=True)), strict=True)
    higher = zip(*(map(add, sums[1:], column) for sums, column in zip(running, cents, strict=True)), strict=True)
    adding = set()
    for index, (row, at_start, at_end) in enumerate(zip(figures, lower, higher, strict=True)):
        if (indexes.get(at_start, index) < index - 1 or indexes.get(at_end, index) > index + 2) and any(row):
            adding.add(index)
    return adding


def _are_named_alike(labels: Sequence[str]) -> bool:
    """Tell whether the first and last labels share a part that no other has, as those of two balances do."""
    first, *others, last = labels
    match = SequenceMatcher(None, last, first).find_longest_match()
    part = last[match.a : match.a + match.size]
    return last != first and len(part) > max(1, len(last) / 3) and not any(part in other for other in others)
