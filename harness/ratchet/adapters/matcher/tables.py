"""Chooses, among the tables that a file could be read as, the one that fits the schema."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.one_column import as_one_column
from ratchet.adapters.matcher.shapes.joins import are_linked
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.sources.data import SourceData
from ratchet.readers import ReadOptions, detect_tables, find_columns
from ratchet.readers.choices import MAX_TOP_ROWS, Choice
from ratchet.readers.columns import fold
from ratchet.readers.opening import DetectedTable
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError, RatchetError
from ratchet.workspace.readings import Reading

SURE_SCORE = 4.0
"""A pair with this score counts as one whole field. Tables are measured in such fields."""
REQUIRED_WEIGHT = 2
MIN_LEAD = 0.5
UNUSUAL_COST = 1.0
GOOD_SCORE = 3.0
"""A table fits well if it scores more than this, or fills more than half of the schema."""
MIN_SHARED_HEADERS = 0.7
MIN_OWN_FIELDS = 1.0
MAX_NAMED_TABLES = 5
EXAMPLE_SHEETS = {"example", "examples", "beispiel", "exemple", "ejemplo", "exemplo", "esempio", "voorbeeld"}


class ChosenTable(NamedTuple):
    read: ReadOptions
    notes: list[str]


@dataclass
class _Candidate:
    choice: Choice
    read: ReadOptions | RatchetError
    """How it is read, or why it cannot be."""
    fits: dict[str, float]
    """How well its own columns fill each field."""
    holds_items: bool = False
    """Whether it is nested in other records, and its own columns suit the items of a list better than a record."""
    score: float = 0.0


def choose_table(brief: Brief, data: SourceData) -> ChosenTable:
    """Return how to read the first of the files. Raise AmbiguityError if two of its tables fit about as well."""
    candidates = []
    for choice, read, is_alone in _detect_tables(brief, data.paths[0]):
        if choice is None or is_alone:
            return ChosenTable(as_one_column(brief, data.paths[0], read) or _or_raise(read), [])
        candidates.append(_measure(brief, SourceData(data.files[:1]), choice, read))
    for candidate in candidates:
        candidate.score = _score(candidate, candidates)
    best, *others = sorted(candidates, key=lambda one: (one.holds_items, -round(one.score, 1), -one.choice.size))
    is_good = best.score > min(GOOD_SCORE, sum(map(_weight, _record_fields(brief))) / 2)
    rivals = [other for other in others if _is_rival(other, best, is_good=is_good)]
    rivals = [rival for rival in rivals if not _completes(replace(brief, data=data), rival, best)]
    if "other_sheets" not in brief.overrides.read and (example := _example_sheet([best, *rivals])):
        overrides = replace(brief.overrides, read={**brief.overrides.read, "other_sheets": example})
        return choose_table(replace(brief, overrides=overrides), data)
    if rivals:
        # Nested records that fit no better than those around them are their details.
        best, *rivals = sorted([best, *rivals], key=lambda one: any(one.choice.outer is r.choice for r in rivals))
        raise AmbiguityError(
            f"{data.paths[0].name} is ambiguous: it has several tables, and the schema does not decide between "
            f"{_titles([best, *rivals], 'and')}.",
            f"choose one, as in {_as_typed(best.choice)} (the likelier) or {_as_typed(rivals[0].choice)}",
            [Reading(one.choice.title, one.choice.options) for one in (best, *rivals)],
        )
    others = [other for other in others if not other.choice.is_unusual or "sheet" in other.choice.options]
    if not others:
        return ChosenTable(_or_raise(best.read), [])
    note = (
        f"Read {best.choice.title}, which fits the schema best, and not {_titles(others, 'or')}. "
        f"To read another, use for example {_as_typed(others[0].choice)}."
    )
    return ChosenTable(_or_raise(best.read), [note])


def _detect_tables(brief: Brief, path: Path) -> Iterable[DetectedTable]:
    """A file that is refused before it is opened is one table that cannot be read."""
    try:
        return detect_tables(path, brief.overrides.read)
    except (AmbiguityError, InputError) as error:
        return [DetectedTable(None, error, is_alone=True)]


def _example_sheet(alike: list[_Candidate]) -> str | None:
    """Return a sheet that only shows how to fill in a longer one: it has such a name, and a single record."""
    for candidate in alike:
        sheet, size = candidate.choice.options.get("sheet", ""), candidate.choice.size
        if fold(sheet) in EXAMPLE_SHEETS and size == 2 and any(other.choice.size > size for other in alike):
            return sheet
    return None


def _or_raise(read: ReadOptions | RatchetError) -> ReadOptions:
    if isinstance(read, RatchetError):
        raise read
    return read


def _measure(brief: Brief, data: SourceData, choice: Choice, read: ReadOptions | RatchetError) -> _Candidate:
    """A table that is refused competes by its headers, so that a lesser one is never read in its place."""
    if isinstance(read, ReadOptions):
        try:
            draft = AdapterDraft(replace(brief, data=data, sample=None), Adapter(read=read))
            fits = _fit_columns(draft, choice, _record_fields(brief))
            return _Candidate(choice, read, fits, _holds_items(draft, choice, fits))
        except (InputError, DriftError) as error:
            read = error
    return _Candidate(choice, read, _fit_headers(brief, choice))


def _holds_items(draft: AdapterDraft, choice: Choice, fits: dict[str, float]) -> bool:
    item_fields = [spec for spec in draft.schema.fields.values() if spec.name not in fits and spec.list_path]
    if not (choice.outer and item_fields and draft.source.records):
        return False
    return sum(_fit_columns(draft, choice, item_fields).values()) > sum(fits.values()) + MIN_OWN_FIELDS


def _fit_columns(draft: AdapterDraft, choice: Choice, fields: list[FieldSpec]) -> dict[str, float]:
    if not draft.source.records:
        return _fit_headers(draft.brief, choice)
    specs = {spec.name: spec for spec in fields}
    columns = [column for column in draft.source.columns if not column.key.startswith(choice.outer_prefixes)]
    fits = {}
    for field, pair in draft.assigner.assign(list(specs), [column.key for column in columns]).items():
        # A table is no worse for having further columns.
        score = pair.score - sum(signal.score for signal in pair.signals if signal.kind == "spare_columns")
        fits[field] = _weight(specs[field]) * min(1, max(0, score) / SURE_SCORE)
    for name, pinned in draft.brief.overrides.pins.items():
        if find_columns(columns, [name]):
            fits |= dict.fromkeys(pinned, REQUIRED_WEIGHT)
    return fits


def _fit_headers(brief: Brief, choice: Choice) -> dict[str, float]:
    words = SchemaWords(brief.schema)
    by_row = []
    for row in choice.top_rows[:MAX_TOP_ROWS]:
        fits = {}
        for spec in _record_fields(brief):
            fits[spec.name] = _weight(spec) * max((words.name_similarity(cell, spec) for cell in row), default=0)
        for name in brief.overrides.pins.keys() & row:
            fits |= dict.fromkeys(brief.overrides.pins[name], REQUIRED_WEIGHT)
        by_row.append(fits)
    return max(by_row, key=lambda fits: sum(fits.values()), default={})


def _record_fields(brief: Brief) -> list[FieldSpec]:
    """Return the fields that have one value in a record. The items of a list do not show what a record is."""
    specs = list(brief.schema.fields.values())
    return [spec for spec in specs if not spec.list_path] or specs


def _weight(spec: FieldSpec) -> int:
    return REQUIRED_WEIGHT if spec.required else 1


def _score(candidate: _Candidate, candidates: list[_Candidate]) -> float:
    """Return how many fields a table fills. It must fill more to be worth repeating the values of outer records."""
    with_outer = dict(candidate.fits)
    outer = candidate.choice.outer
    while outer:
        for field, fit in next((other.fits for other in candidates if other.choice is outer), {}).items():
            with_outer[field] = max(fit, with_outer.get(field, 0))
        outer = outer.outer
    score = max(sum(candidate.fits.values()), sum(with_outer.values()) - UNUSUAL_COST)
    return score - UNUSUAL_COST * candidate.choice.is_unusual


def _is_rival(other: _Candidate, best: _Candidate, *, is_good: bool) -> bool:
    if other.choice.outer and not other.fits and not best.choice.outer:
        return False
    if other.holds_items and other.choice.outer is best.choice:
        return False
    headers = best.choice.headers
    if best.score - other.score < MIN_LEAD or len(headers & other.choice.headers) > MIN_SHARED_HEADERS * len(headers):
        return True
    # A few matches in a small table prove little against a larger one, whose headers may be in another language.
    return not (is_good or other.choice.outer or other.choice.is_unusual) and other.choice.size > best.choice.size


def _completes(brief: Brief, other: _Candidate, best: _Candidate) -> bool:
    """Tell whether a table fills other fields than the best one does, and can be joined to it."""
    if not isinstance(other.read, ReadOptions) or not isinstance(best.read, ReadOptions):
        return False
    gains = [
        sum(max(0, fit - two.fits.get(field, 0)) for field, fit in one.fits.items())
        for one, two in ((other, best), (best, other))
    ]
    is_nested = other.choice.outer or best.choice.outer
    return not is_nested and min(gains) >= MIN_OWN_FIELDS and are_linked(brief, other.read, best.read)


def _titles(candidates: list[_Candidate], conjunction: str) -> str:
    titles = [candidate.choice.title for candidate in candidates[:MAX_NAMED_TABLES]]
    if len(candidates) > len(titles):
        titles.append(f"{len(candidates) - len(titles)} more")
    return f"{', '.join(titles[:-1])} {conjunction} {titles[-1]}" if len(titles) > 1 else titles[0]


def _as_typed(choice: Choice) -> str:
    return " ".join(f"--read {shlex.quote(f'{key}={value}')}" for key, value in choice.options.items())
