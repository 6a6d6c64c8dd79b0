"""Scores against right answers. Nothing computed here may reach a proposer."""

from collections import defaultdict
from math import isclose
from typing import Any

import polars as pl

from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.rules.converter import to_json
from ratchet.adapters.sources.records import batches
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, load_json, parse

BY_NUMBER = "_record"
Record = dict[str, Any]


class GoldMapping(Frozen):
    mapping: dict[str, str]
    also: dict[str, str] = {}


class RecordScores(Frozen):
    value_recall: float | None = None
    correct_records: float | None = None


def with_gold(score: SourceScore, source: Source, files: Files, *, records: bool = True) -> SourceScore:
    """Record-level gold describes the configured file, so a further delivery is scored without it."""
    figures: dict[str, float | None] = {}
    if (text := read_text(files, path := f"gold/{source.name}.json")) is not None:
        gold = parse(GoldMapping, load_json(text, path), path)
        _require_fields({*gold.mapping.values(), *gold.also.values()}, source, path)
        figures["schema_f1"] = schema_f1(_pairs(source, gold), gold)
    if records and (answers := read_text(files, path := f"gold/{source.name}.records.jsonl")):
        key = fingerprint("gold", source.key, answers)
        figures |= source.cache.value(key, RecordScores, lambda: _score_records(source, answers, path)).model_dump()
    return score.model_copy(update=figures)


def schema_f1(proposed: set[tuple[str, str]], gold: GoldMapping) -> float:
    """A pair under `also` is neither a hit nor an error, and stands in for the gold pair of its field."""
    excused = proposed & (gold.also.items() - gold.mapping.items())
    covered = {field for _, field in excused}
    right = {pair for pair in gold.mapping.items() if pair[1] not in covered or pair in proposed}
    proposed = proposed - excused
    return 2 * len(proposed & right) / (len(proposed) + len(right)) if proposed or right else 1.0


def _pairs(source: Source, gold: GoldMapping) -> set[tuple[str, str]]:
    """Each column that a field reads. One that was renamed goes by the name that gold knows, if that name is gone."""
    present = {name for column in source.columns for name in (column.key, column.header)}
    known = {*gold.mapping, *gold.also}
    pairs = set()
    for field in source.mapping:
        found = source.bind(field, source.parts[0].header.columns).found
        for names, columns in zip(source.adapter.fields[field].inputs, found, strict=True):
            own = [name for column in columns for name in (column.key, column.header)]
            spellings = [*own, *(name for name in names if name not in present)]
            pairs.add((next((name for name in spellings if name in known), own[0]), field))
    return pairs


def _score_records(source: Source, text: str, path: str) -> RecordScores:
    lines = [(f"{path} line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    answers = [load_json(line, where) for where, line in lines]
    for (where, _), answer in zip(lines, answers, strict=True):
        if not isinstance(answer, dict):
            raise InputError(f"{where} is not an object.", "write one record on each line")
        _require_fields(answer.keys() - {BY_NUMBER}, source, where)
    if not answers:
        return RecordScores()
    key = _key(answers, source, path)
    found = _find(source, key, [answer[key] for answer in answers])
    values = right_values = right_records = 0
    for answer in answers:
        matches = found[str(answer[key])]
        record = matches[0] if len(matches) == 1 else {}
        right = {field: _same(record.get(field), value) for field, value in answer.items() if field != BY_NUMBER}
        given = [field for field in right if answer[field] is not None]
        values, right_values = values + len(given), right_values + sum(right[field] for field in given)
        right_records += bool(record) and all(right.values())
    return RecordScores(
        value_recall=right_values / values if values else None, correct_records=right_records / len(answers)
    )


def _key(answers: list[Record], source: Source, path: str) -> str:
    """What ties an answer to its record: the record's number, or else the first field that tells them apart."""
    for key in (BY_NUMBER, "id", *source.schema.fields):
        values = [answer.get(key) for answer in answers]
        if all(type(value) in (str, int) for value in values) and len(set(values)) == len(values):
            return key
    raise InputError(
        f"No field in {path} tells its records apart.", f'give each a "{BY_NUMBER}" number, counted from 1'
    )


def _find(source: Source, key: str, wanted: list[Any]) -> dict[str, list[Record]]:
    found: dict[str, list[Record]] = defaultdict(list)
    if source.converters and (key == BY_NUMBER or key in source.converters):
        for batch in batches(source, list(source.converters)):
            rows = batch.values.with_columns(batch.records.alias(BY_NUMBER))
            for row in rows.filter(rows[key].cast(pl.String).is_in(list(map(str, wanted)))).iter_rows(named=True):
                found[str(row[key])].append({field: to_json(value) for field, value in row.items()})
    return found


def _same(value: Any, right: Any) -> bool:
    if isinstance(value, float) and type(right) in (int, float):
        return isclose(value, right, rel_tol=1e-9)
    return bool(value == right)


def _require_fields(fields: set[str], source: Source, where: str) -> None:
    if unknown := sorted(fields - source.schema.fields.keys()):
        raise InputError(f"{where} names the field {unknown[0]!r}, which the schema does not have.", "correct the gold")
