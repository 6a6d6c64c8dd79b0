"""The trace: each changed field must turn a real value into a real result, and the proposer's rows must replay.

`deliveries` is always the source under the candidate's adapter, followed by any sample of it.
"""

import json
from collections.abc import Sequence
from math import isclose

from pydantic import JsonValue

from ratchet.adapters.evaluation.replaying import replay
from ratchet.adapters.evaluation.sameness import same_decimal
from ratchet.adapters.evidence import FieldChange
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.core.proposal import Reason, TraceRow

MAX_QUOTE = 200
NO_TRACE_ROW = "has no trace row"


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
    problems = [(field, NO_TRACE_ROW) for field in required if field not in traced]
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
    cases = next((found for delivery in deliveries if (found := _cases_of(delivery, row.field, cell))), None)
    if cases is None:
        return f"is traced with {_quote(cell)}, which is not in the column that it reads"
    problems = [_replay_problem(source, row, Cells.one(cell, case)) for case in cases]
    return None if None in problems else problems[0]


def _replay_problem(source: Source, row: TraceRow, cells: Cells) -> str | None:
    cell = _quote(cells.text[0])
    if why := source.converters[row.field].reasons(cells)[0]:
        return f"does not replay: {cell} {why}"
    output = replay(source, row.field, cells)
    if not _same(row.output, output, is_decimal=source.converters[row.field].dtype.is_decimal()):
        return f"does not replay: {cell} gives {_quote(output)}, not {_quote(row.output)}"
    return None


def _cases_of(source: Source, field: str, cell: str) -> list[int]:
    """Return the cases under which the field reads this cell. The sample usually spares a pass over the file."""
    rule = source.adapter.fields[field]
    if rule.is_constant:
        return [0]
    spellings = [cell.strip(), *_as_row_objects(rule, cell)]

    def find(cells: Cells) -> set[int]:
        positions = cells.text.fill_null("").str.strip_chars().is_in(spellings).arg_true()
        if cells.case is None:
            return {0} if len(positions) else set()
        return set(cells.case.gather(positions).drop_nulls().unique())

    found = find(source.sampled_cells(field))
    if not found or rule.cases:
        found = found.union(*source.scan(field, lambda cells, _: find(cells)))
    return sorted(found)


def _as_row_objects(rule: Rule, cell: str) -> list[str]:
    """A `row_function` is traced with a JSON object, whose spacing and order of keys do not matter."""
    try:
        row = json.loads(cell)
        ordered = [{names[0]: row[names[0]] for names in case.rule.inputs} for case in rule.all_cases]
    except (ValueError, RecursionError, LookupError, TypeError):
        return []
    return [json.dumps(own, ensure_ascii=False, separators=(",", ":")) for own in ordered if own and own == row]


def _same(claimed: JsonValue, output: JsonValue, *, is_decimal: bool) -> bool:
    if is_decimal:
        return same_decimal(claimed, output)
    if isinstance(claimed, str) and not isinstance(output, str):
        return claimed == json.dumps(output)
    if isinstance(output, float) and isinstance(claimed, int | float):
        return isclose(claimed, output, rel_tol=1e-9)
    return claimed == output and isinstance(claimed, bool) == isinstance(output, bool)


def _quote(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)[:MAX_QUOTE]
