"""Doubts a pick that scores well, where the rest of the file gives a reason that no score of one column can see."""

from difflib import SequenceMatcher

import polars as pl

from ratchet.adapters.matcher.currency_fields import currency_field_of
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.matcher.neighbours import cells_of
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import counts_subunits, is_money

MIN_SHARED_LETTERS = 4
MAX_TWIN_LEAD = 4.0
MIN_WHOLE_AMOUNTS = 5
MIN_SUBUNITS = 100


def doubt_twins(draft: AdapterDraft) -> None:
    """Doubt `Posted date` beside an unread `Transaction date`: each suits the field, and their values differ."""
    unused = draft.unused_columns(draft.source)
    for field, pick in draft.picks.items():
        twin = draft.assigner.runner_up(field, pick.column)
        if pick.has_field_name or draft.is_guessed(field, "column") or twin is None or twin.column not in unused:
            continue
        is_close = twin.score > max(0, pick.score - MAX_TWIN_LEAD) and _differ_in_qualifier(pick.column, twin.column)
        if is_close and not cells_of(draft.source, pick.column).equals(cells_of(draft.source, twin.column)):
            draft.notes.append(f"{field} could also be {twin.column}, which has other values than {pick.column}.")
            draft.guess(field, "column")


def _differ_in_qualifier(first: str, second: str) -> bool:
    """Letters are compared, not words, since some languages write a noun and its qualifier as one word."""
    first, second = first.casefold(), second.casefold()
    shared = SequenceMatcher(None, first, second).find_longest_match()
    noun = first[shared.a : shared.a + shared.size]
    is_numbered = not any(map(str.isalpha, first.replace(noun, "", 1)))
    return sum(map(str.isalpha, noun)) >= MIN_SHARED_LETTERS and not is_numbered


def doubt_subunits(draft: AdapterDraft) -> None:
    """Doubt sums of money that are all whole, where fractions are to be expected. They may be counted in cents."""
    for field, key in draft.new_columns.items():
        rule, spec = draft.rules.get(field), draft.schema.fields[field]
        if not rule or rule.normalizer not in ("number", "decimal") or rule.scale or what_is_not_plain(rule):
            continue
        is_in_whole_units = (is_money(spec) or currency_field_of(draft, field)) and not counts_subunits(spec)
        if is_in_whole_units and not draft.all_settings(field) and _look_like_cents(draft, spec, key):
            draft.notes.append(f"{key} has only whole numbers. If they are cents, use --set {field}.scale=0.01.")
            draft.guess(field, "reading")


def _look_like_cents(draft: AdapterDraft, spec: FieldSpec, key: str) -> bool:
    """With no examples to go by, round sums such as salaries are taken to be in whole units."""
    cells = cells_of(draft.source, key)
    amounts = cells.filter(cells != "").cast(pl.Int64, strict=False)
    are_large = 2 * (amounts.abs() >= MIN_SUBUNITS).sum() > len(amounts)
    if spec.examples:
        expects_cents = any(str(example).partition(".")[2].strip("0") for example in spec.examples)
    else:
        expects_cents = spec.kind == "decimal" and 2 * (amounts % 10 != 0).sum() > len(amounts)
    return len(amounts) >= MIN_WHOLE_AMOUNTS and not amounts.null_count() and are_large and expects_cents
