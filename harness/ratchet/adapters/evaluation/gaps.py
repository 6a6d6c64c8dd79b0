"""What is missing or failing in a source, ranked by the records that it affects."""

from collections.abc import Iterable, Iterator
from functools import partial

from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Example, Gap
from ratchet.readers import find_columns

MAX_SHAPES_PER_FIELD = 10
MAX_FIELDS_TRIED = 10
MAX_COLUMNS_NAMED = 3
TRIAL_CELLS = 300
URGENT_WARNINGS = ("wrong-column", "wrong-unit", "mixed-scale")


def find_gaps(source: Source, score: SourceScore) -> list[Gap]:
    unused = _unused_columns(source)
    return rank_gaps(
        [
            *_failure_gaps(source),
            *_unmapped_field_gaps(source, list(unused)),
            *_unused_column_gaps(source, unused),
            *_warning_gaps(source, score),
        ]
    )


def rank_gaps(gaps: Iterable[Gap]) -> list[Gap]:
    """Put the urgent gaps first, and last the unused columns that no field could take."""
    return sorted(gaps, key=lambda gap: (not gap.urgent, gap.kind == "unused-column" and not gap.urgent, -gap.records))


def is_narrowed(gap: Gap, source: Source, score: SourceScore) -> bool:
    """Tell whether a gap is gone, or affects fewer records, in the source as a change leaves it."""
    if gap.kind == "unused-column":
        return (gap.examples[0].value if gap.examples else gap.column) not in _unused_columns(source)
    if gap.kind in ("unmapped-field", "no-column"):
        return gap.field in source.converters
    if gap.kind == "missing-column":
        return gap.field not in source.missing
    if gap.kind == "failing-values":
        failures = source.tallies[gap.field].failures if gap.field in source.tallies else []
        return sum(failure.records for failure in failures if failure.shape == gap.shape) < gap.records
    return gap.kind == "warning" and (gap.field, gap.warning) not in score.warning_kinds()


def _failure_gaps(source: Source) -> Iterator[Gap]:
    for field, tally in source.tallies.items():
        if field in source.missing:
            yield Gap(
                kind="missing-column",
                source=source.name,
                records=tally.failed,
                field=field,
                column=source.missing[field],
                message=f"{field} reads column {source.missing[field]!r}, which is gone.",
            )
        for failure in tally.failures[:MAX_SHAPES_PER_FIELD]:
            yield Gap(
                kind="failing-values",
                source=source.name,
                records=failure.records,
                field=field,
                column=source.mapping.get(field),
                message=f"{field} fails on values of the form {failure.shape!r}.",
                shape=failure.shape,
                examples=failure.examples,
                why=tally.reasons[failure.examples[0].value],
            )


def _unused_columns(source: Source) -> dict[str, int]:
    """Return the number of filled cells in each column that has some, that no field reads, and that is not left out."""
    used = {key for field in source.converters for key in source.bind(field, source.columns).keys}
    used.update(key for part in source.parts for key in part.header.used)
    used.update(column.key for column in find_columns(source.columns, source.adapter.answers.left_out))
    unused = {}
    for column in source.columns:
        cells = sum(part.summarize().filled.get(column.key, 0) for part in source.parts)
        if cells and column.key not in used:
            unused[column.key] = cells
    return unused


def _unmapped_field_gaps(source: Source, unused: list[str]) -> Iterator[Gap]:
    for field, spec in source.schema.fields.items():
        if not spec.required or not _lacks_column(source, field):
            continue
        columns = [key for key in unused if _could_fill(source, key, field)]
        if columns:
            names = ["a column that a step made" if key in source.named_by_cells else key for key in columns]
            named = ", ".join(names[:MAX_COLUMNS_NAMED])
            if len(columns) > MAX_COLUMNS_NAMED:
                named += f" and {len(columns) - MAX_COLUMNS_NAMED} more"
            kind = "unmapped-field"
            message = f"{field} is required and not mapped; values of its type are in {named}."
        else:
            kind = "no-column"
            message = f"{field} is required, and no unused column has values that fit it."
        yield Gap(
            kind=kind, source=source.name, records=source.records, field=field, message=message, urgent=bool(columns)
        )


def _unused_column_gaps(source: Source, unused: dict[str, int]) -> Iterator[Gap]:
    """An unused column is urgent only while it could fill some field that has no rule."""
    unmapped = [field for field in source.schema.fields if _lacks_column(source, field)]
    for key, cells in unused.items():
        urgent = any(_could_fill(source, key, field) for field in unmapped[:MAX_FIELDS_TRIED])
        gap = partial(Gap, kind="unused-column", source=source.name, records=cells, urgent=urgent)
        if key in source.named_by_cells:
            name = Example(record=1, value=key)
            yield gap(message="No field reads a column that a step made.", examples=[name], why="is its header")
        else:
            yield gap(message=f"No field reads column {key!r}.", column=key)


def _lacks_column(source: Source, field: str) -> bool:
    return field not in source.converters and field not in source.adapter.answers.no_column


def _could_fill(source: Source, key: str, field: str) -> bool:
    cells = source.sample[key].drop_nulls().head(TRIAL_CELLS)
    fitted = fit(key, cells, source.schema.fields[field], source.files, typed=source.typed)
    return fitted is not None and fitted.produced > fitted.failed


def _warning_gaps(source: Source, score: SourceScore) -> Iterator[Gap]:
    for warning in score.warnings:
        counts = score.fields.get(warning.field)
        yield Gap(
            kind="warning",
            source=source.name,
            records=warning.records or (counts.produced if counts else score.records),
            field=warning.field,
            column=score.mapping.get(warning.field),
            message=f"{warning.kind}: {warning.message}",
            warning=warning.kind,
            urgent=warning.kind in URGENT_WARNINGS,
        )
