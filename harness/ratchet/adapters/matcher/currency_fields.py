"""Fills a field of currencies from the cells or the header of the amount that it belongs to."""

import re
from collections.abc import Iterable

import polars as pl

from ratchet.adapters.matcher.currency_codes import CURRENCY_WORDS
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import (
    currencies_in_name,
    currency_codes,
    group_by_currency,
    is_currency,
    is_money,
    stated_currencies,
)
from ratchet.adapters.values.measures import AMOUNT_KINDS
from ratchet.adapters.values.numbers import split_number
from ratchet.adapters.values.words import words

SHARED_SIGNS = ("$", "Rs", "Rs.")
"""Several currencies are written with each of these."""
MAX_CELLS = 2000


def currency_field_of(draft: AdapterDraft, field: str) -> str | None:
    """Return the field that gives an amount's currency: one beside it, or else one of an object around it."""
    amount = draft.schema.fields[field]
    if amount.kind not in AMOUNT_KINDS or stated_currencies(amount):
        return None
    found = []
    for spec in filter(_holds_currencies, draft.schema.fields.values()):
        parent = spec.keys[:-1]
        subject = set(words(spec.keys[-1])) - CURRENCY_WORDS - {"code", "iso"}
        is_about_it = subject <= set(words(field)) and (subject or is_money(amount) or "total" in words(field))
        if is_about_it and amount.keys[: len(parent)] == parent:
            found.append(spec)
    return max(found, key=lambda spec: len(spec.keys)).name if found else None


def currencies_in(cells: Iterable[str | None]) -> list[str]:
    """Return the signs and codes of currencies that stand beside the numbers."""
    numbers = [parts for cell in dict.fromkeys(cells) if cell and (parts := split_number(cell.strip()))]
    affixes = dict.fromkeys(affix for parts in numbers for affix in (parts.prefix, *parts.suffixes[-1:]))
    return list(filter(is_currency, affixes))


def mixed_currencies(draft: AdapterDraft, field: str, cells: pl.Series) -> list[str]:
    """Return the currencies in an amount's cells, if they are several and another field can say which each is."""
    currency = currency_field_of(draft, field)
    if currency is None or not (currency in draft.rules or currency in draft.unmapped_fields):
        return []
    found = currencies_in(cells)
    groups = group_by_currency(found)
    return found if len(groups) > 1 and currency_codes().issuperset(groups) else []


def fill_currencies(draft: AdapterDraft) -> None:
    for amount, key in list(draft.new_columns.items()):
        field = currency_field_of(draft, amount) if amount in draft.rules else None
        if field is None or not draft.in_scope(field) or draft.all_settings(field):
            continue
        is_open = field in draft.unmapped_fields or _has_doubtful_column(draft, field)
        if is_open and not _from_cells(draft, field, amount, key):
            _from_header(draft, field, key)
    _share_currency(draft)


def _holds_currencies(spec: FieldSpec) -> bool:
    return spec.kind in ("text", "enum") and not CURRENCY_WORDS.isdisjoint(words(spec.keys[-1] if spec.keys else ""))


def _has_doubtful_column(draft: AdapterDraft, field: str) -> bool:
    """A column of three letters may fit the field's pattern, and hold no currencies."""
    key = draft.new_columns.get(field)
    if key is None or key in draft.pinned_columns or not CURRENCY_WORDS.isdisjoint(words(key)):
        return False
    return not any(is_currency(cell.strip().upper()) for cell in draft.source.sample[key].drop_nulls().unique())


def _from_cells(draft: AdapterDraft, field: str, amount: str, key: str) -> bool:
    rule = draft.rules[amount]
    groups = group_by_currency(rule.currency)
    if not groups or not currency_codes().issuperset(groups) or rule.column is None:
        return False
    if not currencies_in(draft.source.sample[key].drop_nulls().head(MAX_CELLS)):
        return False
    lookup = {sign: code for code, signs in groups.items() for sign in signs if sign != code}
    signs = [re.sub(r"([$.])", r"\\\1", sign) for sign in sorted(lookup, key=len, reverse=True)]
    _use(draft, field, column=rule.column, extract="|".join(["[A-Z]{3}", *signs]), lookup=lookup)
    draft.notes.append(f"{field} <- {key}: its cells name the currency.")
    if not lookup.keys().isdisjoint(SHARED_SIGNS):
        draft.guess(field, "lookup")
    return True


def _from_header(draft: AdapterDraft, field: str, key: str) -> None:
    in_brackets = [code for code in re.findall(r"[(\[]([A-Z]{3})[)\]]", key) if code in currency_codes()]
    codes = set(currencies_in_name(key) + in_brackets) or ({"USD"} if "$" in key else set())
    if len(codes) != 1:
        return
    _use(draft, field, constant=codes.pop())
    draft.notes.append(f"{field} is {draft.rules[field].constant} in every record: the header {key} says so.")
    if "$" in key:
        draft.guess(field, "constant")


def _share_currency(draft: AdapterDraft) -> None:
    """A file that states one currency means it for each sum of money that has none of its own."""
    fields = [spec.name for spec in draft.schema.fields.values() if _holds_currencies(spec)]
    stating = [field for field in fields if field in draft.rules]
    wanting = {currency_field_of(draft, amount) for amount in draft.new_columns}
    if len(stating) != 1 or stating[0] in draft.brief.overrides.settings:
        return
    for field in fields:
        is_alike = draft.schema.fields[field].kind == draft.schema.fields[stating[0]].kind
        if field in wanting and field in draft.unmapped_fields and is_alike:
            draft.withdraw(field)
            draft.rules[field] = draft.rules[stating[0]]
            draft.notes.append(f"{field} is read as {stating[0]} is: the file states no other currency.")
            draft.guess(field, "column")


def _use(draft: AdapterDraft, field: str, **options: object) -> None:
    draft.withdraw(field)
    draft.rules[field] = Rule.model_validate({"normalizer": draft.schema.fields[field].kind, **options})
