"""Units of measure. The common spellings are known without Pint, which is slow to load; it does the converting."""

import re
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

# For each quantity, its everyday units by Pint's name, and their other spellings.
_QUANTITIES = (
    {"mm": "millimetre millimeter", "cm": "centimetre centimeter", "m": "metre meter", "km": "kilometre kilometer"}
    | {"inch": 'in inches "', "ft": "foot feet '", "yd": "yard", "mile": "mi"},
    {"m**2": "m2 m² sqm squaremetre squaremeter", "km**2": "km2 km² sqkm squarekilometre squarekilometer"}
    | {"ft**2": "ft2 ft² sqft squarefeet", "mile**2": "mi2 mi² sqmi squaremile", "hectare": "ha", "acre": ""},
    {"mg": "milligram", "g": "gram", "kg": "kgs kilo kilogram", "tonne": "", "oz": "ounce", "lb": "lbs pound"},
    {"ml": "millilitre milliliter", "cl": "centilitre", "litre": "l liter"},
    {"ms": "millisecond", "s": "sec second", "minute": "min", "hour": "h hr hrs", "day": "", "week": ""},
    {"km/h": "kmh kph", "mph": "", "m/s": "", "knot": ""},
    {"degC": "°c celsius degreescelsius", "degF": "°f fahrenheit degreesfahrenheit"},
    {"W": "watt", "kW": "kilowatt"},
    {"Wh": "", "kWh": ""},
)
COMMON = {
    name.lower(): unit for units in _QUANTITIES for unit, names in units.items() for name in (unit, *names.split())
}


def comparable(first: str, second: str) -> bool:
    """Whether two everyday units measure the same quantity."""
    return any(first in units and second in units for units in _QUANTITIES)


def common_unit(text: str) -> str | None:
    """Pint's name for an everyday unit, however it is spelt."""
    name = text.lower().replace(" ", "").removesuffix(".")
    if text[:1] == "M" and len(name) <= 2:
        return None  # mega or million, not milli or metre
    return COMMON.get(name) or (COMMON.get(name.removesuffix("s")) if len(name) > 3 else None)


@lru_cache(maxsize=1024)
def conversion(unit: str, to_unit: str) -> tuple[Fraction, Fraction] | None:
    """The exact factor and offset from one unit to another. None if either is unknown or they measure other things."""
    source, target = common_unit(unit) or unit, common_unit(to_unit) or to_unit
    if source == target:
        return Fraction(1), Fraction(0)
    # Pint evaluates expressions, and a cell is no place for one.
    if not all(re.fullmatch(r"[^\W\d][\w°]*(\*\*\d)?(/[^\W\d]\w*(\*\*\d)?)?|°\w", name) for name in (source, target)):
        return None
    from pint import PintError

    try:
        zero, one, two = (Fraction(_registry().Quantity(Fraction(at), source).m_as(target)) for at in range(3))
    except (PintError, ValueError, TypeError):
        return None
    return (one - zero, zero) if two - one == one - zero else None


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Fraction)
