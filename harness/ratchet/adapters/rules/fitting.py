"""Choosing a rule from a column's cells. What is chosen is pinned, so no later delivery is guessed at."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ratchet.adapters.normalizers import NORMALIZERS
from ratchet.adapters.normalizers.enum import member_spellings
from ratchet.adapters.normalizers.list import all_items
from ratchet.adapters.normalizers.thinning import telling_cells
from ratchet.adapters.normalizers.year import are_years
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter, count_states
from ratchet.adapters.rules.normalizer import ColumnSample
from ratchet.adapters.rules.null_tokens import null_tokens
from ratchet.adapters.rules.preparing import has_guards, prepared_counts
from ratchet.adapters.rules.rule import Rule, apply_settings
from ratchet.adapters.rules.url_ids import extract_for_id
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.cells import BLANKS, unnamed
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

_MIN_CELLS_FOR_COLUMN = 1000  # For fewer, converting a column costs more to set up than it saves.


@dataclass(frozen=True)
class Fit:
    rule: Rule
    produced: int
    failed: int
    dropped: int
    problem: InputError | None = None  # an ambiguity or damage, to be raised only if this rule is used


def fit(
    header: str,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settings: Mapping[str, str] = {},
    *,
    typed: bool = False,
    other_columns: Collection[str] = (),
) -> Fit | None:
    """Return the best rule to fill this field from this column, or None if no normalizer suits the field.

    `settings` has the field's `--set` options. `other_columns` has the cells of the file's other columns of this
    kind, which may resolve an ambiguity.
    """
    normalizer = Rule.normalizer_for(field)
    if normalizer is None:
        return None
    cells = unnamed(cells).drop_nulls()
    studied = cells if settings else telling_cells(cells, normalizer, field)
    counts = _count_cells(studied)
    if "vocabulary" in settings and normalizer != "list":
        normalizer = "enum"
    elif normalizer == "year" and not are_years(counts):
        normalizer = "integer"
    rule = apply_settings(Rule(column=header, normalizer=normalizer), field.name, settings)
    if wrapping := _options_to_unwrap(rule, counts, field):
        rule = with_settings(rule.changed(**wrapping), field.name, settings)
    column = ColumnSample(header, prepared_counts(rule, counts), rule, field, files, typed, other_columns=other_columns)
    suggestion = NORMALIZERS[rule.normalizer].fit(column)
    if options := _not_empty(
        suggestion.options | {"nulls": null_tokens(counts, rule, field, files, suggestion.options)}
    ):
        rule = with_settings(rule.changed(**options), field.name, settings)
    if len(studied) < len(cells):
        states = Converter(rule, field, files).states(cells)
        produced, _, dropped, failed = count_states(states)
        return Fit(rule, produced, failed, dropped, suggestion.problem)
    if not suggestion.all_fail or settings:
        return _measure(rule, counts, field, files, suggestion.problem)
    tokens = Counter({cell: count for cell, count in counts.items() if cell not in column.counts})
    measured = _measure(rule, tokens, field, files, suggestion.problem)
    return replace(measured, failed=measured.failed + counts.total() - tokens.total())


def repair(
    rule: Rule,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settings: Mapping[str, str] = {},
    *,
    typed: bool = False,
) -> Fit:
    """Return `rule`, extended so that fewer cells fail and none that produced a value changes it."""
    counts = _count_cells(cells)
    extension = _RuleExtension(counts, field, files, settings)
    rule = with_settings(rule, field.name, settings)
    best = extension.evaluate(rule)
    if not best.failing or rule.constant is not None:
        return _measure(rule, counts, field, files, None)
    best = extension.try_options(best, _options_to_unwrap(rule, counts, field))
    rule = best.rule
    header = " + ".join(headers[-1] for headers in rule.inputs)
    column = ColumnSample(header, prepared_counts(rule, counts), rule, field, files, typed, approved=True)
    suggestion = NORMALIZERS[rule.normalizer].fit(column)
    if not suggestion.problem:
        best = extension.try_options(best, suggestion.options)

    tokens = [token for token in null_tokens(counts, best.rule, field, files) if token in best.failing]
    best = extension.try_options(best, {"nulls": [*best.rule.nulls, *tokens]})

    texts = all_items(best.failing, best.rule) if rule.normalizer == "list" else best.failing
    spellings = member_spellings(texts, best.rule, field, files, abbreviations=True)
    best = extension.try_options(best, {"lookup": best.rule.lookup | spellings})
    return _measure(best.rule, counts, field, files, suggestion.problem)


def with_settings(rule: Rule, field: str, settings: Mapping[str, str]) -> Rule:
    """Return `rule` under `--set`. A list of null tokens replaces the rule's, and a single token is added to them."""
    if not settings:
        return rule
    changed = apply_settings(rule, field, settings)
    if changed.nulls != [settings.get("nulls")]:
        return changed
    return changed.changed(nulls=list(dict.fromkeys([*rule.nulls, *changed.nulls])))


