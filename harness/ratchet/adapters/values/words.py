"""The words of a field's name, a header or a description."""

import re

MONEY_WORDS = frozenset(
    {"price", "cost", "amount", "fee", "balance", "sales", "revenue", "profit", "income", "dividend"}
    | {"commission", "tax", "fare", "salary", "payment"}
)


def words(text: str) -> list[str]:
    """Return the words of a name or a sentence in lower case: `countryISO2` gives country, iso and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
