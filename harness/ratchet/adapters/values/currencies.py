"""Currency signs and codes, in cells, headers and the schema."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.iso_codes import iso_entries
from ratchet.adapters.values.words import MONEY_WORDS, words

_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "Rs": "INR", "Rs.": "INR", "zł": "PLN"}
_SIGNS |= {"Fr.": "CHF", "Kč": "CZK", "R$": "BRL", "kr": "kr", "kr.": "kr", "円": "JPY", "원": "KRW", "元": "元"}
# Many codes are also words (ALL, TOP, PEN), so in a name only these count.
MAJOR_CURRENCIES = ("usd", "eur", "gbp", "jpy", "chf", "cad", "aud")
# Hundredths of a currency, each with its currency where it has only one. `GBp` is not `GBP`.
SUBUNITS: dict[str, str | None] = {
    **dict.fromkeys(("GBX", "GBx", "gbx", "GBp", "p", "pence", "Pence"), "GBP"),
    **dict.fromkeys(("ZAc", "ZAC", "ZAX"), "ZAR"),
    **dict.fromkeys(("ILA", "ILa", "agorot"), "ILS"),
    **dict.fromkeys(("USX", "USc", "USd"), "USD"),
    **dict.fromkeys(("c", "¢", "ct", "cent", "cents", "Cent", "Cents"), None),
}
_SUBUNIT_IN_NAME = r"(?<![A-Za-z])(?:GBp|ZAc|ILA)(?![A-Za-z])|[(\[](?:p|c|ct)[)\]]|¢"


@cache
def currency_codes() -> frozenset[str]:
    return frozenset(entry["alpha_3"] for entry in iso_entries("4217"))


def is_currency(text: str) -> bool:
    if not 0 < len(text) <= 3:
        return False
    return text in _SIGNS or unicodedata.category(text[-1]) == "Sc" or text in currency_codes()


def group_by_currency(spellings: Iterable[str]) -> dict[str, list[str]]:
    """Group signs and codes under the code that they stand for. A sign with no known code stands for itself."""
    groups: dict[str, list[str]] = {}
    for spelling in dict.fromkeys(spellings):
        groups.setdefault(_SIGNS.get(spelling, spelling), []).append(spelling)
    return groups


def currencies_in_name(name: str) -> list[str]:
    from_signs = [_SIGNS[sign] for sign in re.findall(r"US\$|[€£₹]", name)]
    return from_signs + [word.upper() for word in words(name) if word in MAJOR_CURRENCIES]


def stated_currencies(field: FieldSpec) -> list[str]:
    """Return the codes of the currencies that a field's name, title or description mentions."""
    mentions = re.findall(r"US\$|[€£₹]|\b[A-Z]{3}\b", f"{field.title} {field.description}")
    codes = [_SIGNS.get(mention, mention) for mention in mentions] + currencies_in_name(field.name)
    return [code for code in codes if code in currency_codes()]


def names_subunit(text: str) -> bool:
    """Tell whether a header or a description speaks of pence or cents: `Price (p)`, `amount_cents`, `Close GBX`."""
    joined = " ".join(words(text))
    in_words = re.search(r"(?<!per )\b(pence|pennies|cents?|gbx|agorot|minor units?)\b", joined)
    return bool(in_words or re.search(_SUBUNIT_IN_NAME, text))


def counts_subunits(field: FieldSpec) -> bool:
    """Tell whether a field is in pence or cents. "In pounds, not pence" and "in dollars and cents" are not."""
    said = re.findall(
        r"(?<!not )(?<!never )\b(?:[Ii]n|of) (?:whole |integer |euro |US |the )?(\w+(?: units?)?)", field.description
    )
    in_brackets = re.findall(r"\((\w{3,})\)", field.description) + field.description.split()[:1]
    return any(map(names_subunit, [field.name, field.title, *said, *in_brackets]))


def names_whole_currency(text: str) -> bool:
    """Tell whether a header or a description speaks of pounds, euros and the like."""
    in_words = {"pounds", "sterling", "dollars", "euros", "rand", "shekels", "major"}.intersection(words(text))
    return bool(in_words or "$" in text or currencies_in_name(text))


def is_money(field: FieldSpec) -> bool:
    if stated_currencies(field) or counts_subunits(field):
        return True
    return not MONEY_WORDS.isdisjoint(words(field.name)) or "price" in words(field.description)


def is_in_whole_currency(field: FieldSpec) -> bool:
    is_stated = stated_currencies(field) or names_whole_currency(field.description)
    return bool(is_stated) and not counts_subunits(field)
