"""Drafts a first adapter from the file and the schema alone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.contradictions import doubt_other_varieties, invert_opposites
from ratchet.adapters.matcher.currency_fields import fill_currencies
from ratchet.adapters.matcher.defaults import doubt_defaults
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.header_row import check_header
from ratchet.adapters.matcher.joined_columns import fill_full_names, fill_numbered_lists
from ratchet.adapters.matcher.lookups import doubt_unread_members, fill_lookups
from ratchet.adapters.matcher.map_keys import fill_map_keys
from ratchet.adapters.matcher.mapping import map_column, map_fields
from ratchet.adapters.matcher.overrides import apply_overrides
from ratchet.adapters.matcher.packed_items import doubt_unsplit_items, fill_counts
from ratchet.adapters.matcher.parent_rows import group_by_parent
from ratchet.adapters.matcher.pick_doubts import doubt_subunits, doubt_twins
from ratchet.adapters.matcher.record_key import find_grouping, use_grouping
from ratchet.adapters.matcher.serials import use_workbook_epoch
from ratchet.adapters.matcher.shapes.choosing import PLAIN, choose_shape
from ratchet.adapters.matcher.shapes.shape import Move, shape_of
from ratchet.adapters.matcher.shapes.trial import Trial
from ratchet.adapters.matcher.shared_columns import fill_blanks, fill_from_labels, fill_required
from ratchet.adapters.matcher.tables import choose_table
from ratchet.adapters.sources.source import Source
from ratchet.workspace.errors import DriftError, InputError, RatchetError

COMPLETIONS = (
    fill_currencies,
    fill_lookups,
    fill_numbered_lists,
    fill_full_names,
    doubt_twins,
    fill_map_keys,
    fill_counts,
    fill_from_labels,
    fill_required,
    fill_blanks,
    doubt_defaults,
    doubt_unread_members,
    doubt_unsplit_items,
    doubt_subunits,
    invert_opposites,
    doubt_other_varieties,
)
"""What is proposed beyond one column for one field, in this order. A map's new keys discard the scores of rivals."""


def draft_alone(brief: Brief) -> AdapterDraft:
    source, trial, notes = _choose_rows(brief)
    draft = fill_fields(partial(_start, brief, source, trial), trial.shape.multiplied if trial else [])
    if trial:
        doubt_moves(draft, trial.shape.moves)
        draft.steps_note = trial.shape.note
    use_workbook_epoch(draft)
    draft.notes = [*notes, *draft.notes]
    return draft


def fill_fields(
    start: Callable[[], AdapterDraft], multiplied: Sequence[str] = (), *, may_group: bool = True
) -> AdapterDraft:
    """Fill the open fields of the draft that `start` gives. `multiplied` is as `find_grouping` takes it."""
    draft = start()
    map_fields(draft, draft.unmapped_fields)
    if may_group and (grouping := find_grouping(draft, multiplied)):
        # A key changes which columns can fill which fields, so they are matched again.
        first, draft = draft, start()
        use_grouping(draft, grouping, first)
        map_fields(draft, draft.unmapped_fields)
    elif may_group:
        group_by_parent(draft)
    for complete in COMPLETIONS:
        complete(draft)
    return draft


class _Rows(NamedTuple):
    source: Source
    """The files under the chosen reading options and steps, with what has been read of them."""
    trial: Trial | None
    notes: list[str]


def _choose_rows(brief: Brief) -> _Rows:
    """A file with headings or totals that the reader cannot tell from records is read, if a shape drops them."""
    try:
        return _reshaped(brief)
    except DriftError:
        if "odd_rows" in brief.overrides.read:
            raise
        keeping = replace(brief.overrides, read={**brief.overrides.read, "odd_rows": "keep"})
        with suppress(RatchetError):
            rows = _reshaped(replace(brief, overrides=keeping))
            if rows.trial and any(move.drops_odd_rows for move in rows.trial.shape.moves):
                return rows
        raise


def _reshaped(brief: Brief) -> _Rows:
    table = choose_table(brief, brief.data)
    plain = AdapterDraft(brief, Adapter(read=table.read)).source
    if trial := choose_shape(brief, shape_of(plain)):
        shape = trial.shape
        with suppress(DriftError):  # Its steps have run only on the sample, and may fail on the other rows.
            source = plain.with_adapter(shape.adapter)
            source.load()
            return _Rows(source, trial, [*([] if "read" in shape.kinds else table.notes), shape.note])
    return _Rows(plain, None, table.notes)


def _start(brief: Brief, source: Source, trial: Trial | None) -> AdapterDraft:
    """Return a draft with what the person has asked for, and with the columns that an unpivot made."""
    draft = AdapterDraft(brief, source.adapter)
    draft.source.reuse(source)
    if not draft.source.records:
        raise InputError(f"{brief.data.paths[0].name} has a header but no records.", "onboard a delivery that has some")
    apply_overrides(draft)
    if trial is None:
        check_header(draft)
        return draft
    draft.pinned_columns.update(trial.shape.repeated)
    if "unpivot" in trial.shape.kinds:
        for field in trial.fields_of(*trial.shape.filled):
            pair = trial.pairs[field]
            is_unscored = pair.column in trial.shape.unnamed or pair.score <= 0
            if field in draft.unmapped_fields and is_unscored:
                map_column(draft, field, pair.column, "the unpivot gives it")
                draft.guess(field, "column")
    return draft


def doubt_moves(draft: AdapterDraft, moves: Sequence[Move]) -> None:
    """Record a guess on a field that each doubtful move decides."""
    for move in moves:
        keys = {*move.made, *move.about}
        fields = [field for field, rule in draft.rules.items() if not all(map(keys.isdisjoint, rule.inputs))]
        if move.plausibility < PLAIN:
            for field in (fields or list(draft.rules))[:1]:
                draft.guess(field, "rows")
