"""What `unguard`, `extract`, `remove` and `lookup` do to a cell before its normalizer gets it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

import polars as pl

from ratchet.adapters.rules.base import BaseRule
from ratchet.adapters.values.cells import BLANKS, USUAL_NULLS, CellError

_GUARDED = r"^'[-+=@0-9]"
# A quotation has a closing mark, and in `'90s`, `'74-'75` or `'57 Chevy` the apostrophe stands for the century.
_OWN_APOSTROPHE = r"'$|^'[0-9]{2}(?:'?s\b|[^0-9]+'[0-9]{2}\b|,? \p{L}\p{Ll})"


def has_guards(cells: Iterable[str], *, as_text: bool) -> bool:
    """Tell whether a program has put an apostrophe before some of these trimmed cells.

    In text, `'98` by itself is more likely a year, and beside `'Til Tuesday` only a guarded formula or sign shows it.
    """
    quoted = pl.Series([cell for cell in cells if cell.startswith("'")], dtype=pl.String)
    if quoted.is_empty():
        return False
    guarded = pl.select(_is_guarded(pl.lit(quoted))).to_series()
    if as_text:
        guarded &= ~quoted.str.contains(r"^'[1-9][0-9]$" if guarded.all() else r"^'[0-9]")
    return guarded.any()


def _is_guarded(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_GUARDED) & ~text.str.contains(_OWN_APOSTROPHE)


def check_extract(pattern: str) -> None:
    """Raise ValueError if `extract` cannot use the pattern."""
    _group_to_read(pattern)


@cache
def _group_to_read(pattern: str) -> int:
    """Return 1, or 0 if the pattern has no group. It is read by the engine that will run it, which knows `\\p{L}`."""
    try:
        # The empty group makes the number of fields one more than that of the pattern's own groups, even for none.
        groups = pl.Series([""]).str.extract_groups(f"(){pattern}")
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError:
        return _group_in_python(pattern)
    return min(1, len(groups.struct.fields) - 1)


def _group_in_python(pattern: str) -> int:
    """A pattern that only Python can run is refused later, with the name of its field and the way to rewrite it."""
    try:
        return min(1, re.compile(re.sub(r"\\[pP]\{\w+\}", r"\\w", pattern)).groups)
    except re.error as error:
        raise ValueError(f"extract is not a regular expression: {error.msg}") from None


def needs_preparing(rule: BaseRule) -> bool:
    return bool(rule.unguard or rule.extract or rule.remove or rule.lookup)


def extract_and_remove(rule: BaseRule, cells: pl.Series) -> pl.Series:
    """Return what is left of each cell. polars' engine does not backtrack, so no pattern can hang a command."""
    if not (rule.unguard or rule.extract or rule.remove):
        return cells
    text = pl.first().str.strip_chars()
    if rule.unguard:
        text = pl.when(_is_guarded(text)).then(text.str.slice(1)).otherwise(text)
    if rule.extract:
        text = text.str.extract(rule.extract, _group_to_read(rule.extract))
    if rule.remove:
        text = text.str.replace_many(list(rule.remove), [""])
    return cells.to_frame().select(text.str.strip_chars()).to_series()


def prepare(rule: BaseRule, cells: list[str]) -> list[str | CellError]:
    """Return for each trimmed cell the text that the normalizer gets, or why there is none."""
    extracted = cells
    if rule.unguard or rule.extract or rule.remove:
        extracted = extract_and_remove(rule, pl.Series(cells, dtype=pl.String)).to_list()
    return [_look_up(rule, cell, part) for cell, part in zip(cells, extracted, strict=True)]


def _look_up(rule: BaseRule, cell: str, extracted: str | None) -> str | CellError:
    """A cell that `lookup` names whole skips `extract` and `remove`."""
    key = cell if cell in rule.lookup else extracted
    if key is None:
        return CellError("does not match the extract pattern")
    return rule.lookup.get(key, key).strip(BLANKS) or CellError("has nothing left to read")


def prepared_counts(rule: BaseRule, counts: Mapping[str, int]) -> Counter[str]:
    """Count the texts that the normalizer gets. Cells that may mean no value say nothing, and are left out."""
    kept = Counter(counts)
    for cell in rule.nulls + [cell for cell in counts if cell.lower() in USUAL_NULLS]:
        del kept[cell]
    if not needs_preparing(rule):
        return kept
    prepared: Counter[str] = Counter()
    for text, count in zip(prepare(rule, list(kept)), kept.values(), strict=True):
        if isinstance(text, str):
            prepared[text] += count
    return prepared
