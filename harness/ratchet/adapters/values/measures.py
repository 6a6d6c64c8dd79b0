"""The unit that a field or a header states."""

import re

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.units import common_unit
from ratchet.adapters.values.words import words

# As a word in a name, each of these is more often something else.
_AMBIGUOUS = {"in", "min", "day", "week", "hour", "second", "s", "h", "l", "w"}


def unit_in(name: str) -> str | None:
    """Return the unit that ends a name, or stands in brackets in it: `area_km2`, `Weight (kg)`."""
    bracketed = re.search(r"[(\[](?:in )?([^)\]]+)[)\]]", name)
    if bracketed and (unit := _unit_in_brackets(bracketed[1].strip())):
        return unit
    name_words = words(name)
    for start in range(max(1, len(name_words) - 3), len(name_words)):
        ending = name_words[start:]
        if "".join(ending) not in _AMBIGUOUS and (unit := _unit_of_words(ending)):
            return unit
    return None


def possible_unit(name: str, other_name: str) -> str | None:
    """Return what an ending such as `_in`, `_min` or `_c` would mean. It is a unit only beside a comparable one."""
    name_words = words(name)
    if len(name_words) < 2 or "per" in name_words or name_words[-1] in words(other_name)[:-1]:
        return None
    return common_unit(name_words[-1]) or common_unit(f"°{name_words[-1]}")


def stated_unit(field: FieldSpec) -> str | None:
    """Return the unit that a numeric field's description, name or title gives. A rate, with "per", gives None."""
    if field.kind not in {"integer", "number"}:
        return None
    for phrase in re.findall(r"\bin (?:whole |decimal |degrees )?(?=([\w°²/ ]+))", field.description):
        phrase_words = phrase.split()
        if unit := _unit_of_words(phrase_words[:2]) or _unit_of_words(phrase_words[:1]):
            return None if "per" in phrase_words[1:3] else unit
    if "per" in words(field.name):
        return None
    up_to_last_bracket = field.description.rpartition(")")[0] + ")"
    return unit_in(field.name) or unit_in(field.title) or unit_in(up_to_last_bracket)


def rounding(field: FieldSpec) -> dict[str, int]:
    """Return the option that a conversion needs in order to fill a field of whole numbers."""
    return {"decimals": 0} if field.kind == "integer" else {}


def _unit_in_brackets(text: str) -> str | None:
    if unit := common_unit(text):
        return unit
    # A capital M is millions, and a rate such as m/s is not its words run together.
    return None if text == "M" or "/" in text else _unit_of_words(words(text))


def _unit_of_words(unit_words: list[str]) -> str | None:
    if unit_words[:1] in (["square"], ["sq"]):
        length_unit = common_unit("".join(unit_words[1:]))
        return common_unit(f"{length_unit}**2")
    return common_unit("".join(unit_words))
