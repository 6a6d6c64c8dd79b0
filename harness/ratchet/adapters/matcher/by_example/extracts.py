"""Finds patterns that take an example's value out of a longer cell."""

import re
from collections.abc import Iterator

import polars as pl

from ratchet.adapters.matcher.by_example.goal import Goal
from ratchet.adapters.matcher.by_example.likeness import form_of, loose_keys

MAX_CELLS = 3
MAX_CELL_LENGTH = 300
MAX_TOKENS = 24
MAX_PATTERNS = 3
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[^\w\s]|_")
_RUNS = {"[A-Z]": "[A-Z]+", "[a-z]": "[a-z]+", "[0-9]": "[0-9]+"}
_NUMBER = "-?[0-9](?:[0-9.,]*[0-9])?"
_BODIES = (_NUMBER, r"\S+", r"\w+")
_WHOLE = {"text": ".", "amount": r"^\P{L}+$", "date": r"(?i)^(?:[0-9]|[jfmasond][a-z]+\.? [0-9]{1,2}\W).*[0-9z]$"}
"""A loose key overlooks words around a figure, but a normalizer does not."""


def extract_patterns(goal: Goal, key: str, places: list[int]) -> list[tuple[str, float]]:
    """Return the patterns that find the most values in a column, each with its cost."""
    form = form_of(goal.field)
    cells = pl.Series(goal.cells(key), dtype=pl.String)
    wanted = goal.loose_keys
    if form == "text":
        holds = pl.lit(cells.str.to_lowercase()).str.contains(pl.lit(goal.texts.str.to_lowercase()), literal=True)
        may_hold = pl.select(holds).to_series()
    else:
        may_hold = cells.str.contains(r"[0-9].*[^0-9.,]|[^0-9.,+-].*[0-9]")
    tried = [place for place in places if may_hold[place] and wanted[place] and len(cells[place]) <= MAX_CELL_LENGTH]
    costs: dict[str, float] = {}
    for place in tried[:MAX_CELLS]:
        for start, end in _spans(cells[place], goal, place):
            costs |= dict(_patterns(cells[place], start, end))
    if not costs:
        return []
    found = {}
    for pattern in costs:
        parts = cells.str.extract(pattern)
        is_like = (loose_keys(parts, form) == wanted) & parts.str.contains(_WHOLE[form])
        found[pattern] = len(set(goal.owners[is_like.fill_null(False).to_numpy()]))
    best = sorted(costs, key=lambda pattern: (-found[pattern], costs[pattern]))[:MAX_PATTERNS]
    return [(pattern, costs[pattern]) for pattern in best if found[pattern] >= min(2, len(tried))]


def _spans(cell: str, goal: Goal, place: int) -> list[tuple[int, int]]:
    """Return where the cell has the value as it stands or, failing that, the shortest parts that are like it."""
    text = goal.texts[place]
    tokens = list(_TOKEN.finditer(cell))
    spans = [(first.start(), last.end()) for at, first in enumerate(tokens) for last in tokens[at : at + MAX_TOKENS]]
    if form_of(goal.field) == "amount":
        spans = [number.span() for number in re.finditer(_NUMBER, cell)]
    spans = [span for span in spans if span != (0, len(cell))]
    if form_of(goal.field) == "text" and (same := [span for span in spans if cell[slice(*span)] == text]):
        return same[:2]
    keys = loose_keys(pl.Series([text, *(cell[start:end] for start, end in spans)]), form_of(goal.field))
    like = [span for span, key in zip(spans, keys[1:], strict=True) if key == keys[0]]
    return sorted(like, key=lambda span: span[1] - span[0])[:2]


def _patterns(cell: str, start: int, end: int) -> Iterator[tuple[str, float]]:
    """Yield patterns made of what comes before a part, its own look, and what comes after it."""
    before, part, after = cell[:start], cell[start:end], cell[end:]
    for lead, lead_cost in _leads(before):
        for body, body_cost in _bodies(part, after):
            pattern = f"{lead}{body}"
            found = re.search(pattern, cell)
            if found and found[1].strip() == part:
                yield pattern, lead_cost + body_cost + len(pattern) / 100


def _leads(before: str) -> Iterator[tuple[str, float]]:
    if not before.strip():
        yield "^", 0.0
        return
    yield "", 0.4
    mark = before.rstrip()[-1]
    gap = r"\s*" if before[-1].isspace() else ""
    if label := re.search(r"[^\W\d_]+[^\w]{0,3}$", before):
        yield _escaped(label[0].rstrip()) + gap, 0.1 if mark in ":=#" else 0.5
    separator = before[-1] if mark.isalnum() else mark
    other = f"[^{_escaped(separator)}]"
    yield _escaped(separator) + gap, 0.3
    yield f"^(?:{other}*{_escaped(separator)}){{{before.count(separator)}}}", 0.6


def _bodies(part: str, after: str) -> Iterator[tuple[str, float]]:
    end = "" if after else "$"
    look = _look(part)
    if len(look) < 40:
        yield f"({look}){end}", 0.3
        yield rf"\b({look})\b", 0.4
    yield from ((f"({body}){end}", 0.2) for body in _BODIES)
    if not after:
        yield "(.+)", 0.2
        yield from ((f"([^{_escaped(mark)}]+){last}", 0.1 + len(last) / 10) for mark in "|;,/" for last in ("", "$"))
        return
    mark = after.lstrip()[0]
    if not mark.isalnum():
        yield f"([^{_escaped(mark)}]+)", 0.1 if mark not in "-." else 0.3
    if following := re.match(r"\s*(?:[^\w\s]+\s?|[^\W\d_]+)", after):
        yield f"(.+?)(?:{_escaped(following[0])}|$)", 0.15 if mark == "-" and after[0] == " " else 0.4


def _look(part: str) -> str:
    """Return a pattern for texts that look like this one, such as `[A-Z]{2}-[0-9]{4}`."""
    pieces = []
    for run in re.findall("|".join([*_RUNS.values(), "."]), part, re.DOTALL):
        kind = next((kind for kind, runs in _RUNS.items() if re.fullmatch(runs, run)), None)
        pieces.append(f"{kind}{{{len(run)}}}" if kind else _escaped(run))
    return "".join(pieces)


def _escaped(text: str) -> str:
    """Escape only what both Python's patterns and those of polars allow to be escaped."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
