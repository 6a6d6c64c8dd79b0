"""Repairs an adapter: it does what the user asks and what a further delivery needs, or else closes the top gap."""

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.config import adapter_path
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.extending import extend_rule, follow_renames
from ratchet.adapters.matcher.mapping import map_fields, map_pairs
from ratchet.adapters.matcher.overrides import apply_overrides
from ratchet.adapters.matcher.rescaling import rescale
from ratchet.adapters.pipeline import Pipeline
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import names_of
from ratchet.adapters.values.stated_zones import zone_in_header
from ratchet.adapters.values.zones import meanings, zone_setting
from ratchet.adapters.warnings.checking import warn
from ratchet.readers import ReadOptions, widen_options
from ratchet.workspace.errors import AmbiguityError, InputError


def repair_adapter(brief: Brief, before: Adapter) -> AdapterDraft:
    overrides = brief.overrides
    read = _read_options_for_all_files(brief, before)
    draft = AdapterDraft(brief, before.model_copy(update={"read": read}))
    if read != before.read:
        draft.notes.append(f"Now read as: {read.describe()}")
    apply_overrides(draft)
    map_fields(draft, [field for field in overrides.settings if field not in draft.rules])
    has_overrides = overrides.pins or overrides.settings or overrides.read
    if draft.further_delivery or not has_overrides:
        for delivery in draft.deliveries:
            follow_renames(draft, delivery)
    _check_zones_of_new_headers(draft, before)
    if draft.further_delivery:
        _extend_failing_rules(draft, draft.further_delivery)
    if not (has_overrides or overrides.examples) and draft.adapter.model_dump() == before.model_dump():
        _close_top_gap(draft)
    return draft


def _read_options_for_all_files(brief: Brief, before: Adapter) -> ReadOptions:
    paths = list(brief.data.paths)
    if brief.sample:
        paths += brief.sample.paths
    pipeline = Pipeline(before, brief.schema, brief.files, adapter_path(brief.name))
    read = pipeline.read
    for path in paths:
        read = widen_options(read, path, pipeline.wanted, brief.overrides.read)
    # The pipeline adds what follows from `[tables]`, which is no change to the adapter.
    return before.read if read == pipeline.read else read


def _check_zones_of_new_headers(draft: AdapterDraft, before: Adapter) -> None:
    """A rule has one `timezone`, so it cannot follow its column to a header that states another."""
    for field, rule in draft.rules.items():
        old = before.fields.get(field)
        if old is None or rule.normalizer != "datetime" or "timezone" in draft.settings(field):
            continue
        old_headers, headers = names_of(old.column or []), names_of(rule.column or [])
        if not old_headers or old_headers[0] not in headers:
            continue
        timezone = getattr(rule, "timezone", None)
        known = {zone_in_header(header) for header in old_headers}
        for header in headers:
            stated = zone_in_header(header)
            if not timezone or not stated or stated in known:
                continue
            if not any(timezone in (zone_setting(zone), place) for zone, place in meanings(stated)):
                raise InputError(
                    f"Column {header!r} states the time zone {stated!r}, but {field} is read in {timezone}.",
                    f"give the rule a case for each header, with its own timezone: {draft.by_hand}",
                )


def _extend_failing_rules(draft: AdapterDraft, delivery: Source) -> None:
    for field, tally in delivery.with_adapter(draft.adapter).count().items():
        if tally.failed and draft.in_scope(field):
            extend_rule(draft, field)


def _close_top_gap(draft: AdapterDraft) -> None:
    """Close the highest gap that can be closed. Raise a question only if no gap can be closed without an answer."""
    original_rules = dict(draft.rules)
    questions = []
    for kind, field in dict.fromkeys((gap.kind, gap.field or draft.brief.overrides.only) for gap in draft.brief.gaps):
        earlier_notes = list(draft.notes)
        try:
            _close_gap(draft, kind, field)
        except AmbiguityError as question:
            questions.append(question)
            draft.rules = dict(original_rules)
            draft.notes = earlier_notes
        if draft.rules != original_rules:
            return
    if questions:
        raise questions[0]


def _close_gap(draft: AdapterDraft, kind: str, field: str | None) -> None:
    if kind == "unused-column" or field is None:
        map_fields(draft, draft.unmapped_fields)
    elif not draft.in_scope(field):
        return
    elif field not in draft.rules:
        map_fields(draft, [field] if draft.needs_column(field) else [])
    elif field not in draft.source.missing:
        rule = draft.rules[field]
        remedies = (_remap_wrong_column, rescale) if kind == "warning" else (extend_rule, rescale, _remap_wrong_column)
        for remedy in remedies:
            remedy(draft, field)
            if draft.rules[field] != rule:
                return


def _remap_wrong_column(draft: AdapterDraft, field: str) -> None:
    """If the field has a `wrong-column` warning, match it again, among the mapped columns and the unused ones."""
    source = draft.source
    if draft.answers.is_confirmed(field, "column"):
        return
    warnings = warn([source, *(peer.source for peer in draft.peers)], only=source.name)[source.name]
    if not any(warning.field == field and warning.kind == "wrong-column" for warning in warnings):
        return
    if what_is_not_plain(draft.rules[field]):
        draft.note_left_alone(field)
        return
    plain = [name for name, rule in draft.rules.items() if not what_is_not_plain(rule)]
    movable = [name for name in plain if not draft.answers.is_confirmed(name, "column")]
    current = {name: keys[0] for name in movable if len(keys := source.keys(name)) == 1}
    columns = list(dict.fromkeys([*current.values(), *draft.unused_columns(source)]))
    pairs = draft.assigner.assign(list(current), columns)
    moves = []
    pair = pairs.pop(field, None)
    while pair and pair.column != current[pair.field]:
        moves.append(pair)
        # The field that loses its column moves as well.
        displaced = next((name for name, key in current.items() if key == pair.column), None)
        pair = None if displaced is None else pairs.pop(displaced, None)
    map_pairs(draft, moves)
