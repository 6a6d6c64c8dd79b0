"""Lists of countries, currencies, languages, time zones and places, taken from Babel and pycountry."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.profiles import ColumnProfile, fold
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.iso_codes import iso_entries, locale
from ratchet.adapters.values.words import words


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """The known values of one sort of thing."""

    name: str
    field_words: set[str]
    """A field of this sort has one of these words in its name."""
    lists: list[frozenset[str]]
    """A column keeps to one of these lists, such as names or codes."""
    coverage: float = 0.9
    """The share of a real column that the lists can be expected to contain."""
    min_distinct: int = 1
    """A column with fewer distinct values may be in the lists by chance: North and South are subdivisions."""

    @property
    def is_complete(self) -> bool:
        return self.coverage > 0.5

    def score(self, profile: ColumnProfile) -> float:
        """Score from 0 to 1 whether a column holds things of this sort."""
        values = profile.common_values
        distinct = set(values)
        listed = max(sum(values[value] for value in known & distinct) for known in self.lists)
        share = min(1.0, listed / (sum(values.values()) or 1) / self.coverage)
        share *= min(1.0, len(values) / min(self.min_distinct, profile.count or 1))
        # Some short codes are in any list by chance, so a partial match with a complete list counts for little.
        return share**3 if self.is_complete else share


def gazetteers_for(field: FieldSpec, examples: ColumnValues | None) -> list[Gazetteer]:
    """Return those that the field's words suggest and its examples allow, or else one that has the examples."""
    name_words = words(field.name)
    clues = {*name_words[-2:], "".join(name_words), field.kind, *words(field.description)[:1]}
    by_name = [gazetteer for gazetteer in all_gazetteers() if gazetteer.field_words & clues]
    if examples is None or field.kind in {"country", "language"}:
        return by_name
    scores = {gazetteer: gazetteer.score(examples.profile) for gazetteer in all_gazetteers()}
    if allowed := [gazetteer for gazetteer in by_name if scores[gazetteer] > 0.1 or not gazetteer.is_complete]:
        return allowed
    best = max(scores, key=scores.__getitem__)
    return [best] if scores[best] >= 0.9 else []


@cache
def all_gazetteers() -> list[Gazetteer]:
    from babel.core import get_global  # noqa: PLC0415 - it is slow to load

    english = locale("en")
    countries = iso_entries("3166-1")
    country_names = _folded(country["name"] for country in countries)
    country_names |= _folded(english.territories.get(country["alpha_2"], "") for country in countries)
    formal_names = _folded(country.get("official_name", country["name"]) for country in countries)
    language_names = _folded(english.languages.values())
    language_codes = _folded(code for code in map(str, english.languages) if len(code) == 2)
    zones = [zone for zone in (*get_global("zone_territories"), *get_global("zone_aliases")) if "/" in zone]
    cities = _folded(zone.rpartition("/")[2] for zone in zones) - country_names
    regions = iso_entries("3166-2")
    subdivisions = [
        _folded(region["name"] for region in regions) - country_names,
        *_letter_codes_by_country(region["code"] for region in regions),
    ]
    return [
        Gazetteer("countries", {"country"}, [country_names]),
        Gazetteer("formal names of countries", {"country"}, [formal_names]),
        Gazetteer("two-letter country codes", {"country"}, [_folded(country["alpha_2"] for country in countries)]),
        Gazetteer("three-letter country codes", {"country"}, [_folded(country["alpha_3"] for country in countries)]),
        Gazetteer("currency codes", {"currency"}, [_folded(english.currencies)]),
        Gazetteer("languages", {"language"}, [language_names, language_codes]),
        Gazetteer("time zones", {"timezone"}, [_folded(zones)]),
        Gazetteer("cities", {"city", "town"}, [cities], coverage=0.1, min_distinct=6),
        Gazetteer("subdivisions", {"state", "province", "region"}, subdivisions, coverage=0.7, min_distinct=12),
    ]


def _letter_codes_by_country(codes: Iterable[str]) -> list[frozenset[str]]:
    """Turn ISO 3166-2 codes such as US-TX into one list for each country, of codes such as tx."""
    by_country: dict[str, list[str]] = {}
    for code in codes:
        country, _, subdivision = code.partition("-")
        if subdivision.isalpha() and len(subdivision) > 1:
            by_country.setdefault(country, []).append(subdivision.lower())
    return [frozenset(subdivisions) for subdivisions in by_country.values()]


def _folded(values: Iterable[str]) -> frozenset[str]:
    return frozenset(fold(pl.Series(list(values))).drop_nulls().to_list())