@dataclass(frozen=True)
class _EvaluatedRule:
    rule: Rule
    converted: pl.DataFrame  # the value and state of each distinct cell
    failing: list[str]


class _RuleExtension:
    """Tries further options for a rule on the distinct cells of its column."""

    def __init__(self, cells: Collection[str], field: FieldSpec, files: Files, settings: Collection[str]) -> None:
        self._cells = pl.Series(list(cells), dtype=pl.String)
        self._field = field
        self._files = files
        self._settled = settings

    def evaluate(self, rule: Rule) -> _EvaluatedRule:
        converted = Converter(rule, self._field, self._files).convert(self._cells)
        return _EvaluatedRule(rule, converted, self._cells.filter(converted["state"] == FAILED).to_list())

    def try_options(self, before: _EvaluatedRule, options: dict[str, Any]) -> _EvaluatedRule:
        """Return the rule with these options if fewer cells then fail and no value changes; otherwise `before`."""
        options = {key: value for key, value in _not_empty(options).items() if key not in self._settled}
        if not options:
            return before
        after = self.evaluate(before.rule.changed(**options))
        produced = before.converted["state"] == PRODUCED
        keeps_values = after.converted.filter(produced).equals(before.converted.filter(produced))
        return after if keeps_values and len(after.failing) < len(before.failing) else before


def _options_to_unwrap(rule: Rule, cells: Collection[str], field: FieldSpec) -> dict[str, Any]:
    """Return the options that take a value out of what a program has put around it: an apostrophe, or a URL."""
    if rule.extract or rule.normalizer in ("list", "python"):
        return {}
    extract = extract_for_id(cells, field, str(rule.column)) if rule.normalizer in ("text", "integer") else None
    is_guarded = has_guards(cells, as_text=rule.normalizer == "text")
    return _not_empty({"unguard": is_guarded or None, "extract": extract})


def _not_empty(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in ([], {}, None)}


def _count_cells(cells: pl.Series) -> Counter[str]:
    """Count the trimmed cells that are not blank, in the order in which they first occur."""
    if len(cells) < _MIN_CELLS_FOR_COLUMN:
        counts = Counter([cell.strip(BLANKS) for cell in cells.to_list() if cell])
    else:
        trimmed = pl.first().drop_nulls().str.strip_chars()
        distinct = unnamed(cells).to_frame().select(cell=trimmed).group_by("cell", maintain_order=True).len()
        counts = Counter(dict(zip(distinct["cell"].to_list(), distinct["len"].to_list(), strict=True)))
    del counts[""]
    return counts


def _measure(rule: Rule, counts: Counter[str], field: FieldSpec, files: Files, problem: InputError | None) -> Fit:
    converter = Converter(rule, field, files)
    if len(counts) >= _MIN_CELLS_FOR_COLUMN:
        states = converter.states(pl.Series(list(counts), dtype=pl.String)).to_list()
    else:
        states = [outcome.state for outcome in converter.outcomes(list(counts))]
    totals = dict.fromkeys((PRODUCED, EMPTY, DROPPED, FAILED), 0)
    for state, count in zip(states, counts.values(), strict=True):
        totals[state] += count
    return Fit(rule, totals[PRODUCED], totals[FAILED], totals[DROPPED], problem)
