"""Finds the time zone that a header or a title states."""

import re

from ratchet.adapters.values.words import words
from ratchet.adapters.values.zones import meanings

_OFFSET = re.compile(r"(?<![a-z])(?:UTC|GMT) ?[+−–-] ?\d+(?:[:.]\d+)?|(?<=[(\[])[+-]\d\d:?\d\d(?=[)\]])", re.IGNORECASE)
_IANA_NAME = re.compile(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[\w+-]+)+")
_BOTH_SEASONS = re.compile(r"\b[A-Z]{3,4}/[A-Z]{3,4}\b")
_LONG_NAME = re.compile(r"(?:[A-Z][a-z]+ ){1,3}[Tt]ime\b")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_US_REGIONS = {"eastern", "central", "mountain", "pacific"}
_ABBREVIATION = re.compile(r"[a-z]{1,3}[sd]t|[a-z]{1,2}t|utc|msk|wib|[mow]es?z")
_LOCAL = {"local", "locale", "lokal", "lokale", "localtime", "ortszeit", "lokalzeit"}
# These are zones only in capitals, among words that are not.
_ALSO_WORDS = {"act", "art", "cat", "eat", "hat", "ist", "met", "nt", "west", "wet", "wit", "wat", "ut", "amt"}
_NO_ZONES = {"at", "dt", "dst", "out", "first", "last", "post", "test", "list", "cost"}
_SPEAKS_OF_TIMES = re.compile(r"\btimes\b|timestamps|zone|\btz\b|zeiten|heures|horas|horari|fuseau|time in\b", re.I)


def zone_in_header(header: str) -> str | None:
    """Return the words that state a zone, even where they name none that is known, as "local" does."""
    if name := _unmistakable_zone(header):
        return name
    bracketed = [text.strip() for text in _BRACKETS.findall(header)]
    all_words = words(header)
    for word in all_words:
        is_capitals = word.upper() in header and not header.isupper()
        if not _ABBREVIATION.fullmatch(word) or word in _NO_ZONES:
            continue
        if word.upper() in bracketed and (len(word) > 2 or meanings(word)):
            return word.upper()
        is_last = word == all_words[-1] and word not in _ALSO_WORDS and not re.search(r"\(est|est\.", header, re.I)
        if (is_capitals or is_last or word == "utc") and meanings(word):
            return word.upper()
    if all_words and all_words[-1] in _US_REGIONS and len(all_words) > 1:
        return all_words[-1].title()
    places = [text for text in bracketed if re.fullmatch(r"[A-Z][a-z]{3,}(?: [A-Z][a-z]+)?", text) and meanings(text)]
    return next(iter(places), None) or next((word for word in all_words if word in _LOCAL), None)


def zone_in_title(line: str) -> str | None:
    """Return the zone of a line such as "All times in CET". That of "Printed at 10:00 CET" is not the records'."""
    if not _SPEAKS_OF_TIMES.search(line):
        return None
    return zone_in_header(line.strip(" ,;\t\"'."))


def _unmistakable_zone(text: str) -> str | None:
    if match := _IANA_NAME.search(text) or _OFFSET.search(text):
        return match[0]
    names = _BOTH_SEASONS.findall(text)
    for phrase in _LONG_NAME.findall(text):
        # "Start Time" is the common case, and is not worth loading the names of zones for.
        parts = phrase.split()
        if {"standard", "daylight", "summer", "european", *_US_REGIONS} & set(words(phrase)) or f"({phrase})" in text:
            names += [" ".join(parts[start:]) for start in range(len(parts) - 1)]
            names.append(parts[-2])
    return next((name for name in names if meanings(name)), None)
