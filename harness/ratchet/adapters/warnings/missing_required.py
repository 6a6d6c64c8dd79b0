"""Warns of a required field that some records lack. Ratchet drops no row for that."""

import shlex

from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.sources.source import Source


def missing_required(source: Source) -> list[FieldWarning]:
    """A value that fails is not counted here, since the yield shows it."""
    warnings = []
    for field, spec in source.schema.fields.items():
        if not (spec.required or (spec.list_path and spec.required_in_parent and len(spec.keys) > 1)):
            continue
        if field not in source.converters:
            warnings += _unfilled(source, spec)
        if field not in source.converters or field in source.missing:
            continue
        counts = source.tallies[field].as_yield(constant=False)
        lacking = counts.empty + counts.dropped
        if lacking and not source.adapter.fields[field].is_constant:
            message = (
                f"{field} is required, and {lacking:,} of {counts.total:,} {'items' if spec.list_path else 'records'} "
                "lack it. `run --strict` sets such records aside. If their rows are not records, add a drop step."
            )
            records = min(lacking, source.records)
            warnings.append(FieldWarning(field=field, kind="missing-required", message=message, records=records))
    return warnings


def _unfilled(source: Source, spec: FieldSpec) -> list[FieldWarning]:
    """A field of an item is missed only if other fields make such items. A list may be filled item by item."""
    filled = source.adapter.fields
    has_parts = any(field.startswith((f"{spec.name}[]", f"{spec.name}.")) for field in filled)
    has_items = any(source.schema.fields[field].list_path == spec.list_path for field in filled)
    if has_parts or not source.records or not (spec.required or has_items):
        return []
    pin = shlex.quote(f"COLUMN={spec.name}")
    message = f"{spec.name} is required, and no rule fills it. Name its column with --map {pin}, or set a constant."
    return [FieldWarning(field=spec.name, kind="missing-required", message=message, records=source.records)]
