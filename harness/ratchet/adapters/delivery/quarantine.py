"""Decides which records stay out of the output, and keeps them as the partner sent them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import polars as pl

from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED
from ratchet.adapters.sources.records import Batch
from ratchet.adapters.sources.source_rows import SourceRow, look_up
from ratchet.workspace.files import replacing

REASONS_FOR_NO_VALUE = {EMPTY: "is required, and is blank", DROPPED: "is required, and holds a word for no value"}
NO_REASONS = pl.DataFrame(schema={"position": pl.Int64, "field": pl.String, "reason": pl.String})


@dataclass(frozen=True)
class QuarantinedRecord:
    rows: list[SourceRow]
    reasons: list[dict[str, str]]
    """Each `field` that is wrong, with its `reason`."""


@dataclass(frozen=True)
class QuarantineRule:
    """Whatever the rule, a record is quarantined if one of its gathered lists has too many items or too few."""

    required: frozenset[str] = frozenset()
    """The required fields and lists without which a record is quarantined."""
    strict: bool = False
    """Whether a failed value, or anything else that breaks the schema, is enough."""

    def apply(self, batch: Batch, problems: pl.DataFrame) -> pl.DataFrame:
        """Return the `position` in the batch and the `reasons` of each record that is quarantined.

        `problems` says where the finished records break the schema.
        """
        if batch.broken_lists.height:
            problems = pl.concat([batch.broken_lists, problems]).unique(["position", "field"], keep="first")
        if problems.height and not self.strict:
            problems = problems.filter((pl.col("kind") != "lacking") | pl.col("field").is_in(self.required))
        if problems.is_empty() and not self.strict:
            return pl.DataFrame()
        lacking = problems.filter(pl.col("kind") == "lacking")
        found = [NO_REASONS]
        for field in batch.outcomes:
            positions = lacking["position"].filter(lacking["field"] == field)
            if self.strict or len(positions):
                found.append(self._reasons(batch, field, positions))
        explained = pl.concat(found)
        others = problems.select(NO_REASONS.columns).cast(NO_REASONS.schema)
        others = others.join(explained, on=["position", "field"], how="anti", maintain_order="left")
        reasons = pl.concat([explained, others]).unique(maintain_order=True).sort("position", maintain_order=True)
        return reasons.group_by("position", maintain_order=True).agg(reasons=pl.struct("field", "reason"))

    def _reasons(self, batch: Batch, field: str, lacking: pl.Series) -> pl.DataFrame:
        """Say why a field has no value in the records at these positions and, if strict, wherever it fails."""
        states = batch.outcomes[field].states
        positions = batch.records - batch.records[0]
        is_wrong = positions.is_in(lacking.cast(pl.Int64).implode()) & (states != PRODUCED)
        rows = (is_wrong | (states == FAILED) if self.strict else is_wrong).arg_true()
        if rows.is_empty():
            return NO_REASONS
        blanks = states.gather(rows).replace_strict(REASONS_FOR_NO_VALUE, default=None, return_dtype=pl.String)
        if (cases := batch.cells[field].case) is not None:
            blanks = blanks.set(cases.gather(rows).is_null(), "is required, and none of its cases holds")
        reasons = pl.coalesce(pl.lit(blanks), pl.lit(batch.reasons(field, rows)))
        return pl.select(position=positions.gather(rows), field=pl.lit(field), reason=reasons)


def with_source_rows(held: pl.DataFrame, rows: pl.DataFrame) -> list[QuarantinedRecord]:
    """`held` has the `reasons` of some records and the numbers of their source `rows`, whose cells are in `rows`."""
    return list(map(QuarantinedRecord, look_up(rows, held["rows"]), held["reasons"].to_list()))


class QuarantineWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, source: str, file: str, records: list[QuarantinedRecord]) -> None:
        for record in records:
            line = {
                "source": source,
                "file": file,
                "rows": [{"row": row.row, "cells": row.cells} for row in record.rows],
                "reasons": record.reasons,
            }
            self.write_line(line)

    def write_line(self, line: Mapping[str, object]) -> None:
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
