"""The `text` normalizer, and the small changes that bring codes into the form that a schema asks for."""

import re
from itertools import combinations, islice
from typing import Any, Literal

import polars as pl

from ratchet.adapters.rules.base import BaseRule, Scientific, option
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.patterns import compile_pattern
from ratchet.adapters.values.cells import (
    CellError,
    cell_by_cell,
)
from ratchet.adapters.values.numbers import LOST_DIGITS, SCIENTIFIC
from ratchet.workspace.files import Files

_MAX_CELLS_TRIED = 24
# A column that mostly misses the pattern is another kind of code, and a few lucky cells would only hide that.
_MIN_MATCHING_SHARE = 0.6
_WITHOUT_POINT_ZERO = r"^(.*?)(?:\.0)?$"


class TextOptions(BaseRule):
    case: Literal["upper", "lower", "title"] | None = option("`upper`, `lower` or `title`")
    pad: int | None = option("Fills a run of digits to this width with leading zeros", ge=1, le=100)
    prefix: str = option("Put before a value that does not start with it", "")
    scientific: Scientific = None


def build(rule: TextOptions, field: FieldSpec, files: Files) -> CellParser:
    def parse(cell: str) -> str:
        if rule.scientific is False and SCIENTIFIC.fullmatch(cell):
            raise CellError(LOST_DIGITS)
        return _reshape(cell, rule.case, rule.pad, rule.prefix)

    def parse_column(cells: pl.Series) -> pl.Series:
        return _parse_column(cells, rule)

    if not (rule.case or rule.prefix or rule.pad or rule.scientific is False):
        return CellParser(pl.String(), list, parse_column)
    return CellParser(pl.String(), cell_by_cell(parse), None if rule.case == "title" else parse_column)


def _reshape(cell: str, case: str | None, pad: int | None, prefix: str) -> str:
    if case:
        cell = getattr(cell, case)()
    cell = cell.removeprefix(prefix)
    if pad and cell.isascii() and cell.isdigit():
        cell = cell.zfill(pad)
    return prefix + cell


def _parse_column(cells: pl.Series, rule: TextOptions) -> pl.Series:
    texts = cells.str.strip_chars()
    skipped = texts == ""
    if rule.scientific is False:
        skipped |= texts.str.contains("+", literal=True)
    if rule.case:
        # Python and polars may know different versions of Unicode.
        skipped |= texts.str.len_bytes() != texts.str.len_chars()
        texts = texts.str.to_uppercase() if rule.case == "upper" else texts.str.to_lowercase()
    if rule.prefix:
        texts = texts.str.strip_prefix(rule.prefix)
    if rule.pad:
        texts = texts.str.zfill(rule.pad).zip_with(texts.str.contains("^[0-9]+$"), texts)
    if rule.prefix:
        texts = rule.prefix + texts
    return texts.set(skipped, None) if skipped.any() else texts


def fit(column: ColumnSample[TextOptions]) -> Suggestion:
    suggestion = guard_long_ids(column)
    if "pattern" in column.field.spec:
        suggestion.options |= _options_for_pattern(column)
    return suggestion


def guard_long_ids(column: ColumnSample[Any]) -> Suggestion:
    """Find ids that a spreadsheet has cut short, and guard those that it could cut short in a later delivery."""
    if column.rule.scientific is not None:
        return Suggestion()
    damaged = [cell for cell in column.counts if "+" in cell and SCIENTIFIC.fullmatch(cell) and cell[-2:] >= "07"]
    if not damaged:
        all_long = column.counts and all(len(cell) > 11 and cell.isdigit() for cell in column.counts)
        return Suggestion({"scientific": False} if all_long else {})
    cause = f"holds ids in scientific notation, such as {damaged[0]!r}: their last digits are lost"
    problem = column.ambiguity(cause, "scientific", {"failing those cells": "false", "taking them as they are": "true"})
    problem.next_step = f"have the column exported as text; or {problem.next_step}"
    return Suggestion({}, problem)


def _options_for_pattern(column: ColumnSample[TextOptions]) -> dict[str, Any]:
    """Return the fewest small changes under which most cells match the field's pattern."""
    pattern = column.field.spec["pattern"]
    matches = compile_pattern(pattern).matches
    misses = [cell for cell in column.counts if not matches(cell)]
    sample = list(islice(misses, 0, None, len(misses) // _MAX_CELLS_TRIED + 1))
    changes = _possible_changes(sample, [str(example) for example in column.field.examples], pattern)

    missing_share = column.share(misses)
    shortfall = max(0.0, _MIN_MATCHING_SHARE - (1 - missing_share))
    count_to_beat = shortfall / (missing_share or 1) * len(sample)
    best: dict[str, Any] = {}
    for size in (1, 2, 3):
        for options in map(dict, combinations(changes, size)):
            count = sum(1 for cell in sample if matches(_apply_changes(cell, options)))
            if count > count_to_beat:
                best = options
                count_to_beat = count
    return best


def _apply_changes(cell: str, options: dict[str, Any]) -> str:
    if "extract" in options:
        cell = cell.removesuffix(".0")
    for mark in options.get("remove", ""):
        cell = cell.replace(mark, "")
    return _reshape(cell, options.get("case"), options.get("pad"), options.get("prefix", ""))


def _possible_changes(cells: list[str], examples: list[str], pattern: str) -> list[tuple[str, Any]]:
    """Return the options, each with its value, that could bring the cells closer to the examples."""
    changes: list[tuple[str, Any]] = []
    in_cells = "".join(cells)
    in_examples = "".join(examples)
    if in_cells != in_cells.upper() and in_examples == in_examples.upper():
        changes.append(("case", "upper"))
    if in_cells != in_cells.lower() and in_examples == in_examples.lower():
        changes.append(("case", "lower"))
    if any(cell.endswith(".0") for cell in cells) and all(re.fullmatch(r"[0-9]+(\.0)?", cell) for cell in cells):
        changes.append(("extract", _WITHOUT_POINT_ZERO))  # These are codes that a data frame has held as floats.
    # A dot or a leading minus belongs to a number, and taking it out would make another one.
    has_numbers = any(re.fullmatch(r"-[0-9.]+|[0-9]*\.[0-9]+", cell) for cell in cells)
    removable = " ()" if has_numbers else " -.()"
    marks = "".join(mark for mark in removable if mark in in_cells and mark not in in_examples)
    if examples and marks:
        changes.append(("remove", marks))
    if prefix := _common_prefix(examples):
        changes.append(("prefix", prefix))
    if 0 < (width := _digit_count(examples, prefix, pattern)) <= 100 and any(map(str.isdigit, in_cells)):
        changes.append(("pad", width))
    return changes


def _common_prefix(examples: list[str]) -> str:
    """Return the text without digits that stands before the number in every example, as `K-` does in `K-042`."""
    prefixes = {example.rstrip("0123456789") if example[-1:].isdigit() else "" for example in examples}
    prefix = prefixes.pop() if len(prefixes) == 1 else ""
    return "" if re.search(r"\d", prefix) else prefix


def _digit_count(examples: list[str], prefix: str, pattern: str) -> int:
    """Return how many digits the pattern demands, or every example has after the prefix; 0 if that varies."""
    if fixed := re.fullmatch(r"\^(?:\[0-9\]|\\d)\{(\d+)\}\$", pattern):
        return int(fixed[1])
    numbers = [example[len(prefix) :] for example in examples]
    widths = {len(number) if number.isdigit() else 0 for number in numbers}
    return widths.pop() if len(widths) == 1 else 0


TEXT = Normalizer(description="The cell as it is, trimmed", options=TextOptions, build=build, fit=fit)
