"""Finds the time zone that a header or a title states."""

import re

from ratchet.adapters.values.words import words
from ratchet.adapters.values.zones import is_main_abbreviation, meanings

_OFFSET = re.compile(r"(?<![a-z])(?:UTC|GMT) ?[+−–-] ?\d+(?:[:.]\d+)?|(?<=[(\[])[+-]\d\d:?\d\d(?=[)\]])", re.IGNORECASE)
_SPELT_OFFSET = re.compile(r"\b(?:utc|gmt) (plus|minus) (\d+)(?: (\d\d))?")
_UNSIGNED_OFFSET = re.compile(r"(?<![a-z])(?:UTC|GMT)_?0?[1-9]\d*", re.IGNORECASE)
_AREAS = "Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US"
_IANA_NAME = re.compile(rf"\b(?:{_AREAS})(?:/[\w+-]+)+")
_SOMEONES_TIME = re.compile(r"[^\W\d][\w' ]* (?:time|time ?zone|zeit)|\w+(?:时间|時間)", re.IGNORECASE)
_KINDS_OF_TIME = {"date", "start", "end", "military", "real", "clock", "with", "no", "hour", "iso", "unix", "excel"}
_BOTH_SEASONS = re.compile(r"\b[A-Z]{3,4}/[A-Z]{3,4}\b")
_LONG_NAME = re.compile(r"(?:[A-Z][a-z]+ ){1,3}[Tt]ime\b")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_US_REGIONS = {"eastern", "central", "mountain", "pacific"}
_ABBREVIATION = re.compile(r"[a-z]{1,3}[sd]t|[a-z]{1,2}t|utc|msk|wib|[mow]es?z")
_LOCAL = {"local", "locale", "lokal", "lokale", "localtime", "lt", "ortszeit", "lokalzeit"}
# These are words or shortenings too, and so are surely zones only in capitals, among words that are not.
_ALSO_WORDS = {"act", "art", "cat", "eat", "hat", "ist", "met", "nt", "west", "wet", "wit", "wat", "ut", "amt"}
_ALSO_WORDS |= {"est", "ct", "mt", "pt"}
_NO_ZONES = {"at", "dt", "dst", "out", "first", "last", "post", "test", "list", "cost"}
_TIME_OF_EXPORT = re.compile(r"generated|printed|exported|created|downloaded|erstellt|\brun\b|as of", re.IGNORECASE)
_SPEAKS_OF_TIMES = re.compile(
    r"\btimes\b|timestamps|time ?zone|zeitzone|\btz\b|zeiten|heures|horas|horari|fuseau|time in\b", re.I
)


def zone_in_header(header: str) -> str | None:
    """Return the words that state a zone, even where they name none that is known, as "local" does.

    An abbreviation that may be an ordinary word stays in lower case.
    """
    if spelt := _SPELT_OFFSET.search(" ".join(words(header))):
        return f"UTC{'+' if spelt[1] == 'plus' else '-'}{spelt[2]}" + (f":{spelt[3]}" if spelt[3] else "")
    return _unmistakable_zone(header) or _abbreviation(header) or _place(header) or _unknown_zone(header)


def may_be_word(stated: str) -> bool:
    return stated in _ALSO_WORDS


def is_sure_zone(stated: str | None) -> bool:
    return bool(stated and not may_be_word(stated) and meanings(stated))


def _abbreviation(header: str) -> str | None:
    bracketed = [text.strip() for text in _BRACKETS.findall(header)]
    all_words = words(header)
    for word in all_words:
        is_capitals = word.upper() in header and not header.isupper()
        if not _ABBREVIATION.fullmatch(word) or word in _NO_ZONES:
            continue
        if word.upper() in bracketed and (len(word) > 2 or meanings(word)):
            return word.upper()
        is_last = word == all_words[-1] and not re.search(r"\(est|est\.", header, re.I)
        if (is_capitals or is_last or word == "utc") and meanings(word):
            return word if may_be_word(word) and not is_capitals else word.upper()
    return None


def _place(header: str) -> str | None:
    all_words = words(header)
    names = [text for text in _BRACKETS.findall(header) if re.fullmatch(r"[A-Z][a-z]{3,}(?: [A-Z][a-z]+)?", text)]
    if all_words[1:] and all_words[-1] in _US_REGIONS:
        names.append(all_words[-1].title())
    if area := re.search(rf"\b({_AREAS}) (.+)", " ".join(all_words), re.IGNORECASE):
        names.append(f"{area[1]}/{area[2]}")
    return next((name for name in names if meanings(name)), None)


def _unknown_zone(header: str) -> str | None:
    for text in _BRACKETS.findall(header):
        if _SOMEONES_TIME.fullmatch(text) and _KINDS_OF_TIME.isdisjoint(words(text)):
            return str(text)
    return next((word for word in words(header) if word in _LOCAL), None)


def zone_in_title(line: str) -> str | None:
    """Return the zone of a line such as "All times in CET". That of "Printed at 10:00 CET" is not the records'."""
    if _SPEAKS_OF_TIMES.search(line):
        stated = zone_in_header(line.strip(" ,;\t\"'."))
        if stated and may_be_word(stated):
            return stated.upper() if re.search(rf"(?:\bin|\bare|zone|:)\W+{stated}\b", line, re.I) else None
        return stated
    if _TIME_OF_EXPORT.search(line):
        return None
    bracketed = [text for text in _BRACKETS.findall(line) if text.isupper() and is_main_abbreviation(text)]
    match = _IANA_NAME.search(line) or _OFFSET.search(line)
    return next(filter(meanings, [match[0]] if match else bracketed), None)


def _unmistakable_zone(text: str) -> str | None:
    if match := _IANA_NAME.search(text) or _OFFSET.search(text) or _UNSIGNED_OFFSET.search(text):
        return match[0]
    names = _BOTH_SEASONS.findall(text)
    for phrase in _LONG_NAME.findall(text):
        # "Start Time" is the common case, and is not worth loading the names of zones for.
        parts = phrase.split()
        if {"standard", "daylight", "summer", "european", *_US_REGIONS} & set(words(phrase)) or f"({phrase})" in text:
            names += [" ".join(parts[start:]) for start in range(len(parts) - 1)]
            names.append(parts[-2])
    return next((name for name in names if meanings(name)), None)
