"""All that the implementer is told about a source. It is put together first, so the scope gate can say what it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ratchet.adapters import matcher
from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.disclosure import disclosed_files, own_adapter
from ratchet.adapters.briefing.excerpt import Excerpt
from ratchet.adapters.catalog import load_if_readable
from ratchet.adapters.config import adapter_path
from ratchet.adapters.rules.rule import reference
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.agents.briefing import Briefing, quoted
from ratchet.core import applier
from ratchet.core.change import Scope
from ratchet.core.gaps import Gap
from ratchet.readers import detect
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Overlay, encoded, read_text
from ratchet.workspace.protection import Protection

MAX_GAPS = 8
MAX_COLUMNS = 150
MAX_SPEC_LENGTH = 1500
SAMPLE_PATHS = ("sample/records.jsonl", "sample/further.jsonl")
PYTHON_REFERENCE = """\
`function = "{module}:clean"` calls `clean(value: str)` in `adapters/{module}.py` on each trimmed cell that is not
blank. It returns a value that meets the field's schema, returns None for a cell that means no value, or raises
ValueError. Any other exception refuses the change. It must be pure, and runs with no files and no network.
A test is a new pytest file, `tests/adapters/test_{module}.py`, with `from adapters.{module} import clean`."""


@dataclass(frozen=True)
class MatcherDraft:
    text: str
    adapter: Adapter | None = None


def prepare(brief: Brief, scope: Scope, records: int) -> Briefing:
    left_out = [column for column, fields in brief.overrides.pins.items() if not fields]
    draft = _ask_matcher(brief, scope)
    current = own_adapter(brief, brief.files)
    deliveries = [_read(brief, data, [draft.adapter, current]) for data in (brief.data, brief.sample) if data]
    _check_overrides(brief, deliveries)
    excerpts = {
        path: Excerpt.of(source, records, left_out) for path, source in zip(SAMPLE_PATHS, deliveries, strict=False)
    }
    gaps = [gap for gap in brief.gaps if gap.column not in left_out][:MAX_GAPS]

    own_paths = [*disclosed_files(brief), *brief.schema.files]
    own_files = {path: text for path in own_paths if (text := read_text(brief.files, path))}
    files = own_files | {path: excerpt.json_lines for path, excerpt in excerpts.items()}
    for path, excerpt in excerpts.items():
        if len(excerpt.profiles) > MAX_COLUMNS:
            files[f"{path}.columns.md"] = "\n".join(excerpt.profiles)

    sections = {
        f"Brief: source {brief.name}": _task_lines(brief, scope, list(files)),
        "Gaps, the one to close first": map(_gap_line, gaps),
        "Schema": _schema_lines(brief),
        **{f"Columns of {quoted(item.name)} ({path})": _column_lines(path, item) for path, item in excerpts.items()},
        "The adapter now": [own_files.get(adapter_path(brief.name), "There is none.")],
        "How the file is read, as [read]": [quoted(deliveries[-1].adapter.read.model_dump(exclude_defaults=True))],
        "The matcher's draft": [draft.text],
        "Normalizers": [reference(), PYTHON_REFERENCE.format(module=_module_name(brief.name))],
    }
    text = "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items())

    sends = [excerpt.describe() for excerpt in excerpts.values()]
    further = {example.value.strip() for gap in gaps for example in gap.examples}
    further |= (draft.adapter or Adapter()).quoted_values
    further.difference_update((current or Adapter()).quoted_values, *(excerpt.values for excerpt in excerpts.values()))
    if further:
        sends.append(f"further values that fail, or that the matcher's draft quotes: {len(further):,}")
    if draft.adapter is None:
        sends.append("why the matcher has no draft, which can quote a few values")
    sends.append(
        f"{', '.join([*own_files, 'counts'])}, and why an attempt is refused, which can quote this source's values"
    )
    return Briefing(text, files, sends, brief.files)


def _ask_matcher(brief: Brief, scope: Scope) -> MatcherDraft:
    try:
        proposal = matcher.propose(brief)
    except (InputError, DriftError) as error:
        advice = "Where the values do not settle such a question, leave that field out and say so."
        return MatcherDraft(f"It has none: {quoted(error.cause)} {advice}")
    changed = applier.apply(proposal.edits, brief.files, scope.files, Protection.of({}), lambda path: False).files
    edits = quoted([edit.model_dump() for edit in proposal.edits]) if changed else "none"
    text = f"Its edits: {edits}\nIts reasons: {quoted(proposal.summary.splitlines())}"
    return MatcherDraft(text, own_adapter(brief, Overlay(brief.files, encoded(changed))))


def _read(brief: Brief, data: SourceData, adapters: list[Adapter | None]) -> Source:
    """Read a delivery with the first of these adapters that can, or else with the options that are detected."""

    def build(adapter: Adapter) -> Source:
        return Source(brief.name, data, adapter, brief.schema, brief.files, brief.cache)

    for adapter in adapters:
        if adapter and (source := load_if_readable(partial(build, adapter))):
            return source
    return build(Adapter(read=detect(data.paths[0], brief.overrides.read)))


def _check_overrides(brief: Brief, deliveries: list[Source]) -> None:
    """Check names before anything is sent. A mistyped `--map COLUMN=` would send the column that it was to hide."""
    if not any(source.records for source in deliveries):
        raise InputError(f"{brief.data.files[0].name} has no records.", "give a file that has some")
    names = {name for source in deliveries for column in source.columns for name in (column.key, column.header)}
    if unknown := [column for column in brief.overrides.pins if column not in names]:
        raise InputError(f"--map names column {unknown[0]!r}, which {brief.name} does not have.", "check its spelling")
    if unknown := sorted(brief.overrides.fields - brief.schema.fields.keys()):
        raise InputError(f"The schema has no field {unknown[0]!r}.", f"use one of {', '.join(brief.schema.fields)}")


def _task_lines(brief: Brief, scope: Scope, files: list[str]) -> Iterator[str]:
    overrides = brief.overrides
    yield f"You may change {', '.join(scope.files.change)}, and add {', '.join(scope.files.create)}."
    yield f"Your folder holds {', '.join(files)}."
    if others := [
        path for path in brief.files.under("adapters") if path.endswith((".py", ".csv")) and path not in files
    ]:
        yield f"These exist, but are not this source's alone and are not shown: {', '.join(others)}."
    if overrides.goal:
        yield f"The person's goal: {overrides.goal}"
    if overrides.only:
        yield f"Work on the field {overrides.only} alone."
    for column, fields in overrides.pins.items():
        yield f"Column {quoted(column)} must fill {', '.join(fields) or 'no field'}."
    for field, options in overrides.settings.items():
        yield f"The rule for {field} must have these options: {quoted(options)}"
    yield from _loss_lines(brief, scope)


def _loss_lines(brief: Brief, scope: Scope) -> Iterator[str]:
    yield "Each record must keep the values that it has now."
    if scope.allow_loss:
        yield f"The person accepts fewer or other values in {', '.join(scope.allow_loss)}."
    if scope.allow_rewrite:
        yield f"The person accepts other values, but no fewer, in {', '.join(scope.allow_rewrite)}."
    if brief.sample:
        yield "There are two deliveries. The adapter must lose nothing on either, and gain on one."


def _gap_line(gap: Gap) -> str:
    parts = [f"- {gap.kind}: {quoted(gap.message)}"]
    if gap.records:
        parts.append(f"{gap.records:,} records")
    if gap.in_sample:
        parts.append("in the further delivery")
    if gap.examples:
        parts.append(f"such as {quoted([example.value for example in gap.examples])}")
    return "; ".join(parts)


def _schema_lines(brief: Brief) -> Iterator[str]:
    for name, field in brief.schema.fields.items():
        spec = quoted(field.spec)
        if len(spec) > MAX_SPEC_LENGTH:
            spec = f"{spec[:MAX_SPEC_LENGTH]}… (see {brief.schema.files[0]})"
        kind = f"{field.kind}, required" if field.required else field.kind
        yield f"- {name} ({kind}): {spec}"


def _column_lines(path: str, excerpt: Excerpt) -> Iterator[str]:
    yield f"{excerpt.total:,} records. In a shape, 9 is a digit and a is a run of words. A value that ends in … is cut."
    yield from excerpt.profiles[:MAX_COLUMNS]
    if len(excerpt.profiles) > MAX_COLUMNS:
        yield f"There are {len(excerpt.profiles):,} columns: Grep {path}.columns.md for the others."


def _module_name(source: str) -> str:
    return "normalize_" + "".join(letter if f"_{letter}".isidentifier() else "_" for letter in source.lower())
