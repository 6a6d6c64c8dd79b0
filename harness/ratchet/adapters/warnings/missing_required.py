"""Warns of a required field that some records lack. Ratchet drops no row for that."""

from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.adapters.sources.source import Source


def missing_required(source: Source) -> list[FieldWarning]:
    """A value that fails is not counted here, since the yield shows it."""
    warnings = []
    for field, spec in source.schema.fields.items():
        if not (spec.required or (spec.list_path and spec.required_in_parent and len(spec.keys) > 1)):
            continue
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
