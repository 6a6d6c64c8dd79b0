"""What the installed libraries know of the world: is this a country, a currency, a city, a time zone?"""

from dataclasses import dataclass
from functools import cache

import polars as pl

from ratchet.adapters.agreement.profiles import Profile, fold
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words


@dataclass(frozen=True, eq=False)
class Stock:
    """The values of one sort of thing."""

    name: str
    called: set[str]
    """Words that a field of this sort has in its name."""
    lists: list[frozenset[str]]
    """A column keeps to one of them."""
    coverage: float = 0.9
    """How much of a real column the lists can be expected to hold."""

    fewest: int = 1
    """A column with fewer distinct values may be in the lists by chance: North and South are subdivisions."""

    def holds(self, profile: Profile) -> float:
        """From 0 to 1. Short codes are in any list now and then, so a part counts for little."""
        values = profile.commonest
        held = max(sum(values[key] for key in known.intersection(values)) for known in self.lists)
        share = min(1.0, held / (sum(values.values()) or 1) / self.coverage)
        share *= min(1.0, len(values) / min(self.fewest, profile.count or 1))
        return share**3 if self.complete else share

    @property
    def complete(self) -> bool:
        return self.coverage > 0.5


def stocks_of(field: FieldSpec, examples: Values | None) -> list[Stock]:
    """Those that the field's name and its examples point to. Where both point, only those they have in common."""
    said = {*words(field.name)[-2:], "".join(words(field.name)), field.kind}
    called = [stock for stock in stocks() if stock.called & said]
    if examples is None or field.kind in {"country", "language"}:
        return called
    held = {stock: stock.holds(examples.profile) for stock in stocks()}
    shown = [stock for stock, share in held.items() if share >= max(0.9, *held.values())]
    return [stock for stock in called if held[stock] > 0.1 or not stock.complete] or shown[:1]


@cache
def stocks() -> list[Stock]:
    import pycountry
    from babel import Locale
    from babel.core import get_global

    english = Locale("en")
    countries = list(pycountry.countries)
    names = [name for country in countries for name in (country.name, english.territories.get(country.alpha_2, ""))]
    zones = [*get_global("zone_territories"), *get_global("zone_aliases")]
    codes: dict[str, list[str]] = {}
    for part in pycountry.subdivisions:
        if part.code[3:].isalpha() and len(part.code) > 4:
            codes.setdefault(part.code[:2], []).append(part.code[3:].lower())
    parts = _folded([part.name for part in pycountry.subdivisions]) - _folded(names)
    cities = _folded([zone.rpartition("/")[2] for zone in zones if "/" in zone]) - _folded(names)
    formal = [getattr(country, "official_name", country.name) for country in countries]
    return [
        Stock("countries", {"country"}, [_folded(names)]),
        Stock("formal names of countries", {"country"}, [_folded(formal)]),
        Stock("two-letter country codes", {"country"}, [_folded([country.alpha_2 for country in countries])]),
        Stock("three-letter country codes", {"country"}, [_folded([country.alpha_3 for country in countries])]),
        Stock("currency codes", {"currency"}, [_folded(list(english.currencies))]),
        Stock(
            "languages",
            {"language"},
            [
                _folded(list(english.languages.values())),
                _folded([code for code in map(str, english.languages) if len(code) == 2]),
            ],
        ),
        Stock("time zones", {"timezone"}, [_folded([zone for zone in zones if "/" in zone])]),
        Stock("cities", {"city", "town"}, [cities], coverage=0.1),
        Stock("subdivisions", {"state", "province"}, [parts, *map(frozenset, codes.values())], coverage=0.7, fewest=12),
    ]


def _folded(values: list[str]) -> frozenset[str]:
    return frozenset(fold(pl.Series(values)).drop_nulls())
