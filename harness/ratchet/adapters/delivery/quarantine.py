"""Decides which records stay out of the output, and keeps them as the partner sent them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import polars as pl

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.sources.records import Batch
from ratchet.workspace.files import replacing

REASONS_FOR_NO_VALUE = {EMPTY: "is required, and is blank", DROPPED: "is required, and holds a word for no value"}


@dataclass(frozen=True)
class QuarantinedRecord:
    row: int
    cells: dict[str, str | None]
    reasons: dict[str, str]
    """What is wrong, by field."""


@dataclass(frozen=True)
class QuarantineRule:
    required: frozenset[str] = frozenset()
    """The fields without which a record is quarantined."""
    any_failure: bool = False
    """Whether a failed value in any field is enough."""

    def apply(self, batch: Batch, converters: Mapping[str, Converter]) -> tuple[pl.Series, list[QuarantinedRecord]]:
        """Return which of the batch's records are quarantined, and those records."""
        reasons: dict[int, dict[str, str]] = {}
        for field, converter in converters.items():
            if field in self.required or self.any_failure:
                for position, reason in self._reasons(batch, field, converter):
                    reasons.setdefault(position, {})[field] = reason
        positions = sorted(reasons)
        is_quarantined = pl.repeat(False, len(batch.rows), eager=True)
        if not positions:
            return is_quarantined, []
        rows = zip(positions, batch.rows.gather(positions), batch.source[positions].to_dicts(), strict=True)
        records = [QuarantinedRecord(row, cells, reasons[position]) for position, row, cells in rows]
        return is_quarantined.scatter(positions, True), records

    def _reasons(self, batch: Batch, field: str, converter: Converter) -> Iterator[tuple[int, str]]:
        states = batch.states[field]
        positions = (states != PRODUCED if field in self.required else states == FAILED).arg_true()
        if positions.is_empty():
            return
        failures = converter.reasons(batch.cells[field].gather(positions).fill_null(""))
        for position, state, failure in zip(positions, states.gather(positions), failures, strict=True):
            yield position, REASONS_FOR_NO_VALUE.get(state, failure)


class QuarantineWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, source: str, file: str, records: list[QuarantinedRecord]) -> None:
        for record in records:
            line = {
                "source": source,
                "file": file,
                "rows": [{"row": record.row, "cells": record.cells}],
                "reasons": [{"field": field, "reason": reason} for field, reason in record.reasons.items()],
            }
            self._file.write(json.dumps(line, ensure_ascii=False) + "\n")


def default_quarantine(output: Path) -> Path:
    return output.with_suffix(".quarantine.jsonl")


@contextmanager
def open_quarantine(path: Path) -> Iterator[QuarantineWriter]:
    """Yield a writer. If the block finishes, `path` holds what was written, or is gone if nothing was."""
    target = path.resolve()
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8") as file:
        yield QuarantineWriter(file)
        is_empty = file.tell() == 0
    if is_empty:
        target.unlink()
