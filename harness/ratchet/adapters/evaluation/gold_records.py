"""Scores a source's finished records against right ones. Nothing computed here may reach a proposer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from math import isclose
from typing import Any, NamedTuple

import polars as pl

from ratchet.adapters.evaluation.gold import require_fields
from ratchet.adapters.evaluation.sameness import same_decimal
from ratchet.adapters.records import as_json
from ratchet.adapters.rules.converter import PRODUCED
from ratchet.adapters.schema import Node
from ratchet.adapters.sources.records import Batch
from ratchet.adapters.sources.source import Source
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, load_json

RECORD_NUMBER = "_record"
Record = dict[str, Any]


class RecordScores(Frozen):
    value_recall: float | None = None
    correct_records: float | None = None


class _Check(NamedTuple):
    """One value of an answer beside the record's."""

    is_given: bool
    """Whether the answer has a value here, and not null."""
    is_right: bool


def record_scores(source: Source, files: Files, *, with_defaults: bool = True) -> RecordScores:
    """Score the records as `run` writes them. Version 0.1.0 wrote no defaults."""
    path = f"gold/{source.name}.records.jsonl"
    text = read_text(files, path)
    if not text:
        return RecordScores()

    def compute() -> RecordScores:
        return _score(source, _read_answers(source, text, path), path, with_defaults)

    return source.cache.value(fingerprint("gold", source.key, text, with_defaults), RecordScores, compute)


def _read_answers(source: Source, text: str, path: str) -> list[Record]:
    answers = []
    tree = source.schema.record
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path} line {number}"
        answer = load_json(line, where)
        if not isinstance(answer, dict):
            raise InputError(f"{where} is not an object.", "write one record on each line")
        require_fields(answer.keys() - {RECORD_NUMBER, *tree.children}, source, where)
        answers.append(_nested(answer, tree))
    return answers


def _nested(answer: Record, tree: Node) -> Record:
    """An answer may name a nested field by its path, as an adapter does."""
    nested: Record = {}
    for name, value in answer.items():
        leaf = tree.leaves.get(name)
        *parents, key = leaf.keys if leaf and not leaf.list_path else [name]
        holder = nested
        for parent in parents:
            holder = holder.setdefault(parent, {})
        holder[key] = value
    return nested


def _score(source: Source, answers: list[Record], path: str, with_defaults: bool) -> RecordScores:
    if not answers:
        return RecordScores()
    key, key_values = _join_key(answers, source, path)
    records = _find_records(source, key, key_values, with_defaults)
    values = right_values = right_records = 0
    for answer, key_value in zip(answers, key_values, strict=True):
        matches = records[key_value]
        record = matches[0] if len(matches) == 1 else None
        expected = {name: value for name, value in answer.items() if name != RECORD_NUMBER}
        checks = list(_checks(expected, record, source.schema.record))
        values += sum(check.is_given for check in checks)
        right_values += sum(check.is_given and check.is_right for check in checks)
        if record is not None and all(check.is_right for check in checks):
            right_records += 1
    return RecordScores(
        value_recall=right_values / values if values else None, correct_records=right_records / len(answers)
    )


def _join_key(answers: list[Record], source: Source, path: str) -> tuple[str, list[str]]:
    """Return what ties an answer to its record, with its values: the number, or a field that tells them apart."""
    fields = source.schema.fields
    for key in (RECORD_NUMBER, "id", *source.adapter.key[:1], *fields):
        values: list[Any] = answers
        for name in fields[key].keys if key in fields else [key]:
            values = [value.get(name) if isinstance(value, dict) else None for value in values]
        is_decimal = key in fields and fields[key].kind == "decimal"
        if not is_decimal and all(type(value) in (str, int) for value in values) and len(set(values)) == len(values):
            return key, list(map(str, values))
    raise InputError(
        f"No field in {path} tells its records apart.", f'give each a "{RECORD_NUMBER}" number, counted from 1'
    )


def _find_records(source: Source, key: str, wanted: list[str], with_defaults: bool) -> dict[str, list[Record]]:
    records: dict[str, list[Record]] = defaultdict(list)
    if not source.converters or (key != RECORD_NUMBER and key not in source.converters):
        return records
    builder = source.pipeline.record_builder()
    for part, offset in zip(source.parts, source.offsets, strict=True):
        for batch in source.batches(part, offset + 1):
            found = _keys_by_position(batch, key).filter(pl.col("key").is_in(wanted))
            if found.is_empty():
                continue
            if with_defaults:
                finished = builder.build(batch.values, batch.states, batch.records).records
                written = as_json(finished[found["position"]], builder.tree)
            else:
                written = as_json(batch.values[found["position"]], None)
            for key_value, record in zip(found["key"], written, strict=True):
                records[key_value].append(record)
    return records


def _keys_by_position(batch: Batch, key: str) -> pl.DataFrame:
    """Return the position in the batch of each record that has a key, and that key as text."""
    positions = batch.records - batch.records[0]
    if key == RECORD_NUMBER:
        return pl.DataFrame({"position": positions, "key": batch.records.cast(pl.String)}).unique("position")
    outcome = batch.outcomes[key]
    keys = pl.DataFrame({"position": positions, "key": outcome.values.cast(pl.String)})
    return keys.filter(outcome.states == PRODUCED)


def _checks(right: Any, value: Any, node: Node | None) -> Iterator[_Check]:
    """A key that the answer leaves out says nothing. A list is the whole list, in its order."""
    if _is_blank(right) and not (right and isinstance(right, dict)):
        yield _Check(is_given=False, is_right=_is_blank(value))
    elif isinstance(right, dict):
        own = value if isinstance(value, dict) else {}
        for key, part in right.items():
            yield from _checks(part, own.get(key), node.children.get(key) if node else None)
    elif isinstance(right, list) and isinstance(right[0], dict):
        for right_item, item in zip_longest(right, value if isinstance(value, list) else []):
            yield from _checks(right_item, item, node.item if node else None)
    else:
        yield _Check(is_given=True, is_right=_same(value, right, is_decimal=_holds_decimals(node)))


def _is_blank(value: Any) -> bool:
    return all(map(_is_blank, value.values())) if isinstance(value, dict) else value is None or value == []


def _holds_decimals(node: Node | None) -> bool:
    if node is None or node.shape == "unfillable":
        return False
    field = (node.item or node).field
    return "decimal" in (field.kind, field.items.kind)


def _same(value: Any, right: Any, *, is_decimal: bool) -> bool:
    if isinstance(value, list) and isinstance(right, list) and len(value) == len(right):
        return all(_same(one, other, is_decimal=is_decimal) for one, other in zip(value, right, strict=True))
    if isinstance(value, float) and type(right) in (int, float):
        return isclose(value, right, rel_tol=1e-9)
    return same_decimal(right, value) if is_decimal else bool(value == right)
