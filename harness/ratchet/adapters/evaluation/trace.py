"""The trace: each changed field must turn a real value into a real result, and the proposer's rows must replay.

`deliveries` is always the source under the candidate's adapter, followed by any sample of it.
"""

import json
from collections.abc import Sequence
from math import isclose

import polars as pl
from pydantic import JsonValue

from ratchet.adapters.evaluation.effects import replay
from ratchet.adapters.evidence import FieldChange
from ratchet.adapters.rules.converter import FAILED, to_json
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason, TraceRow

MAX_QUOTE = 200


def dead_mappings(deliveries: Sequence[Source], changes: Sequence[FieldChange]) -> list[Reason]:
    """Return a reason for each added or altered field that produces nothing."""
    source = deliveries[0]
    reasons = []
    for change in changes:
        if change.source != source.name or change.in_sample or change.kind == "removed":
            continue
        field = change.field
        if field in source.missing:
            message = f"{field} reads column {source.missing[field]!r}, which {source.name} does not have."
        elif not any(delivery.tallies[field].produced for delivery in deliveries):
            message = f"{field} <- {change.reads} produces a value in 0 of {source.name}'s {source.records:,} records"
            message += f": {_quote(change.failing[0].value)} {change.failing[0].why}." if change.failing else "."
        else:
            continue
        reasons.append(Reason(code="dead-mapping", message=message, source=source.name, field=field))
    return reasons


def bad_rows(deliveries: Sequence[Source], rows: Sequence[TraceRow], required: Sequence[str]) -> list[Reason]:
    """Return a reason for each row that does not replay, and for each field in `required` that has no row."""
    source = deliveries[0]
    traced = {row.field for row in rows}
    problems = [(field, "has no trace row") for field in required if field not in traced]
    problems += [(row.field, problem) for row in rows if (problem := _row_problem(deliveries, row))]
    reasons = []
    for field, problem in problems:
        # A receipt keeps `field`, so it must not be a word that the proposer made up.
        known_field = field if field in source.schema.fields else None
        reasons.append(Reason(code="bad-trace", message=f"{field} {problem}.", source=source.name, field=known_field))
    return reasons


def _row_problem(deliveries: Sequence[Source], row: TraceRow) -> str | None:
    source = deliveries[0]
    cell = row.input.encode(errors="replace").decode()
    if row.error is not None:
        return f"has a trace row that is an error: {_quote(row.error)}"
    if row.field not in source.converters:
        return "has a trace row, but the adapter does not fill it"
    reads_columns = bool(source.adapter.fields[row.field].inputs)
    if reads_columns and not any(_has_cell(delivery, row.field, cell) for delivery in deliveries):
        return f"is traced with {_quote(cell)}, which is not in the column that it reads"
    result = replay(source, row.field, cell)
    if result["state"][0] == FAILED:
        return f"does not replay: {_quote(cell)} {source.converters[row.field].explain(cell)}"
    output = to_json(result["value"].to_list()[0])
    if not _same(row.output, output):
        return f"does not replay: {_quote(cell)} gives {_quote(output)}, not {_quote(row.output)}"
    return None


def _has_cell(source: Source, field: str, cell: str) -> bool:
    """Look in the sample first, which usually spares a pass over the file."""

    def contains(cells: pl.Series) -> bool:
        return bool((cells.fill_null("").str.strip_chars() == cell.strip()).any())

    return contains(source.cells(field)) or any(source.scan(field, lambda cells, _: contains(cells)))


def _same(claimed: JsonValue, output: JsonValue) -> bool:
    if isinstance(claimed, str) and not isinstance(output, str):
        return claimed == json.dumps(output)
    if isinstance(output, float) and isinstance(claimed, int | float):
        return isclose(claimed, output, rel_tol=1e-9)
    return claimed == output and isinstance(claimed, bool) == isinstance(output, bool)


def _quote(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:MAX_QUOTE]
