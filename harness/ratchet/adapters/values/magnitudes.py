"""Words for powers of ten, beside a number (`1.2bn`) or in a name (`Sales ($000)`)."""

import re

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.currencies import MAJOR_CURRENCIES
from ratchet.adapters.values.words import MONEY_WORDS, words

MAGNITUDES = {
    **dict.fromkeys(("k", "thousand"), 3),
    **dict.fromkeys(("m", "mn", "mm", "mio", "mln", "million", "millions"), 6),
    **dict.fromkeys(("b", "bn", "bln", "mrd", "billion", "billions"), 9),
    **dict.fromkeys(("t", "tn", "trillion"), 12),
    "lakh": 5,
    "crore": 7,
}
_BESIDE_CURRENCY = rf"(?:[$€£]|{'|'.join(MAJOR_CURRENCIES)})[ _]?(k|m[mn]?|b)\b|\b([km])[$€£]"
_THREE_ZEROS = r"(?:[(\[$€£'’]|in |[A-Z]{3} )000(?!\d)|(?<![\d.,])000'?s\b"
_CURRENCY = rf"(?:[$€£]|\b(?:{'|'.join(MAJOR_CURRENCIES)}))"
_SINGULAR = rf"(?:thousand|million|billion)(?! (?!{_CURRENCY}|euro|dollar|pound)\w)"  # Thousand Oaks is a town.
_LARGE = rf"({_SINGULAR}|thousands|millions|billions|tausend|millionen|tsd|mio|mrd|mn|bn)\b"
_IN_TITLE = (
    rf"(?:\bin (?:(?:US)?{_CURRENCY} ?)?|\(|{_CURRENCY} ?){_LARGE}"
    rf"|(?:{_CURRENCY} ?['’]?|\bin ['’]?|\(['’])(000)(?![0-9]|[-.,/ ][0-9])"
    rf"|{_CURRENCY} ?([km])(?! ?[\w/&-])|\b([kmt])(?:€|eur\b|usd\b|chf\b)"
)
_NAMES_OF_POWERS = {3: "thousand", 6: "million", 9: "billion"}


def power_of(word: str) -> int | None:
    """Return the power of ten that a word stands for, also in the plural."""
    plain = word.lower().rstrip(".")
    return MAGNITUDES.get(plain.removesuffix("s") if len(plain) > 4 else plain)


def power_in_name(name: str) -> int | None:
    """Return the power of ten in `GDP (billions)`, `sales_bn`, `Cost ($000)` or `Cost, EUR m`.

    A `k`, `m` or `mm` counts only beside a currency, or as a capital in brackets after a word for money.
    """
    name_words = words(name)
    if {"per", "over", "under", "above", "below"} & set(name_words) or "/" in name:
        return None
    if re.search(_THREE_ZEROS, name):
        return 3
    letters = [after or before for after, before in re.findall(_BESIDE_CURRENCY, name, re.IGNORECASE)]
    if not MONEY_WORDS.isdisjoint(name_words):
        letters += re.findall(r"[(\[](K|MM?|B)[)\]]", name)
    spelt_out = [word for word in name_words[1:] if len(word) > 4 or word in ("bn", "mio", "mln")]
    for word in letters + spelt_out:
        if power := power_of(word):
            return power
    return None


def magnitude_in_title(line: str) -> str | None:
    """Return `thousand`, `million` or `billion` for a line such as `Figures in EUR thousands` or `Budget, £000`."""
    for match in re.finditer(_IN_TITLE, line, re.IGNORECASE):
        word = next(filter(None, match.groups())).lower()
        power = 3 if word in ("000", "tsd", "tausend", "t") else power_of(word.removesuffix("en"))
        if power in _NAMES_OF_POWERS:
            return _NAMES_OF_POWERS[power]
    return None


def stated_power(field: FieldSpec) -> int | None:
    """Return the power of ten that the schema says a field counts in."""
    if match := re.search(r"(?<!not )\bin (thousand|million|billion)s\b", field.description, re.IGNORECASE):
        return power_of(match[1])
    return power_in_name(field.name) or power_in_name(field.title)


def ten_to(power: int) -> float:
    """Return an int where there is one, so that an adapter says 1000 and not 1000.0."""
    return int(10**power) if power >= 0 else float(f"1e{power}")
