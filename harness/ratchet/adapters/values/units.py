"""Units of measure. The everyday ones are known without Pint, which is slow to load; it converts all others."""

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
    {"mg": "milligram", "g": "gram", "kg": "kgs kilo kilogram", "tonne": "", "oz": "ounce", "lb": "lbs pound"}
    | {"stone": ""},
    {"ml": "millilitre milliliter", "cl": "centilitre", "litre": "l liter"},
    {"ms": "millisecond", "s": "sec second", "minute": "min", "hour": "h hr hrs", "day": "", "week": ""},
    {"km/h": "kmh kph", "mph": "", "m/s": "", "knot": ""},
    {"degC": "°c celsius degreescelsius", "degF": "°f fahrenheit degreesfahrenheit"},
    {"mW": "milliwatt", "W": "watt", "kW": "kilowatt", "MW": "megawatt", "GW": "gigawatt"},
    {"mWh": "", "Wh": "", "kWh": "", "MWh": "", "GWh": ""},
)
# The size of each everyday unit in one of its quantity, as defined exactly. A test holds these to Pint's.
_SIZES = (
    {"mm": "0.001", "cm": "0.01", "m": "1", "km": "1000"}
    | {"inch": "0.0254", "ft": "0.3048", "yd": "0.9144", "mile": "1609.344"}
    | {"m**2": "1", "km**2": "1e6", "ft**2": "0.09290304", "mile**2": "2589988.110336", "hectare": "1e4"}
    | {"mg": "0.001", "g": "1", "kg": "1000", "tonne": "1e6"}
    | {"oz": "28.349523125", "lb": "453.59237", "stone": "6350.29318"}
    | {"ml": "1", "cl": "10", "litre": "1000"}
    | {"ms": "0.001", "s": "1", "minute": "60", "hour": "3600", "day": "86400", "week": "604800"}
    | {"km/h": "1", "mph": "1.609344", "m/s": "3.6", "knot": "1.852"}
    | {"degC": "1", "degF": "5/9"}
    | {"mW": "0.001", "W": "1", "kW": "1e3", "MW": "1e6", "GW": "1e9"}
    | {"mWh": "0.001", "Wh": "1", "kWh": "1e3", "MWh": "1e6", "GWh": "1e9"}
)
_READING_AT_ZERO = {"degF": 32}


def _units_by_spelling() -> dict[str, str]:
    units: dict[str, str] = {}
    for quantity in _QUANTITIES:
        for unit, spellings in quantity.items():
            units |= {spelling.lower(): unit for spelling in (unit, *spellings.split())}
    return units


UNITS_BY_SPELLING = _units_by_spelling()
# Spellings to which Pint gives one meaning and people give several, by an everyday unit of their quantity.
_SEVERAL_MEANINGS = {
    "kg": {
        "gr": ["g", "grain"],
        "mt": ["tonne", "kg"],
        "ton": ["tonne", "short_ton", "long_ton"],
        "cwt": ["hundredweight", "long_hundredweight"],
    },
    "m": {"nm": ["nautical_mile", "nanometer"], "mil": ["thou", "mm", "mile"]},
    "litre": {
        "gal gallon": ["US_liquid_gallon", "imperial_gallon"],
        "qt quart": ["US_liquid_quart", "imperial_quart"],
        "pt pint": ["US_pint", "imperial_pint"],
        "oz floz": ["US_fluid_ounce", "imperial_fluid_ounce"],
        "bbl barrel": ["oil_barrel", "beer_barrel", "imperial_barrel"],
        "cup": ["US_liquid_cup", "imperial_cup"],
    },
}
# Pint evaluates expressions, and a cell is no place for one.
_SAFE_UNIT = r"[^\W\d][\w°]*(\*\*\d)?(/[^\W\d]\w*(\*\*\d)?)?|°\w"


def comparable(first: str, second: str) -> bool:
    """Return whether two everyday units measure the same quantity."""
    return any(first in units and second in units for units in _QUANTITIES)


def common_unit(text: str) -> str | None:
    """Return Pint's name for an everyday unit, however it is spelt."""
    if text in ("mW", "MW", "mWh", "MWh"):
        return text
    name = text.lower().replace(" ", "").removesuffix(".")
    if text[:1] == "M" and len(name) <= 2:
        return None  # A capital M is mega or million, not milli or metre.
    return UNITS_BY_SPELLING.get(name) or (UNITS_BY_SPELLING.get(name.removesuffix("s")) if len(name) > 3 else None)


def meanings_of(spelling: str, to_unit: str) -> list[str]:
    """Return the units that a spelling such as `gr` or `gal` may mean beside `to_unit`, or none if it is clear."""
    name = re.sub(r"[ ._]", "", spelling.lower()).removesuffix("s")
    for unit, doubtful in _SEVERAL_MEANINGS.items():
        for spellings, meanings in doubtful.items():
            if name in spellings.split() and (
                comparable(unit, common_unit(to_unit) or "") or _is_rare_unit_of(unit, to_unit)
            ):
                return meanings
    return []


def _is_rare_unit_of(unit: str, to_unit: str) -> bool:
    return not common_unit(to_unit) and bool(conversion(unit, to_unit))


@lru_cache(maxsize=1024)
def conversion(unit: str, to_unit: str) -> tuple[Fraction, Fraction] | None:
    """Return the exact factor and offset between two units, or None if one is unknown or they are not comparable."""
    source = common_unit(unit) or unit
    target = common_unit(to_unit) or to_unit
    if source == target:
        return Fraction(1), Fraction(0)
    if source in _SIZES and target in _SIZES:
        factor = Fraction(_SIZES[source]) / Fraction(_SIZES[target])
        offset = _READING_AT_ZERO.get(target, 0) - factor * _READING_AT_ZERO.get(source, 0)
        return (factor, offset) if comparable(source, target) else None
    return conversion_by_pint(source, target)


def conversion_by_pint(source: str, target: str) -> tuple[Fraction, Fraction] | None:
    """Return the same as `conversion`, for units under Pint's names."""
    if not (re.fullmatch(_SAFE_UNIT, source) and re.fullmatch(_SAFE_UNIT, target)):
        return None
    from pint import PintError  # noqa: PLC0415  It is slow to import.

    def convert(amount: int) -> Fraction:
        return Fraction(_registry().Quantity(Fraction(amount), source).m_as(target))

    try:
        offset = convert(0)
        factor = convert(1) - offset
        is_linear = convert(2) == 2 * factor + offset
    except (PintError, ValueError, TypeError):
        return None
    return (factor, offset) if is_linear else None


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # noqa: PLC0415  It is slow to import.

    return UnitRegistry(non_int_type=Fraction)
