"""Doubts a default of the schema where a column that is not read may hold the field's true values."""

import re

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.lookups import codes_of
from ratchet.adapters.normalizers.boolean import TRUTH_VALUES
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import SchemaWords
from ratchet.adapters.values.words import words

MIN_HEADER_SIMILARITY = 0.4
MIN_SCORE = -2.5
SPARE_CODES = 1
MAX_CODE_LENGTH = 24
STATE_WORDS = {"status", "state", "stage", "cleared", "settled", "active", "enabled", "visibility"}


def doubt_defaults(draft: AdapterDraft) -> None:
    leaves = draft.schema.record.leaves
    for field in draft.unmapped_fields:
        if field not in leaves or leaves[field].default in (None, [], {}, ""):
            continue
        if keys := columns_that_may_hold(draft, field):
            draft.notes.append(
                f"{field} takes the schema's default in every record. Check that {keys[0]} does not hold it."
            )
            draft.guess(field, "default")


def columns_that_may_hold(draft: AdapterDraft, field: str) -> list[str]:
    schema_words = SchemaWords(draft.schema)
    unused = [key for key in draft.unused_columns(draft.source) if not draft.assigner.scorer.columns[key].is_blank]
    return [key for key in unused if _may_hold(draft, schema_words, draft.schema.fields[field], key)]


def _may_hold(draft: AdapterDraft, schema_words: SchemaWords, spec: FieldSpec, key: str) -> bool:
    if schema_words.likeness(key, spec) >= MIN_HEADER_SIMILARITY:
        return True
    if spec.kind in ("enum", "boolean"):
        codes = codes_of(draft, key)
        members = len(spec.spec.get("enum", (True, False)))
        is_coded = 1 < len(codes) <= members + SPARE_CODES and max(map(len, codes)) <= MAX_CODE_LENGTH
        is_coded = is_coded and not any(re.match(r"-?\d*[.,]\d", code) for code in codes)  # Fractions are no codes.
        is_flag = all(code.lower() in TRUTH_VALUES for code in codes)
        is_state = not STATE_WORDS.isdisjoint(words(key)) and bool(codes)
        return is_state or (is_coded and (is_flag or not _are_headers_understood(draft, schema_words)))
    pair = draft.assigner.scorer.measure(spec.name, key)
    return pair is not None and pair.score > MIN_SCORE


def _are_headers_understood(draft: AdapterDraft, schema_words: SchemaWords) -> bool:
    """Where few headers are like their fields' names, as in another language, an unlike one rules nothing out."""
    specs = draft.schema.fields
    similarities = [schema_words.likeness(key, specs[field]) for field, key in draft.new_columns.items()]
    return 2 * sum(similarity >= MIN_HEADER_SIMILARITY for similarity in similarities) > len(similarities)
