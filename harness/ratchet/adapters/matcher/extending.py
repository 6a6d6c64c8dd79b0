"""Extends a rule so that it reads more: other spellings of its values, and other headers of its column."""

from typing import Any

import polars as pl

from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.matcher.assignment import ColumnAssigner
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.new_cases import with_cases
from ratchet.adapters.matcher.pairs import PairScorer, ScoredPair
from ratchet.adapters.matcher.renamed_amounts import options_for_new_header
from ratchet.adapters.rules.cases import Cells
from ratchet.adapters.rules.fitting import Fit, repair
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.adapters.sources.variety import varied_values
from ratchet.adapters.steps.base import names_of
from ratchet.workspace.errors import InputError

OPTIONS_OF_LIKE_CASES = {"when", "column", "columns", "sign", "fail"}
"""Cases that differ in no more than these read their cells in one way, so the rule can be extended for all of them."""


def extend_rule(draft: AdapterDraft, field: str) -> None:
    """Add to the rule what it needs for the values that fail in any delivery: a format, a null token or a spelling."""
    deliveries = [delivery.with_adapter(draft.adapter) for delivery in draft.deliveries]
    deliveries = [delivery for delivery in deliveries if field not in delivery.missing]
    if not deliveries:
        return
    rule = draft.rules[field]
    if what_is_not_plain(rule):
        _extend_under_cases(draft, field, deliveries)
    else:
        cells = pl.concat([_field_cells(delivery, field).alias(field) for delivery in deliveries])
        draft.use_fit(field, _repaired(draft, field, rule, cells, deliveries))
    if changed := _changed_options(rule, draft.rules[field]):
        draft.notes.append(f"{field}: changed {', '.join(changed)} to read more of its column.")
    elif what_is_not_plain(rule) and any(delivery.tallies[field].failed for delivery in deliveries):
        draft.note_left_alone(field)


def _repaired(draft: AdapterDraft, field: str, rule: Rule, cells: pl.Series, deliveries: list[Source]) -> Fit:
    typed = all(delivery.typed for delivery in deliveries)
    return repair(rule, cells, draft.schema.fields[field], draft.brief.files, draft.settings(field), typed=typed)


def _changed_options(before: Rule, after: Rule) -> dict[str, Any]:
    old = before.model_dump()
    return {option: value for option, value in after.model_dump().items() if value != old[option]}


def _extend_under_cases(draft: AdapterDraft, field: str, deliveries: list[Source]) -> None:
    """Extend the options that the cases inherit, if all that read a column read its cells in the same way."""
    rule = draft.rules[field]
    reading = {
        position: case.rule for position, case in enumerate(rule.all_cases) if case.rule.inputs and not case.rule.fail
    }
    if not reading or any(map(what_is_not_plain, reading.values())):
        return
    if any(rule.cases[position].keys() - OPTIONS_OF_LIKE_CASES for position in reading):
        return

    def read_cells(cells: Cells) -> pl.Series:
        assert cells.case is not None
        return cells.text.filter(cells.case.is_in(list(reading))).alias(field)

    parts = []
    for delivery in deliveries:
        parts.append(read_cells(delivery.sampled_cells(field)))
        parts += delivery.scan(field, lambda cells, _: varied_values(read_cells(cells)))
    plain = next(iter(reading.values()))
    fitted = _repaired(draft, field, plain, pl.concat(parts), deliveries)
    options = _changed_options(plain, fitted.rule)
    if len(rule.inputs) > 1 and any(names in rule.tested for names in rule.inputs):
        # A dash under Debit has chosen the wrong case. To call it null would hide that Credit was not read.
        options.pop("nulls", None)
    if options and not fitted.problem:
        draft.rules[field] = rule.changed(**options)


def _field_cells(delivery: Source, field: str) -> pl.Series:
    """Return cells from the whole column or, if the field joins several columns, from the sample."""
    keys = delivery.keys(field)
    return delivery.varied_cells(keys)[keys[0]] if len(keys) == 1 else delivery.cells(field)


def can_add_header(rule: Rule, missing: str) -> bool:
    """Tell whether the missing column is the rule's own `column`. A condition knows a column by one header only."""
    return rule.column is not None and missing in names_of(rule.column) and [missing] not in rule.tested


def add_header(draft: AdapterDraft, field: str, delivery: Source, key: str) -> None:
    """Let the field's rule find its column under the header that it has in `delivery` too."""
    rule = draft.rules[field]
    old_names = names_of(rule.column or [])
    name = draft.column_name(delivery, key, field)
    options = options_for_new_header(draft, field, old_names[0], delivery, key)
    if options is None:
        raise InputError(f"{field}: the unit of {key} cannot be converted to that of {old_names[0]}.", draft.by_hand)
    if options:
        case = {"when": {name: {"present": True}}, "column": name, **options}
        draft.rules[field] = with_cases(rule, [case, {}])
        draft.notes.append(f"{field}: {key} states another unit or scale than {old_names[0]}, and is converted.")
    else:
        draft.rules[field] = rule.changed(column=[*old_names, name])


def follow_renames(draft: AdapterDraft, delivery: Source) -> None:
    """Look for each column that `delivery` lacks under a new header, and add that header to the field's rule."""
    delivery = delivery.with_adapter(draft.adapter)
    fields = []
    for field in filter(draft.in_scope, delivery.missing):
        if can_add_header(draft.rules[field], delivery.missing[field]):
            fields.append(field)
        elif what_is_not_plain(draft.rules[field]):
            draft.notes.append(f"{field} needs the column {delivery.missing[field]}, which is gone.")
            draft.note_left_alone(field)
    if not fields:
        return
    pairs = _match_new_columns(draft, delivery, fields)
    for field in fields:
        old = delivery.missing[field]
        pair = pairs.get(old)
        if pair is None:
            draft.notes.append(f"{field}: no new column is similar enough to {old}. Name it with --map COLUMN={field}.")
        elif options_for_new_header(draft, field, old, delivery, pair.column) is None:
            draft.notes.append(f"{field}: {pair.column} and {old} are in different units, which cannot be converted.")
        else:
            add_header(draft, field, delivery, pair.column)
            draft.notes.append(f"{field} <- {pair.column}, renamed from {old}: {pair.reasons}.")
            extend_rule(draft, field)


def _match_new_columns(draft: AdapterDraft, delivery: Source, fields: list[str]) -> dict[str, ScoredPair]:
    """Return the pair that replaces each missing column, by its old header. The other deliveries serve as peers."""
    others = [other.with_adapter(draft.adapter) for other in draft.deliveries if other.data is not delivery.data]
    old_keys = []
    for other in others:
        old_keys += [column.key for column in other.columns]
    new_keys = [column.key for column in delivery.columns]
    replacements: dict[str, str] = {}
    if len(old_keys) == len(new_keys):
        new_by_old = dict(zip(old_keys, new_keys, strict=True))
        for other in others:
            replacements |= {field: new_by_old[keys[0]] for field in fields if (keys := other.keys(field))}
    peers = [*map(SampledSource, others), *draft.peers]
    assigner = ColumnAssigner(PairScorer(SampledSource(delivery), peers, replacements=replacements))
    # Fields that read one column move together, so only the first of them is matched.
    first_fields = {delivery.missing[field]: field for field in reversed(fields)}
    new_columns = [key for key in draft.unused_columns(delivery) if key not in old_keys]
    pairs = assigner.assign(list(first_fields.values()), new_columns)
    # The old column may simply be gone, so having no rival does not make a new one its successor.
    return {delivery.missing[field]: pair for field, pair in pairs.items() if pair.score > 0}
