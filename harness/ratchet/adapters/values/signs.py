"""Words that give an amount its sign, such as `DR` or `Paid out`, and what a field's schema says of signs."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import MAJOR_CURRENCIES
from ratchet.adapters.values.measures import stated_bound
from ratchet.adapters.values.words import words

DEBIT, CREDIT = -1, 1
HAS_AMOUNT = "[1-9]"
"""A blank, a dash and `0.00` all mean that the amount is in the other column."""
HAS_MINUS = r"^[^0-9]*[-(−].*[1-9]|[1-9](?:.*[^,-])?-$"

_DEBIT_WORDS = """
    debit dr db dbit dbt deb withdrawal withdrawn outflow outgoing expense spent spend spending charge leaving
    soll belastung ausgang ausgabe ausgaben af debet débit débito debito debe cargo addebito addebiti dare uscite
    saída uttag ut hævet obciążenia wypłata borç дебет расход 出金 支出 借方
"""
_CREDIT_WORDS = """
    credit cr crdt cdt cred deposit inflow incoming income received receipt lodgement
    haben gutschrift eingang einnahme einnahmen bij kredit crédit crédito credito haber abono accredito accrediti avere
    entrate entrada insättning inn indsat uznania wpłata alacak кредит приход 入金 收入 贷方
"""
_SIDES = dict.fromkeys(_DEBIT_WORDS.split(), DEBIT) | dict.fromkeys(_CREDIT_WORDS.split(), CREDIT)
LEDGER_WORDS = frozenset(
    {"debit", "credit", "dr", "db", "cr", "dbit", "crdt", "dbt", "cdt", "soll", "haben", "af", "bij", "debet", "kredit"}
    | {"débit", "crédit", "débito", "crédito", "debito", "credito", "debe", "haber", "дебет", "кредит", "借方", "贷方"}
)
"""The words that, as a pair, mean nothing but the two sides. `In` and `Out`, or `Deposit` and `Charge`, may."""
# A letter says little by itself. Each of these is a debit's and then a credit's.
LETTER_PAIRS = ("DC", "SH", "DK", "DH", "-+")
COMPASS = {
    ("S", "SOUTH", "N", "NORTH"): {"lat", "latitude"},
    ("W", "WEST", "E", "EAST"): {"lon", "lng", "long", "longitude"},
}
"""For each axis, two negative marks and two positive ones, and the words for a field that lies along it."""
_POLARITY = {"negative": -1, "minus": -1, "positive": 1, "plus": 1}
_NEVER_NEGATIVE = (
    r"\b(unsigned|absolute|magnitude|non-?negative|(never|not) (be )?negative|(always|must be) (a )?positive)"
)


def side_of(text: str) -> int | None:
    """Return whether a header, a code or a phrase speaks of debits or of credits. Both or neither give None."""
    text_words = [word for word in words(text) if word not in MAJOR_CURRENCIES]
    sides = {side for word in text_words if (side := _SIDES.get(word) or _SIDES.get(word.removesuffix("s")))}
    if not sides:
        if "out" in text_words:
            sides.add(DEBIT)
        if text_words[-1:] == ["in"] or re.search(r"\b(money|paid|coming|comes|cash) in(to)?\b", text.lower()):
            sides.add(CREDIT)
    return sides.pop() if len(sides) == 1 else None


def may_be_negative(field: FieldSpec) -> bool:
    bounds = [stated_bound(field, keyword) for keyword in ("minimum", "exclusiveMinimum")]
    if any(bound is not None and not isinstance(bound, bool) and bound >= 0 for bound in bounds):
        return False
    return not re.search(_NEVER_NEGATIVE, field.description, re.IGNORECASE)


def is_said_to_be_signed(field: FieldSpec) -> bool:
    said = "signed" in words(field.name) or {"signed", "negative"}.intersection(words(field.description))
    return bool(said or stated_sign_of_credits(field)) and may_be_negative(field)


def stated_sign(field: FieldSpec, code: str) -> int | None:
    """Return the sign that the description gives this very word, as "refunds are negative" does to `Refund`."""
    stems = {word.removesuffix("s") for word in words(code) if len(word) > 2}
    for phrase, sign in _signed_phrases(field.description):
        if stems and stems <= {word.removesuffix("s") for word in words(phrase)}:
            return sign
    return None


def stated_sign_of_credits(field: FieldSpec) -> int | None:
    """Return 1 if the description makes credits positive or debits negative, and -1 if it says the opposite."""
    signs = {side * sign for phrase, sign in _signed_phrases(field.description) if (side := side_of(phrase))}
    return signs.pop() if len(signs) == 1 else None


def _signed_phrases(description: str) -> list[tuple[str, int]]:
    """Return each phrase that says "negative" or "positive", without that word, and its sign."""
    polarity = "|".join(_POLARITY)
    text = re.sub(r">=? ?0|\(\+\)", " positive ", re.sub(r"<=? ?0|\([-−]\)", " negative ", description.lower()))
    if (difference := re.search(r"(\w+) (?:minus|less|-) (\w+)", text)) and all(map(side_of, difference.groups())):
        return [(difference[1], 1), (difference[2], -1)]
    phrases = []
    for clause in re.split(r"[;,./]|\b(?:while|but|whereas)\b", text):
        signs = [_POLARITY[word] for word in re.findall(rf"\b({polarity})\b", clause)]
        between = re.split(rf"\b(?:{polarity})\b", clause)
        if len(signs) == 1:
            phrases.append((" ".join(between), signs[0]))
        elif signs:
            # Either each sign follows its subject, or each comes before it.
            phrases += zip(between[1:] if words(between[-1]) else between, signs, strict=False)
    return phrases


def take_mark(cell: str, marks: Iterable[str]) -> tuple[str, str]:
    """Return the mark that starts or ends a cell, in upper case, and the rest. The mark is "" if there is none."""
    before, after = _mark_patterns(tuple(marks))
    if match := after.search(cell):
        return match["mark"].upper(), cell[: match.start()].strip()
    if match := before.match(cell):
        return match["mark"].upper(), cell[match.end() :].strip()
    return "", cell


@lru_cache(maxsize=64)
def _mark_patterns(marks: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    any_mark = "|".join(re.escape(mark) for mark in marks if mark) or "(?!)"
    mark = rf"(\()?(?P<mark>{any_mark})\.?(?(1)\))"
    return re.compile(rf"{mark}(?![^\W\d])", re.IGNORECASE), re.compile(rf"(?<![^\W\d]){mark}$", re.IGNORECASE)
