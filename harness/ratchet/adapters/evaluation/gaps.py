"""What is missing or failing in a source, ranked by the records that it affects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ratchet.adapters.brief import Overrides
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.models.change import Findings, Target

MAX_SHAPES_A_FIELD = 10
TRIAL_CELLS, MAX_FIELDS_TRIED = 300, 10
FAILURES = ("unreadable", "missing-column", "failing-values")
WRONG_VALUES = ("wrong-column", "wrong-unit", "mixed-scale")


def find_gaps(source: Source, score: SourceScore) -> list[Gap]:
    unused = _unused(source)
    found = [*_failing(source), *_unmapped(source, list(unused)), *_idle(source, unused), *_warned(source, score)]
    return ranked(found)


def ranked(gaps: Iterable[Gap]) -> list[Gap]:
    return sorted(gaps, key=lambda gap: (not gap.urgent, gap.kind == "unused-column" and not gap.urgent, -gap.records))


def starting_gaps(before: SourceSet, target: Target, overrides: Overrides) -> list[Gap]:
    """The gap that a cycle starts from, then the others. What a person names, or a sample shows, comes first."""
    name = target.name
    if target.action == "onboard":
        return [Gap(kind="new-source", source=name, records=0, message=f"{name} has no adapter.")]
    if target.action != "fix":
        return [_requested(target, before)]
    scores = evaluate(before, gold=None, only=name)
    gaps = _gaps_in(before.sources, scores.sources, name)
    if target.sample:
        shown = [gap.model_copy(update={"in_sample": True}) for gap in _gaps_in(before.samples, scores.samples, name)]
        gaps = sorted(shown + gaps, key=lambda gap: not (gap.in_sample and gap.kind in FAILURES))
    fields = {
        overrides.only,
        *overrides.settings,
        *(field for fields in overrides.pins.values() for field in fields),
    } - {None}
    named = [gap for gap in gaps if gap.field in fields or gap.column in overrides.pins]
    if (fields or overrides.pins) and not named:
        named = [_requested(target, before)]
    return named + [gap for gap in gaps if gap not in named] or [_requested(target, before)]


def answered(gaps: Sequence[Gap], target: Target, findings: Findings) -> Gap:
    """The gap that a receipt names: the highest one that the change really touches."""
    changes = [change for change in findings.fields if change.source == target.name]
    if gaps[0].kind in ("new-source", "unreadable") and findings.after:
        scores = findings.after.samples if gaps[0].in_sample else findings.after.sources
        return gaps[0].model_copy(update={"records": scores[target.name].records})
    if target.action != "fix" or not changes:
        return gaps[0]
    fields = {change.field for change in changes}
    columns = {change.reads for change in changes if change.kind != "removed"}
    touched = (gap for gap in gaps if (gap.field in fields if gap.field else gap.column in columns))
    return next(touched, _requested(target, SourceSet({})))


def _gaps_in(sources: Mapping[str, Source], scores: Mapping[str, SourceScore], name: str) -> list[Gap]:
    if name in sources:
        return find_gaps(sources[name], scores[name])
    return [
        Gap(kind="unreadable", source=name, records=0, message="The adapter no longer fits the file or the schema.")
    ]


def _requested(target: Target, before: SourceSet) -> Gap:
    records = before.sources[target.name].records if target.name in before.sources else 0
    message = f"A person asked to {target.action} {target.revises if target.action == 'undo' else target.name}."
    return Gap(kind="request", source=target.name, records=records, message=message)


def _failing(source: Source) -> Iterator[Gap]:
    for field, tally in source.tallies.items():
        if field in source.missing:
            column = source.missing[field]
            message = f"{field} reads column {column!r}, which is gone."
            yield Gap(
                kind="missing-column",
                source=source.name,
                records=tally.failed,
                field=field,
                column=column,
                message=message,
            )
        for failure in tally.failures[:MAX_SHAPES_A_FIELD]:
            yield Gap(
                kind="failing-values",
                source=source.name,
                records=failure.records,
                field=field,
                column=source.mapping.get(field),
                message=f"{field} fails on values shaped {failure.shape!r}.",
                shape=failure.shape,
                examples=failure.examples,
                why=source.converters[field].explain(failure.examples[0].value),
            )


def _unused(source: Source) -> dict[str, int]:
    """By column that no field reads, its cells that hold anything."""
    used = {key for field in source.converters for key in source.bind(field, source.columns).keys}
    unread = [column.key for column in source.columns if column.key not in used]
    filled = {key: sum(part.outline.filled.get(key, 0) for part in source.parts) for key in unread}
    return {key: cells for key, cells in filled.items() if cells}


def _unmapped(source: Source, unused: list[str]) -> Iterator[Gap]:
    for field, spec in source.schema.fields.items():
        if spec.required and field not in source.converters:
            able = [key for key in unused if _could_fill(source, key, field)]
            columns = ", ".join(able[:3]) + (f" and {len(able) - 3} more" if len(able) > 3 else "")
            yield Gap(
                kind="unmapped-field" if able else "no-column",
                source=source.name,
                records=source.records,
                field=field,
                urgent=bool(able),
                message=f"{field} is required and not mapped; values of its type are in {columns}."
                if able
                else f"{field} is required, and no unused column has values that fit it.",
            )


def _could_fill(source: Source, key: str, field: str) -> bool:
    from ratchet.adapters.rules.fitting import fit

    cells = source.sample[key].drop_nulls().head(TRIAL_CELLS)
    found = fit(key, cells, source.schema.fields[field], source.files, typed=source.typed)
    return found is not None and found.produced > found.failed


def _idle(source: Source, unused: dict[str, int]) -> Iterator[Gap]:
    """A column is worth a cycle only while some field that it could fill is open."""
    open_fields = [field for field in source.schema.fields if field not in source.converters]
    for key, cells in unused.items():
        message = f"No field reads column {key!r}."
        urgent = any(_could_fill(source, key, field) for field in open_fields[:MAX_FIELDS_TRIED])
        yield Gap(kind="unused-column", source=source.name, records=cells, column=key, message=message, urgent=urgent)


def _warned(source: Source, score: SourceScore) -> Iterator[Gap]:
    for warning in score.warnings:
        counts = score.fields.get(warning.field)
        yield Gap(
            kind="warning",
            source=source.name,
            records=warning.records or (counts.produced if counts else score.records),
            field=warning.field,
            column=score.mapping.get(warning.field),
            message=f"{warning.kind}: {warning.message}",
            urgent=warning.kind in WRONG_VALUES,
        )
