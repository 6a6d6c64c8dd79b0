"""Gives amounts the sign that a file states by which of two columns holds them."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.neighbours import (
    by_distance,
    cells_of,
    holds_amounts,
    is_adjacent,
    signs_by_balance,
)
from ratchet.adapters.matcher.new_cases import CaseOptions, question
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import same_name
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.currencies import is_currency
from ratchet.adapters.values.measures import AMOUNT_KINDS
from ratchet.adapters.values.signs import (
    CREDIT,
    DEBIT,
    HAS_AMOUNT,
    HAS_MINUS,
    is_said_to_be_signed,
    may_be_negative,
    side_of,
    stated_sign,
    stated_sign_of_credits,
)
from ratchet.adapters.values.words import words

MAX_SHARE_WITH_BOTH = 0.2
_AMOUNT_WORDS = {"amount", "amt", "value", "sum", "betrag", "bedrag", "montant", "importe", "importo", "belopp"}
_QUALIFIERS = {"signed", "net", "transaction", "txn", "money", "lines", "minor", "cents", "pence", "in"}


def takes_both_sides(field: FieldSpec) -> bool:
    """Tell whether a field is a transaction's own amount, and not its fee, its balance or one side of it."""
    name = {word for word in words(field.name) if not is_currency(word.upper())}
    if field.kind not in AMOUNT_KINDS or "balance" in name or side_of(field.name):
        return False
    is_the_amount = bool(name & _AMOUNT_WORDS) and name <= _AMOUNT_WORDS | _QUALIFIERS
    return is_the_amount or is_said_to_be_signed(field)


def claim_pair(draft: AdapterDraft, fields: Sequence[str]) -> dict[str, str]:
    """Return the field that has no column of its own but a debit and a credit column, with the first of these."""
    source = draft.source
    specs = draft.schema.fields
    candidates = [field for field in fields if takes_both_sides(specs[field])]
    unused = draft.unused_columns(source) if candidates else []
    wanting = [field for field in candidates if not any(same_name(key, specs[field].keys[-1]) for key in unused)]
    if not wanting or any(spec.kind in AMOUNT_KINDS and side_of(name) for name, spec in specs.items()):
        return {}
    field = max(wanting, key=lambda name: not _AMOUNT_WORDS.isdisjoint(words(name)))
    if _AMOUNT_WORDS.isdisjoint(words(field)) and (wanting != candidates or not stated_sign_of_credits(specs[field])):
        return {}
    named = [key for key in unused if any(same_name(key, name) for name in specs)]
    free = [key for key in unused if key not in named]
    has_one_column = any(_AMOUNT_WORDS.intersection(words(key)) and not side_of(key) for key in free)
    in_order = [key for key in free if side_of(key)] + ([] if has_one_column else [key for key, _ in pairwise(free)])
    for key in in_order:
        partner = other_side(draft, field, key, taken=named)
        if partner and cells_of(source, key).str.contains(HAS_AMOUNT).any():
            return {field: key}
    return {}


def other_side(draft: AdapterDraft, field: str, key: str, taken: Collection[str]) -> str | None:
    """Return the column that holds the field's amounts in the rows where `key` has none."""
    source = draft.source
    spec = draft.schema.fields[field]
    is_whole = same_name(key, spec.keys[-1])  # A column with the field's own name is not half of it.
    if is_whole or not takes_both_sides(spec) or is_sign_set(draft, field) or not holds_amounts(source, key):
        return None
    has_amount = cells_of(source, key).str.contains(HAS_AMOUNT)
    free = [other for other in draft.unused_columns(source) if other not in taken]
    side = side_of(key)
    opposites = [other for other in free if side and side_of(other) == -side]
    for other in by_distance(source, key, opposites) + by_distance(source, key, free)[:2]:
        is_opposite = other in opposites
        if not (is_opposite or is_adjacent(source, key, other)) or not holds_amounts(source, other):
            continue
        other_has_amount = cells_of(source, other).str.contains(HAS_AMOUNT)
        both = int((has_amount & other_has_amount).sum())
        if is_opposite and both <= max(1, MAX_SHARE_WITH_BOTH * len(has_amount)):
            return other
        take_turns = (
            other_has_amount.any() and not both and (has_amount | other_has_amount).sum() >= 0.9 * len(has_amount)
        )
        if take_turns and (_side(spec, other) or is_said_to_be_signed(spec) or _sides_by_balance(source, key, other)):
            return other
    return None


