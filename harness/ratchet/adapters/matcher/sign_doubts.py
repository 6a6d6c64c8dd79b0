"""Gives a signed amount the sign that the kind of its row implies, and doubts a sign that nothing confirms."""

from ratchet.adapters.matcher.debits import is_sign_set
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.neighbours import cells_of, code_columns, signs_by_balance
from ratchet.adapters.matcher.new_cases import with_cases
from ratchet.adapters.values.signs import (
    HAS_AMOUNT,
    HAS_MINUS,
    is_said_to_be_signed,
    stated_sign,
    stated_sign_of_credits,
)
from ratchet.adapters.values.words import words

PAYING_WORDS = frozenset(
    {"buy", "bought", "purchase", "withdrawal", "fee", "kauf", "achat", "compra", "acquisto", "koop", "köp"}
)
"""The kinds of transaction in which money leaves the account."""


def sign_by_kind(draft: AdapterDraft, field: str, key: str) -> None:
    """This comes after `sign_by_code`, which needs a sign for every code. Here the others keep the one they have."""
    spec, rule = draft.schema.fields[field], draft.rules[field]
    has_sign = rule.sign or rule.minus or any("sign" in case for case in rule.cases)
    if not is_said_to_be_signed(spec) or is_sign_set(draft, field) or has_sign:
        return
    amounts = cells_of(draft.source, key)
    has_minus = amounts.str.contains(HAS_MINUS)
    for other, codes in code_columns(draft.source, key, draft.kept_columns):
        cells = cells_of(draft.source, other)
        negative = [code for code in codes if _is_negative(draft, field, code)]
        if unsigned := [code for code in negative if not has_minus.filter(cells == code).any()]:
            when = {draft.column_name(draft.source, other): unsigned[0] if len(unsigned) == 1 else unsigned}
            draft.rules[field] = with_cases(rule, [{"when": when, "sign": "negative"}, {}])
            draft.notes.append(f"{field} is made negative for some kinds of row in {other}, which have no minus.")
            draft.guess(field, "sign")
            return
    if not _is_confirmed(draft, field, key):
        draft.notes.append(f"{field} is signed, and nothing shows that {key} is signed in the same way.")
        draft.guess(field, "sign")


def _is_negative(draft: AdapterDraft, field: str, code: str) -> bool:
    spec = draft.schema.fields[field]
    if sign := stated_sign(spec, code):
        return sign < 0
    return stated_sign_of_credits(spec) == 1 and not PAYING_WORDS.isdisjoint(words(code))


def _is_confirmed(draft: AdapterDraft, field: str, key: str) -> bool:
    """Most of an account's entries are debits, unless a running balance shows that the signs are right anyway."""
    source = draft.source
    amounts = cells_of(source, key)
    has_minus = amounts.str.contains(HAS_MINUS)
    credits_sign = stated_sign_of_credits(draft.schema.fields[field])
    if credits_sign is None:
        return has_minus.any()
    groups = ["minus" if minus else "plus" for minus in has_minus]
    if signs := signs_by_balance(source, amounts, groups, [other for other in draft.kept_columns if other != key]):
        return signs.get("plus", 1) == -signs.get("minus", -1) == credits_sign
    is_mostly_negative = 3 * has_minus.sum() > amounts.str.contains(HAS_AMOUNT).sum()
    return has_minus.any() and is_mostly_negative == (credits_sign == 1)
