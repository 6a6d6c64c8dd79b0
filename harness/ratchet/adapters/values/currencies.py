"""Currency signs and codes, in cells, headers and the schema."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.iso_codes import iso_entries
from ratchet.adapters.values.words import words

_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "Rs": "INR", "Rs.": "INR", "zł": "PLN"}
_SIGNS |= {"Fr.": "CHF", "Kč": "CZK", "R$": "BRL", "kr": "kr", "kr.": "kr"}
# Many codes are also words (ALL, TOP, PEN), so in a name only these count.
MAJOR_CURRENCIES = ("usd", "eur", "gbp", "jpy", "chf", "cad", "aud")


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
