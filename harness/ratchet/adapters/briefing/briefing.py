"""All that the implementer is told about a source. It is put together first, so the scope gate can say what it is."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratchet.adapters import matcher
from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.disclosure import disclosed_files, own_adapter, redact
from ratchet.adapters.briefing.examples import show_examples
from ratchet.adapters.briefing.excerpt import Excerpt
from ratchet.adapters.briefing.reference import reference_sections
from ratchet.adapters.briefing.tables import Delivery
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.named_fields import with_named_fields
from ratchet.adapters.schema import FieldSpec, Node, Schema
from ratchet.core import applier
from ratchet.core.briefing import Briefing, quoted
from ratchet.core.change import Scope
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal, Reason
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Overlay, encoded, read_text
from ratchet.workspace.protection import Protection

MAX_GAPS = 8
MAX_COLUMNS = 150
MAX_SPEC_LENGTH = 1500
SAMPLE_PATHS = ("sample/records.jsonl", "sample/further.jsonl")


@dataclass(frozen=True)
class MatcherDraft:
    text: str
    adapter: Adapter | None = None


@dataclass
class SourceBriefing(Briefing[AdapterEvidence]):
    brief: Brief

    def reasons(self, evidence: AdapterEvidence) -> list[Reason]:
        # A gain in a gold score alone is progress, and only the final evaluation can see that.
        reasons = [reason for reason in evidence.reasons if reason.code != "no-progress"]
        return redact(reasons, self.brief, evidence.files)


def prepare(brief: Brief, scope: Scope, config: AgentConfig, start: Proposal | None = None) -> SourceBriefing:
    records = config.records
    draft = _ask_matcher(brief, scope)
    current = own_adapter(brief, brief.files)
    left_out_earlier = current.answers.left_out if current else []
    left_out = brief.overrides.left_out + [column for column in left_out_earlier if column not in brief.overrides.pins]
    schema = with_named_fields(brief.schema, current.fields if current else [], sorted(brief.overrides.fields))
    adapters = [adapter for adapter in (draft.adapter, current) if adapter]
    deliveries = [Delivery.read(brief, data, adapters) for data in (brief.data, brief.sample) if data]
    _check_overrides(brief, deliveries)
    excerpts: dict[str, Excerpt] = {}
    for path, delivery in zip(SAMPLE_PATHS, deliveries, strict=False):
        excerpts |= delivery.excerpts(brief, path, records, left_out)
    gaps = [gap for gap in brief.gaps if gap.column not in left_out][:MAX_GAPS]
    if any(delivery.hides_steps(brief, left_out) for delivery in deliveries):
        gaps = [gap.model_copy(update={"examples": []}) for gap in gaps]
        if any(delivery.source.named_by_cells for delivery in deliveries):
            draft = MatcherDraft("It is withheld, since it could name a value that is left out.")

    own_paths = [*disclosed_files(brief), *brief.schema.files]
    own_files = {path: text for path in own_paths if (text := read_text(brief.files, path))}
    files = own_files | {path: excerpt.json_lines for path, excerpt in excerpts.items()}
    for path, excerpt in excerpts.items():
        if len(excerpt.profiles) > MAX_COLUMNS:
            files[f"{path}.columns.md"] = "\n".join(excerpt.profiles)

    read = deliveries[-1].source.adapter.read
    examples = show_examples(brief.overrides.examples, records)
    sections = {
        f"Brief: source {brief.name}": _task_lines(brief, scope, list(files)),
        "Gaps, the one to close first": map(_gap_line, gaps),
        **examples.sections,
        "Schema": _schema_lines(schema),
        **{
            f"Columns of {quoted(item.name)}{item.stage} ({path})": _column_lines(path, item)
            for path, item in excerpts.items()
        },
        "The adapter now": [own_files.get(adapter_path(brief.name), "There is none.")],
        "How the file is read, as [read]": [quoted(read.model_dump(exclude_defaults=True))],
        "The matcher's draft": [draft.text],
        **reference_sections(brief.name),
    }
    text = "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items())

    sends = [excerpt.describe() for excerpt in excerpts.values()] + examples.sends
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
    return SourceBriefing(text, files, sends, brief.files, brief)


def most_that_is_sent(config: AgentConfig) -> list[str]:
    """Return the lines of a scope that covers the briefing of any source."""
    return [f"of each source, {config.records:,} records, its adapter, the schema, counts, and values that fail"]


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


def _check_overrides(brief: Brief, deliveries: list[Delivery]) -> None:
    """Check names before anything is sent. A mistyped `--map COLUMN=` would send the column that it was to hide."""
    if not any((delivery.before_steps or delivery.source).rows for delivery in deliveries):
        raise InputError(f"{brief.data.files[0].name} has no records.", "give a file that has some")
    names = {name for delivery in deliveries for name in delivery.column_names}
    if unknown := [column for column in brief.overrides.pins if column not in names]:
        raise InputError(f"--map names column {unknown[0]!r}, which {brief.name} does not have.", "check its spelling")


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


def _schema_lines(schema: Schema) -> Iterator[str]:
    for node in schema.record.walk():
        if node.shape == "leaf":
            yield f"- {node.path} ({_kind(node.field)}): {_spec_text(node.field.spec, schema)}"
        if explanation := _explain_shape(node, schema):
            yield f"- {node.path} {explanation}"


def _kind(field: FieldSpec) -> str:
    if field.required:
        return f"{field.kind}, required"
    return f"{field.kind}, required if its object is there" if field.required_in_parent else field.kind


def _explain_shape(node: Node, schema: Schema) -> str:
    """Return what a part of the record is, unless it is a plain value or the record itself."""
    description = f" {quoted(node.spec['description'])}" if "description" in node.spec else ""
    if node.shape == "unfillable":
        return f"cannot be filled: {node.reason}."
    if node.shape == "list":
        return f"is a list, which gets one item from each row of the record.{description}"
    if node.is_map:
        return f"is a map: name each key yourself, as {node.path}.KEY. {_spec_text(node.spec, schema)}"
    if node.shape == "object" and node.keys and description:
        return f"is an object.{description}"
    if node.is_list and not node.list_path:
        return f"is read from one cell. To take one value from each row instead, fill {node.path}[]."
    return ""


def _spec_text(spec: object, schema: Schema) -> str:
    text = quoted(spec)
    return text if len(text) <= MAX_SPEC_LENGTH else f"{text[:MAX_SPEC_LENGTH]}… (see {schema.files[0]})"


def _column_lines(path: str, excerpt: Excerpt) -> Iterator[str]:
    yield (
        f"{excerpt.total:,} {excerpt.unit}. In a shape, 9 is a digit and a is a run of words. "
        "A value that ends in … is cut."
    )
    if excerpt.total and not excerpt.size:
        yield "The values of this table are withheld."
    yield from excerpt.profiles[:MAX_COLUMNS]
    if len(excerpt.profiles) > MAX_COLUMNS:
        yield f"There are {len(excerpt.profiles):,} columns: Grep {path}.columns.md for the others."
