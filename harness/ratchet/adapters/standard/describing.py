"""Describes a source for its receipt, from what the evaluator has read already."""

import json

from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.entry import StandardEntry
from ratchet.adapters.standard.profiling import profile_of
from ratchet.workspace.files import sha256

SHARE_DIGITS = 4


def standard_entry(source: Source, *, in_sample: bool = False) -> StandardEntry:
    return StandardEntry(
        source=source.name,
        in_sample=in_sample,
        schema_sha256=schema_digest(source),
        profile=profile_of(source),
        lowest_shares=_lowest_file_shares(source),
        blank_columns=_blank_columns(source),
    )


def schema_digest(source: Source) -> str:
    """Return a digest that stays the same when the schema changes only in fields that the adapter does not fill."""
    specs = {
        name: [field.spec, field.listed]
        for name, field in source.schema.fields.items()
        if name in source.adapter.fields
    }
    return sha256(json.dumps(specs, sort_keys=True, default=str).encode())


def produced_shares(source: Source) -> dict[str, float]:
    return {field: share.fraction for field, share in source.score.shares().items()}


def _lowest_file_shares(source: Source) -> dict[str, float]:
    lowest: dict[str, float] = {}
    if len(source.data.files) > 1:
        for score in source.file_scores():
            for field, share in score.shares().items():
                lowest[field] = min(lowest.get(field, 1.0), round(share.fraction, SHARE_DIGITS))
    return lowest


def _blank_columns(source: Source) -> list[str]:
    filled = {key for part in source.parts for key, cells in part.summarize().filled.items() if cells}
    return [column.key for column in source.columns if column.key not in filled and not column.from_cells]
