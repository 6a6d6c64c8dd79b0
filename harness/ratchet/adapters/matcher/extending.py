"""Extends a rule so that it reads more: other spellings of its values, and other headers of its column."""

import polars as pl

from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.matcher.assignment import ColumnAssigner
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.pairs import PairScorer, ScoredPair
from ratchet.adapters.rules.fitting import repair
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.measures import unit_in


def extend_rule(draft: AdapterDraft, field: str) -> None:
    """Add to the rule what it needs for the values that fail in any delivery: a format, a null token or a spelling."""
    deliveries = [delivery.with_adapter(draft.adapter) for delivery in draft.deliveries]
    deliveries = [delivery for delivery in deliveries if field not in delivery.missing]
    if not deliveries:
        return
    rule = draft.rules[field]
    cells = pl.concat([_field_cells(delivery, field).alias(field) for delivery in deliveries])
    typed = all(delivery.typed for delivery in deliveries)
    spec = draft.brief.schema.fields[field]
    draft.use_fit(field, repair(rule, cells, spec, draft.brief.files, draft.settings(field), typed=typed))
    before = rule.model_dump()
    if changed := [option for option, value in draft.rules[field].model_dump().items() if value != before[option]]:
        draft.notes.append(f"{field}: changed {', '.join(changed)} to read more of its column.")


def _field_cells(delivery: Source, field: str) -> pl.Series:
    """Return cells from the whole column or, if the field joins several columns, from the sample."""
    keys = delivery.keys(field)
    return delivery.varied_cells(keys)[keys[0]] if len(keys) == 1 else delivery.cells(field)


def add_header(draft: AdapterDraft, field: str, delivery: Source, key: str) -> None:
    """Let the field's rule find its column under the header that it has in `delivery` too."""
    rule = draft.rules[field]
    draft.rules[field] = rule.changed(column=[*rule.inputs[0], draft.column_name(delivery, key)])


def follow_renames(draft: AdapterDraft, delivery: Source) -> None:
    """Look for each column that `delivery` lacks under a new header, and add that header to the field's rule."""
    delivery = delivery.with_adapter(draft.adapter)
    fields = [field for field in delivery.missing if draft.rules[field].column is not None and draft.in_scope(field)]
    if not fields:
        return
    pairs = _match_new_columns(draft, delivery, fields)
    for field in fields:
        old = delivery.missing[field]
        pair = pairs.get(old)
        if pair is None:
            draft.notes.append(f"{field}: no new column is similar enough to {old}. Name it with --map COLUMN={field}.")
        elif unit_in(old) and unit_in(pair.column) not in (None, unit_in(old)):
            draft.notes.append(
                f"{field}: {pair.column} and {old} are in different units, so one rule cannot read both."
            )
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
    return {delivery.missing[field]: pair for field, pair in pairs.items()}
