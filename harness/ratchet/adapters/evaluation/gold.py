"""Scores a source against right answers. Nothing computed here may reach a proposer."""

from collections import defaultdict
from math import isclose
from typing import Any

import polars as pl

from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.records import batches
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, load_json, parse

RECORD_NUMBER = "_record"
Record = dict[str, Any]


class GoldMapping(Frozen):
    mapping: dict[str, str]
    also: dict[str, str] = {}


class RecordScores(Frozen):
    value_recall: float | None = None
    correct_records: float | None = None


def mapping_score(source: Source, files: Files, *, by_column: bool = False) -> float | None:
    """Return schema_f1, or None if the source has no gold mapping.

    `by_column` counts every column of a join, as the receipts of format version 1 did.
    """
    path = f"gold/{source.name}.json"
    text = read_text(files, path)
    if text is None:
        return None
    gold = parse(GoldMapping, load_json(text, path), path)
    _require_fields({*gold.mapping.values(), *gold.also.values()}, source, path)
    pairs = _mapped_pairs(source, gold)
    return schema_f1(pairs if by_column else without_joined(pairs, gold), gold)


def record_scores(source: Source, files: Files) -> RecordScores:
    path = f"gold/{source.name}.records.jsonl"
    text = read_text(files, path)
    if not text:
        return RecordScores()
    key = fingerprint("gold", source.key, text)
    return source.cache.value(
        key, RecordScores, lambda: _score_records(source, _read_answers(source, text, path), path)
    )


def schema_f1(proposed: set[tuple[str, str]], gold: GoldMapping) -> float:
    """A pair under `also` is neither a hit nor an error, and stands in for the gold pair of its field."""
    excused = proposed & (gold.also.items() - gold.mapping.items())
    excused_fields = {field for _, field in excused}
    right = {pair for pair in gold.mapping.items() if pair[1] not in excused_fields or pair in proposed}
    proposed = proposed - excused
    return 2 * len(proposed & right) / (len(proposed) + len(right)) if proposed or right else 1.0


def without_joined(pairs: set[tuple[str, str]], gold: GoldMapping) -> set[tuple[str, str]]:
    """Keep of each field's columns those that gold gives it. A field that reads none of them is one error."""
    by_field: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for pair in pairs:
        by_field[pair[1]].add(pair)
    kept = set()
    for own in by_field.values():
        kept |= own & gold.mapping.items() or own & gold.also.items() or {min(own)}
    return kept


def _mapped_pairs(source: Source, gold: GoldMapping) -> set[tuple[str, str]]:
    """Return each column with the field that reads it. A renamed column goes by the old name that gold knows."""
    present = {name for column in source.columns for name in (column.key, column.header)}
    known = {*gold.mapping, *gold.also}
    pairs = set()
    for field in source.mapping:
        binding = source.bind(field, source.parts[0].header.columns)
        for headers, columns in zip(source.adapter.fields[field].inputs, binding.matches, strict=True):
            current = [name for column in columns for name in (column.key, column.header)]
            former = [name for name in headers if name not in present]
            pairs.add((next((name for name in current + former if name in known), current[0]), field))
    return pairs


def _read_answers(source: Source, text: str, path: str) -> list[Record]:
    answers = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path} line {number}"
        answer = load_json(line, where)
        if not isinstance(answer, dict):
            raise InputError(f"{where} is not an object.", "write one record on each line")
        _require_fields(answer.keys() - {RECORD_NUMBER}, source, where)
        answers.append(answer)
    return answers


def _score_records(source: Source, answers: list[Record], path: str) -> RecordScores:
    if not answers:
        return RecordScores()
    key = _join_key(answers, source, path)
    records = _find_records(source, key, [answer[key] for answer in answers])
    values = right_values = right_records = 0
    for answer in answers:
        matches = records[str(answer[key])]
        record = matches[0] if len(matches) == 1 else {}
        is_right = {field: _same(record.get(field), value) for field, value in answer.items() if field != RECORD_NUMBER}
        given = [field for field in is_right if answer[field] is not None]
        values += len(given)
        right_values += sum(is_right[field] for field in given)
        if record and all(is_right.values()):
            right_records += 1
    return RecordScores(
        value_recall=right_values / values if values else None, correct_records=right_records / len(answers)
    )


def _join_key(answers: list[Record], source: Source, path: str) -> str:
    """Return what ties an answer to its record: the record's number, or else the first field that tells them apart."""
    for key in (RECORD_NUMBER, "id", *source.schema.fields):
        values = [answer.get(key) for answer in answers]
        if all(type(value) in (str, int) for value in values) and len(set(values)) == len(values):
            return key
    raise InputError(
        f"No field in {path} tells its records apart.", f'give each a "{RECORD_NUMBER}" number, counted from 1'
    )


def _find_records(source: Source, key: str, wanted: list[Any]) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = defaultdict(list)
    if source.converters and (key == RECORD_NUMBER or key in source.converters):
        for batch in batches(source, list(source.converters)):
            rows = batch.values.with_columns(batch.records.alias(RECORD_NUMBER))
            for row in rows.filter(rows[key].cast(pl.String).is_in(list(map(str, wanted)))).iter_rows(named=True):
                records[str(row[key])].append({field: to_json(value) for field, value in row.items()})
    return records


def _same(value: Any, right: Any) -> bool:
    if isinstance(value, float) and type(right) in (int, float):
        return isclose(value, right, rel_tol=1e-9)
    return bool(value == right)


def _require_fields(fields: set[str], source: Source, where: str) -> None:
    if unknown := sorted(fields - source.schema.fields.keys()):
        raise InputError(f"{where} names the field {unknown[0]!r}, which the schema does not have.", "correct the gold")
