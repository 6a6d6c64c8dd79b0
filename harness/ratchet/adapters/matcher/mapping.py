"""Maps columns to fields in a draft, fits their rules, and notes the reasons."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from ratchet.adapters.matcher.currency_codes import currency_by_column
from ratchet.adapters.matcher.currency_fields import mixed_currencies
from ratchet.adapters.matcher.date_parts import first_date_part, with_date_parts
from ratchet.adapters.matcher.debits import claim_pair, join_sides, other_side
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.edits import inline_toml
from ratchet.adapters.matcher.explaining import describe_pair, why_unmapped
from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.rescaling import rescale
from ratchet.adapters.matcher.sign_codes import sign_by_code
from ratchet.adapters.matcher.sign_doubts import sign_by_kind
from ratchet.adapters.matcher.stated_units import unit_by_column
from ratchet.adapters.matcher.title_scale import scale_by_title
from ratchet.adapters.values.measures import AMOUNT_KINDS
from ratchet.workspace.errors import InputError

DATE_KINDS = {"date", "datetime"}


class _Clue(NamedTuple):
    """A column for a field of these `kinds` may be written as the columns for fields of the `other_kinds` show."""

    kinds: Collection[str]
    other_kinds: Collection[str]
    says: str


CLUES = (
    _Clue(AMOUNT_KINDS, AMOUNT_KINDS, "is read like"),
    _Clue(DATE_KINDS, DATE_KINDS, "is read like"),
    _Clue(DATE_KINDS, AMOUNT_KINDS, "is read day-first, as goes with the decimal commas in"),
)


def map_fields(draft: AdapterDraft, fields: Sequence[str], among: Sequence[str] | None = None) -> None:
    """Map each of `fields` that an unused column suits, or one `among` these, and note why the others stay unmapped."""
    for field, side in claim_pair(draft, fields).items():
        fit_rule(draft, field, draft.source.varied_cells([side])[side], {field: side})
    fields = [field for field in fields if field not in draft.rules]
    if not fields:
        return
    columns = [key for key in draft.unused_columns(draft.source) if among is None or key in among]
    # Fields that are out of scope compete too, so that their columns do not go to fields that suit them less.
    competing = [field for field in draft.schema.fields if field in fields or draft.needs_column(field)]
    pairs = [pair for pair in draft.assigner.assign(competing, columns).values() if pair.field in fields]
    unreadable = draft.assigner.unreadable
    map_pairs(draft, pairs)
    fields_by_column = {pair.column: pair.field for pair in pairs}
    for field in fields:
        if field in fields_by_column.values():
            continue
        if first := first_date_part(draft, field):
            fit_rule(draft, field, draft.source.varied_cells([first])[first], {field: first})
            continue
        if field in unreadable:
            draft.unreadable[field] = unreadable[field].column
        draft.notes.append(f"{field} is left unmapped: {why_unmapped(draft, field, columns, fields_by_column)}.")


def map_pairs(draft: AdapterDraft, pairs: Sequence[ScoredPair]) -> None:
    if not pairs:
        return
    columns_by_field = {pair.field: pair.column for pair in pairs}
    cells = draft.source.varied_cells(list(columns_by_field.values()))
    for pair in pairs:
        fit_rule(draft, pair.field, cells[pair.column], columns_by_field)
        draft.notes.append(describe_pair(pair, draft.assigner.runner_up(pair.field, pair.column)))
        draft.picks[pair.field] = pair
        draft.settle(pair.field, "column")
        if pair.is_guess:
            draft.guess(pair.field, "column", round(pair.probability, 2))
        rescale(draft, pair.field)


def map_column(draft: AdapterDraft, field: str, key: str, reason: str) -> None:
    """Map a column that was chosen for a reason other than its score."""
    draft.withdraw(field)
    fit_rule(draft, field, draft.source.varied_cells([key])[key], {field: key})
    draft.notes.append(f"{field} <- {key}: {reason}.")


def fit_rule(draft: AdapterDraft, field: str, cells: pl.Series, columns_by_field: Mapping[str, str]) -> None:
    """Fit the field's rule to `cells`. `columns_by_field` has this field and all that are being mapped with it."""
    key = columns_by_field[field]
    if partner := other_side(draft, field, key, taken=columns_by_field.values()):
        cells = pl.concat([cells, draft.source.varied_cells([partner])[partner]])
    fit_cells = partial(
        draft.fit, draft.column_name(draft.source, key, field), cells, field, settings=draft.settings(field)
    )
    fitted = fit_cells()
    if fitted and fitted.problem and (currencies := mixed_currencies(draft, field, cells)):
        fit_cells = partial(fit_cells, settings={"currency": inline_toml(currencies)} | draft.settings(field))
        fitted = fit_cells()
    for clue in CLUES:
        if fitted and fitted.problem and (others := _columns_with_clue(draft, field, columns_by_field, clue)):
            other_cells = pl.concat(draft.source.sample.select(others)).drop_nulls().unique().sort()
            fitted = fit_cells(other_columns=other_cells.to_list())
            if fitted and not fitted.problem:
                draft.notes.append(f"{field}: {key} can be read in two ways, and {clue.says} {', '.join(others[:3])}.")
    if fitted is None:
        raise InputError(f"No normalizer can fill {field}, which holds nested records.", f"leave {field} out")
    draft.use_fit(field, with_date_parts(draft, field, fitted, columns_by_field))
    draft.new_columns[field] = key
    if partner:
        join_sides(draft, field, key, partner)


def use_other_columns(draft: AdapterDraft) -> None:
    """Give each newly mapped amount the sign, unit or currency that a column beside it states, or a title.

    This comes last, because it matters which of those columns fill fields of their own.
    """
    for field, key in draft.new_columns.items():
        rule = draft.rules.get(field)
        if not rule or rule.normalizer not in AMOUNT_KINDS or rule.inputs != [[rule.column]] or what_is_not_plain(rule):
            continue
        for use_column in (currency_by_column, unit_by_column, sign_by_code, sign_by_kind):
            use_column(draft, field, key)
    scale_by_title(draft)


def _columns_with_clue(draft: AdapterDraft, field: str, columns_by_field: Mapping[str, str], clue: _Clue) -> list[str]:
    """Return the columns of the other fields that the clue is about, in the file's order."""
    source = draft.source
    specs = source.schema.fields
    mapped = {name: keys[0] for name in source.adapter.fields if (keys := source.keys(name))}
    mapped.update(columns_by_field)
    kinds = clue.other_kinds if specs[field].kind in clue.kinds else ()
    similar = {key for name, key in mapped.items() if name != field and specs[name].kind in kinds}
    return [key for key in source.sample.columns if key in similar]
