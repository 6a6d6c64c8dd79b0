"""What a field or a header states about amounts: their unit, their size and their places."""

import re
from collections.abc import Iterable

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.decimals import PLAIN_NUMBER, number_limits, stated_places
from ratchet.adapters.values.decimals import OPEN_SCALE
from ratchet.adapters.values.magnitudes import power_in_name
from ratchet.adapters.values.units import common_unit, conversion, meanings_of
from ratchet.adapters.values.words import words

AMOUNT_KINDS = {"integer", "number", "decimal"}
MAX_DECIMALS = 15
_PLACES_OF_ENDLESS_FRACTION = 9
# As a word in a name, each of these is more often something else.
_AMBIGUOUS = {"in", "min", "day", "week", "hour", "second", "s", "h", "l", "w"}


def unit_in(name: str) -> str | None:
    """Return the unit that ends a name, or stands in brackets in it: `area_km2`, `Weight (kg)`."""
    is_capital_m = re.search(r"\bMM?\W*$", name) and not name.isupper()
    if is_capital_m or (power_in_name(name) == 6 and words(name)[-1] in ("m", "mm")):
        return None  # `Sales (M)` and `Sales ($m)` are in millions.
    bracketed = re.search(r"[(\[](?:in )?([^)\]]+)[)\]]", name)
    if bracketed and (unit := _unit_in_brackets(bracketed[1].strip())):
        return unit
    name_words = words(name)
    for start in range(max(1, len(name_words) - 3), len(name_words)):
        ending = name_words[start:]
        if "".join(ending) not in _AMBIGUOUS and (unit := _unit_of_words(ending)):
            return unit
    return None


def unclear_unit_in(name: str, to_unit: str) -> str | None:
    """Return the spelling, such as that of `Weight (tons)`, by which a name gives a unit with several meanings."""
    if "per" in words(name) or "/" in name:
        return None
    spellings = [*re.findall(r"[(\[](?:in )?([^)\]]+)[)\]]", name), *words(name)[-1:]]
    return next((spelling for spelling in spellings if meanings_of(spelling, to_unit)), None)


def possible_unit(name: str, other_name: str) -> str | None:
    """Return what an ending such as `_in`, `_min` or `_c` would mean. It is a unit only beside a comparable one."""
    name_words = words(name)
    if len(name_words) < 2 or "per" in name_words or name_words[-1] in words(other_name)[:-1]:
        return None
    return common_unit(name_words[-1]) or common_unit(f"°{name_words[-1]}")


def stated_unit(field: FieldSpec) -> str | None:
    """Return the unit that a numeric field's description, name or title gives. A rate, with "per", gives None."""
    if field.kind not in AMOUNT_KINDS:
        return None
    for phrase in re.findall(r"\b[Ii]n (?:whole |decimal |degrees )?(?=([\w°²/ ]+))", field.description):
        phrase_words = phrase.split()
        if unit := _unit_of_words(phrase_words[:2]) or _unit_of_words(phrase_words[:1]):
            return None if "per" in phrase_words[1:3] else unit
    if "per" in words(field.name):
        return None
    up_to_last_bracket = field.description.rpartition(")")[0] + ")"
    return unit_in(field.name) or unit_in(field.title) or unit_in(up_to_last_bracket)


def rounding(field: FieldSpec) -> dict[str, int]:
    """Return the option that a conversion needs in order to fill a field that has only so many places."""
    if field.kind == "decimal" and (places := stated_places(field.spec)) is not None:
        return {"decimals": min(places, MAX_DECIMALS)}
    return {"decimals": 0} if field.kind == "integer" else {}


def unit_rounding(field: FieldSpec, units: Iterable[str], to_unit: str) -> dict[str, int]:
    """Return `rounding` for a change of unit. No decimal holds a metre in feet, though one holds a foot in metres."""
    if field.kind != "decimal" or rounding(field):
        return rounding(field)
    terms = [term for unit in units for term in conversion(unit, to_unit) or ()]
    is_endless = any(10**OPEN_SCALE % term.denominator for term in terms)
    return endless_rounding(field) if is_endless else {}


def endless_rounding(field: FieldSpec) -> dict[str, int]:
    """Return the option that lets a decimal field hold a value such as a third."""
    return (rounding(field) or {"decimals": _PLACES_OF_ENDLESS_FRACTION}) if field.kind == "decimal" else {}


def numbers_among(values: Iterable[object], field: FieldSpec) -> list[float]:
    """Return the numbers among values that the schema gives for a field. Those of a decimal may be strings."""
    if field.kind == "decimal":
        return [float(str(value)) for value in values if PLAIN_NUMBER.fullmatch(str(value))]
    return [value for value in values if isinstance(value, int | float)]


def stated_bound(field: FieldSpec, keyword: str) -> float | None:
    """Return the field's `minimum` or `maximum`. A decimal has them in its schema's alternative for numbers."""
    if field.kind != "decimal":
        return field.spec.get(keyword)
    bound = number_limits(field.spec).get(keyword)
    return None if bound is None else float(bound)


def _unit_in_brackets(text: str) -> str | None:
    if unit := common_unit(text):
        return unit
    # A capital M is millions, and a rate such as m/s is not its words run together.
    return None if text == "M" or "/" in text else _unit_of_words(words(text))


def _unit_of_words(unit_words: list[str]) -> str | None:
    if unit_words[:1] in (["square"], ["sq"]):
        length_unit = common_unit("".join(unit_words[1:]))
        return common_unit(f"{length_unit}**2")
    if unit_words in (["m", "w"], ["m", "wh"]):
        return f"m{unit_words[1].title()}"  # Only a small m before a capital splits in two.
    return common_unit("".join(unit_words))
