"""Choosing a rule from the evidence of a column. What is chosen is pinned, so no later delivery is guessed at."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ratchet.adapters.normalizers import BLANKS, Unreadable
from ratchet.adapters.normalizers.fitting import dates, names, numbers, texts
from ratchet.adapters.normalizers.fitting.evidence import Choice, Evidence
from ratchet.adapters.normalizers.fitting.nulls import null_tokens
from ratchet.adapters.normalizers.lists import split
from ratchet.adapters.rules.converter import DROPPED, FAILED, PRODUCED, Converter, preparer
from ratchet.adapters.rules.rule import NORMALIZERS, USUAL_NULLS, Rule, settle
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files

_FEW = 1000  # Up to this many distinct cells, polars' fixed costs are more than it saves.


@dataclass(frozen=True)
class Fit:
    rule: Rule
    produced: int
    failed: int
    dropped: int
    problem: InputError | None = None  # an ambiguity or damage, to be raised only if this pair is used


def fit(
    header: str,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settled: Mapping[str, str] = {},
    *,
    typed: bool = False,
    beside: Collection[str] = (),
) -> Fit | None:
    """The best rule for this column into this field, or None where no normalizer serves the field's type.

    `beside` has the cells of the file's other columns of this kind, which may settle a doubt.
    """
    if field.kind not in NORMALIZERS:
        return None
    counts = _distinct(cells)
    normalizer = "enum" if "vocabulary" in settled and field.kind != "list" else field.kind
    if normalizer == "year" and not dates.are_years(counts):
        normalizer = "integer"
    rule = settle(Rule(column=header, normalizer=normalizer), field.name, settled)
    evidence = Evidence(header, _readable(counts, rule), rule, field, files, typed, beside=beside)
    choice = _choose(evidence, rule.normalizer)
    options = choice.options | {"nulls": null_tokens(counts, rule, field, files)}
    if options := {key: value for key, value in options.items() if value not in ([], {}, None)}:
        rule = as_set(rule.changed(**options), field.name, settled)
    if choice.hopeless and not settled:
        tokens = Counter({cell: count for cell, count in counts.items() if cell not in evidence.counts})
        found = _counted(rule, tokens, field, files, choice.problem)
        return replace(found, failed=found.failed + counts.total() - tokens.total())
    return _counted(rule, counts, field, files, choice.problem)


def repair(
    rule: Rule,
    cells: pl.Series,
    field: FieldSpec,
    files: Files,
    settled: Mapping[str, str] = {},
    *,
    typed: bool = False,
) -> Fit:
    """`rule`, extended so that fewer cells fail and none that produced changes its value."""
    rule, counts = as_set(rule, field.name, settled), _distinct(cells)
    distinct = pl.Series(list(counts), dtype=pl.String)

    def convert(candidate: Rule) -> pl.DataFrame:
        return Converter(candidate, field, files).convert(distinct)

    before = convert(rule)
    failing = distinct.filter(before["state"] == FAILED).to_list()
    if not failing or rule.constant is not None:
        return _counted(rule, counts, field, files, None)
    header = " + ".join(headers[-1] for headers in rule.inputs)
    evidence = Evidence(header, _readable(counts, rule), rule, field, files, typed, approved=True)
    choice = _choose(evidence, rule.normalizer)
    steps: list[Callable[[], dict[str, Any]]] = [
        lambda: {} if choice.problem else choice.options,
        lambda: {"nulls": [*rule.nulls, *(one for one in null_tokens(counts, rule, field, files) if one in failing)]},
        lambda: {"lookup": rule.lookup | names.spellings(_parts(failing, rule), rule, field, files, guess=True)},
    ]
    for step in steps:
        options = {key: value for key, value in step().items() if value not in ([], {}, None) and key not in settled}
        after = convert(candidate := rule.changed(**options))
        kept = before["state"] == PRODUCED
        if (after["state"] == FAILED).sum() < len(failing) and after.filter(kept).equals(before.filter(kept)):
            rule, before, failing = candidate, after, distinct.filter(after["state"] == FAILED).to_list()
    return _counted(rule, counts, field, files, choice.problem)


def as_set(rule: Rule, field: str, settled: Mapping[str, str]) -> Rule:
    """`rule` under `--set`. A list of null tokens replaces the rule's, and a single one joins them."""
    if not settled:
        return rule
    changed = settle(rule, field, settled)
    single = changed.nulls == [settled.get("nulls")]
    return changed.changed(nulls=list(dict.fromkeys([*rule.nulls, *changed.nulls]))) if single else changed


