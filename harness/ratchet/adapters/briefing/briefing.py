"""Puts together all that agents are told about a source, so that the scope gate can say what it is."""

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing import text
from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import Disclosure, Withheld, disclosed_files, own_adapter
from ratchet.adapters.briefing.draft import Draft, fenced
from ratchet.adapters.briefing.examples import show_examples
from ratchet.adapters.briefing.excerpt import MAX_CODES, MAX_COLUMNS, Excerpt
from ratchet.adapters.briefing.finished import RecordViewer
from ratchet.adapters.briefing.reference import reference_sections
from ratchet.adapters.briefing.results import Results
from ratchet.adapters.briefing.schema_lines import schema_lines
from ratchet.adapters.briefing.source_briefing import SourceBriefing
from ratchet.adapters.briefing.tables import Delivery
from ratchet.adapters.config import adapter_path
from ratchet.adapters.evaluation.gaps import find_gaps
from ratchet.adapters.named_fields import with_named_fields
from ratchet.adapters.schema import Schema
from ratchet.adapters.sources.source import Source
from ratchet.adapters.warnings.checking import warn
from ratchet.core.briefing import quoted
from ratchet.core.change import Scope
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text

MAX_GAPS = 8
REVIEWERS_SHARE = 0.3
"""This much of the allowance of values is kept from the implementer until the reviewer has its brief."""
SAMPLE_PATHS = ("sample/records.jsonl", "sample/further.jsonl")
OF_OTHER_SOURCES = "other sources' names, and figures that compare them with this one, but none of their values"


def prepare(brief: Brief, scope: Scope, config: AgentConfig, start: Proposal | None = None) -> SourceBriefing:
    """`start` is the best answer so far, which then takes the place of the matcher's draft."""
    # The error of another source's file may quote it. It goes to the person now, and not to an agent later.
    for peer in brief.peers:
        peer.load()
    draft = Draft.of(brief, scope, start)
    current = own_adapter(brief, brief.files)
    adapters = [
        (adapter, files) for adapter, files in ((draft.adapter, draft.files), (current, brief.files)) if adapter
    ]
    deliveries = [Delivery.read(brief, data, adapters) for data in (brief.data, brief.sample) if data]
    _check_overrides(brief, deliveries)
    left_out_earlier = current.answers.left_out if current else []
    left_out = brief.overrides.left_out + [column for column in left_out_earlier if column not in brief.overrides.pins]
    disclosure = Disclosure(brief, left_out, [one.source for one in deliveries], [one.own_table for one in deliveries])
    allowance = Allowance(config.values, int(config.values * REVIEWERS_SHARE) if config.reviewer else 0)
    excerpts: dict[str, Excerpt] = {}
    for path, delivery in zip(SAMPLE_PATHS, deliveries, strict=False):
        excerpts |= delivery.excerpts(disclosure, path, config.records)

    own_files = {
        path: own for path in (*disclosed_files(brief), *brief.schema.files) if (own := read_text(brief.files, path))
    }
    files = own_files | {path: excerpt.json_lines for path, excerpt in excerpts.items()}
    for path, excerpt in excerpts.items():
        if len(excerpt.profiles) > MAX_COLUMNS:
            files[f"{path}.columns.md"] = "\n".join(excerpt.profiles)

    withheld = disclosure.withheld(current, brief.files) if current else Withheld()
    gaps = _visible_gaps([gap for gap in brief.gaps if not start and gap.kind != "new-source"], withheld, disclosure)
    draft_lines, gaps_left = _show_draft(brief, draft, deliveries[0], disclosure, allowance)
    gaps_left = [gap for gap in gaps_left if gap not in gaps]
    schema = with_named_fields(brief.schema, current.fields if current else [], sorted(brief.overrides.fields))
    examples = show_examples(brief.overrides.examples, config.records)
    shared = {**examples.sections, "Schema": list(schema_lines(schema)), **text.column_sections(excerpts)}
    adapter_now = own_files.get(adapter_path(brief.name))
    read = deliveries[-1].source.adapter.read
    is_read_shown = any(adapter.read == read for adapter, _ in adapters)
    sections = {
        f"Brief: source {brief.name}": list(text.task_lines(brief, scope, list(files))),
        "Gaps, the one to close first": list(map(text.gap_line, gaps)),
        **shared,
        "The adapter now": [fenced(adapter_now) if adapter_now else "There is none: the source is new."],
        "The [read] that was detected": [] if is_read_shown else [quoted(read.model_dump(exclude_defaults=True))],
        draft.title: draft_lines,
        "The gaps that it leaves": list(map(text.gap_line, gaps_left)),
        **reference_sections(brief.name),
    }

    had = {value for excerpt in excerpts.values() for value in excerpt.values} | (current or Adapter()).quoted_values
    further = {example.value.strip() for gap in (*gaps, *gaps_left) for example in gap.examples}
    further.update((draft.adapter or Adapter()).quoted_values, *(excerpt.further for excerpt in excerpts.values()))
    allowance.add_known([*had, *further, *examples.values, *_names(schema, deliveries)])
    sends = [excerpt.describe() for excerpt in excerpts.values()] + examples.sends
    if further - had:
        sends.append(
            f"{len(further - had):,} further values: codes, ends of ranges, and those that fail or are drafted"
        )
    if draft.problem:
        sends.append("why the matcher has no draft, which can quote a few values")
    sends.append(f"{', '.join(own_files)}, a draft of the adapter, headers, shapes and counts")
    sends += _later_sends(config, has_peers=bool(brief.peers))

    viewer = RecordViewer(disclosure, allowance, {row for excerpt in excerpts.values() for row in excerpt.source_rows})
    shared = {
        f"A change to source {brief.name}": [*text.request_lines(brief), "Its adapter is under review."],
        **shared,
    }
    brief_text = text.join_sections(sections)
    return SourceBriefing(
        brief_text, files, sends, brief.files, brief, disclosure, allowance, viewer, deliveries, shared
    )


