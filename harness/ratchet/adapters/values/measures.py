"""The unit that a field or a header states."""

import re

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words
from ratchet.adapters.values.units import common_unit

# As a word in a name, each of these is more often something else.
_AMBIGUOUS = {"in", "min", "day", "week", "hour", "second", "s", "h", "l", "w"}


def unit_in(name: str) -> str | None:
    """The unit that ends a name, or stands in brackets in it: `area_km2`, `Weight (kg)`."""
    if (bracketed := re.search(r"[(\[](?:in )?([^)\]]+)[)\]]", name)) and (unit := _bracketed(bracketed[1].strip())):
        return unit
    said = words(name)
    endings = (said[start:] for start in range(max(1, len(said) - 3), len(said)))
    return next((unit for ending in endings if "".join(ending) not in _AMBIGUOUS and (unit := _unit(ending))), None)


def stated_unit(field: FieldSpec) -> str | None:
    if field.kind not in {"integer", "number"}:
        return None
    for phrase in re.findall(r"\bin (?:whole |decimal |degrees )?(?=([\w°²/ ]+))", field.description):
        said = phrase.split()
        if unit := _unit(said[:2]) or _unit(said[:1]):
            return None if "per" in said[1:3] else unit
    named = unit_in(field.name) or unit_in(field.title) or unit_in(field.description.rpartition(")")[0] + ")")
    return None if "per" in words(field.name) else named


def rounding(field: FieldSpec) -> dict[str, int]:
    """Return the option that a conversion needs in order to fill a field of whole numbers."""
    return {"decimals": 0} if field.kind == "integer" else {}


def _bracketed(text: str) -> str | None:
    """A rate is not the sum of its words, and a capital M is millions."""
    return None if text == "M" else common_unit(text) or (None if "/" in text else _unit(words(text)))


def _unit(said: list[str]) -> str | None:
    if said[:1] in (["square"], ["sq"]):
        side = common_unit("".join(said[1:]))
        return common_unit(f"{side}**2")
    return common_unit("".join(said)) if said else None
