"""What a change does to each field, shown on real values."""

from ratchet.adapters.evaluation.differences import compare_records, shares_tables
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.replaying import describe_case, replay
from ratchet.adapters.evidence import Difference, FailingExample, FieldChange, TracedRecord
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.tally import commonest
from ratchet.core.change import Scope


def field_changes(before: SourceSet, after: SourceSet) -> list[FieldChange]:
    """Return each field that differs. The two sides may have different schemas."""
    changes = []
    for new, in_sample in after.all():
        old = before.get(new.name, in_sample=in_sample)
        if old is not None and old.key == new.key:
            continue
        differences = compare_records(old, new, _fields_to_compare(old, new)) if old else {}
        for field in dict.fromkeys([*new.schema.fields, *(old.rule_keys if old else ())]):
            if change := _field_change(old, new, field, differences.get(field)):
                changes.append(change.model_copy(update={"in_sample": in_sample}))
    return changes


def rewritable_fields(scope: Scope, name: str, before: SourceSet, after: SourceSet) -> list[str]:
    """Return the fields that a person has named, in an option or by editing their rules in the source `name`."""
    old = before.get(name) or before.get(name, in_sample=True)
    new = after.get(name)
    if not (scope.allow_edited and old and new):
        return scope.allow_rewrite
    edited = [f"{name}.{field}" for field, key in new.rule_keys.items() if key != old.rule_keys.get(field)]
    return scope.allow_rewrite + edited


def mapping_of(source: Source | None, field: str) -> str | None:
    """Say what a field reads and with which normalizer, quoting no value. Return None if it has no rule."""
    if source is None or field not in source.adapter.fields:
        return None
    described = _describe(source, field, "altered", Difference())
    return f"{described.reads}, as {described.normalizer}"


def _fields_to_compare(old: Source, new: Source) -> list[str]:
    """Return the fields of both whose values may differ. A key or a list lets one rule act on other fields."""
    shared = [field for field in new.rule_keys if field in old.rule_keys]
    if shares_tables(old, new) and (old.adapter.key, old.schema.outline) == (new.adapter.key, new.schema.outline):
        own_keys = [(old.deciding_keys(field), new.deciding_keys(field)) for field in shared]
        return [field for field, (was, now) in zip(shared, own_keys, strict=True) if was != now]
    return shared


def _field_change(old: Source | None, new: Source, field: str, difference: Difference | None) -> FieldChange | None:
    if old is None or field not in old.rule_keys:
        if field not in new.rule_keys:
            return None
        return _with_examples(new, _describe(new, field, "added", Difference(gained=new.score.ground_of(field))))
    if field not in new.rule_keys:
        return _describe(old, field, "removed", Difference(lost=old.score.ground_of(field)))
    if difference is None:
        return None
    same_rule = old.rule_keys[field] == new.rule_keys[field]
    if same_rule and difference.is_empty and old.tallies[field] == new.tallies[field]:
        return None
    was, now = ((side.pipeline.reshaping and side.pipeline.reshaping.key, side.adapter.key) for side in (old, new))
    change = _describe(new, field, "altered", difference)
    return _with_examples(new, change.model_copy(update={"has_same_rule": same_rule and was != now}))


def _describe(source: Source, field: str, kind: str, difference: Difference) -> FieldChange:
    rule = source.adapter.fields[field]
    columns = source.keys(field) or [headers[0] for headers in rule.inputs]
    return FieldChange.model_validate(
        {
            "source": source.name,
            "field": field,
            "kind": kind,
            "reads": _reads(rule, columns),
            "columns": columns,
            "normalizer": rule.normalizer,
            "difference": difference,
        }
    )


def _reads(rule: Rule, columns: list[str]) -> str:
    if not rule.cases:
        return " + ".join(columns) or "a constant"
    tested = dict.fromkeys(names[0] for names in rule.tested if names[0] not in columns)
    return f"{' or '.join(columns) or 'a constant'}, by {', '.join(tested) or 'case'}"


def _with_examples(source: Source, change: FieldChange) -> FieldChange:
    """Add the first record that produces a value, and the commonest values that fail."""
    tally = source.tallies[change.field]
    examples = commonest(example for failure in tally.failures for example in failure.examples)
    failing = [FailingExample(**dict(example), why=tally.reasons[example.value]) for example in examples]
    traced = None
    if first := tally.first:
        output = replay(source, change.field, Cells.one(first.value, tally.first_case))
        case = describe_case(source.adapter.fields[change.field], tally.first_case)
        traced = TracedRecord(
            record=first.record, file=first.file, row=first.row, input=first.value, output=output, case=case
        )
    return change.model_copy(update={"traced": traced, "failing": failing})