def most_that_is_sent(config: AgentConfig) -> list[str]:
    """Return the lines of a scope that covers the briefing of any source."""
    return [
        f"of each source, in each cycle: {config.records:,} records, the range of each column, every value of one that "
        f"has at most {MAX_CODES}, and values that fail or that a draft quotes",
        "its adapter and its own modules and code lists, a draft, the schema, headers, shapes and counts",
        *_later_sends(config, has_peers=True),
    ]


def _later_sends(config: AgentConfig, *, has_peers: bool) -> list[str]:
    lines = [f"up to {config.values:,} more values of the source, in the tools' replies and in refusals"]
    if has_peers:
        lines.append(OF_OTHER_SOURCES)
    if config.reviewer:
        lines.append("the same, and the edits, to a second agent that reviews them")
    return lines


def _check_overrides(brief: Brief, deliveries: list[Delivery]) -> None:
    """Check names before anything is sent. A mistyped `--map COLUMN=` would send the column that it was to hide."""
    if not any(delivery.own_table.rows for delivery in deliveries):
        raise InputError(f"{brief.data.files[0].name} has no records.", "give a file that has some")
    names = {name for delivery in deliveries for name in delivery.column_names}
    if unknown := [column for column in brief.overrides.pins if column not in names]:
        raise InputError(f"--map names column {unknown[0]!r}, which {brief.name} does not have.", "check its spelling")


def _show_draft(
    brief: Brief, draft: Draft, delivery: Delivery, disclosure: Disclosure, allowance: Allowance
) -> tuple[list[str], list[Gap]]:
    """Return the lines that show the draft and what it gives, and the gaps that it leaves."""
    source = delivery.source
    withheld = delivery.withheld(disclosure)
    if withheld.table and source.named_by_cells:
        return ["It is withheld, since it could name a value that is left out."], []
    lines = list(draft.lines(brief.files))
    if not draft.changed or source.adapter is not draft.adapter:
        return lines, []
    results = Results(source, withheld, allowance)
    lines += ["It gives:", *results.counts()]
    return lines, _visible_gaps(_gaps_left(brief, source), withheld, disclosure)


def _gaps_left(brief: Brief, source: Source) -> list[Gap]:
    """The draft's text has its guesses, and the columns' profiles show those that no field could take."""
    warnings = warn([*brief.peers, source])[brief.name]
    gaps = find_gaps(source, source.score.model_copy(update={"warnings": warnings}))
    return [gap for gap in gaps if gap.warning != "guess" and (gap.urgent or gap.kind != "unused-column")]


def _visible_gaps(gaps: list[Gap], withheld: Withheld, disclosure: Disclosure) -> list[Gap]:
    visible = []
    for gap in gaps:
        why = withheld.why(gap.field) if gap.field else withheld.table
        if not (gap.column and disclosure.is_left_out(gap.column)) and not (why and gap.shape):
            visible.append(gap.model_copy(update={"examples": []}) if why else gap)
    return visible[:MAX_GAPS]


def _names(schema: Schema, deliveries: list[Delivery]) -> list[str]:
    """Return the texts that a message or a record can quote, and that are not the partner's values."""
    names = [name for delivery in deliveries for name in delivery.column_names - delivery.source.named_by_cells]
    for field in schema.fields.values():
        names += [field.name, *map(str, field.spec.get("enum", []))]
    return names
