"""Shows that a rename is nothing more: every rule, spec and value is the same under the new name."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from ratchet.adapters.adapter import Adapter, RecordOptions
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.baseline import other_source
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.judge import find_losses, regression
from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason
from ratchet.workspace.files import Files

Value = TypeVar("Value")


@dataclass(frozen=True)
class RenameComparison:
    sources: SourceSet
    """The sources after the rename."""
    affected: list[str]
    """Those whose schema had the field."""
    before: Evaluation
    """The scores before the rename, under the new name, so that each figure stands beside its own."""
    after: Evaluation
    reasons: list[Reason]


def compare_renamed(
    base: Catalog, candidate: Catalog, data: Mapping[str, SourceData], renamed: Mapping[str, str]
) -> RenameComparison:
    """Score each source on its `data`, with the adapters and the gold that lie beside each catalog's schemas."""
    before = _load(base, base.policy, data)
    after = _load(candidate, candidate.policy, data)
    scores = evaluate(before, base.policy).sources
    affected = [name for name, source in before.sources.items() if _has_any(source, renamed)]
    scores_before = Evaluation(sources=scores | {name: _renamed_score(scores[name], renamed) for name in affected})
    scores_after = evaluate(after, candidate.policy)
    reasons = [reason for name in data for reason in _differences(before.sources[name], after.sources[name], renamed)]
    if not reasons:
        reasons = [regression(loss) for loss in find_losses(scores_before, scores_after, {})]
    return RenameComparison(after, affected, scores_before, scores_after, reasons)


def _has_any(source: Source, paths: Container[str]) -> bool:
    return any(node.path in paths for node in source.schema.record.walk())


def _load(catalog: Catalog, files: Files, data: Mapping[str, SourceData]) -> SourceSet:
    return SourceSet({name: other_source(catalog, name, files, data[name]) for name in sorted(data)})


def _differences(old: Source, new: Source, renamed: Mapping[str, str]) -> Iterator[Reason]:
    specs = [{name: (spec.spec, spec.required) for name, spec in side.schema.fields.items()} for side in (old, new)]
    if _with_new_keys(specs[0], renamed) != specs[1]:
        yield _refusal(new, None, "its schema would change in more than the field's name")
    elif dict(_renamed_adapter(old.adapter, renamed)) != dict(new.adapter):
        yield _refusal(new, None, "its adapter would not do the same under the new name")
    else:
        for was, now in renamed.items():
            if was in old.converters and not _same_values(old, was, new, now):
                yield _refusal(new, now, f"{now} would not have the values of {was}, as a name can decide their form")


def _renamed_adapter(adapter: Adapter, renamed: Mapping[str, str]) -> Adapter:
    key = [renamed.get(field, field) for field in adapter.key]
    record = RecordOptions(key=key) if key else None
    guesses = [guess.model_copy(update={"field": renamed.get(guess.field, guess.field)}) for guess in adapter.guesses]
    fields, answers = _with_new_keys(adapter.fields, renamed), adapter.answers.renamed(renamed)
    return adapter.model_copy(update={"fields": fields, "record": record, "guesses": guesses, "answers": answers})


def _refusal(source: Source, field: str | None, cause: str) -> Reason:
    return Reason(code="not-a-rename", message=f"{source.name}: {cause}.", source=source.name, field=field)


def _same_values(old: Source, was: str, new: Source, now: str) -> bool:
    def is_same(cells: Cells, chunk: pl.DataFrame) -> bool:
        values = old.converters[was].convert(cells)["value"]
        return values.equals(new.converters[now].convert(cells)["value"], check_dtypes=True)

    return all(new.scan(now, is_same))


def _renamed_score(score: SourceScore, renamed: Mapping[str, str]) -> SourceScore:
    warnings = [one.model_copy(update={"field": renamed.get(one.field, one.field)}) for one in score.warnings]
    tables = {name: _with_new_keys(getattr(score, name), renamed) for name in ("fields", "mapping", "ground", "lists")}
    return score.model_copy(update={**tables, "warnings": warnings})


def _with_new_keys(table: Mapping[str, Value], renamed: Mapping[str, str]) -> dict[str, Value]:
    return {renamed.get(field, field): value for field, value in table.items()}