def join_sides(draft: AdapterDraft, field: str, key: str, other: str) -> None:
    """Let the field's rule, which is fitted to both columns, read whichever has the row's amount."""
    source = draft.source
    spec = draft.schema.fields[field]
    sides = {column: side for column in (key, other) if (side := _side(spec, column))}
    if len(set(sides.values())) < 2:
        sides = _sides_by_balance(source, key, other)
    if not sides:
        sides = {column: DEBIT for column in (key, other) if _is_mostly_negative(source, column)}
    if not sides or len(set(sides.values())) < len(sides):
        cause = f"Columns {key!r} and {other!r} share the amounts, and nothing says which holds the debits."
        readings = {f"if {a} does": _pair_cases(draft, spec, a, b) for a, b in ((key, other), (other, key))}
        raise question(field, cause, readings, other)
    debits, credits = (key, other) if sides.get(key) == DEBIT or sides.get(other) == CREDIT else (other, key)
    cases = _pair_cases(draft, spec, debits, credits)
    draft.rules[field] = draft.rules[field].changed(column=None, cases=cases)
    draft.notes.append(f"{field} takes its debits from {debits} and its credits from {credits}. {_convention(spec)}")


def _side(spec: FieldSpec, header: str) -> int | None:
    """Return a column's side by its own word, or by the schema's: "negative for a loss" makes `Loss` the debits."""
    sign = stated_sign(spec, header) if _AMOUNT_WORDS.isdisjoint(words(header)) else None
    return side_of(header) or (sign and sign * (stated_sign_of_credits(spec) or 1))


def _sides_by_balance(source: Source, key: str, other: str) -> dict[str, int]:
    own, others = cells_of(source, key), cells_of(source, other)
    has_amount = own.str.contains(HAS_AMOUNT)
    groups = [key if has else other for has in has_amount]
    rest = [column for column in source.sample.columns if column not in (key, other)]
    return signs_by_balance(source, own.zip_with(has_amount, others), groups, rest)


def _is_mostly_negative(source: Source, key: str) -> bool:
    cells = cells_of(source, key)
    amounts = cells.filter(cells.str.contains(HAS_AMOUNT))
    return bool(2 * amounts.str.contains(HAS_MINUS).sum() > len(amounts))


def _pair_cases(draft: AdapterDraft, spec: FieldSpec, debits: str, credits: str) -> list[CaseOptions]:
    """An amount whose sign is not its column's usual one is a reversal, so signs are turned and not set."""
    names = [draft.column_name(draft.source, key) for key in (debits, credits)]
    has_amount = {name: {"matches": HAS_AMOUNT} for name in names}
    cases: list[CaseOptions] = [{"when": has_amount, "columns": names, "fail": "is both a debit and a credit"}]
    for key, name, side in zip((debits, credits), names, (DEBIT, CREDIT), strict=True):
        wanted = side * (stated_sign_of_credits(spec) or 1) if may_be_negative(spec) else 1
        written = -1 if _is_mostly_negative(draft.source, key) else 1
        turn = {} if wanted == written else {"sign": "flip"}
        cases.append({"when": {name: has_amount[name]}, "column": name, **turn})
    return [*cases, {"columns": names}]


def _convention(spec: FieldSpec) -> str:
    if not may_be_negative(spec):
        return "Neither is negative, since the schema forbids it."
    if sign := stated_sign_of_credits(spec):
        return f"{'Debits' if sign == 1 else 'Credits'} are negative, as the schema says."
    return "Debits are taken to be negative; the schema does not say."


def is_sign_set(draft: AdapterDraft, field: str) -> bool:
    return not {"sign", "cases", "columns", "row_function"}.isdisjoint(draft.all_settings(field))
