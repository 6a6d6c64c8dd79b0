"""Checks a source by itself and against its schema."""

from functools import lru_cache

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.expectations import example_values, is_identifier
from ratchet.adapters.agreement.repeats import may_be_unique
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.agreement.similarity import form_similarity, typicality
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.words import words
from ratchet.adapters.warnings.advice import reads_plainly, remap_advice
from ratchet.adapters.warnings.bad_values import (
    MIN_VALUES,
    Symptom,
    find_duplicate_keys,
    find_garbled_text,
    find_mixed_scales,
    find_placeholders,
    find_wrong_scale,
)
from ratchet.adapters.warnings.better_columns import find_better_column, is_overwhelming
from ratchet.adapters.warnings.confirmation import rule_states_scale, why_unconfirmed
from ratchet.adapters.warnings.shape import check_shape
from ratchet.adapters.warnings.votes import EvidenceLevel, Vote, VoteList
from ratchet.workspace.cache import fingerprint

MIN_LEAD = 0.25
"""How much more like the examples another column must be."""


def check_alone(sampled: SampledSource) -> list[Vote]:
    examples = {}
    for field in sampled.fields:
        if values := example_values(sampled.source.schema.fields[field]):
            examples[field] = values
    votes = check_shape(sampled.source)
    for field in sampled.fields:
        if symptom := _find_wrong_column(sampled, field, examples):
            votes.append(_vote(sampled, field, "wrong-column", symptom))
        votes += _check_values(sampled, field, examples)
    return votes


def _check_values(sampled: SampledSource, field: str, examples: dict[str, ColumnValues]) -> list[Vote]:
    """These votes depend on no rule but the field's and the key's, so a cycle repeats them only for what it changes."""

    def compute() -> VoteList:
        symptoms = _symptoms(sampled, field, examples).items()
        return VoteList(votes=[_vote(sampled, field, kind, symptom) for kind, symptom in symptoms if symptom])

    source = sampled.source
    key = [source.rule_keys[name] for name in source.adapter.key]
    cache_key = fingerprint("symptoms", sampled.digest, source.rule_keys[field], key)
    return source.cache.value(cache_key, VoteList, compute).votes


def _symptoms(sampled: SampledSource, field: str, examples: dict[str, ColumnValues]) -> dict[str, Symptom | None]:
    """Run every check on a field's own values, and return the results by kind of warning."""
    source = sampled.source
    spec = source.schema.fields[field]
    rule = source.adapter.fields[field]
    values = sampled.counted[field]
    scale_is_open = field in examples and not rule_states_scale(sampled, field)
    duplicates = None
    if may_be_unique(source.adapter, spec):
        duplicates = find_duplicate_keys(spec, values, is_whole_source=source.rows == len(values.series))
    unconfirmed = why_unconfirmed(sampled, field)
    return {
        "wrong-unit": find_wrong_scale(spec, values, examples[field], rule) if scale_is_open else None,
        "mixed-scale": find_mixed_scales(spec, values),
        "placeholder": find_placeholders(spec, values, rule),
        "duplicate-key": duplicates,
        "garbled-text": find_garbled_text(spec, values),
        "unconfirmed": Symptom(unconfirmed) if unconfirmed else None,
    }


def _vote(sampled: SampledSource, field: str, kind: str, symptom: Symptom) -> Vote:
    # The schema's examples state the scale, so peers that share the mistake cannot outvote them.
    level = EvidenceLevel.STATED_UNIT if kind == "wrong-unit" else EvidenceLevel.SOURCE_ALONE
    records = None
    if symptom.sampled_records is not None:
        in_all_rows = symptom.sampled_records * sampled.source.rows // len(sampled.fields[field].series)
        records = min(in_all_rows, sampled.source.records)
    return Vote(field=field, kind=kind, level=level, message=symptom.message, values=[*symptom.values], records=records)


def _find_wrong_column(sampled: SampledSource, field: str, examples: dict[str, ColumnValues]) -> Symptom | None:
    header = sampled.header(field)
    rule = sampled.source.adapter.fields[field]
    if not reads_plainly(rule) or _is_named_for(header, sampled.source.schema.fields[field]):
        return None
    if other_field := _field_named_like_column(sampled, field):
        return Symptom(
            f"{field} reads column {header}, which is named like the field {other_field}. {remap_advice(field, rule)}"
        )
    values = sampled.fields[field]
    header_suggests_field = not set(words(header)).isdisjoint(words(field))
    if header_suggests_field or field not in examples or sampled.counted[field].profile.count < MIN_VALUES:
        return None
    better = find_better_column(sampled, field, examples, _similarity_to_examples, MIN_LEAD)
    if better is None or not is_overwhelming(better, values):
        return None
    return Symptom(
        f"Column {header} is {_similarity_to_examples(values, examples[field]):.0%} similar to the schema's examples "
        f"of {field}, but column {better.key} is {better.score:.0%} similar. {remap_advice(field, rule)}"
    )


def _field_named_like_column(sampled: SampledSource, field: str) -> str | None:
    """Return the field that has the name of this field's column, unless it reads that column too, or is a constant."""
    source = sampled.source
    specs = source.schema.fields
    if is_identifier(specs[field]):
        return None  # Any unique column, such as a name or a code, may serve as an identifier.
    header = sampled.header(field)
    for other, spec in specs.items():
        if spec.list_path != specs[field].list_path:
            continue  # The amount of a line is not that of its order.
        is_sibling = spec.keys[:-1] == specs[field].keys[:-1]
        if _words(header) == _words(other) or (is_sibling and _is_named_for(header, spec)):
            rule = source.adapter.fields.get(other)
            is_settled = rule and (rule.is_constant or set(source.keys(field)) <= set(source.keys(other)))
            return None if is_settled else other
    return None


def _is_named_for(header: str, field: FieldSpec) -> bool:
    """Tell whether a header is the field's path or the end of it, as `Unit price` is for `lines[].unit_price`."""
    endings = [" ".join(field.keys[start:]) for start in range(len(field.keys))]
    return _words(header) in map(_words, [field.name, *endings])


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    """In a wide file, each name is compared with hundreds of others."""
    return tuple(words(name))


def _similarity_to_examples(values: ColumnValues, examples: ColumnValues) -> float:
    if examples.is_quantity:
        return typicality(examples.profile, values.profile)
    return form_similarity(values.profile, examples.profile)
