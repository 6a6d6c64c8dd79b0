"""All that the implementer is given. It is put together before the scope gate, which can then say what it is."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratchet import applier
from ratchet.adapters import matcher
from ratchet.adapters.adapter import Adapter, adapter_path
from ratchet.adapters.brief import Brief
from ratchet.adapters.catalog import if_readable
from ratchet.adapters.rules.rule import reference
from ratchet.adapters.sources.data import Data
from ratchet.adapters.sources.source import Source
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal, Reason
from ratchet.models.change import Scope
from ratchet.proposers.claude.excerpt import Excerpt, quoted
from ratchet.proposers.disclosure import own_adapter, shown
from ratchet.readers import detect
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Overlay, encoded, read_text
from ratchet.workspace.protection import Protection

MAX_GAPS, MAX_REASONS, MAX_COLUMNS, LONGEST_SPEC = 8, 12, 150, 1500
SAMPLES = ("sample/records.jsonl", "sample/further.jsonl")
PYTHON = """\
`function = "{module}:clean"` calls `clean(value: str)` in `adapters/{module}.py` on each trimmed cell that is not
blank. It returns a value that meets the field's schema, returns None for a cell that means no value, or raises
ValueError. Any other exception refuses the change. It must be pure, and runs with no files and no network.
A test is a new pytest file, `tests/adapters/test_{module}.py`, with `from adapters.{module} import clean`."""


@dataclass(frozen=True)
class Briefing:
    text: str
    files: dict[str, str]
    sends: list[str]
    """For the scope gate."""


@dataclass(frozen=True)
class Draft:
    text: str
    adapter: Adapter | None = None


def prepare(brief: Brief, scope: Scope, records: int) -> Briefing:
    left_out = [column for column, fields in brief.overrides.pins.items() if not fields]
    draft, base = _draft(brief, scope), own_adapter(brief, brief.files)
    deliveries = [_readable(brief, data, [draft.adapter, base]) for data in (brief.data, brief.sample) if data]
    _check(brief, deliveries)
    excerpts = dict(zip(SAMPLES, (Excerpt.of(one, records, left_out) for one in deliveries), strict=False))
    gaps = [gap for gap in brief.gaps if gap.column not in left_out][:MAX_GAPS]
    own = {path: text for path in (*shown(brief), *brief.schema.files) if (text := read_text(brief.files, path))}
    files = own | {path: excerpt.json_lines for path, excerpt in excerpts.items()}
    files |= {f"{path}.columns.md": "\n".join(one.profiles) for path, one in excerpts.items() if _is_wide(one)}
    sections = {
        f"Brief: source {brief.name}": _task(brief, scope, list(files)),
        "Gaps, the one to close first": map(_gap, gaps),
        "Schema": _fields(brief),
        **{f"Columns of {quoted(one.name)} ({path})": _columns(path, one) for path, one in excerpts.items()},
        "The adapter now": [own.get(adapter_path(brief.name), "There is none.")],
        "How the file is read, as [read]": [quoted(deliveries[-1].adapter.read.model_dump(exclude_defaults=True))],
        "The matcher's draft": [draft.text],
        "Normalizers": [reference(), PYTHON.format(module=_free_module(brief))],
    }
    text = "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items())
    further = {example.value.strip() for gap in gaps for example in gap.examples} | _quotes(draft.adapter)
    further = further.difference(_quotes(base), *(excerpt.values for excerpt in excerpts.values()))
    sends = [
        *(excerpt.describe() for excerpt in excerpts.values()),
        *([f"further values that fail, or that the matcher's draft quotes: {len(further):,}"] if further else []),
        *(["why the matcher has no draft, which can quote a few values"] if draft.adapter is None else []),
        f"{', '.join([*own, 'counts'])}, and why an attempt is refused, which can quote this source's values",
    ]
    return Briefing(text, files, sends)


def refusal(proposal: Proposal, reasons: list[Reason]) -> str:
    """What is added to the brief after an attempt that was refused."""
    lines = (f"- {one.code}{f' ({one.field})' if one.field else ''}: {quoted(one.message)}" for one in reasons)
    answer = proposal.model_dump(exclude_defaults=True)
    return "\n".join(
        ["\n\n## An earlier answer, refused and not applied", quoted(answer), "Why:", *list(lines)[:MAX_REASONS]]
    )


def _draft(brief: Brief, scope: Scope) -> Draft:
    try:
        proposal = matcher.propose(brief)
    except (InputError, DriftError) as error:
        advice = "Where the values do not settle such a question, leave that field out and say so."
        return Draft(f"It has none: {quoted(error.cause)} {advice}")
    changed = applier.apply(proposal.edits, brief.files, scope.files, Protection.of({}), lambda path: False).files
    edits = quoted([edit.model_dump() for edit in proposal.edits]) if changed else "none"
    text = f"Its edits: {edits}\nIts reasons: {quoted(proposal.summary.splitlines())}"
    return Draft(text, own_adapter(brief, Overlay(brief.files, encoded(changed))))


def _readable(brief: Brief, data: Data, adapters: list[Adapter | None]) -> Source:
    """The delivery as the first of these adapters that can read it does, or else as it is found to be."""

    def read(adapter: Adapter) -> Source:
        source = Source(brief.name, data, adapter, brief.schema, brief.files, brief.cache)
        source.load()
        return source

    for adapter in filter(None, adapters):
        if source := if_readable(lambda: read(adapter)):  # noqa: B023 - called at once
            return source
    return read(Adapter(read=detect(data.paths[0], brief.overrides.read)))


def _check(brief: Brief, deliveries: list[Source]) -> None:
    """Before anything is spent. A mistyped `--map COLUMN=` would send the very column that it was to keep back."""
    if not any(source.records for source in deliveries):
        raise InputError(f"{brief.data.files[0].name} has no records.", "give a file that has some")
    names = {name for source in deliveries for column in source.columns for name in (column.key, column.header)}
    if unknown := [column for column in brief.overrides.pins if column not in names]:
        raise InputError(f"--map names column {unknown[0]!r}, which {brief.name} does not have.", "check its spelling")
    fields = [*brief.overrides.settings, *(field for fields in brief.overrides.pins.values() for field in fields)]
    if unknown := [field for field in fields if field not in brief.schema.fields]:
        raise InputError(f"The schema has no field {unknown[0]!r}.", f"use one of {', '.join(brief.schema.fields)}")


def _task(brief: Brief, scope: Scope, files: list[str]) -> Iterator[str]:
    overrides = brief.overrides
    yield f"You may change {', '.join(scope.files.change)}, and add {', '.join(scope.files.create)}."
    yield f"Your folder holds {', '.join(files)}."
    if others := [path for path in brief.files.under("adapters") if path.endswith(".py") and path not in files]:
        yield f"These exist, but are not this source's alone and are not shown: {', '.join(others)}."
    if overrides.goal:
        yield f"The person's goal: {overrides.goal}"
    if overrides.only:
        yield f"Work on the field {overrides.only} alone."
    for column, fields in overrides.pins.items():
        yield f"Column {quoted(column)} must fill {', '.join(fields) or 'no field'}."
    for field, options in overrides.settings.items():
        yield f"The rule for {field} must have these options: {quoted(options)}"
    if scope.allow_loss:
        yield f"The person accepts fewer values in {', '.join(scope.allow_loss)}."
    if brief.sample:
        yield "There are two deliveries. The adapter must lose nothing on either, and gain on one."


def _gap(gap: Gap) -> str:
    where = (f"; {gap.records:,} records" if gap.records else "") + "; in the further delivery" * gap.in_sample
    examples = f"; such as {quoted([example.value for example in gap.examples])}" if gap.examples else ""
    return f"- {gap.kind}: {quoted(gap.message)}{where}{examples}"


def _fields(brief: Brief) -> Iterator[str]:
    for name, field in brief.schema.fields.items():
        spec = quoted(field.spec)
        shortened = spec if len(spec) <= LONGEST_SPEC else f"{spec[:LONGEST_SPEC]}… (see {brief.schema.files[0]})"
        yield f"- {name} ({field.kind}{', required' * field.required}): {shortened}"


def _is_wide(excerpt: Excerpt) -> bool:
    return len(excerpt.profiles) > MAX_COLUMNS


def _columns(path: str, excerpt: Excerpt) -> Iterator[str]:
    yield f"{excerpt.total:,} records. In a shape, 9 is a digit and a is a run of words. A value that ends in … is cut."
    yield from excerpt.profiles[:MAX_COLUMNS]
    if _is_wide(excerpt):
        yield f"There are {len(excerpt.profiles):,} columns: Grep {path}.columns.md for the others."


def _quotes(adapter: Adapter | None) -> set[str]:
    return {value for rule in (adapter or Adapter()).fields.values() for value in rule.quoted}


def _free_module(brief: Brief) -> str:
    return "normalize_" + "".join(letter if f"_{letter}".isidentifier() else "_" for letter in brief.name.lower())
