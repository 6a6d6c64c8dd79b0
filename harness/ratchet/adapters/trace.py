"""The trace: each changed field must turn a real value into a real result, and the proposer's rows must replay."""

import json
from collections.abc import Sequence
from math import isclose

from pydantic import JsonValue

from ratchet.adapters.effects import replay
from ratchet.adapters.rules.converter import FAILED, to_json
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason, TraceRow
from ratchet.models.change import FieldChange


def dead_mappings(deliveries: Sequence[Source], changes: Sequence[FieldChange]) -> list[Reason]:
    """`deliveries` are the source and any sample of it, under the candidate's adapter."""
    source, reasons = deliveries[0], []
    for change in changes:
        if change.source != source.name or change.in_sample or change.kind == "removed":
            continue
        field = change.field
        if field in source.missing:
            message = f"{field} reads column {source.missing[field]!r}, which {source.name} does not have."
        elif not any(delivery.tallies[field].produced for delivery in deliveries):
            message = f"{field} <- {change.reads} produces a value in 0 of {source.name}'s {source.records:,} records"
            message += f": {_shown(change.failing[0].value)} {change.failing[0].why}." if change.failing else "."
        else:
            continue
        reasons.append(Reason(code="dead-mapping", message=message, source=source.name, field=field))
    return reasons


def bad_rows(deliveries: Sequence[Source], rows: Sequence[TraceRow], owed: Sequence[str]) -> list[Reason]:
    """`owed` are the fields for which a row must have been sent."""
    faults = [(field, "has no trace row") for field in owed if field not in {row.field for row in rows}]
    faults += [(row.field, fault) for row in rows if (fault := _fault(deliveries, row))]
    name = deliveries[0].name
    return [
        Reason(code="bad-trace", message=f"{field} {fault}.", source=name, field=field if known else None)
        for field, fault in faults
        for known in [field in deliveries[0].schema.fields]
    ]


def _fault(deliveries: Sequence[Source], row: TraceRow) -> str:
    source, cell = deliveries[0], row.input.encode(errors="replace").decode()
    if row.error is not None:
        return f"has a trace row that is an error: {_shown(row.error)}"
    if row.field not in source.converters:
        return "has a trace row, but the adapter does not fill it"
    if source.adapter.fields[row.field].inputs and not any(_holds(one, row.field, cell) for one in deliveries):
        return f"is traced with {_shown(cell)}, which is not in the column that it reads"
    result = replay(source, row.field, cell)
    if result["state"][0] == FAILED:
        return f"does not replay: {_shown(cell)} {source.converters[row.field].explain(cell)}"
    output = to_json(result["value"].to_list()[0])
    if not _same(row.output, output):
        return f"does not replay: {_shown(cell)} gives {_shown(output)}, not {_shown(row.output)}"
    return ""


def _holds(source: Source, field: str, cell: str) -> bool:
    text = cell.strip()
    if (source.cells(field).fill_null("").str.strip_chars() == text).any():
        return True
    return any(source.scan(field, lambda cells, _: bool((cells.fill_null("").str.strip_chars() == text).any())))


def _same(said: JsonValue, output: JsonValue) -> bool:
    if isinstance(said, str) and not isinstance(output, str):
        return said == json.dumps(output)
    if isinstance(output, float) and isinstance(said, int | float):
        return isclose(said, output, rel_tol=1e-9)
    return said == output and isinstance(said, bool) == isinstance(output, bool)


def _shown(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:200]
