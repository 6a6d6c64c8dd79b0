"""The unit that a field or a header states, and the conversion that would explain a disagreement."""

import re
from typing import Any

from ratchet.adapters.agreement.compare import FAR, Line
from ratchet.adapters.kinds import words
from ratchet.adapters.normalizers.units import COMMON, common_unit, comparable, conversion
from ratchet.adapters.schema import FieldSpec

POWERS = (100, 10**3, 10**6, 10**9, 10**12, 0.01, 1e-3, 1e-6, 1e-9, 1e-12)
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


def converting(line: Line, field: FieldSpec) -> dict[str, Any] | None:
    """The options of a rule that would do what `line` does, if it is a change of unit or a power of ten."""
    far = not 1 / FAR < line.factor < FAR

    def close(factor: float, offset: float = 0.0, within: float = 1.03) -> bool:
        return 1 / within < factor / line.factor < within and abs(offset - line.offset) <= abs(offset) / 5

    rounding = {"decimals": 0} if field.kind == "integer" else {}
    if to_unit := stated_unit(field):
        for unit in sorted({unit for unit in COMMON.values() if unit != to_unit and comparable(unit, to_unit)}):
            if (linear := conversion(unit, to_unit)) and close(*map(float, linear)):
                return {"unit": unit, "to_unit": to_unit, **rounding}
    scale = next((power for power in POWERS if far and close(power, within=2)), None)
    return {"scale": scale, **rounding} if scale else None


def _bracketed(text: str) -> str | None:
    """A rate is not the sum of its words, and a capital M is millions."""
    return None if text == "M" else common_unit(text) or (None if "/" in text else _unit(words(text)))


def _unit(said: list[str]) -> str | None:
    if said[:1] in (["square"], ["sq"]):
        side = common_unit("".join(said[1:]))
        return common_unit(f"{side}**2")
    return common_unit("".join(said)) if said else None