def _distinct(cells: pl.Series) -> Counter[str]:
    counts = Counter([cell.strip(BLANKS) for cell in cells.to_list() if cell])
    del counts[""]
    return counts


def _readable(counts: Counter[str], rule: Rule) -> Counter[str]:
    """The cells as the normalizer gets them, less those that may mean no value and so are evidence of nothing."""
    real = counts.copy()
    for cell in [cell for cell in counts if cell.lower() in USUAL_NULLS] + rule.nulls:
        del real[cell]
    if not (prepare := preparer(rule)):
        return real
    prepared: Counter[str] = Counter()
    for cell, count in real.items():
        try:
            prepared[prepare(cell)] += count
        except Unreadable:
            continue
    return prepared


def _parts(cells: list[str], rule: Rule) -> list[str]:
    """The cells, or under a list rule their items."""
    if rule.normalizer != "list":
        return cells
    items = []
    for cell in cells:
        try:
            items += split(cell, rule.separator)
        except Unreadable:
            continue
    return items


def _choose(evidence: Evidence, normalizer: str) -> Choice:
    return _CHOOSERS[normalizer](evidence) if normalizer in _CHOOSERS else Choice()


def _list(evidence: Evidence) -> Choice:
    if not evidence.rule.extract and (unwrapping := texts.unwrapping(evidence)):
        rule = evidence.rule.changed(**unwrapping)
        inner = _list(replace(evidence, rule=rule, counts=_readable(Counter(evidence.counts), rule)))
        return Choice(unwrapping).joined(inner)
    separator = texts.separator(evidence) if evidence.rule.separator is None else evidence.rule.separator
    choice, items = Choice(), evidence.field.items
    if items.kind != "text" or "pattern" in items.spec:
        parts = _parts(list(evidence.counts), evidence.rule.model_copy(update={"separator": separator}))
        own = evidence.rule.model_dump(include={"lookup", *NORMALIZERS[items.kind][1]}, exclude_defaults=True)
        rule = Rule(column=evidence.header, normalizer=items.kind, **own)
        counts = _readable(Counter(parts), rule)
        choice = _choose(replace(evidence, counts=counts, rule=rule, field=items), items.kind)
    return Choice({"separator": separator} | choice.options, choice.problem)


def _counted(rule: Rule, counts: Counter[str], field: FieldSpec, files: Files, problem: InputError | None) -> Fit:
    converter = Converter(rule, field, files)
    if len(counts) > _FEW:
        states = converter.convert(pl.Series(list(counts), dtype=pl.String))["state"].to_list()
    else:
        states = [converter.outcome(cell).state for cell in counts]
    totals = [0, 0, 0, 0]
    for state, count in zip(states, counts.values(), strict=True):
        totals[state] += count
    return Fit(rule, totals[PRODUCED], totals[FAILED], totals[DROPPED], problem)


_CHOOSERS: dict[str, Callable[[Evidence], Choice]] = {
    "text": texts.text,
    "integer": numbers.choose,
    "number": numbers.choose,
    "date": dates.choose,
    "datetime": dates.choose,
    "year": dates.choose,
    "country": names.country,
    "language": names.language,
    "enum": names.enum,
    "boolean": texts.boolean,
    "url": texts.url,
    "list": _list,
}
